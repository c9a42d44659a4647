"""`weights list | download | import | verify`."""

from collections import ChainMap
from pathlib import Path
from typing import Annotated

import typer

from sketch2photo.cli.terminal import complain, note, show_path
from sketch2photo.errors import WeightsError
from sketch2photo.evaluation.catalogue import JUDGES
from sketch2photo.weights.catalogue import CATALOGUE, Converted, OnHub, find, find_converted, weights_folder

app = typer.Typer(help="Get and check the models' weights.")

KNOWN = ChainMap[str, Converted | OnHub]({**JUDGES}, CATALOGUE)

Name = Annotated[str, typer.Argument(metavar="NAME", help=", ".join(KNOWN))]


@app.command("list")
def list_weights() -> None:
    """Show which weights are installed."""
    for entry in KNOWN.values():
        state = "installed" if entry.installed() else "missing"
        print(f"{entry.name:12} {state:10} {entry.gigabytes:4.2f} GB  {entry.used_by}")
    note(f"MaskGIT and VQGAN are kept in {weights_folder()}, the others in the Hugging Face cache.")


@app.command()
def download(name: Name, force: Annotated[bool, typer.Option("--force", help="Even if installed.")] = False) -> None:
    """Download and install weights."""
    entry = find(name, KNOWN)

    from sketch2photo.weights import hub, install

    if isinstance(entry, Converted):
        install.download(entry, again=force)
        show_path(entry.path)
    else:
        show_path(hub.fetch(entry, again=force)[0])


@app.command("import")
def import_weights(name: Name, files: Annotated[list[Path], typer.Argument(metavar="FILE...")]) -> None:
    """Install weights from upstream files, PyTorch or Flax, in any order."""
    entry = find_converted(name)

    from sketch2photo.weights import install

    install.import_files(entry, files)
    show_path(entry.path)


@app.command()
def verify() -> None:
    """Check that the installed weights are undamaged."""
    from sketch2photo.weights import damage

    failed = False
    for entry in KNOWN.values():
        if not entry.installed():
            print(f"{entry.name:12} missing")
            continue
        try:
            damage.verify(entry)
            print(f"{entry.name:12} ok")
        except WeightsError as error:
            complain(str(error))
            failed = True
    raise typer.Exit(int(failed))
