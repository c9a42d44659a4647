"""What every method is given, and how it reports back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL import Image


@dataclass(frozen=True)
class Job:
    """One picture to make. Its random draws depend on `seed` alone, never on the jobs beside it."""

    sketch: Image.Image  # RGB, as `prepare` returns it
    class_name: str | None
    seed: int
    sha256: str = ""  # of the sketch's file or, if it has none, of its pixels
    path: Path | None = None
    notes: tuple[str, ...] = ()  # on the reading of the sketch, for the user

    def variants(self, count: int) -> list[Job]:
        return [replace(self, seed=self.seed + offset) for offset in range(count)]


@dataclass(frozen=True)
class Picture:
    """A job's outcome, with the sketch's aspect ratio and framing."""

    image: Image.Image
    chosen_class: str | None = None  # set when the method had to pick or guess the class


@dataclass(frozen=True)
class Step:
    """Progress through a batch of jobs."""

    done: int
    total: int
    preview: Callable[[], list[Image.Image]]  # renders each job's picture so far; valid during the callback only


OnStep = Callable[[Step], None]
"""Called after every step. An exception raised in it stops the work and reaches the caller."""
