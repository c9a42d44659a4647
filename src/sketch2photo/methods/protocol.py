"""What a method's module provides."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol, TypeVar

from sketch2photo.job import Job, OnStep, Picture
from sketch2photo.methods.request import Request
from sketch2photo.options import Options
from sketch2photo.runtime.model_cache import ModelCache

Models = TypeVar("Models")


class Method(Protocol[Models]):
    def load(self, cache: ModelCache, request: Request, class_names: Collection[str | None]) -> Models:
        """The method's own record of the models that this request needs. It runs before every batch."""

    def generate(self, models: Models, jobs: Sequence[Job], options: Options, on_step: OnStep) -> list[Picture]:
        """One picture for each job. It loads nothing."""


class Previewer(Protocol):
    def preview(self, models: Any, job: Job, options: Options) -> Picture:
        """A small, rough picture of the job, in a fraction of a second."""
