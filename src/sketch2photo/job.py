"""What every method is given, and how it reports back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sketch2photo.places import NamedObject

if TYPE_CHECKING:
    from PIL import Image


__all__ = ["Attachment", "Frame", "Job", "NamedObject", "OnStep", "Picture", "Step"]

Frame = tuple[tuple[float, float], ...]  # four corners, clockwise from the top left, in fractions of a picture


@dataclass(frozen=True)
class Attachment:
    """A picture that an option names, once it is read."""

    image: Image.Image = field(compare=False)
    name: str = field(compare=False)  # for messages
    sha256: str
    path: Path | None = field(default=None, compare=False)
    record: dict[str, Any] = field(default_factory=dict, compare=False)  # an earlier result's settings


@dataclass(frozen=True)
class Job:
    """One picture to make. Its random draws depend on `seed` alone, never on the jobs beside it."""

    sketch: Image.Image  # RGB, as `prepare` returns it
    class_name: str | None
    seed: int
    sha256: str = ""  # of the sketch's file or, if it has none, of its pixels
    path: Path | None = None
    notes: tuple[str, ...] = ()  # on the reading of the sketch, for the user
    frame: Frame | None = None  # what `crop` kept of the input

    objects: tuple[NamedObject, ...] = ()  # placed in `sketch`, and so inside the frame
    setting: str | None = None
    transparent: bool = False
    background: Image.Image | None = None  # RGB; a colour is one pixel
    reference: Image.Image | None = None  # RGB
    start_from: Image.Image | None = None  # RGB or RGBA: an earlier result, in the sketch's shape
    redo: Image.Image | None = None  # mode L, of `start_from`'s size: 255 where it is painted again, and else 0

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
