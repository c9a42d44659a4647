"""MaskSketch from sketches to pictures: choose the class, tokenize, decode every trial at once, keep the best."""

from collections.abc import Collection, Sequence
from functools import partial

import torch
from PIL import Image
from torch import Tensor

from sketch2photo import imagenet
from sketch2photo.clip_space import space
from sketch2photo.dice import generator_for
from sketch2photo.imagenet import ImageNetClass
from sketch2photo.job import Job, OnStep, Picture, Step, fit
from sketch2photo.masksketch.config import MaskSketchConfig
from sketch2photo.masksketch.decoding import Trial, decode
from sketch2photo.masksketch.selection import best_trial
from sketch2photo.models.tokenizer import STRIDE
from sketch2photo.pixels import from_square, to_square
from sketch2photo.plan import Plan
from sketch2photo.zoo import Zoo


def load(zoo: Zoo, plan: Plan, class_names: Collection[str | None]) -> None:
    options = plan.options
    zoo.maskgit(options.longer_side)
    if any(name is None or len(imagenet.resolve(name)) > 1 for name in class_names):
        zoo.clip()
    if len(MaskSketchConfig.from_options(options).guidance) > 1:
        zoo.scorer()


@torch.no_grad()
def generate(zoo: Zoo, jobs: Sequence[Job], plan: Plan, on_step: OnStep) -> list[Picture]:
    options = plan.options
    config = MaskSketchConfig.from_options(options)
    tokenizer, transformer = zoo.maskgit(options.longer_side)
    grid, per_job = transformer.config.grid, len(config.guidance)

    def pictures(ids: Tensor, owners: Sequence[Job]) -> list[Image.Image]:
        # One at a time: the decoder's activations dwarf the transformer's, and it runs only once.
        rows = zip(ids.view(-1, 1, grid, grid), owners, strict=True)
        return [from_square(tokenizer.decode(row)[0], job.sketch) for row, job in rows]

    classes = [class_of(job, zoo) for job in jobs]
    trials = [
        Trial(chosen.index, scale, generator_for(job.seed, f"trial {number}"))
        for job, chosen in zip(jobs, classes, strict=True)
        for number, scale in enumerate(config.guidance)
    ]
    squares = (to_square(job.sketch, grid * STRIDE)[None].to(zoo.backend.device) for job in jobs)
    sketch_ids = torch.cat([tokenizer.encode(square).flatten(1) for square in squares]).repeat_interleave(per_job, 0)
    for done, ids in enumerate(decode(transformer, sketch_ids, trials, config, zoo.backend.compiled), 1):
        on_step(Step(done, config.steps + config.refinement_steps, partial(pictures, ids[::per_job], jobs)))

    kept = []
    for job, chosen, rows in zip(jobs, classes, ids.split(per_job), strict=True):
        images = pictures(rows, [job] * per_job)
        image = images[best_trial(zoo.scorer(), job.sketch, images, chosen.index) if per_job > 1 else 0]
        kept.append(Picture(image.resize(fit(job.sketch.size, options.longer_side)), str(chosen)))
    return kept


def class_of(job: Job, zoo: Zoo) -> ImageNetClass:
    """The class named; or, of a group's members or of all classes, the one that CLIP finds closest to the sketch."""
    candidates = imagenet.resolve(job.class_name) if job.class_name else imagenet.classes()
    if len(candidates) == 1:
        return candidates[0]
    return space().closest_class(zoo.clip().embed_sketch(job.sketch) - space().sketch_style, candidates)
