"""Deciding how a request will run, before any model loads."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from sketch2photo import imagenet
from sketch2photo.clip.style_folders import style_sha256
from sketch2photo.errors import UsageError
from sketch2photo.method_specs import FALLBACK, FOLDER_OPTIONS, METHOD_OPTIONS, PREFERRED, MethodSpec
from sketch2photo.options import Options
from sketch2photo.output.result import Record, describe
from sketch2photo.weights.catalogue import Converted, find_converted


@dataclass(frozen=True)
class Request:
    options: Options  # with a concrete method, size and number of steps
    passed_over: str | None  # why `auto` did not choose its preferred method, and how to get it
    folder_hashes: dict[str, str]  # of the style folders, by the option's name

    def __str__(self) -> str:
        return f"Using {self.options.method}" + (f" ({self.passed_over})." if self.passed_over else ".")

    def settings(self, sketch_sha256: str, class_name: str | None, seed: int) -> Record:
        """All that decides one picture."""
        return self._shared_settings | {"class_name": class_name, "seed": seed, "sketch_sha256": sketch_sha256}

    @cached_property
    def _shared_settings(self) -> Record:
        return describe(self.options) | self.folder_hashes


def resolve_request(options: Options, class_names: Collection[str | None], *, gpu: bool) -> Request:
    """One method for all of `class_names`, each of which is checked against it."""
    method, passed_over = options.method, None
    if method == "auto":
        passed_over = _objection(PREFERRED, options, class_names, gpu)
        method = (FALLBACK if passed_over else PREFERRED).name
    options = options.resolved(method)
    check_classes(options, class_names)
    folders = {name: getattr(options, name) for name in FOLDER_OPTIONS}
    return Request(options, passed_over, {name: style_sha256(folder) for name, folder in folders.items() if folder})


def check_classes(options: Options, class_names: Collection[str | None]) -> None:
    imagenet_only = options.method != "auto" and options.spec.imagenet_only
    check = imagenet.resolve if imagenet_only else imagenet.in_words
    for name in filter(None, class_names):
        check(name)


def missing_weights(spec: MethodSpec, size: int | None = None) -> Converted | None:
    """The large download that the method needs at this size, unless it is installed."""
    if spec.weights is None:
        return None
    entry = find_converted(spec.weights(size or spec.default_size))
    return None if entry.installed() else entry


def _objection(spec: MethodSpec, options: Options, class_names: Collection[str | None], gpu: bool) -> str | None:
    """Why `auto` should not choose this method, and how the user can get it."""
    if refused := options.refused_by(spec):
        return f"{spec.name} takes no {METHOD_OPTIONS[refused]}; leave that out to get it"
    if options.size and options.size not in spec.sizes:
        return f"{spec.name} needs --size {spec.sizes_in_words}"
    if spec.wants_gpu and not gpu:
        return f"{spec.name} is slow without a GPU; --method {spec.name} runs it anyway"
    if weights := missing_weights(spec, options.size):
        return f"{spec.name} needs its weights; get them with `sketch2photo weights download {weights.name}`"
    for name in class_names if spec.imagenet_only else ():
        if name is None:
            return f"{spec.name} needs a --class; with --method {spec.name} it guesses one"
        try:
            imagenet.resolve(name)
        except UsageError:
            return f"{spec.name} needs one ImageNet class, which {name!r} is not; see `sketch2photo classes`"
        if imagenet.is_false_friend(name):
            return f"{spec.name} may mean something else by {name!r}; see `sketch2photo classes {name}`"
    return None
