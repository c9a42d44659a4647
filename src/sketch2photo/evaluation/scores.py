"""What `evaluate` returns: the runs side by side, their ranking, and both as a table or as JSON."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

from sketch2photo.evaluation.figures import FEWEST, Figure, Run
from sketch2photo.evaluation.metrics import METRICS, OURS, PAPERS, RANKING


@dataclass(frozen=True, repr=False)
class Scores:
    runs: list[Run]
    baseline: Run  # the sketches, scored as if they were the photos
    without_photo: int  # the sketches that are left out, as some run lacks them

    @property
    def columns(self) -> list[Run]:
        return [*self.runs, self.baseline]

    @property
    def sketches(self) -> int:
        return len(self.baseline.by_sketch)

    @property
    def errors(self) -> list[str]:
        """About the files that could not be read."""
        return list(dict.fromkeys(row["error"] for run in self.columns for row in run.rows if "error" in row))

    @property
    def ranked_by(self) -> str | None:
        return next((name for name in RANKING if all(run.figures[name].count for run in self.columns)), None)

    @property
    def ranking(self) -> list[Run]:
        """The best first. Empty without classes or true photos."""
        metric = self.ranked_by
        return sorted(self.columns, key=lambda run: -(run.figures[metric].value or 0)) if metric else []

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. The `figures` at the top are the first run's."""
        *runs, baseline = (
            {"name": run.name, "figures": list(map(asdict, run.figures.values())), "rows": run.rows}
            for run in self.columns
        )
        return {
            "sketches": self.sketches,
            "without_photo": self.without_photo,
            "figures": runs[0]["figures"],
            "ranked_by": self.ranked_by,
            "ranking": [run.name for run in self.ranking],
            "runs": runs,
            "baseline": baseline,
        }

    def __repr__(self) -> str:
        """The table that the command prints."""
        lines = [["metric", "better", *(_printable(run.name) for run in self.columns)]]
        unmeasured = defaultdict(list)
        for metric in (*OURS, *PAPERS):
            figures = [run.figures[metric.name] for run in self.columns]
            if any(figure.value is not None for figure in figures):
                lines.append([metric.name, metric.better, *map(_cell, figures)])
            else:
                unmeasured[figures[0].note].append(metric.name)
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join([*table, "", *self._remarks(), *(f"No {', '.join(v)}: {k}." for k, v in unmeasured.items())])

    def _remarks(self) -> list[str]:
        intervals = "with 95% intervals" if self.sketches >= FEWEST else "too few for intervals"
        remarks = [f"Sketches: {self.sketches}, {intervals}."]
        if self.errors:
            remarks.append(f"Files that could not be read: {len(self.errors)}. Their runs are scored without them.")
        if 0 < (known := self.baseline.figures["recognised"].count) < self.sketches:
            remarks.append(f"Only {known} have an ImageNet class, and count for recognised and confidence.")
        if 0 < (known := self.baseline.figures["truth"].count) < self.sketches:
            remarks.append(f"Only {known} have a true photo, and count for parts and truth.")
        if (clip := self.baseline.figures["clip_feature_distance"]).count:
            remarks.append(f"The CLIP scores are by {clip.model}.")
        if metric := self.ranked_by:
            order = _printable(self.ranking[0].name)
            for above, below in pairwise(self.ranking):
                order += f" {'>' if above.is_clearly_above(below, metric) else '~'} {_printable(below.name)}"
            remarks.append(f"Ranked by {metric} (> is a clear lead, ~ could be chance): {order}")
        return remarks


def _cell(figure: Figure) -> str:
    if figure.value is None:
        return "-"
    digits = METRICS[figure.metric].digits
    value, *ends = (f"{number:.{digits}f}" for number in (figure.value, *(figure.interval or ())))
    return f"{value} [{', '.join(ends)}]" if ends else value


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)
