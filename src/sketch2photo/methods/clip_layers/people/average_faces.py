"""The average faces that ship with the package. `weights/make_faces.py` makes them."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from sketch2photo.methods.clip_layers.drawing import Array
from sketch2photo.methods.clip_layers.people.geometry import Points, as_points

PATH = Path(__file__).parents[3] / "data" / "average_faces.png"
FRAME, SPAN = (176, 240), 64  # in pixels: a face's picture, and the distance between its eyes
EYES = np.array([[56.0, 100.0], [120.0, 100.0]])
ORIGIN = complex(*EYES.mean(0))
CHEEK = np.array([0.78, 0.58, 0.5])  # its colour


@dataclass(frozen=True)
class AverageFace:
    """Points are in spans, from between the eyes."""

    rgb: Array  # [H, W, 3], lit from the left
    skin: Array  # [H, W, 1], 0 on the eyes and the teeth
    oval: Points  # clockwise from the forehead
    mouth: Points  # its corners


@cache
def average_face(kind: str, *, smiling: bool) -> AverageFace:
    with Image.open(PATH) as strip:
        pixels, shapes = np.asarray(strip, np.float32) / 255, json.loads(strip.info["landmarks"])
    name = f"{'smiling' if smiling else 'calm'} {kind}"
    picture = np.hsplit(pixels, len(shapes))[list(shapes).index(name)]
    points = (as_points(np.array(shapes[name])) - ORIGIN) / SPAN
    return AverageFace(picture[..., :3], picture[..., 3:], points[:-2], points[-2:])
