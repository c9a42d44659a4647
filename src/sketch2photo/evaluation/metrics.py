"""The MaskSketch paper's metrics, over a folder of sketches and a folder of their photos."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from PIL import Image, ImageOps

from sketch2photo import imagenet
from sketch2photo.clip.scoring import ClipScorer
from sketch2photo.errors import Sketch2PhotoError, WeightsError, first_line
from sketch2photo.evaluation.pairs import Pair
from sketch2photo.images.pixels import to_tensor
from sketch2photo.sketch import prepare
from sketch2photo.sketch.listing import list_images
from sketch2photo.weights.catalogue import OnHub

BATCH = 16
SIDE = 256  # FID and LPIPS see every picture at the paper's size


@dataclass(frozen=True)
class Figure:
    metric: str
    model: str
    count: int  # the photos or pairs behind the value
    value: float | None
    note: str | None = None  # why there is no value


@torch.no_grad()
def evaluate(
    pairs: Sequence[Pair],
    clip: OnHub,
    device: torch.device,
    *,
    reference: Path | None = None,
    diversity: bool = True,
    on_progress: Callable[[int], object] = lambda sketches: None,
) -> list[Figure]:
    """Only a batch of pictures is held at a time. Every model loads before the first picture is scored."""
    names = tuple(sorted({imagenet.in_words(pair.class_name).casefold() for pair in pairs if pair.class_name}))
    real = [reference / name for name in list_images(reference)] if reference else []
    if reference and min(len(real), sum(len(pair.photos) for pair in pairs)) < 2:
        raise Sketch2PhotoError("FID needs at least two photos and two reference images")
    fid = _fid(device) if reference else None
    lpips = _lpips(device) if diversity and any(len(pair.photos) > 1 for pair in pairs) else None
    scorer = ClipScorer.load(clip, device)

    prompts: list[float] = []
    distances: list[float] = []
    differences: list[float] = []
    for batch in _batches(pairs, max(1, BATCH // max(len(pair.photos) for pair in pairs))):
        owners = [index for index, pair in enumerate(batch) for _ in pair.photos]
        photos = [prepare(path, raw=True) for pair in batch for path in pair.photos]
        _, sketch_features = scorer.encode([prepare(pair.sketch, raw=pair.raw, crop=pair.crop) for pair in batch])
        embeddings, features = scorer.encode(photos)
        distances += scorer.feature_distance(sketch_features[owners], features).tolist()
        if len(names) > 1:
            for owner, row in zip(owners, scorer.class_probabilities(embeddings, names).cpu(), strict=True):
                if name := batch[owner].class_name:
                    prompts.append(row[names.index(imagenet.in_words(name).casefold())].item())
        pixels = _squares(photos, device)
        if fid:
            fid.update(pixels, real=False)
        for a, b in combinations(range(len(photos)), 2):
            if lpips and owners[a] == owners[b]:
                differences.append(lpips(pixels[a, None], pixels[b, None]).item())
                lpips.reset()
        on_progress(len(batch))

    clip_name = f"CLIP {clip.architecture} ({clip.repository})"
    figures = [
        _mean("clip_prompt_score", clip_name, prompts, 100, "needs sketches of two or more classes"),
        _mean("clip_feature_distance", clip_name, distances, 100),
        _mean("lpips_diversity", "LPIPS AlexNet (torchmetrics)", differences, 1, "needs variants, and --diversity"),
    ]
    inception = "Inception-v3, 2048 features (torch-fidelity)"
    if not fid:
        return [*figures, Figure("fid", inception, 0, None, "needs --reference")]
    for paths in _batches(real, BATCH):
        fid.update(_squares([prepare(path, raw=True) for path in paths], device), real=True)
    return [*figures, Figure("fid", inception, len(distances), fid.compute().item())]


def _mean(metric: str, model: str, values: list[float], scale: int, note: str | None = None) -> Figure:
    if not values:
        return Figure(metric, model, 0, None, note)
    return Figure(metric, model, len(values), scale * sum(values) / len(values))


def _batches(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _squares(images: Sequence[Image.Image], device: torch.device) -> torch.Tensor:
    return torch.stack([to_tensor(ImageOps.fit(image, (SIDE, SIDE)), (SIDE, SIDE)) for image in images]).to(device)


def _fid(device: torch.device) -> Any:
    with _loading("FID", "torch_fidelity", "leave out --reference"):
        from torchmetrics.image.fid import FrechetInceptionDistance

        fid = FrechetInceptionDistance(normalize=True, antialias=False)  # the standard FID resizes as TensorFlow 1 did
        # Its sums are float64, which Apple GPUs lack, so only the network moves.
        fid.inception.to(device).register_forward_hook(lambda network, images, features: features.cpu())
        return fid


def _lpips(device: torch.device) -> Any:
    with _loading("LPIPS", "torchmetrics", "pass --no-diversity"):
        from torchmetrics.image.lpip import LearnedPerceptualImagePatchSimilarity

        return LearnedPerceptualImagePatchSimilarity(normalize=True).to(device)


@contextmanager
def _loading(metric: str, package: str, way_round: str) -> Iterator[None]:
    if not find_spec(package):
        raise Sketch2PhotoError(f"{metric} needs the eval extra: run `pip install '.[eval]'` in the project's folder")
    try:
        with _weights_only(), redirect_stdout(sys.stderr):  # torch.hub announces a download on stdout
            yield
    except (OSError, RuntimeError, UnpicklingError) as error:
        raise WeightsError(
            f"cannot load the model for {metric} ({first_line(error)}); check the connection, or {way_round}"
        ) from error


@contextmanager
def _weights_only() -> Iterator[None]:
    """torch.hub would otherwise unpickle whatever it downloads, and the metrics pass it no argument of ours."""
    variable = "TORCH_FORCE_WEIGHTS_ONLY_LOAD"
    before, os.environ[variable] = os.environ.get(variable), "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ[variable]
        else:
            os.environ[variable] = before
