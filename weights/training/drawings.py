"""Drawings made from photos, in the ways that people draw: careful or loose lines, pencil shading, flat colour."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates

from weights.training.backbone import SIDE

OVERSAMPLING = 3  # strokes are drawn this much larger, so that their widths need not be whole pixels
PENS = np.array([(0.1, 0.2, 0.7), (0.7, 0.1, 0.1), (0.35, 0.2, 0.1), (0.1, 0.45, 0.2)], np.float32)


def draw(
    photo: np.ndarray, mask: np.ndarray, change: np.ndarray, rng: np.random.Generator, *, scene: bool
) -> tuple[np.ndarray, np.ndarray]:
    """An RGB drawing of a photo's subject, or of the whole `scene`, and the mask of the subject as it was drawn.

    `change` [h, w] says how much the photo's meaning changes at each place: people draw such edges, not shadows.
    """
    looseness = rng.random() ** 1.4
    wobble = _noise(rng, 4, 2) * 4 * looseness + _noise(rng, 11, 2) * (0.2 + 1.1 * looseness)
    outlines = [_smoothed(line, 1.2 + 4 * looseness * rng.random()) for line in _outlines(mask > 0.5)]
    outlines = [_moved(line, wobble) for line in outlines]
    drawn_mask = _shrunk(cv2.fillPoly(_blank(), [_fixed(line) for line in outlines], 255))

    within = cv2.erode((mask > 0.5).astype(np.uint8), np.ones((7, 7))) > 0
    if scene or rng.random() < 0.06:
        within |= cv2.dilate((mask > 0.5).astype(np.uint8), np.ones((7, 7))) == 0
    inner = [_moved(line, wobble) for line in _edges(photo, within, change, looseness, rng)]
    strokes = [piece for line in outlines for piece in _broken(line, looseness, rng)] + inner + _spots(within, rng)
    pen = round(OVERSAMPLING * rng.uniform(1, 2.4 + 1.8 * looseness))
    ink = _shrunk(cv2.polylines(_blank(), [_fixed(line) for line in strokes], False, 255, pen))[..., None]

    kind, covered = rng.random(), np.ones_like(mask) if scene else drawn_mask
    paper = np.ones((SIDE, SIDE, 3), np.float32)
    if kind < 0.12:
        paper, ink = _pencil(photo, covered, rng) * paper, ink * rng.uniform(0.3, 1)
    elif kind < 0.3:
        paper = _colouring(photo, covered, rng)
    colour = PENS[rng.integers(len(PENS))] if rng.random() < 0.08 else rng.uniform(0, 0.25)
    return (255 * (paper + ink * (colour - paper))).astype(np.uint8), drawn_mask


def _outlines(inside: np.ndarray) -> list[np.ndarray]:
    """Closed lines [N, 2], those of gaps too. Where the frame cuts the subject, they pass outside the picture."""
    margin = 16
    contours, _ = cv2.findContours(np.pad(inside, margin, "edge").astype(np.uint8), cv2.RETR_LIST, 1)
    return [contour[:, 0] - float(margin) for contour in contours if cv2.contourArea(contour) > 70]


def _edges(
    photo: np.ndarray, within: np.ndarray, change: np.ndarray, looseness: float, rng: np.random.Generator
) -> list:
    """The longest and strongest edges, as many as a drawer of this patience would trace."""
    if not within.any():
        return []
    lab = _blurred(cv2.cvtColor(cv2.medianBlur(photo, 3), cv2.COLOR_RGB2LAB).astype(np.float32), 1.2 + 2 * looseness)
    lab[..., 0] = 22 * np.sqrt(lab[..., 0] + 8)  # an edge in the shade counts as much as one in the light
    across, down = cv2.Sobel(lab, -1, 1, 0), cv2.Sobel(lab, -1, 0, 1)
    channel = (across**2 + down**2).argmax(2)[..., None]
    weight = 8 * cv2.resize(change / change.mean(), (SIDE, SIDE))
    across, down = (np.take_along_axis(slope, channel, 2)[..., 0] * weight for slope in (across, down))
    strength = np.hypot(across, down)
    high = float(np.quantile(strength[within], 0.72))
    edges = cv2.Canny(across.astype(np.int16), down.astype(np.int16), 0.55 * high, high, L2gradient=True) * within
    chains = [chain[:, 0] for chain in cv2.findContours(edges, cv2.RETR_LIST, 1)[0] if len(chain) > 14]
    chains.sort(key=lambda chain: -strength[chain[:, 1], chain[:, 0]].mean() * len(chain) ** 0.4)
    # A chain runs along its edge and back, so its length counts twice.
    patience = 200 + min(within.sum(), SIDE**2 / 2) * (0.03 + 0.2 * (1 - looseness) * rng.random())
    kept = np.cumsum([0, *map(len, chains)])[:-1] < patience
    return [_smoothed(chain, 1.5 + 2 * looseness) for chain, keep in zip(chains, kept, strict=True) if keep]


def _spots(within: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Now and then a few rings on the subject, so that not every closed shape is learned as a gap."""
    room = np.argwhere(cv2.erode(within.astype(np.uint8), np.ones((25, 25))))[:, ::-1]
    if not len(room) or rng.random() > 0.1:
        return []
    turn = np.linspace(0, 2 * np.pi, 24)
    ring = np.stack([np.cos(turn), np.sin(turn)], 1)
    return [centre + ring * rng.uniform(4, 12, 2) for centre in rng.choice(room, rng.integers(1, 7))]


def _broken(line: np.ndarray, looseness: float, rng: np.random.Generator) -> list[np.ndarray]:
    """The pieces of an outline that get drawn: people leave small breaks, and often the underside."""
    drawn = np.ones(len(line), bool)
    for start in rng.integers(len(line), size=rng.poisson(len(line) / 250 * looseness)):
        drawn[start : start + rng.integers(4, 28)] = False
    if rng.random() < 0.15:
        drawn &= line[:, 1] < line[:, 1].max() - rng.uniform(3, 0.2 * np.ptp(line[:, 1]) + 4)
    cuts = np.flatnonzero(np.diff(drawn)) + 1
    return [piece for piece, kept in zip(np.split(line, cuts), np.split(drawn, cuts), strict=True) if kept[0]]


def _pencil(photo: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    grey = photo.mean(2, dtype=np.float32) / 255 + 0.03
    detail = np.minimum(grey / _blurred(grey, rng.uniform(2, 9)), 1) ** rng.uniform(1, 3)
    tone = np.minimum(grey / np.quantile(grey, 0.8), 1) ** rng.uniform(0, 0.9)
    shade = (1 - detail * tone) * (1 + rng.uniform(0, 0.4) * _noise(rng, SIDE // 2, 1)[0])
    return (1 - np.clip(shade, 0, 1) * mask)[..., None]


def _colouring(photo: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A few flat, bright colours, over all of the subject or some of it, as paint or as crayon."""
    small = _blurred(cv2.resize(photo, (64, 64), interpolation=cv2.INTER_AREA), 1).astype(np.float32) / 255
    weights = cv2.resize(mask, (64, 64)).ravel().astype(float) + 1e-6
    pixels = small.reshape(-1, 3)
    palette = rng.choice(pixels, rng.integers(1, 6), p=weights / weights.sum())
    for _ in range(3):
        nearest = np.square(pixels[:, None] - palette).sum(2).argmin(1)
        members = (nearest == np.arange(len(palette))[:, None]) * weights
        palette = (members @ pixels + 1e-9) / (members.sum(1, keepdims=True) + 1e-9)
    grey = palette.mean(1, keepdims=True)
    palette = np.clip(grey ** rng.uniform(0.6, 1) + (palette - grey) * rng.uniform(1, 1.8), 0, 1).astype(np.float32)
    palette[rng.random(len(palette)) < 0.2] = 1
    regions = cv2.resize(nearest.reshape(64, 64).astype(np.uint8), (SIDE, SIDE), interpolation=cv2.INTER_NEAREST)
    cover = mask * (np.clip(0.75 + 0.3 * _noise(rng, SIDE // 3, 1)[0], 0, 1) if rng.random() < 0.35 else 1)
    return 1 + cover[..., None] * (palette[cv2.medianBlur(regions, 11)] - 1)


def _noise(rng: np.random.Generator, cells: int, channels: int) -> np.ndarray:
    """Smooth fields [channels, 256, 256] of about unit size."""
    coarse = rng.standard_normal((channels, cells, cells), np.float32)
    return np.stack([cv2.resize(field, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) for field in coarse])


def _smoothed(line: np.ndarray, sigma: float) -> np.ndarray:
    smooth = gaussian_filter1d(line.astype(float), sigma, axis=0, mode="wrap")
    return np.concatenate([smooth, smooth[:1]])


def _moved(line: np.ndarray, wobble: np.ndarray) -> np.ndarray:
    return line + np.stack([map_coordinates(field, line.T[::-1], order=1, mode="nearest") for field in wobble], 1)


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def _blank() -> np.ndarray:
    return np.zeros((SIDE * OVERSAMPLING, SIDE * OVERSAMPLING), np.uint8)


def _fixed(line: np.ndarray) -> np.ndarray:
    return ((line + 0.5) * OVERSAMPLING).astype(np.int32)


def _shrunk(large: np.ndarray) -> np.ndarray:
    return cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
