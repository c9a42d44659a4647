"""What every method is given, and how it reports back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL import Image


@dataclass(frozen=True)
class NamedObject:
    """What one thing in the drawing is. Its place is in fractions of the sketch, from the top left."""

    name: str
    place: tuple[float, ...] = ()  # nothing, a point (x, y), or a box (x0, y0, x1, y1)


@dataclass(frozen=True)
class Job:
    """One picture to make. Its random draws depend on `seed` alone, never on the jobs beside it."""

    sketch: Image.Image  # RGB, as `prepare` returns it
    class_name: str | None
    seed: int
    sha256: str = ""  # of the sketch's file or, if it has none, of its pixels
    path: Path | None = None
    notes: tuple[str, ...] = ()  # on the reading of the sketch, for the user

    objects: tuple[NamedObject, ...] = ()
    setting: str | None = None
    transparent: bool = False
    background: Image.Image | None = None  # RGB; a colour is one pixel
    reference: Image.Image | None = None  # RGB

    def variants(self, count: int) -> list[Job]:
        return [replace(self, seed=self.seed + offset) for offset in range(count)]


@dataclass(frozen=True)
class Picture:
    """A job's outcome, with the sketch's aspect ratio and framing."""

    image: Image.Image
    chosen_class: str | None = None  # set when the method had to pick or guess the class
    matched: tuple[NamedObject, ...] = ()  # the box of each name that the method had to place, or to guess


@dataclass(frozen=True)
class Step:
    """Progress through a batch of jobs."""

    done: int
    total: int
    preview: Callable[[], list[Image.Image]]  # renders each job's picture so far; valid during the callback only


OnStep = Callable[[Step], None]
"""Called after every step. An exception raised in it stops the work and reaches the caller."""
