"""Failures that the user can act on. Each message is one line: the cause, and what to do about it."""

from sketch2photo.wording import worded


class Sketch2PhotoError(Exception):
    """The base of every expected failure."""

    def __str__(self) -> str:
        return worded(super().__str__())


class UsageError(Sketch2PhotoError, ValueError):
    """An option is impossible, alone or beside another."""


class SketchError(Sketch2PhotoError):
    """An input cannot be read as a picture."""


class OutputError(Sketch2PhotoError):
    """A result cannot, or must not, be written."""


class ConflictError(OutputError):
    """Another file has the name."""


class WeightsError(Sketch2PhotoError):
    """A model's weights are missing, damaged or out of reach."""


class NoMemoryError(Sketch2PhotoError):
    """The machine, or its GPU, ran out of memory."""


class NotFiniteError(Sketch2PhotoError):
    """A model gave values that are not numbers."""


def first_line(cause: object) -> str:
    """Of another library's error, to quote in one of ours."""
    return str(cause).strip().partition("\n")[0]
