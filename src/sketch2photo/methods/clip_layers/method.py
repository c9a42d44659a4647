"""`clip-layers`: plan the photo, let the critics underpaint it, and have the painter finish it."""

from collections.abc import Sequence
from functools import partial

import torch
from PIL import Image

from sketch2photo.images.pixels import to_image
from sketch2photo.images.sizes import fit
from sketch2photo.job import Job, OnStep, Picture, Step
from sketch2photo.methods.clip_layers.layout import Layout, lay_out
from sketch2photo.methods.clip_layers.loading import Models, load
from sketch2photo.methods.clip_layers.planning import make_draft, plan_subject
from sketch2photo.methods.clip_layers.stages import Render, first_picture, paint
from sketch2photo.methods.clip_layers.targets import Target
from sketch2photo.options import Options

__all__ = ["generate", "load", "preview"]

PREVIEW_SIDE = 384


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
        for done, render in enumerate(paint(models, target, layout, job.seed, options), 1):
            on_step(Step(number * steps + done, len(jobs) * steps, partial(previews, render)))
        finished.append(Picture(previews(render)[number], target.guess))
    return finished


@torch.no_grad()
def preview(models: Models, job: Job, options: Options) -> Picture:
    """The plan's first picture, which is soft but takes a fraction of a second."""
    target, layout = _plan(models, job, options)
    return Picture(to_image(first_picture(models, layout, job.seed, PREVIEW_SIDE)[0]), target.guess)


def _plan(models: Models, job: Job, options: Options) -> tuple[Target, Layout]:
    draft = make_draft(job.sketch, models.networks.dinov2, models.trained)
    target = models.targets.for_job(job, draft.look)
    return target, lay_out(plan_subject(draft, target, job.seed, options, models.trained), job.sketch.size)
