"""The models that a comparison needs, and passing a folder before them a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import torch

from sketch2photo.errors import Sketch2PhotoError, SketchError
from sketch2photo.evaluation.figures import Figure, Run, summarise
from sketch2photo.evaluation.judges import Classifier, TruthMatcher
from sketch2photo.evaluation.metrics import METRICS, Clip, Row
from sketch2photo.evaluation.pairs import Comparison, Pair, PairedFolder
from sketch2photo.evaluation.paper import ClipScores, Diversity, Fid
from sketch2photo.evaluation.pictures import Picture, read_pair
from sketch2photo.evaluation.pixels import score_pixels
from sketch2photo.runtime.memory import is_out_of_memory
from sketch2photo.sketch import prepare
from sketch2photo.sketch.listing import list_images
from sketch2photo.weights.catalogue import CLIP, CLIP_RN101

BATCH = 16
CLIP_METRICS = ("clip_prompt_score", "clip_feature_distance")

Scorer = Callable[[Sequence[Picture]], list[Row]]
T = TypeVar("T")


class Panel:
    """Creating it loads every model, so that none is found missing after long work.

    A model that was asked for must load. Without any other, its metrics are left out and `on_note` hears why.
    """

    def __init__(
        self,
        comparison: Comparison,
        device: torch.device,
        *,
        reference: Path | None,
        clip: Clip,
        diversity: bool,
        on_note: Callable[[str], object],
    ) -> None:
        self._scorers: list[Scorer] = [score_pixels]
        self._metrics, self._on_note = dict(METRICS), on_note
        subjects = comparison.subjects
        real = [reference / name for name in list_images(reference)] if reference else []
        if reference and min(len(real), sum(len(pair.photos) for pair in comparison.runs[0].pairs)) < 2:
            raise Sketch2PhotoError("FID needs at least two photos and two reference images")
        self._fid = Fid(device) if reference else None
        if any(subject.truth for subject in subjects):
            self._scorers.append(TruthMatcher(device))

        entry, class_names = CLIP if clip == CLIP.name else CLIP_RN101, {subject.class_name for subject in subjects}
        self._amend(CLIP_METRICS, model=f"CLIP {entry.architecture} ({entry.repository})")
        if clip == "none":
            self._amend(CLIP_METRICS, needs="left out by --clip")
        elif clip == "auto":
            self._add_if_possible(CLIP_METRICS, lambda: ClipScores(entry, class_names, device))
        else:
            self._scorers.append(ClipScores(entry, class_names, device))
        if any(subject.accepted for subject in subjects):
            self._add_if_possible(("recognised", "confidence"), lambda: Classifier(device))
        if diversity and any(len(pair.photos) > 1 for run in comparison.runs for pair in run.pairs):
            self._add_if_possible(("lpips_diversity",), lambda: Diversity(device))

        if self._fid:
            for paths in _batches(real, BATCH):
                self._fid.add([prepare(path, raw=True) for path in paths], real=True)

    def score(self, paired: PairedFolder, on_progress: Callable[[int], object]) -> Run:
        """Only a batch of pictures is held at a time. `on_progress` gets the number of sketches in each."""
        by_sketch: list[list[Row]] = []
        for batch in _batches(paired.pairs, max(1, BATCH // max(len(pair.photos) for pair in paired.pairs))):
            by_sketch += self._rows(batch, paired.folder)
            on_progress(len(batch))
        figures = {name: summarise(metric, by_sketch) for name, metric in self._metrics.items()}
        if self._fid:
            figures["fid"] = Figure.of(METRICS["fid"], figures["mottle"].count, self._fid.finish_run())
        return Run(paired, figures, by_sketch)

    def _rows(self, batch: Sequence[Pair], folder: Path) -> list[list[Row]]:
        """For each sketch, a row for each photo. A file that cannot be read costs only its own sketch."""
        rows: dict[str, list[Row]] = {pair.subject.name: [] for pair in batch}
        pictures: list[Picture] = []
        for pair in batch:
            try:
                pictures += read_pair(pair)
            except SketchError as error:
                rows[pair.subject.name].append({"sketch": pair.subject.name, "error": str(error)})
        if not pictures:
            return list(rows.values())
        if self._fid:
            self._fid.add([picture.photo for picture in pictures], real=False)
        for picture, *scores in zip(pictures, *(scorer(pictures) for scorer in self._scorers), strict=True):
            subject, photo = picture.subject, picture.path.relative_to(folder).as_posix()
            parts = [{"sketch": subject.name, "photo": photo, "class_name": subject.class_name}, *scores]
            rows[subject.name].append({k: v for part in parts for k, v in part.items() if v is not None})
        return list(rows.values())

    def _add_if_possible(self, metrics: Sequence[str], load: Callable[[], Scorer]) -> None:
        try:
            self._scorers.append(load())
        except Sketch2PhotoError as error:
            if is_out_of_memory(error):
                raise
            self._on_note(f"Going on without {' and '.join(metrics)}: {error}")
            self._amend(metrics, needs="the model could not be loaded")

    def _amend(self, metrics: Sequence[str], **changes: Any) -> None:
        self._metrics |= {name: replace(self._metrics[name], **changes) for name in metrics}


def _batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
