"""Making faint and thin strokes strong enough for a model to see."""

import numpy as np

from sketch2photo.sketch.ink import Mask, Planes
from sketch2photo.sketch.morphology import blurred, dilated, opened

_STROKE_DEPTH = 0.75  # a drawing whose firm strokes are paler than this is darkened
_STROKE_DARKNESS = 0.5  # the same in luma, where even full yellow is pale
_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
_SMUDGE = 0.3  # of the firm strokes' depth
_FAINTEST_HAIRLINE = 0.25
_DENSEST = 0.6  # the share of its surroundings that is near a mark


def _firm_strokes(ink: Planes, *, photographed: bool) -> Planes:
    """The ink along the middle of the main strokes, [3, N]. Blots, washes and paler hatching or ruling don't count."""
    depth = ink.max(axis=0)
    crests, side = _crests(depth), max(depth.shape)
    if np.count_nonzero(crests) <= side // 8:
        return ink[:, depth == depth.max()]
    depths = np.sort(depth[crests])
    shortest = side // (6 if photographed else 16)  # a photo has dark specks that are no strokes
    darkest_stroke = depths[-min(shortest, len(depths) // 5) - 1]
    return ink[:, crests & (depth >= 0.6 * darkest_stroke)]


def firm_depth(ink: Planes) -> float:
    """Of the main strokes in a photo."""
    return float(np.quantile(_firm_strokes(ink, photographed=True).max(axis=0), 0.8))


def darkened(ink: Planes, *, photographed: bool) -> Planes:
    """Bring faint strokes up to full strength, keeping hues and the order of tones."""
    depth, strokes = ink.max(axis=0), _firm_strokes(ink, photographed=photographed)
    firm, darkness = np.quantile(strokes.max(axis=0), 0.8), np.quantile(_LUMA @ strokes, 0.8)
    if not photographed and np.quantile(np.ptp(strokes, axis=0), 0.8) > 0.1 and darkness > _STROKE_DARKNESS / 2:
        return ink  # a colour that was picked on a screen, and shows well enough
    gain = max(1, _STROKE_DEPTH / firm)
    kept = _SMUDGE * firm if photographed else 0  # the paper's own marks must not come out stronger
    if gain > 1:
        darker = np.interp(depth, [0, kept, firm, 1], [0, kept, _STROKE_DEPTH, 1]).astype(np.float32)
        ink, depth = ink * (darker / np.maximum(depth, 1e-6)), darker
    if (darkness := gain * darkness) < _STROKE_DARKNESS:
        ink = ink + (1 - ink) * depth * (depth > kept) * np.float32((_STROKE_DARKNESS - darkness) / (1 - darkness))
    return ink.clip(0, 1)


def with_wider_hairlines(ink: Planes, gain: float) -> Planes:
    """Redraw lone lines that shrinking left under 1.5 px wide, which a model's 224 px would lose altogether."""
    import cv2

    depth = ink.max(axis=0)
    thin = dilated(cv2.blur(depth, (3, 3)), 2) < 0.5
    # As opposed to hatching, or the grain of a shaded area.
    lone = (opened(depth, 2) == 0) & (dilated(blurred(dilated(depth > 0, 2), 12), 16) < _DENSEST)
    visible = gain * dilated(depth, 1) > _FAINTEST_HAIRLINE
    hairlines = ink * (thin & lone & visible) * np.minimum(gain, 1 / np.maximum(depth, 1e-6))
    return np.maximum(ink, dilated(hairlines, 1))


def _crests(depth: Planes) -> Mask:
    """Where a row or a column passes over the darkest point of a stroke."""
    reach = max(3, max(depth.shape) // 64)
    crests = np.zeros(depth.shape, dtype=bool)
    for lines, found in ((depth, crests), (depth.T, crests.T)):
        padded = np.pad(lines, ((reach, reach), (0, 0)), mode="edge")
        before, after, far_before, far_after = (padded[reach + by :][: len(lines)] for by in (-1, 1, -reach, reach))
        found |= (lines >= before) & (lines > after) & (lines > 2 * np.maximum(far_before, far_after))
    return crests
