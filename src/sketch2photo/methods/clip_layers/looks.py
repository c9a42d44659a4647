"""What sets one seed's picture apart from the next one's: the tints that the canvas starts with.

The critics keep a tint where the class allows it, and paint over it elsewhere. The subject's and the backdrop's tints
cycle with coprime lengths, so that every pairing comes up.
"""

import re
from typing import NamedTuple

from PIL import ImageColor

Tint = tuple[float, float, float]  # added to RGB logits

NONE, WHITE, BLACK = (0.0, 0.0, 0.0), (1.1, 1.1, 1.1), (-1.0, -1.0, -1.0)
RED, OCHRE, BROWN = (1.0, -1.0, -1.2), (1.0, 0.4, -1.2), (0.2, -0.5, -1.1)
PAINTS = (NONE, RED, WHITE, OCHRE, BLACK, BROWN)
SHADES = (NONE, BLACK, WHITE)  # for everything else, since a red shark bleeds

# No backdrop is warm: it would blend with fur, and the subject would spread over it.
LIGHT, DARK, GRASS = (0.7, 0.7, 0.7), (-0.7, -0.7, -0.7), (-0.7, -0.1, -0.9)
SKIES_AND_GROUNDS = ((NONE, NONE), (WHITE, NONE), (NONE, GRASS), (DARK, DARK), (NONE, LIGHT))

COLOURS = {"red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "grey", "gray"}


class Look(NamedTuple):
    subject: Tint
    sky: Tint
    ground: Tint


def look_for(seed: int, class_name: str | None, *, man_made: bool, styled: bool) -> Look:
    """The user's words outrank the seed: a style brings its own colours, and a blue car is blue."""
    coats = PAINTS if man_made else SHADES
    subject = NONE if styled else coats[seed % len(coats)]
    sky, ground = (NONE, NONE) if styled else SKIES_AND_GROUNDS[seed % len(SKIES_AND_GROUNDS)]
    words = _words(class_name or "")
    if colours := [word for word in words if word in COLOURS]:
        red, green, blue = (2.2 * (level / 255 - 0.5) for level in ImageColor.getrgb(colours[0])[:3])
        # Any other colour may be a part's or the setting's, and is left to CLIP.
        subject = (red, green, blue) if colours == words[:1] else NONE
    return Look(subject, sky, ground)


def without_colours(class_name: str) -> str:
    return " ".join(word for word in _words(class_name) if word not in COLOURS)


def _words(class_name: str) -> list[str]:
    return [word for word in re.findall(r"[^\W_]+", class_name.casefold()) if word not in ("a", "an", "the")]
