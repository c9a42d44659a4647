"""The scores of two ImageNet networks that take no part in making pictures."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor
from torchvision.transforms.functional import normalize

from sketch2photo import imagenet
from sketch2photo.evaluation.catalogue import RESNET50, VIT
from sketch2photo.evaluation.extra import require_extra
from sketch2photo.evaluation.metrics import Row
from sketch2photo.evaluation.pictures import SIDE, Picture
from sketch2photo.evaluation.pixels import pixels_of
from sketch2photo.weights import hub
from sketch2photo.weights.catalogue import OnHub

GRID = 14  # patches a side
OFF_GROUND, COVERED = 0.04, 0.3  # a patch shows the subject if that share of its pixels is this far from the ground


class Classifier:
    """`recognised` and `confidence`: does a ViT see the right class?"""

    def __init__(self, device: torch.device) -> None:
        self._device, self._network = device, _load(VIT, device)

    def __call__(self, pictures: Sequence[Picture]) -> list[Row]:
        pixels = torch.stack([pixels_of(picture.area) for picture in pictures]).to(self._device)
        chances = self._network(2 * pixels - 1).logits.softmax(1).cpu()  # [B, 1000]
        return [self._row(row, list(picture.subject.accepted)) for picture, row in zip(pictures, chances, strict=True)]

    @staticmethod
    def _row(chances: Tensor, accepted: list[int]) -> Row:
        guess = int(chances.argmax())
        scores = {"recognised": float(guess in accepted), "confidence": chances[accepted].sum().item()}
        return {"seen_as": imagenet.classes()[guess].name, **(scores if accepted else {})}


class TruthMatcher:
    """`parts` and `truth`: are a ResNet's features those of the true photo, place by place?"""

    def __init__(self, device: torch.device) -> None:
        self._device, self._network = device, _load(RESNET50, device).resnet

    def __call__(self, pictures: Sequence[Picture]) -> list[Row]:
        return [self._row(pixels_of(p.area), pixels_of(p.true_area)) if p.true_area else {} for p in pictures]

    def _row(self, photo: Tensor, truth: Tensor) -> Row:
        subject = _subject_patches(truth)
        if subject.sum() < 2:
            return {}
        pixels = normalize(torch.stack([photo, truth]), IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)
        stages = self._network(pixels.to(self._device), output_hidden_states=True).hidden_states[-2:]
        third, fourth = (F.interpolate(s.cpu(), GRID, mode="bilinear")[..., subject].mT for s in stages)  # [2, N, D]
        cosines = torch.cat([F.cosine_similarity(*third), F.cosine_similarity(*fourth)])
        return {"parts": _share_in_place(third, subject.nonzero()), "truth": cosines.mean().item()}


def _subject_patches(truth: Tensor) -> Tensor:
    """[GRID, GRID] bool. The corner gives the ground's colour; without a plain ground, nearly all is subject."""
    off_ground = (truth - truth[:, :1, :1]).abs().amax(0) > OFF_GROUND
    return F.avg_pool2d(off_ground[None].float(), SIDE // GRID)[0] > COVERED


def _share_in_place(features: Tensor, places: Tensor) -> float:
    """Of the photo's patches, those whose best match in the truth is the same patch or one beside it."""
    photo, truth = F.normalize(features - features.mean(1, keepdim=True), dim=2)  # without what all patches share
    matches = (photo @ truth.T).argmax(1)
    return ((places[matches] - places).abs().sum(1) <= 1).float().mean().item()


def _load(entry: OnHub, device: torch.device) -> Any:
    require_extra(entry.architecture, "transformers")
    from transformers import AutoModelForImageClassification

    hub.verify(entry)
    folder = hub.fetch(entry)[0].parent
    return AutoModelForImageClassification.from_pretrained(folder, use_safetensors=True).to(device)
