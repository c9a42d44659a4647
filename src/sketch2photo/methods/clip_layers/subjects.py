"""From one thing in a drawing to all that its painting needs."""

from dataclasses import dataclass

from PIL import Image

from sketch2photo.job import Job
from sketch2photo.methods.clip_layers.guiding import cut_guide, guided
from sketch2photo.methods.clip_layers.loading import Models
from sketch2photo.methods.clip_layers.looks import choose_look
from sketch2photo.methods.clip_layers.parts import with_coloured_parts
from sketch2photo.methods.clip_layers.planning import SubjectPlan, make_draft, plan_subject
from sketch2photo.methods.clip_layers.reference import with_reference
from sketch2photo.methods.clip_layers.scene.records import Scene, Thing
from sketch2photo.methods.clip_layers.targets import Target
from sketch2photo.methods.clip_layers.words import subject_colour
from sketch2photo.options import Options
from sketch2photo.sketch.framing import Square


@dataclass(frozen=True)
class Subject:
    target: Target
    plan: SubjectPlan


def plan_things(models: Models, scene: Scene, job: Job, options: Options) -> list[Subject]:
    """One for each object, from back to front. The reference is for the largest."""
    things = [thing for thing in scene.things if thing.kind == "object"]
    largest = (
        max(things, key=lambda thing: Square.around_subject(thing.sketch).half) if job.reference and things else None
    )
    return [_plan(models, thing, job.reference if thing is largest else None, job.seed, options) for thing in things]


def _plan(models: Models, thing: Thing, reference: Image.Image | None, seed: int, options: Options) -> Subject:
    dinov2, trained, targets = models.networks.dinov2, models.trained, models.targets
    draft = make_draft(thing.sketch, dinov2, trained)
    target = targets.for_thing(thing, draft.look, reference)
    look = choose_look(trained.looks, target.text, draft.look, seed)
    plan = plan_subject(draft, target, look, options, trained)
    if parts := [(part.region, colour) for part in thing.parts if (colour := subject_colour(part.name))]:
        plan = with_coloured_parts(plan, parts)
    if thing.guide:
        plan = guided(plan, cut_guide(thing.guide, plan), dinov2, trained)
    if reference:
        plan = with_reference(plan, reference, dinov2, trained)
    return Subject(target, plan)
