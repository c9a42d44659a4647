"""The models that a `Translator` holds: each is loaded and tuned on first use, and then kept."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, TypeVarTuple

from torch import nn

from sketch2photo.runtime.backend import Backend, Numerics

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")
M = TypeVar("M", bound=nn.Module)


class ModelCache:
    """`functools.cache` on each loader would keep gigabytes alive after their `Translator` is gone."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._loaded: dict[Hashable, Any] = {}

    def get(self, loader: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """`loader(*arguments)`, called only the first time."""
        key = (loader, arguments)
        if key not in self._loaded:
            self._loaded[key] = self._load(loader, *arguments)
        return self._loaded[key]

    def tuned(self, model: M, numerics: Numerics | None = None) -> M:
        """The copy of `model` that runs on the device, in the user's precision unless `numerics` is given."""
        return self.get(self.backend.tuned, model, numerics or self.backend.precision_for())

    def get_tuned(self, loader: Callable[[*Arguments], M], numerics: Numerics, *arguments: *Arguments) -> M:
        """The tuned copy of `loader(*arguments)`. The original is not kept."""
        key = (loader, numerics, arguments)
        if key not in self._loaded:
            self._loaded[key] = self.backend.tuned(self._load(loader, *arguments), numerics)
        return self._loaded[key]

    def _load(self, loader: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        return loader(*arguments)
