"""MaskSketch from sketches to pictures: choose the class, tokenize, decode every trial at once, keep the best."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from PIL import Image
from torch import Tensor

from sketch2photo import imagenet
from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.scoring import ClipScorer
from sketch2photo.clip.space import space
from sketch2photo.imagenet import ImageNetClass
from sketch2photo.images.pixels import from_square, to_square
from sketch2photo.images.sizes import fit
from sketch2photo.job import Job, OnStep, Picture, Step
from sketch2photo.method_specs import maskgit_weights
from sketch2photo.methods.masksketch.config import MaskSketchConfig
from sketch2photo.methods.masksketch.decoding import Trial, decode
from sketch2photo.methods.masksketch.networks import tuned_maskgit
from sketch2photo.methods.masksketch.selection import best_trial
from sketch2photo.methods.request import Request
from sketch2photo.models.tokenizer import STRIDE, Tokenizer
from sketch2photo.models.transformer import Transformer
from sketch2photo.options import Options
from sketch2photo.runtime.backend import Backend
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.runtime.rng import generator_for
from sketch2photo.weights.catalogue import CLIP_RN101


@dataclass(frozen=True)
class Models:
    backend: Backend
    tokenizer: Tokenizer
    transformer: Transformer
    clip: Embedder | None  # only if a class has to be chosen
    scorer: ClipScorer | None  # only if a trial has to be chosen


def load(cache: ModelCache, request: Request, class_names: Collection[str | None]) -> Models:
    options, device = request.options, cache.backend.device
    chooses_class = any(len(_candidates(name)) > 1 for name in class_names)
    return Models(
        cache.backend,
        *tuned_maskgit(cache, maskgit_weights(options.longer_side)),
        cache.get(Embedder, device) if chooses_class else None,
        cache.get(ClipScorer.load, CLIP_RN101, device) if options.trial_count > 1 else None,
    )


@torch.no_grad()
def generate(models: Models, jobs: Sequence[Job], options: Options, on_step: OnStep) -> list[Picture]:
    config, tokenizer, transformer = MaskSketchConfig.from_options(options), models.tokenizer, models.transformer
    grid, per_job = transformer.config.grid, len(config.guidance)

    def pictures(ids: Tensor, owners: Sequence[Job]) -> list[Image.Image]:
        # One at a time: the decoder needs far more memory than the transformer, and runs only once.
        rows = zip(ids.view(-1, 1, grid, grid), owners, strict=True)
        return [from_square(tokenizer.decode(row)[0], job.sketch) for row, job in rows]

    classes = [class_of(job, models.clip) for job in jobs]
    trials = [
        Trial(chosen.index, scale, generator_for(job.seed, f"trial {number}"))
        for job, chosen in zip(jobs, classes, strict=True)
        for number, scale in enumerate(config.guidance)
    ]
    squares = (to_square(job.sketch, grid * STRIDE)[None].to(models.backend.device) for job in jobs)
    sketch_ids = torch.cat([tokenizer.encode(square).flatten(1) for square in squares]).repeat_interleave(per_job, 0)
    for done, ids in enumerate(decode(transformer, sketch_ids, trials, config, models.backend.compiled), 1):
        on_step(Step(done, config.steps + config.refinement_steps, partial(pictures, ids[::per_job], jobs)))

    kept = []
    for job, chosen, rows in zip(jobs, classes, ids.split(per_job), strict=True):
        images = pictures(rows, [job] * per_job)
        image = images[best_trial(models.scorer, job.sketch, images, chosen.index) if models.scorer else 0]
        kept.append(Picture(image.resize(fit(job.sketch.size, options.longer_side)), str(chosen)))
    return kept


def class_of(job: Job, clip: Embedder | None) -> ImageNetClass:
    """The class named; or, of a group's members or of all classes, the one that CLIP finds closest to the sketch."""
    candidates = _candidates(job.class_name)
    if clip is None or len(candidates) == 1:
        return candidates[0]
    return space().closest_class(clip.embed_sketch(job.sketch) - space().sketch_style, candidates)


def _candidates(class_name: str | None) -> Sequence[ImageNetClass]:
    return imagenet.resolve(class_name) if class_name else imagenet.classes()
