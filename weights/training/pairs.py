"""The training set: for each photo, one file with its subject's crop, mask and tokens, and its drawings with theirs."""

import io
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageOps
from safetensors.torch import save_file
from scipy import ndimage
from torch import Tensor
from tqdm import tqdm

from sketch2photo.models.dinov2 import WIDTH
from sketch2photo.models.parts import State
from weights.training.backbone import SIDE, encode
from weights.training.drawings import draw
from weights.training.segmentation import Probe, box_of

Segment = Callable[[list[np.ndarray], Tensor], tuple[Tensor, Tensor]]

BATCH = 8
CALIBRATION_PHOTOS = 320
LEVELS = 18  # to a standard deviation, when tokens are stored as bytes
CLEAN = 0.48  # the quality above which a mask is trusted; the other photos are drawn as whole scenes
SMALLEST_CROP, LARGEST_CROP = 170, 512


def calibrate(photos: Sequence[Path], sketches: Path, segment: Segment) -> State:
    """Fit the subject probe, to the filled outlines of people's sketches and then to SAM's masks; measure tokens."""
    rng = np.random.default_rng(0)
    drawn = [photo for photo in photos if _sketches_of(photo, sketches)]
    drawn = [drawn[i] for i in rng.permutation(len(drawn))[:CALIBRATION_PHOTOS]]
    images = [np.array(_open(photo)) for photo in (*drawn, *rng.permutation(photos)[:CALIBRATION_PHOTOS])]
    tokens, class_tokens = encode(images)
    outlines = np.stack([_filled(_open_sketch(_sketches_of(photo, sketches)[0])) for photo in drawn])
    probe = Probe.fit(tokens[: len(drawn)], class_tokens[: len(drawn)], torch.tensor(outlines).float())
    masks, quality = segment(images, probe(tokens, class_tokens))
    better = quality >= quality.quantile(0.4)
    probe = Probe.fit(tokens[better], class_tokens[better], masks[better])
    std, mean = torch.std_mean(tokens, (0, 2, 3))
    return {"probe": probe.weights, "token_mean": mean, "token_std": std}


def make_pairs(photos: Sequence[Path], sketches: Path, segment: Segment, calibration: State, work: Path) -> None:
    """Write the files that are missing."""
    probe = Probe(calibration["probe"])

    def as_bytes(tokens: Tensor) -> Tensor:
        standard = (tokens.movedim(-3, -1) - calibration["token_mean"]) / calibration["token_std"]
        return (LEVELS * standard).round().clamp(-127, 127).to(torch.int8)

    missing = [photo for photo in photos if not _pair_path(photo, work).exists()]
    for start in tqdm(range(0, len(missing), BATCH), "pairs", unit_scale=BATCH):
        batch = missing[start : start + BATCH]
        rngs = [np.random.default_rng(zlib.crc32(path.name.encode())) for path in batch]
        wholes = [_open(path) for path in batch]
        rough = probe(*encode([np.array(whole) for whole in wholes], grid=10))
        crops = list(map(_crop, wholes, rough, rngs))
        pixels = [np.array(crop.resize((SIDE, SIDE), Image.Resampling.LANCZOS)) for crop in crops]
        tokens, class_tokens = encode(pixels)
        masks, qualities = segment(pixels, probe(tokens, class_tokens))
        for i, path in enumerate(batch):
            mask, clean = masks[i].numpy(), bool(qualities[i] > CLEAN and 0.04 < masks[i].mean() < 0.9)
            drawing, drawn_mask = draw(pixels[i], mask * clean, _change(tokens[i]), rngs[i], scene=not clean)
            by_people = (_fitted(_open_sketch(file), mask > 0.5) for file in _sketches_of(path, sketches) if clean)
            drawings = [drawing, *(sketch for sketch in by_people if sketch is not None)]
            crops[i].save(jpeg := io.BytesIO(), "JPEG", quality=97, subsampling=0)
            pair = {
                "jpeg": torch.frombuffer(bytearray(jpeg.getvalue()), dtype=torch.uint8),
                "tokens": as_bytes(tokens[i]),  # [16, 16, 1152]
                "mask": torch.tensor(mask * 255).byte(),
                "quality": qualities[i] * clean,
                "drawings": torch.tensor(np.stack(drawings)),  # [K, 256, 256, 3]; all but the first are people's
                "drawing_tokens": as_bytes(encode(drawings)[0]),
                "drawn_mask": torch.tensor(drawn_mask * 255).byte(),
            }
            write(pair, _pair_path(path, work))


def write(tensors: State, path: Path, metadata: dict[str, str] | None = None) -> None:
    """Whole or not at all, so that an interrupted stage can go on."""
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file(
        {key: tensor.contiguous() for key, tensor in tensors.items()}, part := path.with_suffix(".part"), metadata
    )
    part.chmod(0o644)
    part.replace(path)


def _pair_path(photo: Path, work: Path) -> Path:
    return work / "pairs" / photo.parent.name / f"{photo.stem}.safetensors"


def _sketches_of(photo: Path, sketches: Path) -> list[Path]:
    return sorted((sketches / photo.parent.name).glob(f"{photo.stem}-*"))


def _open(path: Path) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(path)).convert("RGB")


def _open_sketch(path: Path) -> np.ndarray:
    return np.array(_open(path).resize((SIDE, SIDE), Image.Resampling.LANCZOS))


def _crop(photo: Image.Image, likelihood: Tensor, rng: np.random.Generator) -> Image.Image:
    """The square that the subject nearly fills, as a sketch's does. Where the photo ends first, it is stretched."""
    size = np.array(photo.size)
    low, high = box_of(likelihood > 0.4).view(2, 2).numpy() * size
    sides = np.minimum(size, max((high - low).max() * rng.uniform(1.1, 1.3), SMALLEST_CROP))
    sides = np.minimum(sides, 1.4 * sides.min())
    corner = ((low + high - sides) / 2).clip(0, size - sides)
    side = min(int(sides.min()), LARGEST_CROP)
    return photo.resize((side, side), Image.Resampling.LANCZOS, (*corner, *np.minimum(corner + sides, size)))


def _change(tokens: Tensor) -> np.ndarray:
    deep = tokens[WIDTH:]
    return (1.03 - F.cosine_similarity(deep, F.avg_pool2d(deep, 3, 1, 1), dim=0)).numpy()


def _filled(sketch: np.ndarray) -> np.ndarray:
    thick = cv2.dilate((sketch.min(2) < 160).astype(np.uint8), np.ones((11, 11)))
    return cv2.erode(ndimage.binary_fill_holes(thick).astype(np.uint8), np.ones((9, 9))) > 0


def _fitted(sketch: np.ndarray, mask: np.ndarray) -> np.ndarray | None:
    """A person's sketch, stretched onto the subject's box; None if it then still has another shape."""
    ours, theirs = (box_of(torch.tensor(m)).view(2, 2).numpy() * SIDE for m in (mask, sketch.min(2) < 160))
    scale = np.ptp(ours, axis=0) / np.ptp(theirs, axis=0)
    placing = np.column_stack([np.diag(scale), ours[0] - scale * theirs[0]])
    moved = cv2.warpAffine(sketch, placing, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderValue=(255, 255, 255))
    filled = _filled(moved)
    fits = 0.6 < scale[0] / scale[1] < 1.7 and (filled & mask).sum() > 0.42 * (filled | mask).sum()
    return moved if fits else None
