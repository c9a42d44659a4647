"""The command line: a thin shell over the library. Heavy imports wait inside the commands, so that help is instant."""

import signal
import sys

import typer

from sketch2photo._version import __version__
from sketch2photo.cli import doctor, evaluate, show, translate, ui, weights
from sketch2photo.cli.terminal import report_failure, set_quiet
from sketch2photo.errors import Sketch2PhotoError, UsageError
from sketch2photo.runtime.memory import explaining_memory
from sketch2photo.wording import naming_flags

app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)
for command in (
    translate.translate,
    show.prepare,
    show.classes,
    show.attention,
    evaluate.evaluate,
    ui.ui,
    doctor.doctor,
):
    app.command()(command)
app.add_typer(weights.app, name="weights")


@app.callback(invoke_without_command=True)
def root(context: typer.Context, version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    """Turn a sketch into a photo: sketch2photo translate sketch.png --class zebra"""
    if version:
        print(__version__)
        raise typer.Exit
    if not context.invoked_subcommand:
        print(context.get_help())
        raise typer.Exit(2)


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when done, 1 when something failed and 2 on wrong usage."""
    # By default SIGTERM skips every `finally`, and would leave half-written scratch files.
    on_terminate = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    set_quiet(False)
    try:
        with naming_flags():
            status = _run(arguments)
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
    sys.exit(status)


def _run(arguments: list[str] | None) -> int:
    try:
        with explaining_memory("close other programs"):
            return app(arguments, prog_name="sketch2photo", standalone_mode=False) or 0
    except typer.TyperException as error:
        failure: Sketch2PhotoError = UsageError(error.format_message())
    except Sketch2PhotoError as error:
        failure = error
    # Not the parsed option, as parsing may be what failed.
    report_failure(failure, as_json="--json" in (sys.argv if arguments is None else arguments))
    return 2 if isinstance(failure, UsageError) else 1
