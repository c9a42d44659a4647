"""`sketch2photo.evaluate`."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from sketch2photo.evaluation.metrics import Clip
from sketch2photo.evaluation.page import check_page, save_page
from sketch2photo.evaluation.pairs import compare
from sketch2photo.evaluation.scores import Scores
from sketch2photo.options import check_backend, check_choice


def evaluate(
    sketches: str | Path,
    *photos: str | Path,
    labels: str | Path | None = None,
    class_from_folder: bool = False,
    truth: str | Path | None = None,
    reference: str | Path | None = None,
    clip: Clip = "auto",
    diversity: bool = True,
    page: str | Path | None = None,
    overwrite: bool = False,
    device: str = "auto",
    on_note: Callable[[str], None] = warnings.warn,
    on_progress: Callable[[int, int], object] = lambda sketches, total: None,
) -> Scores:
    """Score each folder of `photos`, and the sketches themselves, on the sketches that all of them have.

    `on_note` hears of what is left out. `on_progress` gets the number of sketches just scored, and the total.
    """
    check_backend(device, "auto")
    check_choice("--clip", clip, get_args(Clip))
    if page:
        check_page(Path(page), overwrite=overwrite)
    comparison = compare(Path(sketches), list(map(Path, photos)), _path(labels), class_from_folder, _path(truth))
    count = len(comparison.subjects)
    if left_out := comparison.without_photo:
        on_note(f"{left_out} of {left_out + count} sketches lack a photo, and are left out.")

    # Only now, so that a mistake is answered without waiting for torch.
    import torch

    from sketch2photo.evaluation.panel import Panel
    from sketch2photo.runtime.backend import Backend
    from sketch2photo.runtime.devices import choose_device

    backend, folders = Backend(choose_device(str(device), on_note)), [*comparison.runs, comparison.baseline]
    with backend.running(), torch.no_grad():
        panel = Panel(
            comparison, backend.device, reference=_path(reference), clip=clip, diversity=diversity, on_note=on_note
        )
        *runs, baseline = (panel.score(f, lambda done: on_progress(done, count * len(folders))) for f in folders)
    scores = Scores(runs, baseline, left_out)
    if page:
        save_page(scores, Path(page), overwrite=overwrite)
    return scores


def _path(name: str | Path | None) -> Path | None:
    return None if name is None else Path(name)
