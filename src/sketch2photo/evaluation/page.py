"""One self-contained page with the runs beside each other, the worst sketches first."""

import base64
import math
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from sketch2photo.errors import UsageError
from sketch2photo.evaluation.figures import Run
from sketch2photo.evaluation.metrics import OURS, Row
from sketch2photo.evaluation.scores import Scores
from sketch2photo.output.result import encoded
from sketch2photo.runtime.files import check_writable, write_file
from sketch2photo.sketch import prepare

MOST_SKETCHES = 200
THUMBNAIL = 384


def check_page(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() != ".html":
        raise UsageError(f"--page needs a name that ends in .html, not {path}")
    check_writable(path, overwrite=overwrite)


def save_page(scores: Scores, path: Path, *, overwrite: bool) -> None:
    metric, columns = scores.ranked_by or "structure", [scores.baseline, *scores.runs]

    def worst(index: int, run: Run) -> Row:
        """Of a sketch's variants. One that could not be read is worse than any."""
        return min(run.by_sketch[index], key=standing)

    def standing(row: Row) -> float:
        return -math.inf if "error" in row else row.get(metric, math.inf)

    order = sorted(range(scores.sketches), key=lambda index: min(standing(worst(index, run)) for run in scores.runs))
    lines = ("".join(_cell(run, worst(index, run)) for run in columns) for index in order[:MOST_SKETCHES])
    page = Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8")).substitute(
        table=escape(repr(scores)),
        shown=f"{min(scores.sketches, MOST_SKETCHES)} of {scores.sketches}",
        metric=metric,
        names="".join(f"<th>{escape(run.name)}</th>" for run in columns),
        rows="\n".join(f"<tr>{line}</tr>" for line in lines),
    )
    write_file(path, page.encode(errors="replace"), overwrite=overwrite)


def _cell(run: Run, row: Row) -> str:
    if "error" in row:
        return f"<td>{escape(row['sketch'])} could not be scored</td>"
    image = prepare(run.paired.folder / row["photo"], raw=True)
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    data = base64.b64encode(encoded(image, "JPEG", quality=85)).decode()
    return f'<td><img alt="" src="data:image/jpeg;base64,{data}">{"<br>".join(map(escape, _caption(row)))}</td>'


def _caption(row: Row) -> Iterator[str]:
    yield row["photo"] + (f" ({row['class_name']})" if "class_name" in row else "")
    if "seen_as" in row:
        yield f"seen as {row['seen_as']}"
    yield ", ".join(f"{metric.name}\xa0{row[metric.name]:.2f}" for metric in OURS if metric.name in row)
