"""Reading a pair: whole for the paper's metrics, and cut to the drawn area for ours."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from sketch2photo.evaluation.pairs import Pair, Subject
from sketch2photo.images.sizes import fit
from sketch2photo.sketch import prepare

SIDE = 224  # of the drawn area, as the judges take it
WORKING = 256  # the longer side at which it is found and cut, so that a larger picture gains nothing
REACH = 0.58  # from the drawing's centre to the area's edge, as a share of the drawing's longer side
DARKEST, INK = 0.998, 0.4  # a stroke has this share of the darkness at that quantile
LANCZOS = Image.Resampling.LANCZOS


@dataclass(frozen=True)
class Picture:
    subject: Subject
    path: Path
    sketch: Image.Image  # as `translate` reads it
    photo: Image.Image
    strokes: np.ndarray  # [SIDE, SIDE] bool, in the drawn area
    area: Image.Image  # the photo's drawn area
    true_area: Image.Image | None  # the true photo's


@dataclass(frozen=True)
class DrawnArea:
    size: tuple[int, int]
    box: tuple[float, float, float, float]

    @classmethod
    def of(cls, drawing: Image.Image) -> "DrawnArea":
        width, height = size = fit(drawing.size, WORKING)
        rows, columns = np.nonzero(strokes_of(drawing.resize(size, LANCZOS)))
        if not len(rows):
            return cls(size, (0, 0, width, height))
        reach = REACH * max(int(np.ptp(rows)), int(np.ptp(columns)), 1)
        x, y = ((along.min() + along.max()) / 2 for along in (columns, rows))
        return cls(size, (max(x - reach, 0), max(y - reach, 0), min(x + reach, width), min(y + reach, height)))

    def cut(self, image: Image.Image) -> Image.Image:
        """From any picture with the drawing's framing."""
        return image.resize(self.size, LANCZOS).resize((SIDE, SIDE), LANCZOS, self.box)


def read_pair(pair: Pair) -> list[Picture]:
    """One for each variant."""
    subject = pair.subject
    sketch = prepare(subject.path, raw=pair.raw, crop=pair.crop)
    drawing = _drawing(pair, sketch)
    area = DrawnArea.of(drawing)
    strokes = strokes_of(area.cut(drawing))
    # A cropped result has lost the framing that the true photo shares with the sketch.
    true_area = area.cut(prepare(subject.truth, raw=True)) if subject.truth and not pair.crop else None
    photos = {path: prepare(path, raw=True) for path in pair.photos}
    return [
        Picture(subject, path, sketch, photo, strokes, area.cut(photo), true_area) for path, photo in photos.items()
    ]


def strokes_of(drawing: Image.Image) -> np.ndarray:
    """Where the drawing is clearly darker than the paper nearby, however that is lit."""
    grey = drawing.convert("L")
    paper = np.asarray(grey.filter(ImageFilter.MaxFilter(15)).filter(ImageFilter.GaussianBlur(8)))
    darkness = 1 - np.asarray(grey) / paper.clip(1)
    return darkness > INK * np.quantile(darkness, DARKEST)


def _drawing(pair: Pair, cleaned: Image.Image) -> Image.Image:
    """The sketch as it was saved, so that no score moves with our cleaning; unless it is not dark on light."""
    saved = prepare(pair.subject.path, raw=True, crop=pair.crop)
    grey = np.asarray(saved.convert("L"))
    return saved if np.median(grey) > (int(grey.min()) + int(grey.max())) / 2 else cleaned
