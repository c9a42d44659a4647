"""A drawing taken apart. Masks [H, W] and images have the sketch's size."""

from dataclasses import dataclass
from typing import Literal

from PIL import Image

from sketch2photo.job import NamedObject
from sketch2photo.methods.clip_layers.drawing import Mask

# An object has an outline of its own. Terrain is an area of the land, such as mountains, a path or a pond.
Kind = Literal["object", "terrain", "sun", "moon", "cloud"]
# What a shape's geometry alone says that it is. A band is the land below a second line, such as a shore.
Form = Literal["sun", "frame", "mountains", "hills", "path", "band"]
ONLY_LAND = ("hills", "path", "band")  # a mere line or two


@dataclass(frozen=True)
class Part:
    name: str  # "green velvet seat"
    region: Mask


@dataclass(frozen=True)
class Thing:
    name: str | None  # None leaves it to be guessed
    sketch: Image.Image  # RGB: its own marks and fills, on white
    kind: Kind = "object"
    region: Mask | None = None  # all that it covers; None for an object, whose matte the planner finds
    parts: tuple[Part, ...] = ()
    guide: Image.Image | None = None  # RGBA: a rough photo of it, in place, which the painting starts from
    keep: Image.Image | None = None  # L: how much of the guide's own pixels outlasts the critics


@dataclass(frozen=True)
class Scene:
    things: tuple[Thing, ...]  # from back to front
    rest: Image.Image  # RGB: what belongs to no thing, such as waves and a coloured sky, continued behind the things
    setting: str | None = None  # all the words on the surroundings and the light: "a snowy forest at night"
    ground: Mask | None = None  # what lies below the horizon, if one is drawn, continued behind the things
    above: str | None = None  # a name for all that is above the horizon: "stormy sky"
    below: str | None = None  # "lake"
    matched: tuple[NamedObject, ...] = ()  # the box of each name that had to be placed, or guessed
