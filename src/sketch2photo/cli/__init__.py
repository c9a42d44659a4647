"""The command line: a thin shell over the library. Heavy imports wait inside the commands, so that help is instant."""

import signal
import sys

import typer

from sketch2photo._version import __version__
from sketch2photo.cli import doctor, evaluate, show, translate, ui, weights
from sketch2photo.cli.terminal import complain
from sketch2photo.errors import Sketch2PhotoError, UsageError
from sketch2photo.runtime.memory import explaining_memory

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
    try:
        with explaining_memory("close other programs"):
            status = app(arguments, prog_name="sketch2photo", standalone_mode=False)
    except typer.TyperException as error:
        complain(error.format_message())
        status = 2
    except Sketch2PhotoError as error:
        complain(str(error))
        status = 2 if isinstance(error, UsageError) else 1
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
    sys.exit(status or 0)
