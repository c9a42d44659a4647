"""`clip-layers`: plan the photo, let the critics underpaint it, and have the painter finish it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import to_image
from sketch2photo.images.sizes import fit
from sketch2photo.job import Job, OnStep, Picture, Step
from sketch2photo.methods.clip_layers.composition import Composition
from sketch2photo.methods.clip_layers.layout import Layout, lay_out
from sketch2photo.methods.clip_layers.loading import Models, load
from sketch2photo.methods.clip_layers.scene.reading import read_scene
from sketch2photo.methods.clip_layers.stages import Render, first_picture
from sketch2photo.methods.clip_layers.subjects import Subject, objects_of, plan_thing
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
        work, outcome = _planned(models, job, options, options.longer_side)
        reported = 0
        for share, render in work.paint(options):
            # A scene takes more steps than it reports, so that the total is known from the start.
            while reported < math.floor(share * steps + 1e-6):
                reported += 1
                on_step(Step(number * steps + reported, len(jobs) * steps, partial(previews, render)))
        finished.append(outcome(previews(render)[number]))
    return finished


@torch.no_grad()
def preview(models: Models, job: Job, options: Options) -> Picture:
    """The plan's first picture, which is soft but takes a fraction of a second."""
    work, outcome = _planned(models, job, options, PREVIEW_SIDE)
    return outcome(to_image(work.picture()[0]))


@dataclass(frozen=True)
class _LoneSubject:
    """One subject, painted together with the backdrop that its plan gives it."""

    models: Models
    subject: Subject
    layout: Layout
    seed: int

    def picture(self) -> Tensor:
        return first_picture(self.models, self.layout, self.seed, PREVIEW_SIDE)

    def paint(self, options: Options) -> Iterator[tuple[float, Render]]:
        for done, render in enumerate(self.subject.paint(self.models, self.layout, self.seed, options), 1):
            yield done / options.step_count, render


def _planned(
    models: Models, job: Job, options: Options, longer: int
) -> tuple[_LoneSubject | Composition, partial[Picture]]:
    scene = read_scene(job, models.targets.clip)
    objects = objects_of(scene, job, models.targets)
    subjects = [plan_thing(models, thing, reference, job.seed, options) for thing, reference in objects]
    guess = subjects[0].name if objects and not objects[0][0].name else None
    outcome = partial(Picture, chosen_class=guess, matched=scene.matched)
    surrounded = scene.setting or scene.above or scene.below or scene.ground is not None
    if len(scene.things) != 1 or not subjects or surrounded or job.background or job.transparent:
        return Composition(models, job, scene, subjects, longer), outcome
    return _LoneSubject(models, subjects[0], lay_out(subjects[0].plan, job.sketch.size), job.seed), outcome
