"""Setting a fresh painting into one part of an earlier picture, so that no seam shows and nothing else changes."""

import numpy as np
import scipy
from PIL import Image, ImageChops, ImageStat
from scipy import ndimage

from sketch2photo.images.sizes import fit
from sketch2photo.methods.clip_layers.scene.records import Scene

WORKING_SIDE = 512  # the blend's weights and colours are smooth, so they are found at this size
FEATHER = 0.03  # of the longer side; but at most a third of the region's depth, so that a small one changes too
MISMATCH = 25  # levels; a larger difference than is usual along the rim is a thing that has moved, not a tint
RIM = 3  # px at the working size
SAME, SMOOTH = 9, 1.2  # levels, as medians: between two paintings of one place, and of detail that is out of focus
MOST_EMPTIED = 0.5  # of the picture
NO_SHIFT = 128


def redone(earlier: Image.Image, fresh: Image.Image, region: Image.Image) -> Image.Image:
    """`earlier`, with `fresh` inside `region`. The pictures share a size and a mode; the region is 0 or 255."""
    if region.getextrema() == (255, 255):
        return fresh
    inside = _inside(region)
    shift = Image.fromarray((_tint(earlier, fresh, inside) + NO_SHIFT).round().clip(0, 255).astype(np.uint8))
    tinted = ImageChops.add(fresh.convert("RGB"), shift.resize(fresh.size, Image.Resampling.BILINEAR), 1, -NO_SHIFT)
    weight = Image.fromarray(_feathered(inside)).resize(earlier.size, Image.Resampling.BILINEAR)
    if earlier.mode == "RGBA":  # premultiplied, or the colour of what is transparent would show
        tinted.putalpha(fresh.getchannel("A"))
        mixed = Image.composite(tinted.convert("RGBa"), earlier.convert("RGBa"), weight).convert("RGBA")
    else:
        mixed = Image.composite(tinted, earlier, weight)
    return Image.composite(mixed, earlier, region)


def backdrop_to_keep(earlier: Image.Image, rough: Image.Image, region: Image.Image) -> Image.Image | None:
    """The earlier picture with the region emptied, to paint on. Otherwise new surroundings would show as a patch.

    None if `rough`, a first look at the fresh painting, has the same surroundings, or if the earlier ones are too
    detailed to be continued smoothly.
    """
    inside = _inside(region)
    old, new = (_levels(image, inside)[..., :3] for image in (earlier, rough))
    soft = ndimage.gaussian_filter(old, (2, 2, 0))
    change = np.median(np.abs(soft - ndimage.gaussian_filter(new, (2, 2, 0)))[~inside])
    if inside.mean() > MOST_EMPTIED or change < SAME or np.median(np.abs(old - soft)[_rim(inside)]) > SMOOTH:
        return None
    emptied = np.where(inside[..., None], _tint(earlier, Image.new("RGB", (1, 1)), inside), old)
    return Image.fromarray(emptied.round().clip(0, 255).astype(np.uint8))


def holds_scenery(scene: Scene, region: Image.Image) -> bool:
    """Whether a sun, a mountain or the like is drawn in the region. Those are painted only with new surroundings."""
    drawn = (thing.sketch for thing in scene.things if thing.kind != "object")
    return any(ImageStat.Stat(marks.convert("L"), region.resize(marks.size)).extrema[0][0] < 255 for marks in drawn)


def _inside(region: Image.Image) -> np.ndarray:
    """The region at the working size, as bool [h, w]."""
    cover = np.asarray(region.resize(fit(region.size, min(WORKING_SIDE, max(region.size))), Image.Resampling.BOX))
    inside = cover > cover.max() / 2
    inside.flat[cover.argmin()] = False  # a rim to measure from, however thin it is
    return inside


def _rim(inside: np.ndarray) -> np.ndarray:
    return ndimage.binary_dilation(inside, iterations=RIM) & ~inside


def _levels(image: Image.Image, inside: np.ndarray) -> np.ndarray:
    """RGBA [h, w, 4] at the working size."""
    return np.asarray(image.convert("RGBA").resize(inside.shape[::-1], Image.Resampling.BOX), np.float32)


def _feathered(inside: np.ndarray) -> np.ndarray:
    """uint8 [h, w]: from 0 at the region's rim to 255 within. The picture's own edge is no rim."""
    depth = ndimage.distance_transform_edt(inside)
    rise = (depth / max(1, min(FEATHER * max(inside.shape), depth.max() / 3))).clip(0, 1)
    return (255 * rise**2 * (3 - 2 * rise)).round().astype(np.uint8)


def _tint(earlier: Image.Image, fresh: Image.Image, inside: np.ndarray) -> np.ndarray:
    """[h, w, 3]: the pictures' difference along the rim, spread smoothly inwards (Pérez et al. 2003)."""
    old, new = _levels(earlier, inside), _levels(fresh, inside)
    difference = (old - new)[..., :3]
    seen = _rim(inside) * np.minimum(old, new)[..., 3] / 255
    if not seen.any():
        return np.zeros_like(difference)
    unusual = np.linalg.norm(difference - np.median(difference[seen > 0], axis=0), axis=2)
    return _membrane(difference, seen / (1 + (unusual / MISMATCH) ** 2))


def _membrane(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """At each place, the weighted mean of `values` [h, w, C], where a weight falls with the cube of its distance.

    These are mean-value coordinates in effect (Farbman et al. 2009), at the cost of one convolution.
    """
    down, across = np.ogrid[1 - weights.shape[0] : weights.shape[0], 1 - weights.shape[1] : weights.shape[1]]
    falloff = (down**2 + across**2 + RIM**2) ** -1.5
    weighted = np.dstack([values * weights[..., None], weights])
    spread = scipy.signal.fftconvolve(weighted, falloff[..., None], "same", axes=(0, 1))
    return spread[..., :-1] / spread[..., -1:]
