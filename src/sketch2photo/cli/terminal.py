"""What the commands share: results go to stdout, and everything else to stderr."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sketch2photo.errors import Sketch2PhotoError, UsageError
from sketch2photo.options import Precision

if TYPE_CHECKING:
    from tqdm import tqdm

    from sketch2photo.translator import Translator

FOLDERS, MACHINE = "Folders", "Machine"

_quiet = False


def set_quiet(quiet: bool) -> bool:
    """Whether to leave out notes and progress. Errors and results are always shown."""
    global _quiet
    _quiet = quiet
    if not _shows_bars():  # the downloaders draw their own
        os.environ.update(TQDM_DISABLE="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    return quiet


Quiet = Annotated[bool, typer.Option("-q", "--quiet", callback=set_quiet, help="Print only results and errors.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace existing output. A sketch never is replaced.")]
Raw = Annotated[bool | None, typer.Option("--raw", help="Take the input as it is, without cleaning it: for photos.")]
Crop = Annotated[bool | None, typer.Option("--crop", help="Frame the page, straightened, or else the drawing.")]
Json = Annotated[bool, typer.Option("--json", help="Print the outcome as JSON, a failure too.")]
Device = Annotated[str, typer.Option(metavar="D", help="auto, cpu, mps, cuda or cuda:N.", rich_help_panel=MACHINE)]
PrecisionOption = Annotated[
    Precision, typer.Option(metavar="P", help="auto, fp32, bf16 or int8.", rich_help_panel=MACHINE)
]
Labels = Annotated[
    Path | None,
    typer.Option(metavar="CSV", help="A table: file and class; setting and objects too.", rich_help_panel=FOLDERS),
]
ClassFromFolder = Annotated[
    bool, typer.Option("--class-from-folder", help="A sketch's class is its subfolder's name.", rich_help_panel=FOLDERS)
]


def note(message: str) -> None:
    if not _quiet:
        _to_stderr(message)


def complain(message: str) -> None:
    _to_stderr(f"error: {message}")


def report_failure(error: Sketch2PhotoError, *, as_json: bool, **context: str) -> None:
    complain(str(error))
    if as_json:
        show_json({**context, "error": str(error), "type": type(error).__name__})


def _to_stderr(message: str) -> None:
    """One line. Control characters, as in a file's name, are escaped."""
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in message)
    print(f"\r\033[K{line}" if sys.stderr.isatty() else line, file=sys.stderr)


def show_json(outcome: dict[str, Any]) -> None:
    print(json.dumps(outcome, default=str), flush=True)


def show_path(path: Path) -> None:
    """A path on stdout as the file system spells it, whatever the terminal's encoding."""
    typer.echo(bytes(path))


def progress_bar(total: float, unit: str, *, shown: bool = True, **settings: Any) -> "tqdm[Any]":
    from tqdm import tqdm

    layout = "{desc}{percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} " + unit + ", {remaining} left"
    hidden = not (shown and total and _shows_bars())
    return tqdm(total=total, bar_format=layout, leave=False, disable=hidden, **settings)


def _shows_bars() -> bool:
    return sys.stderr.isatty() and not _quiet


def translator_on(device: str, precision: Precision = "auto", compile: bool = False) -> "Translator":
    """If a GPU has to be passed over, that is a note, not the library's warning."""
    from sketch2photo.runtime.devices import choose_device
    from sketch2photo.translator import Translator

    return Translator(str(choose_device(device, note)), precision, compile)


def numbers(flag: str, text: str | None, kind: type) -> tuple[Any, ...] | None:
    """A comma-separated list."""
    try:
        return None if text is None else tuple(map(kind, text.replace(",", " ").split()))
    except ValueError:
        raise UsageError(f"{flag} takes numbers separated by commas, not {text!r}") from None


def allow_large_images() -> None:
    """We check a higher limit ourselves. Pillow's is process-wide, so only the command lifts it."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None
