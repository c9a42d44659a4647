"""From a job's sketch and words to its scene."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image

from sketch2photo.clip.embedder import Embedder
from sketch2photo.job import Job, NamedObject
from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene.captions import Captions
from sketch2photo.methods.clip_layers.scene.land import find_land
from sketch2photo.methods.clip_layers.scene.masks import area, as_place, box_of, share
from sketch2photo.methods.clip_layers.scene.naming import Namer
from sketch2photo.methods.clip_layers.scene.page import Page
from sketch2photo.methods.clip_layers.scene.parts import usual_part
from sketch2photo.methods.clip_layers.scene.phrases import Phrase, phrases_of
from sketch2photo.methods.clip_layers.scene.placing import Placing
from sketch2photo.methods.clip_layers.scene.records import Kind, Part, Scene, Thing
from sketch2photo.methods.clip_layers.scene.shapes import MOST_THINGS, Shape, disc, group

BACK_TO_FRONT: tuple[Kind, ...] = ("sun", "moon", "cloud", "terrain", "object")


def read_scene(job: Job, clip: Embedder) -> Scene:
    """A single subject comes back as one thing with the job's own sketch, and costs no call to CLIP."""
    phrases, page = phrases_of(job), Page.of(job.sketch)
    things = [phrase for phrase in phrases if phrase.role == "thing"]
    is_scene = sum(phrase.count or 2 for phrase in things) > 1
    land = find_land(page, is_scene, any(phrase.kind == "terrain" for phrase in things[not is_scene :]))
    shapes, marks = group(land.left, page.pen, land.horizon, is_scene or land.ground is not None)
    has_land = (land.ground is not None or bool(land.terrain)) and bool(shapes or land.terrain)
    has_sun = len(shapes) > 1 and any(shape.form == "sun" for shape in shapes)
    if not (has_land or has_sun or (shapes and is_scene) or (len(shapes) > 1 and not things)):
        shapes, marks = [_whole(page, shapes)], []

    placing = Placing(shapes + land.terrain * has_land, marks, page.lines.shape, page.pen)
    for phrase in phrases:
        if phrase.place and phrase.role != "above":
            placing.place(phrase, among_others=len(things) > 1)
    found = [*placing.named, *placing.shapes]
    covered = np.any([shape.ink if shape.is_terrain else shape.body for shape in found], 0)
    backdrop = cache(lambda: page.backdrop(covered | _ways(found, covered), land.ground))
    cut_out = cache(lambda shape: page.cut_out(shape.ink if shape.is_terrain else shape.body, backdrop()))
    namer = Namer(clip, lambda shape: _cropped(cut_out(shape), shape))
    unplaced = [phrase for phrase in phrases if not phrase.place and phrase.role in ("thing", "below")]
    named, unnamed = _match(unplaced, placing.shapes, namer, page.pen, alone=len(found) == 1)
    named = placing.named | named

    if not has_land and len(named) + len(unnamed) == 1:
        return _single(job, page, phrases, placing.parts, next(iter(named.values()), None), found)
    unnamed = [shape for shape in unnamed if shape.form != "band"]
    guessed = {shape: Phrase(name) for shape, name in zip(unnamed, namer.guesses(unnamed), strict=True)}
    named = dict(list((named | guessed).items())[: 2 * MOST_THINGS])
    parts = placing.parts | _usual_parts(phrases, named, page.pen)
    captions = Captions(phrases, list(named.values()), parts.keys(), job.setting, land.ground is not None)
    owners = {phrase: max(named, key=lambda shape: _holds(shape, region)) for phrase, region in parts.items() if named}

    def thing(shape: Shape) -> Thing:
        kind = _kind(shape, named[shape])
        own = tuple(Part(phrase.name, page.enlarged(parts[phrase])) for phrase in owners if owners[phrase] is shape)
        if kind == "object":
            return Thing(captions.name(named[shape]), cut_out(shape), parts=own)
        region = shape.body if shape.is_terrain else disc(shape, page.pen) if kind == "sun" else _blob(shape)
        sketch = page.cut_out(region | shape.ink, backdrop()) if shape.form == "path" else cut_out(shape)
        return Thing(captions.name(named[shape]), sketch, kind, page.enlarged(region), own)

    order = sorted(named, key=lambda shape: (BACK_TO_FRONT.index(_kind(shape, named[shape])), _depth(shape, named)))
    matched = [NamedObject(named[s].each, as_place(s.body)) for s in named if not named[s].place]
    matched += [NamedObject(phrase.name, as_place(region)) for phrase, region in parts.items() if not phrase.place]
    taken = np.any(
        [
            land.horizon if has_land and land.horizon is not None else covered & False,
            *(shape.ink if shape.is_terrain and shape.form != "path" else shape.body for shape in named),
        ],
        0,
    )
    ground = page.enlarged(land.ground) if has_land and land.ground is not None else None
    rest = page.without(taken, backdrop())
    return Scene(tuple(map(thing, order)), rest, captions.setting, ground, captions.above, captions.below, (*matched,))


def _match(
    phrases: Sequence[Phrase], shapes: list[Shape], namer: Namer, pen: int, alone: bool
) -> tuple[dict[Shape, Phrase], list[Shape]]:
    """The shapes that get a name, and those that get none. A shape is cut if a thing would be left without one."""
    things = [phrase for phrase in phrases if phrase.role == "thing"]
    is_plain = alone and shapes and not shapes[0].is_terrain
    named = dict(zip(shapes, things, strict=False)) if is_plain else namer.match(phrases, shapes)
    for phrase in [phrase for phrase in things if phrase.kind == "object"][:MOST_THINGS]:
        if sum(other is phrase for other in named.values()) >= (phrase.count or 1):
            continue
        hosts = [shape for shape, other in named.items() if not shape.form and other.kind == "object"]
        related = [shape for shape in hosts if named[shape] in (phrase, phrase.owner) or named[shape].owner is phrase]
        host = max(related or hosts, key=lambda shape: area(shape.body), default=None)
        if host and (halves := namer.cut(host, named[host], phrase, pen)):
            shapes = [*(shape for shape in shapes if shape is not host), *halves]
            named = namer.match(phrases, shapes)
    return named, [shape for shape in shapes if shape not in named]


def _single(
    job: Job, page: Page, phrases: list[Phrase], parts: dict[Phrase, Mask], subject: Phrase | None, found: list[Shape]
) -> Scene:
    if subject:
        parts = parts | _usual_parts(phrases, {found[0]: subject}, page.pen)
    subject = subject or next((phrase for phrase in phrases if phrase not in parts and not phrase.place), None)
    captions = Captions(phrases, [subject] if subject else [], parts.keys(), job.setting, has_ground=False)
    own = tuple(Part(phrase.name, page.enlarged(region)) for phrase, region in parts.items())
    thing = Thing(captions.name(subject) if subject else None, job.sketch, parts=own)
    matched = tuple(NamedObject(phrase.name, as_place(mask)) for phrase, mask in parts.items() if not phrase.place)
    paper = Image.new("RGB", job.sketch.size, "white")
    return Scene((thing,), paper, captions.setting, None, captions.above, captions.below, matched)


def _usual_parts(phrases: list[Phrase], named: dict[Shape, Phrase], pen: int) -> dict[Phrase, Mask]:
    parts = {}
    for phrase in phrases:
        shapes = [shape for shape, owner in named.items() if owner is phrase.owner]
        if phrase.role != "feature" or phrase.place or len(shapes) != 1:
            continue
        if (region := usual_part(shapes[0], phrase.noun, pen)) is not None:
            parts[phrase] = region
    return parts


def _whole(page: Page, shapes: list[Shape]) -> Shape:
    return Shape(page.lines, np.any([page.lines, *(shape.body for shape in shapes)], 0))


def _ways(shapes: list[Shape], like: Mask) -> Mask:
    return np.any([like & False, *(shape.body for shape in shapes if shape.form == "path")], 0)


def _cropped(picture: Image.Image, shape: Shape) -> Image.Image:
    scale = picture.width / shape.ink.shape[1]
    left, top, right, bottom = (round(edge * scale) for edge in box_of(shape.body))
    return picture.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def _holds(shape: Shape, region: Mask) -> float:
    return share(region, shape.hull) - 0.5 * shape.is_terrain


def _kind(shape: Shape, phrase: Phrase) -> Kind:
    return "terrain" if phrase.role == "below" or shape.form in ("hills", "path", "band") else phrase.kind


def _blob(shape: Shape) -> Mask:
    """What a shape covers, even if its outline is left open."""
    return shape.body if area(shape.body) > 2 * area(shape.ink) else shape.hull


def _depth(shape: Shape, named: dict[Shape, Phrase]) -> float:
    """What stands lower in the picture is nearer. A thing that is on or in another comes just before it."""
    if shape.is_terrain:
        return shape.box[1] + len(shape.ink) * (shape.form == "path")
    depths = [shape.box[3]]
    for other, phrase in named.items():
        is_on = phrase.owner is named[shape] and phrase.relation in ("on", "on top of", "in", "in front of")
        is_within = area(other.body) > area(shape.body) and share(shape.body, other.hull) > 0.5
        if not other.is_terrain and (is_on or is_within):
            depths.append(other.box[3] + 1)
    return max(depths)
