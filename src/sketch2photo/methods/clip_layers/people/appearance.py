"""Whether a name is a person's, and how they look: by its words, and else by the seed."""

import re
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from sketch2photo.methods.clip_layers.words import COLOURS, Colour

Kind = Literal["woman", "man", "child"]
T = TypeVar("T")

# fmt: off
FEMALE = {"woman", "lady", "girl", "female", "mother", "mum", "mom", "wife", "sister", "daughter", "grandmother",
          "grandma", "businesswoman"}
MALE = {"man", "guy", "boy", "male", "gentleman", "father", "dad", "husband", "brother", "son", "grandfather",
        "grandpa", "businessman", "stickman"}
CHILDREN = {"child", "kid", "girl", "boy"}
PEOPLE = FEMALE | MALE | CHILDREN | {"person", "human", "figure", "teenager", "student", "teacher", "dancer", "runner"}
FACES = {"face", "head", "portrait", "headshot", "selfie", "smiley"}
OLD = {"old", "elderly", "grandmother", "grandma", "grandfather", "grandpa"}
GLAD, GRAVE = {"happy", "smiling", "laughing", "friendly"}, {"sad", "angry", "serious", "calm"}
NOT_HUMAN = {"gingerbread", "snow", "lego", "toy", "wooden", "clay", "stone", "bronze", "robot", "action", "spider"}

SKINS: list[Colour] = [(0.86, 0.68, 0.6), (0.8, 0.6, 0.5), (0.76, 0.56, 0.43), (0.66, 0.46, 0.34), (0.53, 0.35, 0.25),
                       (0.4, 0.26, 0.19)]
HAIR: dict[str, Colour] = {
    "black": (0.1, 0.085, 0.08), "dark": (0.17, 0.12, 0.09), "brown": (0.27, 0.195, 0.14), "blond": (0.6, 0.48, 0.32),
    "blonde": (0.6, 0.48, 0.32), "red": (0.4, 0.2, 0.12), "ginger": (0.52, 0.29, 0.15), "grey": (0.46, 0.45, 0.44),
}
TOPS: list[Colour] = [(0.25, 0.35, 0.52), (0.52, 0.17, 0.18), (0.27, 0.38, 0.3), (0.56, 0.57, 0.6), (0.7, 0.54, 0.26),
                      (0.48, 0.6, 0.72)]
TROUSERS: list[Colour] = [(0.2, 0.27, 0.39), (0.17, 0.17, 0.19), (0.28, 0.36, 0.48), (0.47, 0.42, 0.33)]
SHOES: Colour = (0.16, 0.13, 0.12)
# fmt: on

_HAIR, _SHOES = "hair|haired", "shoes|boots|sneakers|trainers"
_TOPS = "shirt|top|sweater|jumper|jacket|coat|blouse|hoodie|dress|suit"
_TROUSERS = "trousers|pants|jeans|skirt|dress|suit"
_DARK = rf"\b(?:(?:dark|brown|black).skin|black (?:{'|'.join(PEOPLE)})\b)"
_FAIR = rf"\b(?:(?:fair|light|white).skin|pale|white (?:{'|'.join(PEOPLE)})\b)"


@dataclass(frozen=True)
class Appearance:
    kind: Kind
    skin: Colour
    hair: Colour
    top: Colour
    trousers: Colour
    shoes: Colour
    bald: bool
    long_hair: bool
    dress: bool
    smiling: bool


def _subject(name: str) -> list[str]:
    """The words up to the last that names a person or a face, if what follows only tells more of them."""
    words = re.findall(r"[^\W\d_]{2,}", re.split(r",|\b(?:with|on|in|at|under|beside|by|near|wearing)\b", name)[0])
    last = max((index for index, word in enumerate(words) if word in PEOPLE | FACES), default=-1)
    told = words[last + 1 : last + 2]
    return words[: last + 1] if not told or told[0].endswith("ing") or told[0] in ("who", "that") else []


def is_person(name: str) -> bool:
    """True of "man waving" and "woman's face", but not of "cat's face", "man's shoe" or "statue of a man"."""
    whole, *owner = re.split(r"\bof\b", name.casefold(), maxsplit=1)
    *before, noun = _subject(whole) or [""]
    if owner and (noun in FACES or whole.split()[-1:] in (["photo"], ["photograph"], ["picture"])):
        return is_person(owner[0])
    if noun in FACES:
        return not before or before[-1] in PEOPLE | FACES | GLAD | GRAVE | OLD | {"young", "an", "the"}
    return noun in PEOPLE and not NOT_HUMAN & set(before)


def is_portrait(name: str) -> bool:
    return bool(FACES & set(_subject(name.casefold().split(" of ")[0])))


def choose_appearance(text: str, seed: int, *, long_hair: bool, dress: bool, smiling: bool) -> Appearance:
    """The last three say what is drawn. Words outrank them, and they outrank the seed."""
    text = re.sub(r"\b(?:in|wearing) (\w+)(?=,|$)", r"\1 top", text.casefold())
    words = set(re.findall(r"[^\W_]+", text))
    tone, shade, top_share, trousers_share, coin = np.random.default_rng(seed).random(5)
    dress = bool(words & {"dress", "skirt"}) or (dress and not words & (MALE | {"trousers", "jeans"}))
    female = bool(words & FEMALE) or (not words & MALE and (long_hair or dress or coin < 0.5))

    tones = SKINS[-2:] if re.search(_DARK, text) else SKINS[:2] if re.search(_FAIR, text) else SKINS
    skin = _pick(tones, tone)
    usual = (
        "grey" if words & OLD else _pick(["black", "dark", "brown", "blond"][: 4 if skin in SKINS[:2] else 2], shade)
    )
    top = _said(text, _TOPS, COLOURS, _pick(TOPS, top_share))
    trousers = top if dress else TROUSERS[0] if "jeans" in words else _pick(TROUSERS, trousers_share)
    return Appearance(
        kind="child" if words & CHILDREN else "woman" if female else "man",
        skin=skin,
        hair=_said(text, _HAIR, COLOURS | HAIR, HAIR["blond" if words & {"blond", "blonde"} else usual]),
        top=top,
        trousers=_said(text, _TROUSERS, COLOURS, trousers),
        shoes=_said(text, _SHOES, COLOURS, SHOES),
        bald="bald" in words,
        long_hair=_said(text, _HAIR, {"long": True, "short": False}, female or long_hair),
        dress=dress,
        smiling=bool(words & GLAD) or (smiling and not words & GRAVE),
    )


def _pick(choices: list[T], share: float) -> T:
    return choices[int(share * len(choices))]


def _said(text: str, nouns: str, meanings: dict[str, T], default: T) -> T:
    """The meaning of an adjective shortly before one of the nouns: red in "a red woollen jumper"."""
    between = r"(?:[ -](?!and\b|with\b|in\b)\w+){0,2}?"
    found = re.search(rf"\b({'|'.join(meanings)}){between}[ -](?:{nouns})\b", text)
    return meanings[found[1]] if found else default
