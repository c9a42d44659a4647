"""`evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from sketch2photo.cli.terminal import ClassFromFolder, Device, Json, Labels, allow_large_images, note, progress_bar
from sketch2photo.options import check_backend
from sketch2photo.weights.catalogue import CLIP, CLIP_RN101


def evaluate(
    sketches: Annotated[Path, Argument(metavar="SKETCHES", help="A folder of sketches.")],
    photos: Annotated[Path, Argument(metavar="PHOTOS", help="A folder of photos, named after their sketches.")],
    reference: Annotated[Path | None, Option(metavar="FOLDER", help="Real photos, for FID.")] = None,
    clip: Annotated[Literal["clip-rn101", "clip"], Option(help="The paper's RN101, or ViT-B/32.")] = "clip-rn101",
    diversity: Annotated[bool, Option(help="Measure LPIPS between variants, if there are any.")] = True,
    as_json: Json = False,
    labels: Labels = None,
    class_from_folder: ClassFromFolder = False,
    device: Device = "auto",
) -> None:
    """Score photos with the MaskSketch paper's metrics."""
    check_backend(device, "auto")

    from sketch2photo.evaluation.pairs import find_pairs

    allow_large_images()
    pairs, unpaired = find_pairs(sketches, photos, labels, class_from_folder)
    if unpaired:
        note(f"{unpaired} of {unpaired + len(pairs)} sketches have no photo, and are left out.")

    from sketch2photo.evaluation import metrics
    from sketch2photo.runtime.backend import Backend
    from sketch2photo.runtime.devices import choose_device

    model = CLIP if clip == CLIP.name else CLIP_RN101
    backend = Backend(choose_device(device, note))
    with backend.running(), progress_bar(len(pairs), "sketches") as bar:
        figures = metrics.evaluate(
            pairs, model, backend.device, reference=reference, diversity=diversity, on_progress=bar.update
        )
    if as_json:
        print(json.dumps({"sketches": len(pairs), "without_photo": unpaired, "figures": list(map(asdict, figures))}))
        return
    print(f"{'metric':22} {'value':>8} {'count':>7}  model")
    for figure in figures:
        value = "-" if figure.value is None else f"{figure.value:.2f}"
        print(f"{figure.metric:22} {value:>8} {figure.count:7}  {figure.note or figure.model}")
