"""Places in a sketch, as fractions of its width and height from the top left, and the names given to them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sketch2photo.errors import UsageError

Place = tuple[float, ...]  # nothing, a point (x, y), or a box (x0, y0, x1, y1)
POINT, BOX = 2, 4


@dataclass(frozen=True)
class NamedObject:
    """What one thing in the drawing is."""

    name: str
    place: Place = ()

    def __str__(self) -> str:
        """As `--object` takes it."""
        return f"{self.name}@{spelled(self.place)}" if self.place else self.name

    def rounded(self) -> "NamedObject":
        """To hundredths, inside the picture. A box only grows, so that it is never empty."""
        exact = [round(100 * value, 6) for value in self.place]
        hundredths = [*map(math.floor, exact[:2]), *map(math.ceil, exact[2:])]
        return NamedObject(self.name, tuple(min(max(count, 0), 100) / 100 for count in hundredths))


def named_objects(given: Any) -> list[NamedObject]:
    """From one object, several, or a mapping from names to places. Each is `NAME@PLACE` or a pair (name, place)."""
    if isinstance(given, Mapping):
        given = given.items()
    elif isinstance(given, str | NamedObject) or _is_pair(given):
        given = [given]
    return [_named_object(one) for one in given if not (isinstance(one, str) and not one.strip())]


def numbers_in(given: Any) -> Place | None:
    """The numbers of a text such as `0.2, 0.5`, or of a sequence. None if it holds anything else."""
    try:
        return tuple(map(float, given.strip(" ()[]").replace(",", " ").split() if isinstance(given, str) else given))
    except (TypeError, ValueError):
        return None


def check_place(place: Place, what: str) -> None:
    if not all(0 <= value <= 1 for value in place):
        raise UsageError(f"{what} lies outside the picture; a place is in fractions from 0 to 1, from the top left")
    if len(place) == BOX and not (place[0] < place[2] and place[1] < place[3]):
        raise UsageError(f"{what} is an empty box; give its left, top, right and bottom, in that order")


def spelled(place: Place) -> str:
    return ",".join(str(value).removesuffix(".0") for value in place)


def _named_object(given: Any) -> NamedObject:
    where: Any
    if isinstance(given, NamedObject):
        name, where = given.name, given.place
    elif isinstance(given, str):
        name, where = given.partition("@")[::2]
    elif _is_pair(given):
        name, where = given
    else:
        raise UsageError(f"--object takes a name, or a name and its place, not {given!r}")
    place = () if where is None else numbers_in(where)
    if place is None or len(place) not in (0, POINT, BOX) or not name.strip() or "@" in name:
        raise UsageError(f"--object takes NAME, NAME@X,Y or NAME@X0,Y0,X1,Y1, not {given!r}")
    named = NamedObject(name, place)
    check_place(place, f"--object {str(named)!r}")
    return named


def _is_pair(given: Any) -> bool:
    if not (isinstance(given, tuple | list) and len(given) == 2 and isinstance(given[0], str)):
        return False
    return given[1] is None or numbers_in(given[1]) is not None
