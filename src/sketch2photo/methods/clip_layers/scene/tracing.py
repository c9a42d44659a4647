"""Following one line from the left of the picture to the right, and rubbing it out."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.sketch.morphology import blurred, closed, dilated

STRIDE = 3  # columns in a step


def trace(worth: np.ndarray, climb: int, cost: float) -> np.ndarray:
    """The rows [W] of the line that gathers the most `worth` [H, W], by dynamic programming.

    A step rises or falls by at most `climb` rows, and costs `cost` times their square.
    """
    height, width = worth.shape
    steps, climbs = width // STRIDE, np.arange(-climb, climb + 1)
    padded = np.pad(blurred(worth, 0.7).T, ((0, 0), (climb, climb)), mode="edge")
    shifted = sliding_window_view(padded, height, axis=1)  # [W, climbs, H]
    gains = np.zeros((steps, len(climbs), height), np.float32) - (cost * climbs**2).astype(np.float32)[:, None]
    for column in range(STRIDE):
        gains += shifted[column::STRIDE][:steps, climb + np.rint(climbs * (1 - (column + 1) / STRIDE)).astype(int)]
    totals = np.pad(np.zeros(height, np.float32), climb, constant_values=-np.inf)
    before = sliding_window_view(totals, height)  # a view, which follows `totals`
    for gain in gains:
        gain += before
        totals[climb:-climb] = gain.max(0)
    ys = [int(totals[climb:-climb].argmax())]
    for gain in gains[::-1]:
        ys.append(ys[-1] + climbs[gain[:, ys[-1]].argmax()])
    return np.interp(np.arange(width), np.arange(steps + 1) * STRIDE - 1, ys[::-1]).round().astype(int)


def erased(lines: Mask, ys: np.ndarray, drawn: Mask, pen: int) -> tuple[Mask, Mask]:
    """`lines` without a traced line in the columns [W] where it is `drawn`; and its stroke. Crossing strokes stay."""
    points = np.stack([np.arange(len(ys)), ys.round()], 1).astype(np.int32)
    track = cv2.polylines(np.zeros(lines.shape, np.uint8), [points], False, 1).view(bool) & drawn
    reach = pen // 2 + 2
    stroke = lines & dilated(track, reach)
    left = lines & ~stroke
    return left | (stroke & closed(dilated(left, 0, 1), reach + 1)), stroke
