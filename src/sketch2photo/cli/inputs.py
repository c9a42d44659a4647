"""Where each of `translate`'s inputs goes, and which options suit them. Imports nothing heavy."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sketch2photo.cli.streams import DASH, Place, input_at, output_at
from sketch2photo.errors import UsageError
from sketch2photo.folder.ranks import Rank


@dataclass(frozen=True)
class SketchInput:
    name: str  # as it was typed
    source: Place
    output: Place
    into_folder: bool  # `output` is a folder, in which the result takes the first free name


@dataclass(frozen=True)
class FolderInput:
    name: str
    source: Path
    output: Path


Input = SketchInput | FolderInput


def plan(names: Sequence[str], output: str | None) -> list[Input]:
    """With several inputs, `output` is a folder, and each input folder gets one of its own name in there."""
    several = len(names) > 1
    if names.count(DASH) > 1:
        raise UsageError("stdin holds one sketch; give - once")
    if several and output and not _is_folder(output) and (output == DASH or _names_a_picture(output)):
        raise UsageError(f"with several inputs, -o names a folder, not {output}")
    inputs = [(_folder if _is_folder(name) else _sketch)(name, output, several) for name in names]
    outputs = Counter(str(item.output).casefold() for item in inputs if isinstance(item, FolderInput))
    if any(count > 1 for count in outputs.values()):
        raise UsageError("two folders have the same name, so their results would mix; translate them one at a time")
    if Rank.current().total > 1 and (several or isinstance(inputs[0], SketchInput)):
        raise UsageError("torchrun shares out one folder; run a single sketch, or several inputs, without it")
    return inputs


def check_options(
    inputs: Sequence[Input], *, own_classes: bool, gif: Path | None, goes_on: bool, stdout_taken: bool
) -> None:
    """`stdout_taken` says that the options print more than one picture can hold."""
    sketches = [item for item in inputs if isinstance(item, SketchInput)]
    if gif and (len(inputs) > 1 or not sketches):
        raise UsageError("--progress-gif is for a single sketch")
    if goes_on and len(inputs) > 1:
        raise UsageError("--from is for one sketch and its result, or one folder and its results")
    if gif and gif.suffix.lower() != ".gif":
        raise UsageError(f"--progress-gif needs a name that ends in .gif, not {gif}")
    if own_classes and any(item.name == DASH or os.path.exists(item.name) for item in sketches):  # noqa: PTH110
        raise UsageError("--labels and --class-from-folder are for folders; for one sketch, use --class")
    if stdout_taken and any(not isinstance(item.output, Path) for item in sketches):
        raise UsageError("-o - writes one picture to stdout, so it takes neither -n nor --json")


def _sketch(name: str, output: str | None, several: bool) -> SketchInput:
    if output is not None:
        return SketchInput(name, input_at(name), output_at(output), several or _is_folder(output))
    if name == DASH:
        raise UsageError("a sketch from stdin needs -o: a file, or - for stdout")
    return SketchInput(name, Path(name), Path(name).parent, into_folder=True)


def _folder(name: str, output: str | None, several: bool) -> FolderInput:
    if output is None or output == DASH:
        raise UsageError("a folder needs -o, the folder for its results")
    own_name = Path(os.path.abspath(name)).name if several else ""  # noqa: PTH100 (`resolve` would follow a link)
    return FolderInput(name, Path(name), Path(output, own_name))


def _is_folder(name: str) -> bool:
    return name != DASH and os.path.isdir(name)  # noqa: PTH112 (Path.is_dir raises on a name that is too long)


def _names_a_picture(name: str) -> bool:
    from sketch2photo.output.result import IMAGE_FORMATS

    return Path(name).suffix.lower() in IMAGE_FORMATS
