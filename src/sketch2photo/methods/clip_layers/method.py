"""`clip-layers`: plan the photo, let the critics underpaint it, and have the painter finish it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from PIL import Image
from torch import Tensor

from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.styles import load_styles
from sketch2photo.images.pixels import to_image
from sketch2photo.images.sizes import fit
from sketch2photo.job import Job, OnStep, Picture, Step
from sketch2photo.methods.clip_layers.critics import Networks, make_critics
from sketch2photo.methods.clip_layers.layout import Layout, lay_out
from sketch2photo.methods.clip_layers.painting import Painting
from sketch2photo.methods.clip_layers.planning import make_draft, plan_subject
from sketch2photo.methods.clip_layers.targets import Target, Targets
from sketch2photo.methods.clip_layers.underpainting import Underpainting, underpainting_side
from sketch2photo.methods.guidance import optimise
from sketch2photo.methods.request import Request
from sketch2photo.options import Options
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.runtime.rng import BatchRng
from sketch2photo.weights.loaders import load_dinov2, load_resnet
from sketch2photo.weights.trained import Trained, load_trained

FINISHING_STEPS = 3  # the painter's, of all the steps; but at most a quarter of them

Render = Callable[[], Tensor]  # the picture so far, RGB [1, 3, H, W]


@dataclass(frozen=True)
class Models:
    targets: Targets
    networks: Networks
    trained: Trained


def load(cache: ModelCache, request: Request, class_names: Collection[str | None]) -> Models:
    backend, options = cache.backend, request.options
    clip, trained = cache.get(Embedder, backend.device), cache.get(load_trained, backend.device)
    targets = Targets(clip, trained.looks, load_styles(cache, clip, options, request.folder_hashes), options)
    for name in class_names:
        targets.check_text(name)
    numerics = backend.precision_for("bf16")
    networks = Networks(
        backend.compiled(cache.tuned(cache.get(load_dinov2), numerics)),
        backend.compiled(cache.tuned(clip.image_tower, backend.precision_for("int8"))),
        backend.compiled(cache.tuned(cache.get(load_resnet), numerics)),
    )
    return Models(targets, networks, replace(trained, painter=cache.tuned(trained.painter, numerics)))


@torch.no_grad()
def generate(models: Models, jobs: Sequence[Job], options: Options, on_step: OnStep) -> list[Picture]:
    """One job after another, so that a picture is the same alone as among others."""
    steps = options.step_count
    finished: list[Picture] = []

    def previews(render: Render) -> list[Image.Image]:
        size = fit(jobs[len(finished)].sketch.size, options.longer_side)
        current = to_image(render()[0]).resize(size, Image.Resampling.LANCZOS)
        return [*(done.image for done in finished), current, *(job.sketch for job in jobs[len(finished) + 1 :])]

    for number, job in enumerate(jobs):
        target, layout = _plan(models, job, options)
        for done, render in enumerate(_paint(models, target, layout, job.seed, options), 1):
            on_step(Step(number * steps + done, len(jobs) * steps, partial(previews, render)))
        finished.append(Picture(previews(render)[number], target.guess))
    return finished


def _plan(models: Models, job: Job, options: Options) -> tuple[Target, Layout]:
    draft = make_draft(job.sketch, models.networks.dinov2, models.trained)
    target = models.targets.for_job(job, draft.look)
    return target, lay_out(plan_subject(draft, target, job.seed, options, models.trained), job.sketch.size)


def _paint(models: Models, target: Target, layout: Layout, seed: int, options: Options) -> Iterator[Render]:
    """Yield after each step. The painter knows only photos, so a style is left to the critics."""
    finishing = 0 if options.styled else min(FINISHING_STEPS, options.step_count // 4)
    steps = options.step_count - finishing
    rng = BatchRng([seed], "finishing", layout.tokens.device)
    painting = Painting(models.trained, models.networks.dinov2, layout, rng)
    first = painting.first_picture(underpainting_side(layout, options))
    canvas = Underpainting(layout, first, options, steps, colourless=target.colourless)
    for done in optimise(canvas, make_critics(models.networks, models.trained, layout, target, seed, options), steps):
        yield partial(canvas.picture, done / steps)
    if finishing:
        for picture in painting.finish(canvas.picture(1), options.longer_side, finishing):
            yield picture.detach
