"""From the pictures' scores to a run's figures, with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sketch2photo.evaluation.metrics import METRICS, Better, Metric, Row
from sketch2photo.evaluation.pairs import PairedFolder
from sketch2photo.wording import worded

RESAMPLES = 1000
FEWEST = 5  # sketches; the interval of fewer would mislead

Interval = tuple[float, float]


@dataclass(frozen=True)
class Figure:
    metric: str
    model: str
    count: int  # the photos or pairs behind the value
    value: float | None
    note: str | None  # why there is no value
    better: Better
    interval: Interval | None  # 95%

    @classmethod
    def of(cls, metric: Metric, count: int, value: float | None, interval: Interval | None = None) -> "Figure":
        note = worded(metric.needs) if value is None else None
        return cls(metric.name, metric.model, count, value, note, metric.better, interval)


@dataclass(frozen=True)
class Run:
    """The scores of one folder."""

    paired: PairedFolder = field(repr=False)
    figures: dict[str, Figure]
    by_sketch: list[list[Row]] = field(repr=False)

    @property
    def name(self) -> str:
        return self.paired.name

    @property
    def rows(self) -> list[Row]:
        """One for each picture."""
        return [row for rows in self.by_sketch for row in rows]

    def is_clearly_above(self, other: "Run", metric: str) -> bool:
        """Whether the interval of their difference lies above 0. Both draw the same sketches, which narrows it."""
        ours, theirs = (_resampled(METRICS[metric], _scores(metric, run.by_sketch)) for run in (self, other))
        interval = _interval(ours - theirs)
        return interval is not None and interval[0] > 0


def summarise(metric: Metric, by_sketch: Sequence[Sequence[Row]]) -> Figure:
    scores = _scores(metric.name, by_sketch)
    if not (count := int(np.isfinite(scores).sum())):
        return Figure.of(metric, 0, None)
    return Figure.of(metric, count, _average(metric, scores), _interval(_resampled(metric, scores)))


def _scores(metric: str, by_sketch: Sequence[Sequence[Row]]) -> np.ndarray:
    """[sketches, the most scores of any], padded with NaN."""
    ragged = [np.hstack([[], *(row[metric] for row in rows if metric in row)]) for rows in by_sketch]
    scores = np.full((len(ragged), max(map(len, ragged))), np.nan)
    for line, values in zip(scores, ragged, strict=True):
        line[: len(values)] = values
    return scores


def _average(metric: Metric, scores: np.ndarray) -> float:
    known = scores[np.isfinite(scores)]
    return float(np.median(known) if metric.median else known.mean()) if known.size else np.nan


def _resampled(metric: Metric, scores: np.ndarray) -> np.ndarray:
    """The bootstrap's averages. Whole sketches are drawn, as the variants of one are not independent."""
    if np.isfinite(scores).any(1).sum() < FEWEST:
        return np.full(RESAMPLES, np.nan)
    rng = np.random.default_rng(0)
    return np.array([_average(metric, rng.choice(scores, len(scores))) for _ in range(RESAMPLES)])


def _interval(averages: np.ndarray) -> Interval | None:
    if np.isnan(averages).all():
        return None
    low, high = np.nanquantile(averages, (0.025, 0.975))
    return float(low), float(high)
