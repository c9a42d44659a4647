"""`clip-layers`: plan the photo, let the critics underpaint it, and have the painter finish it."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import to_image, to_tensor
from sketch2photo.images.sizes import fit
from sketch2photo.job import Job, OnStep, Picture, Step
from sketch2photo.method_specs import MIN_SIZE
from sketch2photo.methods.clip_layers.composition import Composition
from sketch2photo.methods.clip_layers.layout import Layout, lay_out
from sketch2photo.methods.clip_layers.loading import Models, load
from sketch2photo.methods.clip_layers.redoing import backdrop_to_keep, holds_scenery, redone
from sketch2photo.methods.clip_layers.scene.reading import read_scene
from sketch2photo.methods.clip_layers.scene.records import Scene, Thing
from sketch2photo.methods.clip_layers.stages import Render, first_picture
from sketch2photo.methods.clip_layers.subjects import Subject, plan_objects
from sketch2photo.options import Options

__all__ = ["generate", "load", "preview"]

PREVIEW_SIDE, LARGEST_PAINTING = 384, 1024

Report = Callable[[int, Render], None]  # gets the number of steps that are done


@torch.no_grad()
def generate(models: Models, jobs: Sequence[Job], options: Options, on_step: OnStep) -> list[Picture]:
    """One job after another, so that a picture is the same alone as among others."""
    steps = options.step_count
    finished: list[Picture] = []

    def previews(render: Render) -> list[Image.Image]:
        size = fit(jobs[len(finished)].sketch.size, options.longer_side)
        current = to_image(render()[0]).resize(size, Image.Resampling.LANCZOS)
        return [*(done.image for done in finished), current, *(job.sketch for job in jobs[len(finished) + 1 :])]

    def report(done: int, render: Render) -> None:
        on_step(Step(len(finished) * steps + done, len(jobs) * steps, partial(previews, render)))

    for job in jobs:
        size = fit(job.sketch.size, options.longer_side)
        if job.start_from:
            picture = _gone_on(models, job, job.start_from, options, report)
            size = picture.image.size if max(picture.image.size) == max(size) else size
        else:
            picture = _painted(models, job, options, report)
        finished.append(replace(picture, image=models.enlarging.at_size(picture.image, size, job.seed)))
    return finished


@torch.no_grad()
def preview(models: Models, job: Job, options: Options) -> Picture:
    """The plan's first picture, which is soft but takes a fraction of a second."""
    work, outcome = _planned(models, job, options, PREVIEW_SIDE, models.previewed)
    return outcome(to_image(work.picture()[0]))


def _painted(models: Models, job: Job, options: Options, report: Report) -> Picture:
    """At the size that painting can fill, which may be less than was asked for. A user's photo keeps its pixels."""
    over_photo = job.background and job.background.size != (1, 1)
    longer = options.longer_side if over_photo else min(options.longer_side, LARGEST_PAINTING)
    work, outcome = _planned(models, job, options, longer)
    reported = 0
    for share, render in work.paint(replace(options, size=longer)):
        # A scene takes more steps than it reports, so that the total is known from the start.
        while reported < math.floor(share * options.step_count + 1e-6):
            reported += 1
            report(reported, render)
    return outcome(to_image(render()[0]))


def _gone_on(models: Models, job: Job, earlier: Image.Image, options: Options, report: Report) -> Picture:
    """The earlier picture at its own size, with the part to redo taken from a fresh painting of the whole sketch."""
    if (region := job.redo) is None:
        report(options.step_count, lambda: to_tensor(earlier, earlier.size)[None])
        return Picture(earlier)
    longer, clip = max(MIN_SIZE, *earlier.size), models.targets.clip
    same_setting = job.setting == options.start_from.record.get("setting")
    if same_setting and not (job.background or job.transparent or holds_scenery(read_scene(job, clip), region)):
        job = replace(job, background=backdrop_to_keep(earlier, preview(models, job, options).image, region))
        longer = min(longer, LARGEST_PAINTING)
    fresh = _painted(models, job, replace(options, size=longer), report)
    image = models.enlarging.at_size(fresh.image, earlier.size, job.seed)
    return replace(fresh, image=redone(earlier, image, region))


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
    models: Models, job: Job, options: Options, longer: int, remembered: dict[Hashable, Subject] | None = None
) -> tuple[_LoneSubject | Composition, partial[Picture]]:
    scene = read_scene(job, models.targets.clip)
    if (job.background or job.transparent) and all(thing.kind != "object" for thing in scene.things):
        scene = Scene((Thing(job.class_name, job.sketch),), scene.rest)  # or a landscape would leave nothing to show
    subjects = plan_objects(models, scene, job, options, {} if remembered is None else remembered)
    guess = subjects[0].name if subjects and not scene.things[0].name else None
    outcome = partial(Picture, chosen_class=guess, matched=scene.matched)
    surrounded = scene.setting or scene.above or scene.below or scene.ground is not None
    if len(scene.things) != 1 or not subjects or surrounded or job.background or job.transparent:
        return Composition(models, job, scene, subjects, longer), outcome
    return _LoneSubject(models, subjects[0], lay_out(subjects[0].plan, job.sketch.size), job.seed), outcome
