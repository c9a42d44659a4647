"""What a setting's words ask for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from sketch2photo.methods.clip_layers.surroundings.vocabulary import (
    DAYLIGHT,
    DISTANCES,
    GROUNDS,
    LIGHTS,
    Light,
    Surface,
)
from sketch2photo.methods.clip_layers.words import COLOURS, Colour, subject_colour

Entry = TypeVar("Entry", Surface, Light)

_PLAIN = re.compile(r"\b(?:plain|seamless|studio)\b|\b(?:" + "|".join(COLOURS) + r") back(?:ground|drop)\b")
_AIRBORNE = re.compile(r"\b(?:in|against|through|among) (?:\w+ ){0,3}(?:sky|air|clouds|space)\b")
SEASONS = {"snow": ("snowy trees", (0.52, 0.57, 0.6)), "fallen leaves": ("autumn leaves", (0.58, 0.36, 0.14))}
STUDIO = 0.95  # a backdrop's white is not a white thing's, which has shade


@dataclass(frozen=True)
class Setting:
    ground: Surface | None  # None in the air
    distance: Surface | None  # what rises behind the horizon
    light: Light

    @property
    def indoors(self) -> bool:
        return self.distance is not None and self.distance.height == 1 and self.distance.skyline == "level"


def plain_colour(text: str) -> Colour | None:
    """The colour of "a plain white background" or "a grey studio"; None for a place."""
    if not _PLAIN.search(text := text.casefold()) or names_a_place(text):
        return None
    colour = next((word for word in re.findall(r"\w+", text) if word in COLOURS), "white")
    return (STUDIO + 0.03,) * 3 if colour == "white" else COLOURS[colour]


def names_a_place(text: str) -> bool:
    return bool(_first(GROUNDS, text) or _first(DISTANCES, text) or _AIRBORNE.search(text.casefold()))


def read_light(text: str) -> Light:
    return _first(LIGHTS, text) or DAYLIGHT


def read_setting(text: str, above: str | None = None, below: str | None = None) -> Setting:
    """`above` and `below` name what lies on either side of the horizon, and outrank the rest."""
    light = read_light(f"{above or ''} {text}")
    ground = _surface(GROUNDS, below, text) or (Surface("", below, beside="hills") if below else None)
    distance = _surface(DISTANCES, above, text)
    if ground and distance and ground.gloss > 0.2 and distance.skyline == "level" and distance.height < 1:
        distance = None  # the water is the ground itself
    if not ground and not distance:
        unknown = Surface("", text)
        return Setting(None, None, light) if _AIRBORNE.search(text.casefold()) else Setting(unknown, unknown, light)
    ground = ground or _first(GROUNDS, distance.beside if distance else "")
    distance = distance or _first(DISTANCES, ground.beside if ground else "")
    if ground and distance and ground.swatch in SEASONS and distance.skyline in ("crowns", "trunks"):
        distance = replace(distance, swatch=SEASONS[ground.swatch][0], colour=SEASONS[ground.swatch][1])
    return Setting(ground, distance, light)


def terrain_surface(name: str) -> Surface:
    """The surface of a drawn area: something that rises, such as mountains, or else part of the ground."""
    rising = [surface for surface in DISTANCES if surface.skyline != "level"]
    return _surface(rising, name) or _surface(GROUNDS, name) or Surface("", name)


def _surface(table: Sequence[Surface], *texts: str | None) -> Surface | None:
    """The first that a text asks for, in the colour that stands before its word: "a pale blue wall"."""
    for text in filter(None, texts):
        if surface := _first(table, text):
            words = re.search(rf"(?:\w+ ){{0,2}}(?:{surface.words})\b", text.casefold())
            phrase = re.split(r"\b(?:with|and|on|in|under|by)\b", words[0])[-1] if words else text
            return replace(surface, colour=subject_colour(phrase) or surface.colour)
    return None


def _first(table: Sequence[Entry], text: str) -> Entry | None:
    return next((entry for entry in table if re.search(rf"\b(?:{entry.words})\b", text.casefold())), None)
