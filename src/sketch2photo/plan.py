"""Deciding how a request will run, before any model loads."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sketch2photo import imagenet
from sketch2photo.errors import UsageError
from sketch2photo.files import file_sha256
from sketch2photo.job import Job
from sketch2photo.listing import folder_sha256
from sketch2photo.options import FOLDER_OPTIONS, STYLE_OPTIONS, Method, Options
from sketch2photo.result import Record, describe
from sketch2photo.sketch import Source, prepare
from sketch2photo.weights.catalogue import maskgit_for


@dataclass(frozen=True)
class Plan:
    options: Options  # with a concrete method, size and number of steps
    passed_over: str | None  # why `auto` did not choose MaskSketch, and how to get it
    folder_hashes: dict[str, str]  # of the style folders, by the option's name

    def __str__(self) -> str:
        return f"Using {self.options.method}" + (f" ({self.passed_over})." if self.passed_over else ".")

    def settings(self, sketch_sha256: str, class_name: str | None, seed: int) -> Record:
        """All that decides one picture."""
        return self._shared_settings | {"class_name": class_name, "seed": seed, "sketch_sha256": sketch_sha256}

    @cached_property
    def _shared_settings(self) -> Record:
        return describe(self.options) | self.folder_hashes


def make_plan(options: Options, class_names: Collection[str | None], *, gpu: bool) -> Plan:
    """One method for all of `class_names`, each of which is checked against it."""
    passed_over = _against_masksketch(options, class_names, gpu) if options.method == "auto" else None
    automatic: Method = "clip-layers" if passed_over else "masksketch"
    options = options.resolved(automatic if options.method == "auto" else options.method)
    check_classes(options, class_names)
    folders = {name: getattr(options, name) for name in FOLDER_OPTIONS}
    return Plan(options, passed_over, {name: folder_sha256(folder) for name, folder in folders.items() if folder})


def check_classes(options: Options, class_names: Collection[str | None]) -> None:
    check = imagenet.resolve if options.method == "masksketch" else imagenet.in_words
    for name in filter(None, class_names):
        check(name)


def read_job(source: Source, options: Options) -> Job:
    """The job that `options` make of a sketch. Raises `SketchError` if it cannot be read."""
    sketch = prepare(source, raw=options.raw)
    if isinstance(source, str | Path):
        return Job(sketch, options.class_name, options.seed, file_sha256(Path(source)), Path(source).absolute())
    return Job(sketch, options.class_name, options.seed, hashlib.sha256(sketch.tobytes()).hexdigest())


def _against_masksketch(options: Options, class_names: Collection[str | None], gpu: bool) -> str | None:
    if styles := options.given(STYLE_OPTIONS):
        return f"masksketch makes photos only; leave out {styles[0]} to get it"
    if options.size not in (None, 256, 512):
        return "masksketch needs --size 256 or 512"
    if not gpu:
        return "masksketch is slow without a GPU; --method masksketch runs it anyway"
    if not (weights := maskgit_for(options.size)).installed():
        return f"masksketch needs its weights; get them with `sketch2photo weights download {weights.name}`"
    for name in class_names:
        if name is None:
            return "masksketch needs a --class; with --method masksketch it guesses one"
        try:
            imagenet.resolve(name)
        except UsageError:
            return f"masksketch needs one ImageNet class, which {name!r} is not; see `sketch2photo classes`"
    return None
