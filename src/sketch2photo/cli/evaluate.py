"""`evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from sketch2photo.cli.terminal import (
    ClassFromFolder,
    Device,
    Json,
    Labels,
    Overwrite,
    Quiet,
    allow_large_images,
    complain,
    note,
    progress_bar,
    show_json,
)
from sketch2photo.evaluation.metrics import Clip

CLIP_HELP = "clip-rn101 is the paper's, clip is ViT-B/32; auto takes the first if it can be had, or else none."


def evaluate(
    sketches: Annotated[Path, Argument(metavar="SKETCHES", help="A folder of sketches.")],
    photos: Annotated[list[Path], Argument(metavar="PHOTOS...", help="Folders of photos, named after their sketches.")],
    truth: Annotated[
        Path | None, Option(metavar="FOLDER", help="The photos that the sketches were drawn from.")
    ] = None,
    reference: Annotated[Path | None, Option(metavar="FOLDER", help="Real photos, for FID.")] = None,
    clip: Annotated[Clip, Option(metavar="NAME", help=CLIP_HELP)] = "auto",
    diversity: Annotated[bool, Option(help="Measure LPIPS between variants, if there are any.")] = True,
    page: Annotated[
        Path | None, Option(metavar="OUT.html", help="Also show the runs side by side, worst first.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    quiet: Quiet = False,
    labels: Labels = None,
    class_from_folder: ClassFromFolder = False,
    device: Device = "auto",
) -> None:
    """Score and rank folders of photos, beside the sketches themselves."""
    from sketch2photo.evaluation import run

    allow_large_images()
    with progress_bar(1, "sketches", delay=1) as bar:

        def on_progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done)

        scores = run.evaluate(
            sketches,
            *photos,
            labels=labels,
            class_from_folder=class_from_folder,
            truth=truth,
            reference=reference,
            clip=clip,
            diversity=diversity,
            page=page,
            overwrite=overwrite,
            device=device,
            on_note=note,
            on_progress=on_progress,
        )
    for error in scores.errors:
        complain(error)
    if as_json:
        show_json(scores.to_dict())
    else:
        print(scores)
    raise Exit(int(bool(scores.errors)))
