"""Failures that the user can act on. Each message is one line: the cause, and what to do about it."""


class Sketch2PhotoError(Exception):
    """The base of every expected failure."""


class UsageError(Sketch2PhotoError, ValueError):
    """An option is impossible, alone or beside another."""


class SketchError(Sketch2PhotoError):
    """An input cannot be read as a picture."""


class OutputError(Sketch2PhotoError):
    """A result cannot, or must not, be written."""


class WeightsError(Sketch2PhotoError):
    """A model's weights are missing, damaged or out of reach."""
