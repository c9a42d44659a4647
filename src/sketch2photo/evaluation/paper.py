"""The MaskSketch paper's metrics."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pickle import UnpicklingError

import torch
from PIL import Image, ImageOps

from sketch2photo import imagenet
from sketch2photo.clip.scoring import ClipScorer
from sketch2photo.errors import WeightsError, first_line
from sketch2photo.evaluation.extra import require_extra
from sketch2photo.evaluation.metrics import Row
from sketch2photo.evaluation.pictures import Picture
from sketch2photo.images.pixels import to_tensor
from sketch2photo.weights.catalogue import OnHub

SIDE = 256  # FID and LPIPS see every picture at the paper's size


class ClipScores:
    """`clip_prompt_score`, among these classes, and `clip_feature_distance`."""

    def __init__(self, entry: OnHub, class_names: Iterable[str | None], device: torch.device) -> None:
        self._names = tuple(sorted({_spelled(name) for name in class_names if name}))
        self._clip = ClipScorer.load(entry, device)

    def __call__(self, pictures: Sequence[Picture]) -> list[Row]:
        sketches = {picture.subject: picture.sketch for picture in pictures}  # variants share theirs
        owners = [list(sketches).index(picture.subject) for picture in pictures]
        _, sketch_features = self._clip.encode(list(sketches.values()))
        embeddings, features = self._clip.encode([picture.photo for picture in pictures])
        distances = self._clip.feature_distance(sketch_features[owners], features).tolist()
        rows = [{"clip_feature_distance": 100 * distance} for distance in distances]
        if len(self._names) > 1:
            chances = self._clip.class_probabilities(embeddings, self._names).tolist()
            for picture, row, by_class in zip(pictures, rows, chances, strict=True):
                if name := picture.subject.class_name:
                    row["clip_prompt_score"] = 100 * by_class[self._names.index(_spelled(name))]
        return rows


class Diversity:
    """`lpips_diversity`: a variant's distance to each earlier one of its sketch, so that every pair counts once."""

    def __init__(self, device: torch.device) -> None:
        with _loading("LPIPS", "torchmetrics", "pass --no-diversity"):
            from torchmetrics.image.lpip import LearnedPerceptualImagePatchSimilarity

            self._device, self._lpips = device, LearnedPerceptualImagePatchSimilarity(normalize=True).to(device)

    def __call__(self, pictures: Sequence[Picture]) -> list[Row]:
        pixels = _squares([picture.photo for picture in pictures], self._device).split(1)
        rows = []
        for b, picture in enumerate(pictures):
            earlier = (a for a in range(b) if pictures[a].subject == picture.subject)
            rows.append({"lpips_diversity": [self._lpips(pixels[a], pixels[b]).item() for a in earlier] or None})
        self._lpips.reset()  # it keeps every value
        return rows


class Fid:
    """Sums over the reference photos, and over one run's photos at a time."""

    def __init__(self, device: torch.device) -> None:
        with _loading("FID", "torch_fidelity", "leave out --reference"):
            from torchmetrics.image.fid import FrechetInceptionDistance

            # The standard FID resizes as TensorFlow 1 did.
            self.sums = FrechetInceptionDistance(normalize=True, antialias=False, reset_real_features=False)
        # The sums are float64, which Apple GPUs lack, so only the network moves.
        self.sums.inception.to(device).register_forward_hook(lambda network, images, features: features.cpu())
        self._device = device

    def add(self, images: Sequence[Image.Image], *, real: bool) -> None:
        self.sums.update(_squares(images, self._device), real=real)

    def finish_run(self) -> float | None:
        distance = self.sums.compute().item() if self.sums.fake_features_num_samples > 1 else None
        self.sums.reset()
        return distance


def _spelled(class_name: str) -> str:
    return imagenet.in_words(class_name).casefold()


def _squares(images: Sequence[Image.Image], device: torch.device) -> torch.Tensor:
    return torch.stack([to_tensor(ImageOps.fit(image, (SIDE, SIDE)), (SIDE, SIDE)) for image in images]).to(device)


@contextmanager
def _loading(metric: str, package: str, way_round: str) -> Iterator[None]:
    require_extra(metric, package)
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
