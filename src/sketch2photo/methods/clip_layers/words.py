"""What the words of a class or a style settle outright, so that no network has to guess it."""

import re

from sketch2photo import imagenet

Colour = tuple[float, float, float]

# As things of these colours come out in photos, shade included.
# fmt: off
COLOURS: dict[str, Colour] = {
    "black": (0.12, 0.12, 0.13), "grey": (0.48, 0.48, 0.49), "gray": (0.48, 0.48, 0.49), "white": (0.84, 0.84, 0.83),
    "silver": (0.62, 0.63, 0.66), "red": (0.66, 0.13, 0.13), "orange": (0.85, 0.45, 0.12), "yellow": (0.86, 0.73, 0.16),
    "gold": (0.74, 0.58, 0.24), "green": (0.2, 0.48, 0.22), "turquoise": (0.2, 0.62, 0.62), "blue": (0.16, 0.3, 0.66),
    "purple": (0.42, 0.22, 0.56), "pink": (0.87, 0.52, 0.62), "brown": (0.42, 0.28, 0.17), "beige": (0.76, 0.68, 0.55),
    "golden": (0.74, 0.58, 0.24), "navy": (0.09, 0.13, 0.3), "cream": (0.87, 0.82, 0.69), "ivory": (0.87, 0.84, 0.76),
    "tan": (0.68, 0.51, 0.34), "khaki": (0.62, 0.57, 0.4), "teal": (0.1, 0.43, 0.45), "cyan": (0.2, 0.68, 0.78),
    "maroon": (0.38, 0.1, 0.13), "burgundy": (0.38, 0.09, 0.16), "crimson": (0.62, 0.08, 0.16),
    "scarlet": (0.75, 0.14, 0.1), "violet": (0.46, 0.28, 0.66), "lilac": (0.68, 0.58, 0.78),
    "magenta": (0.72, 0.16, 0.52), "blond": (0.78, 0.65, 0.42), "blonde": (0.78, 0.65, 0.42),
    "auburn": (0.45, 0.2, 0.11),
}
# The colours of materials, which count where no colour is named. An oak tree and an olive branch have none.
MATERIALS: dict[str, Colour] = {
    "oak": (0.62, 0.46, 0.28), "walnut": (0.33, 0.22, 0.14), "mahogany": (0.36, 0.16, 0.11), "teak": (0.52, 0.33, 0.17),
    "brass": (0.68, 0.55, 0.26), "bronze": (0.47, 0.33, 0.18), "copper": (0.66, 0.37, 0.23),
    "olive": (0.38, 0.39, 0.18), "terracotta": (0.68, 0.36, 0.23), "denim": (0.23, 0.33, 0.48),
}
# fmt: on
PLANTS = {"tree", "trees", "leaf", "leaves", "branch", "forest"}
# A word before a colour moves it this share of the way to this level of grey.
SHADES = {
    "light": (0.35, 0.92),
    "pale": (0.55, 0.92),
    "pastel": (0.55, 0.92),
    "sky": (0.45, 0.92),
    "dark": (0.45, 0.03),
}
USUAL_KINDS = {"door": "brown wooden door", "swan": "white swan"}  # ImageNet has only a glass one, and a black one

_DETAILS = re.compile(r",|\b(?:with|on|in|at|under|beside|by|near|against|wearing|holding)\b")
_COLOURLESS = re.compile(
    r"\b(?:pencil|graphite|charcoal|ink|pen|etching|engraving|monochrome|gr[ae]yscale|black and white|line)\b"
)


def head(name: str) -> str:
    """The words that name the subject itself: "red shoe" of "a red shoe with a white sole"."""
    words = re.findall(r"[^\W_]+", _DETAILS.split(name.casefold())[0])
    return " ".join(word for word in words if word not in ("a", "an", "the")) or name


def as_meant(name: str) -> str:
    """`name`, spelled out where the training photos would give another kind than people mean."""
    return USUAL_KINDS.get(name.casefold(), name)


def is_unlike_its_class(name: str) -> bool:
    """Whether the ImageNet class that `name` leads to is another kind: it is for "old door", but not "black swan"."""
    *adjectives, noun = head(name).split()
    return noun in USUAL_KINDS and not (adjectives and imagenet.is_known(head(name)))


def without_colours(name: str) -> str:
    return " ".join(word for word in head(name).split() if word not in COLOURS) or name


def subject_colour(name: str) -> Colour | None:
    """The one colour that `name` gives its subject. A red fox, an orange and a black and white cat have none."""
    *adjectives, noun = head(name).replace("ice cream", "icecream").replace("navy blue", "navy").split()
    named = [word for word in adjectives if word in COLOURS]
    named = named or [word for word in adjectives if word in MATERIALS and noun not in PLANTS]
    if len(named) != 1 or imagenet.is_known(head(name)):
        return None
    before = ["", *adjectives][adjectives.index(named[0])]
    share, grey = SHADES.get(before, (0, 0))
    red, green, blue = (level + share * (grey - level) for level in (COLOURS | MATERIALS)[named[0]])
    return red, green, blue


def is_colourless(style: str) -> bool:
    """Whether a style is one of greys, as "pencil drawing" is and "coloured pencil" is not."""
    style = style.casefold().replace("-", " ")
    tinted = re.search(r"colou?r|sepia", style) or set(style.split()) & COLOURS.keys() - {
        "black",
        "white",
        "grey",
        "gray",
    }
    return bool(_COLOURLESS.search(style)) and not tinted
