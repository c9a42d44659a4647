"""OpenCV's filters, on masks and on planes. It is imported on first use: a clean drawing needs none of them."""

import numpy as np

from sketch2photo.sketch.ink import Mask, Planes


def dilated(values: np.ndarray, rows: int, columns: int | None = None) -> np.ndarray:
    """The maximum within `rows` up and down, and `columns` (as many, if left out) to each side, of [..., H, W]."""
    import cv2

    if values.ndim > 2:
        return np.array([dilated(plane, rows, columns) for plane in values])
    kernel = np.ones((2 * rows + 1, 2 * (rows if columns is None else columns) + 1), np.uint8)
    return cv2.dilate(values.view(np.uint8) if values.dtype == bool else values, kernel).view(values.dtype)


def eroded(values: np.ndarray, rows: int, columns: int | None = None) -> np.ndarray:
    flip = np.logical_not if values.dtype == bool else np.negative
    return flip(dilated(flip(values), rows, columns))


def opened(values: np.ndarray, rows: int, columns: int | None = None) -> np.ndarray:
    """Without the peaks that are narrower than the window."""
    return dilated(eroded(values, rows, columns), rows, columns)


def closed(values: np.ndarray, rows: int, columns: int | None = None) -> np.ndarray:
    """Without the troughs that are narrower than the window."""
    return eroded(dilated(values, rows, columns), rows, columns)


def blurred(planes: np.ndarray, sigma: float) -> Planes:
    import cv2

    if planes.ndim > 2:
        return np.array([blurred(plane, sigma) for plane in planes])
    return np.asarray(cv2.GaussianBlur(planes.astype(np.float32, copy=False), (0, 0), sigma))


def resized(planes: np.ndarray, size: tuple[int, int]) -> Planes:
    """[..., H, W] at `size`, which is width and height."""
    import cv2

    if planes.ndim > 2:
        return np.array([resized(plane, size) for plane in planes])
    method = cv2.INTER_AREA if size[0] < planes.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(planes.astype(np.float32, copy=False), size, interpolation=method))


def components(mask: Mask, connectivity: int = 8) -> tuple[np.ndarray, np.ndarray]:
    """Labels, [H, W] with 0 outside the mask, and each label's left, top, width, height and area, [labels, 5]."""
    import cv2

    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=connectivity)
    return labels, stats


def connected_to(seeds: Mask, mask: Mask, least: int = 1) -> Mask:
    """The parts of `mask` that hold at least `least` pixels of `seeds`."""
    labels, stats = components(mask)
    return (np.bincount(labels[seeds & mask], minlength=len(stats)) >= least)[labels]
