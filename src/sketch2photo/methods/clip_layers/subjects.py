"""The objects of a drawing, each planned and painted as a subject of its own."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import resized
from sketch2photo.job import Job
from sketch2photo.methods.clip_layers.compositing import continued
from sketch2photo.methods.clip_layers.guiding import guided
from sketch2photo.methods.clip_layers.layout import Layout
from sketch2photo.methods.clip_layers.loading import Models
from sketch2photo.methods.clip_layers.looks import choose_look
from sketch2photo.methods.clip_layers.openwork import with_openwork
from sketch2photo.methods.clip_layers.parts import with_coloured_parts
from sketch2photo.methods.clip_layers.people.person import as_person
from sketch2photo.methods.clip_layers.planning import SubjectPlan, make_draft, plan_subject
from sketch2photo.methods.clip_layers.reference import with_reference
from sketch2photo.methods.clip_layers.scene.records import Scene, Thing
from sketch2photo.methods.clip_layers.stages import Render, paint
from sketch2photo.methods.clip_layers.targets import Targets, spelled_out
from sketch2photo.methods.clip_layers.words import subject_colour
from sketch2photo.options import Options

NEUTRAL = 0.05  # the most that the channels of a black, a grey or a white differ by
UNTINT, TINT_CELLS = 0.85, 24


@dataclass(frozen=True)
class Subject:
    name: str  # the user's, or else a guess
    sketch: Image.Image
    reference: Image.Image | None
    text: Tensor  # [E], the name's content
    plan: SubjectPlan

    def paint(self, models: Models, layout: Layout, seed: int, options: Options) -> Iterator[Render]:
        """Yield after each step."""
        target = models.targets.for_subject(self.name, self.sketch, self.reference)
        coloured = options.styled or self.reference or layout.keep is not None  # a guide brings its own colours
        colour = None if coloured else subject_colour(spelled_out(self.name))
        for render in paint(models, target, layout, seed, options):
            yield partial(_untinted, render, layout) if colour and max(colour) - min(colour) < NEUTRAL else render


def plan_objects(
    models: Models, scene: Scene, job: Job, options: Options, remembered: dict[Hashable, Subject]
) -> list[Subject]:
    """From back to front. Those that are `remembered` are not planned again, and it then holds just these."""
    subjects: dict[Hashable, Subject] = {}
    for thing, reference in _objects(scene, job, models.targets):
        pixels = (thing.sketch, reference or thing.sketch, *(part.region for part in thing.parts))
        words = (thing.name, *(part.name for part in thing.parts))
        key = (
            *(hash(np.asarray(maps).tobytes()) for maps in pixels),
            thing.sketch.size,
            words,
            job.seed,
            options.fidelity,
        )
        subjects[key] = remembered.get(key) or _plan(models, thing, reference, job.seed, options)
    remembered.clear()
    remembered.update(subjects)
    return list(subjects.values())


def _objects(scene: Scene, job: Job, targets: Targets) -> list[tuple[Thing, Image.Image | None]]:
    """Each with its reference. Of several, the one whose name suits the photo best gets it."""
    things = [thing for thing in scene.things if thing.kind == "object"]
    chosen = 0
    if job.reference and len(things) > 1:
        names = torch.stack([targets.subject_content(thing.name or "thing") for thing in things])
        chosen = int((names @ targets.photo_content(job.reference)).argmax())
    return [(thing, job.reference if number == chosen else None) for number, thing in enumerate(things)]


def _plan(models: Models, thing: Thing, reference: Image.Image | None, seed: int, options: Options) -> Subject:
    dinov2, trained, targets = models.networks.dinov2, models.trained, models.targets
    thing = as_person(thing, seed)
    draft = make_draft(thing.sketch, dinov2, trained)
    if not (name := thing.name):
        name = targets.guess(thing.sketch, draft.look)
        thing = as_person(replace(thing, name=name), seed)
        draft = make_draft(thing.sketch, dinov2, trained) if thing.guide else draft
    text, colour = targets.kind_content(name, thing.sketch), subject_colour(spelled_out(name))
    plan = plan_subject(draft, text, choose_look(trained.looks, text, colour, draft.look, seed), options, trained)
    plan = with_openwork(plan, name)
    if reference:
        plan = with_reference(plan, reference, dinov2, trained)
    if parts := [(part.region, own) for part in thing.parts if (own := subject_colour(part.name))]:
        plan = with_coloured_parts(plan, parts)
    if thing.guide:
        plan = guided(plan, thing.guide, thing.keep, dinov2, trained)
    return Subject(name, thing.sketch, reference, text, plan)


def _untinted(render: Render, layout: Layout) -> Tensor:
    """Without the broad casts that the critics give a black or white subject. Small lights and chosen colours stay."""
    picture, coarse = render(), layout.shape(TINT_CELLS / layout.share)
    own = resized(layout.matte * (1 - layout.chosen), picture.shape[2:])
    weights = resized(own, coarse)
    tint = resized((picture - picture.mean(1, keepdim=True)) * own, coarse) / (weights + 1e-3)
    return picture - UNTINT * own * resized(continued(tint, weights, 1), picture.shape[2:])
