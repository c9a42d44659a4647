"""The grounds, distances and lights that a setting's words can ask for. `vocabulary.toml` lists them."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from sketch2photo.methods.clip_layers.words import Colour

Skyline = Literal["level", "crowns", "trunks", "peaks", "hills", "blocks"]


@dataclass(frozen=True)
class Surface:
    words: str  # a regular expression for the words that ask for it
    swatch: str  # what CLIP looks for among the swatches
    colour: Colour | None = None  # its usual one; a swatch's own may come from odd light
    contrast: float = 1
    beside: str = ""  # the words for the other surface of such a place, if the setting names none
    gloss: float = 0  # of a ground: how much it mirrors
    height: float = 1  # of a distance: how much of the sky it hides
    skyline: Skyline = "level"
    joints: Literal["bricks", "planks"] | None = None
    wildness: float = 0.85  # how much of the critics' work it takes; they would stain what is smooth


@dataclass(frozen=True)
class Light:
    words: str
    gain: Colour  # on everything under the sky
    saturation: float
    zenith: Colour
    horizon: Colour
    cloud: Colour
    cover: float  # of the sky, by clouds
    haze: float = 0.22  # how much of the horizon's colour the distance takes
    shadow: float = 1
    stars: bool = False


def _tuples(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()}


_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
GROUNDS, DISTANCES = ([Surface(**_tuples(entry)) for entry in _TABLES[name]] for name in ("grounds", "distances"))
LIGHTS, DAYLIGHT = [Light(**_tuples(entry)) for entry in _TABLES["lights"]], Light(**_tuples(_TABLES["daylight"]))
HABITATS: dict[str, str] = _TABLES["habitats"]
