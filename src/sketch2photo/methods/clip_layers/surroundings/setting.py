"""What a setting's words ask for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import torch
from torch import Tensor

from sketch2photo.methods.clip_layers.scene.records import Scene
from sketch2photo.methods.clip_layers.surroundings.vocabulary import (
    DAYLIGHT,
    DISTANCES,
    GROUNDS,
    HABITATS,
    LIGHTS,
    Light,
    Surface,
)
from sketch2photo.methods.clip_layers.words import COLOURS, SHADES, Colour, subject_colour

Entry = TypeVar("Entry", Surface, Light)

_PLAIN = re.compile(r"\b(?:plain|seamless|studio)\b|\b(?:" + "|".join(COLOURS) + r") back(?:ground|drop)\b")
_AIRBORNE = re.compile(r"\b(?:in|against|through|among) (?:\w+ ){0,3}(?:sky|air|clouds|space)\b")
_COLOURED = rf"\b((?:(?:{'|'.join(SHADES)}) )?(?:{'|'.join(COLOURS)})) (?:\w+(?:en|ed|y) )?"
SEASONS = {"snow": ("snowy trees", (0.52, 0.57, 0.6)), "fallen leaves": ("autumn leaves", (0.58, 0.36, 0.14))}
STUDIO_WHITE = (0.98, 0.98, 0.98)  # lighter than a white thing, which has shade
FIRST_HABITAT = 0.06  # its head start, as the one that suits most things


@dataclass(frozen=True)
class Setting:
    words: str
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
    return STUDIO_WHITE if colour == "white" else COLOURS[colour]


def names_a_place(text: str) -> bool:
    return bool(_first(GROUNDS, text) or _first(DISTANCES, text) or _AIRBORNE.search(text.casefold()))


def read_light(text: str) -> Light:
    return _first(LIGHTS, text) or DAYLIGHT


def with_place(scene: Scene, names: Sequence[Tensor], contents: Callable[..., Tensor]) -> str:
    """The setting's words. If they name no place, it is where things with the contents `names` usually are."""
    words = scene.setting or ""
    outdoors = scene.above or any(thing.kind != "object" for thing in scene.things)
    if names_a_place(words) or scene.below or not (outdoors or _is_only_weather(words)):
        return words or scene.below or ""
    scores = sum((contents(*HABITATS) @ name for name in names), torch.zeros(len(HABITATS))) / max(len(names), 1)
    scores[0] += FIRST_HABITAT
    places = (list(HABITATS.values())[number] for number in scores.argsort(descending=True, stable=True))
    return f"{next(p for p in places if not (outdoors and read_setting(p, scene).indoors))} {words}".strip()


def read_setting(text: str, scene: Scene) -> Setting:
    """The scene's names for what lies on either side of the horizon outrank the `text`."""
    light, below = read_light(f"{scene.above or ''} {text}"), scene.below
    ground = _surface(GROUNDS, below, text) or (Surface("", below, beside="hills") if below else None)
    distance = _surface(DISTANCES, scene.above, text)
    if not ground and not distance:
        unknown = None if _AIRBORNE.search(text.casefold()) else Surface("", text, contrast=0.7, wildness=1)
        return Setting(text, unknown, unknown, light)
    ground = ground or _first(GROUNDS, distance.beside if distance else "")
    drawn = [terrain_surface(thing.name or "").swatch for thing in scene.things if thing.kind == "terrain"]
    if ground and ground.swatch in drawn:  # a drawn road or pond lies in something else
        ground = _first(GROUNDS, "grass")
    if not distance or (distance.skyline == "level" and distance.height < 1 and ground and ground.swatch != "sand"):
        distance = _first(DISTANCES, ground.beside if ground else "")  # only a beach has the water behind it
    if ground and distance and ground.swatch in SEASONS and distance.skyline in ("crowns", "trunks"):
        distance = replace(distance, swatch=SEASONS[ground.swatch][0], colour=SEASONS[ground.swatch][1])
    return Setting(text, ground, distance, light)


def terrain_surface(name: str) -> Surface:
    """The surface of a drawn area: something that rises, such as mountains, or else part of the ground."""
    rising = [surface for surface in DISTANCES if surface.skyline != "level"]
    return _surface(rising, name) or _surface(GROUNDS, name) or Surface("", name)


def _is_only_weather(text: str) -> bool:
    """Whether each phrase ends in a word for the light or the time: "a fine summer day", but not "a shop at night"."""
    phrases = re.split(r",|\b(?:at|in|on|under|during|with|by|and)\b", text.casefold())
    return all(_first((*LIGHTS, DAYLIGHT), " ".join(phrase.split()[-2:])) for phrase in phrases if phrase.strip())


def _surface(table: Sequence[Surface], *texts: str | None) -> Surface | None:
    """The first that a text asks for, in the colour that stands before its word: "a pale blue wall"."""
    for text in filter(None, texts):
        if surface := _first(table, text):
            words = re.search(rf"{_COLOURED}(?:{surface.words})\b", text.casefold())
            return replace(surface, colour=subject_colour(f"{words[1]} surface")) if words else surface
    return None


def _first(table: Sequence[Entry], text: str) -> Entry | None:
    return next((entry for entry in table if re.search(rf"\b(?:{entry.words})\b", text.casefold())), None)
