"""From a job's sketch and words to its scene."""

from collections import Counter

import numpy as np
from PIL import Image

from sketch2photo.clip.embedder import Embedder
from sketch2photo.job import Job, NamedObject
from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene.captions import Captions
from sketch2photo.methods.clip_layers.scene.land import Land, find_land
from sketch2photo.methods.clip_layers.scene.layers import Layers, back_to_front
from sketch2photo.methods.clip_layers.scene.likeness import Likeness
from sketch2photo.methods.clip_layers.scene.masks import as_place, share, union
from sketch2photo.methods.clip_layers.scene.naming import is_one_thing, name_shapes
from sketch2photo.methods.clip_layers.scene.page import Page
from sketch2photo.methods.clip_layers.scene.parts import usual_parts
from sketch2photo.methods.clip_layers.scene.phrases import Phrase, phrases_of
from sketch2photo.methods.clip_layers.scene.placing import Placing
from sketch2photo.methods.clip_layers.scene.records import Part, Scene, Thing
from sketch2photo.methods.clip_layers.scene.shapes import Shape, group, is_apart, is_in_the_sky
from sketch2photo.methods.clip_layers.scene.vocabulary import RIDGES, WAYS

BASE = 0.88  # of the picture's width


def read_scene(job: Job, clip: Embedder) -> Scene:
    """A single subject comes back as one thing with the job's own sketch. If plainly so, CLIP is not asked."""
    phrases, page = phrases_of(job), Page.of(job.sketch)
    likeness = Likeness(clip, page)
    things = [phrase for phrase in phrases if phrase.role == "thing"]
    land, shapes, marks = _take_apart(page, things, likeness, has_objects=bool(job.objects))
    placing = Placing(page, shapes + land.terrain, marks)
    placing.place(phrases)
    no_land = land.ground is None and not land.terrain
    alone = no_land and len(placing.named) + len(placing.shapes) == 1
    unplaced = [phrase for phrase in phrases if not phrase.place]
    named, unnamed = name_shapes(unplaced, placing.shapes, likeness, page.pen, alone)
    named = placing.named | named
    parts = placing.parts | usual_parts(phrases, named, unnamed, page.pen)
    unnamed = [shape for shape in unnamed if shape.form != "band"]
    if len(named) + len(unnamed) <= (1 if no_land else 0):
        return _single(job, page, phrases, next(iter(named.values()), None), parts)

    named |= zip(unnamed, (guess.phrase for guess in likeness.guesses(unnamed)), strict=True)
    layers = Layers(page, land, list(named))
    captions = Captions(phrases, list(named.values()), parts, job.setting, has_ground=land.ground is not None)
    owners = {part: _owner(region, list(named)) for part, region in parts.items()}
    layered = tuple(
        layers.thing(
            shape,
            named[shape].kind_of(shape.form),
            captions.name(named[shape]),
            _parts(page, {part: region for part, region in parts.items() if owners[part] is shape}),
        )
        for shape in back_to_front(named)
    )
    ground = None if land.ground is None else page.enlarged(land.ground)
    matched = _boxes([*((phrase, shape.body) for shape, phrase in named.items()), *parts.items()])
    return Scene(layered, layers.rest(), captions.setting, ground, captions.above, captions.below, matched)


def _take_apart(
    page: Page, things: list[Phrase], likeness: Likeness, has_objects: bool
) -> tuple[Land, list[Shape], list[Shape]]:
    """The land, the shapes and the stray marks; or the whole drawing as one shape, if nothing speaks for more."""
    is_scene = sum(thing.count or 1 for thing in things) > 1
    is_sure = len(things) > 2 or sum(thing.count or 0 for thing in things if thing.is_listed) > 1
    words = {thing.noun for thing in things if is_scene}
    land = find_land(page.lines, page.pen, is_sure, bool(words & RIDGES), bool(words & WAYS))
    shapes, marks = group(land.lines, page.pen, land.horizon, is_scene or land.ground is not None)
    names_one = bool(things and things[0].count) and not has_objects
    has_several = any(
        is_in_the_sky(shape, shapes[0]) if names_one else is_apart(shape, shapes[0], page.pen) for shape in shapes[1:]
    )
    whole = Shape(page.lines, union(page.lines, *(shape.body for shape in shapes)))
    # Under a lone subject that spans the picture, such as a long wall, a level line is its base and no horizon.
    is_base = shapes and not is_scene and shapes[0].box[2] - shapes[0].box[0] > BASE * page.lines.shape[1]
    has_land = land.terrain or (shapes and land.ground is not None and not is_base)
    comes_apart = has_land or has_several or (is_scene and len(shapes) > 1)
    if is_sure and (shapes or has_land):
        return land, shapes, marks
    if comes_apart and not is_one_thing(whole, shapes + land.terrain, next(iter(things), None), likeness):
        return land, shapes, marks
    return Land(page.lines), [whole], []


def _single(job: Job, page: Page, phrases: list[Phrase], subject: Phrase | None, parts: dict[Phrase, Mask]) -> Scene:
    """If the words name only surroundings, as "lake" does, those are the subject."""
    subject = subject or next((phrase for phrase in phrases if phrase not in parts and not phrase.place), None)
    captions = Captions(phrases, [subject] if subject else [], parts, job.setting, has_ground=False)
    thing = Thing(captions.name(subject) if subject else None, job.sketch, parts=_parts(page, parts))
    paper = Image.new("RGB", job.sketch.size, "white")
    return Scene((thing,), paper, captions.setting, None, captions.above, captions.below, _boxes([*parts.items()]))


def _owner(region: Mask, shapes: list[Shape]) -> Shape:
    return shapes[np.argmax([share(region, shape.hull) / (1 + shape.is_terrain) for shape in shapes])]


def _parts(page: Page, regions: dict[Phrase, Mask]) -> tuple[Part, ...]:
    return tuple(Part(phrase.name, page.enlarged(region)) for phrase, region in regions.items())


def _boxes(found: list[tuple[Phrase, Mask]]) -> tuple[NamedObject, ...]:
    counts = Counter(phrase for phrase, _ in found)
    return tuple(
        NamedObject(phrase.each if counts[phrase] > 1 else phrase.name, as_place(mask))
        for phrase, mask in found
        if not phrase.place
    )
