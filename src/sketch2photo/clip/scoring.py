"""The MaskSketch paper's two CLIP scores, on any of open_clip's models. Selection and `evaluate` share them."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import to_tensor
from sketch2photo.models.clip import MEAN, RESOLUTION, STD
from sketch2photo.weights import hub
from sketch2photo.weights.catalogue import OnHub


class ClipScorer:
    def __init__(self, model: Any, device: torch.device) -> None:
        self.model, self.device = model.requires_grad_(False).eval().to(device), device
        self._prompts: dict[tuple[str, ...], Tensor] = {}

    @classmethod
    def load(cls, entry: OnHub, device: torch.device) -> "ClipScorer":
        import open_clip  # takes seconds, and MaskSketch with one trial needs no scorer

        state = hub.read_tensors(entry)
        model = open_clip.CLIP(**open_clip.get_model_config(entry.architecture))
        model.load_state_dict(state)
        return cls(model, device)

    def encode(self, images: Sequence[Image.Image]) -> tuple[Tensor, Tensor]:
        """Unit embeddings [B, E], and the last spatial features [B, D, h, w]: for a ResNet, those of layer 4."""
        batch = torch.stack([to_tensor(image, (RESOLUTION, RESOLUTION)) for image in images])
        batch = (batch - torch.tensor(MEAN).view(3, 1, 1)) / torch.tensor(STD).view(3, 1, 1)
        found = self.model.visual.forward_intermediates(batch.to(self.device), indices=1)
        return F.normalize(found["image_features"], dim=-1), found["image_intermediates"][0]

    def class_probabilities(self, embeddings: Tensor, names: tuple[str, ...]) -> Tensor:
        """The prompt score [B, classes]: the softmax of the similarity to "Photo of a {class}"."""
        if names not in self._prompts:
            from open_clip import tokenize

            tokens = tokenize([f"Photo of a {name}" for name in names]).to(self.device)
            self._prompts[names] = torch.cat([self.model.encode_text(t, normalize=True) for t in tokens.split(100)])
        return (self.model.logit_scale.exp() * embeddings @ self._prompts[names].T).softmax(-1)

    @staticmethod
    def feature_distance(a: Tensor, b: Tensor) -> Tensor:
        """The L1 distance [B], per feature."""
        return (a - b).abs().flatten(1).mean(1)
