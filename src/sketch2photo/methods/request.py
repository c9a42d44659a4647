"""Deciding how a request will run, before any model loads."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from sketch2photo import imagenet
from sketch2photo.clip.style_folders import style_sha256
from sketch2photo.method_specs import FALLBACK, FOLDER_OPTIONS, PREFERRED, MethodSpec
from sketch2photo.options import Options
from sketch2photo.output.result import Record, describe
from sketch2photo.sketch.attachments import with_attachments
from sketch2photo.weights.catalogue import Converted, find_converted


@dataclass(frozen=True)
class Request:
    options: Options  # with a concrete method, size and number of steps
    lacking: Converted | None  # the download that alone kept `auto` from its preferred method
    folder_hashes: dict[str, str]  # of the style folders, by the option's name

    def __str__(self) -> str:
        using = f"Using {self.options.method}."
        if not self.lacking:
            return using
        return f"{using} For {PREFERRED.name}, run `sketch2photo weights download {self.lacking.name}`."

    def settings(self, sketch_sha256: str, class_name: str | None, seed: int) -> Record:
        """All that decides one picture."""
        return self._shared_settings | {"class_name": class_name, "seed": seed, "sketch_sha256": sketch_sha256}

    @cached_property
    def _shared_settings(self) -> Record:
        return describe(self.options) | self.folder_hashes


def resolve_request(options: Options, class_names: Collection[str | None], *, gpu: bool) -> Request:
    """One method for all of `class_names`, each of which is checked against it."""
    method, lacking = options.method, None
    if method == "auto":
        suits = _suits(PREFERRED, options, class_names, gpu)
        lacking = missing_weights(PREFERRED, options.size) if suits else None
        method = (PREFERRED if suits and not lacking else FALLBACK).name
    options = with_attachments(options.resolved(method))
    check_classes(options, class_names)
    folders = {name: getattr(options, name) for name in FOLDER_OPTIONS}
    return Request(options, lacking, {name: style_sha256(folder) for name, folder in folders.items() if folder})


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


def _suits(spec: MethodSpec, options: Options, class_names: Collection[str | None], gpu: bool) -> bool:
    """Whether `auto` may choose this method, once its weights are installed."""
    if options.refused_by(spec) or (options.size and options.size not in spec.sizes) or (spec.wants_gpu and not gpu):
        return False
    return not spec.imagenet_only or all(name and imagenet.usual_meaning(name) for name in class_names)
