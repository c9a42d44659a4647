"""The subject's mask in a photo: a linear probe on DINOv2 says roughly where it is, and SAM draws its outline."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.models.dinov2 import MEAN, STD, WIDTH
from weights.training.backbone import DEVICE, DTYPE, GRID, SIDE, resized

SAM, SAM_REVISION = "facebook/sam-vit-base", "70c1a07f894ebb5b307fd9eaaee97b9dfc16068f"
SAM_SIDE = 224  # one attention window: a thirtieth of the work of its native 1024 px, and sharp enough for drawings
BOX_THRESHOLDS = (0.3, 0.55)
RIDGE = 0.02


@dataclass(frozen=True)
class Probe:
    weights: Tensor  # [3 * 384]

    @classmethod
    def fit(cls, tokens: Tensor, class_tokens: Tensor, masks: Tensor) -> "Probe":
        """Each position is centred on its own mean, or the probe would only learn that subjects are central."""
        x, y = _features(tokens, class_tokens), F.adaptive_avg_pool2d(masks, GRID).flatten(1)
        x, y = x.sub_(x.mean(0)).flatten(0, 1), (y - y.mean(0)).flatten()
        covariance = x.T @ x / len(x)
        return cls(torch.linalg.solve(covariance + RIDGE * covariance.diag().diag(), x.T @ y / len(x)))

    def __call__(self, tokens: Tensor, class_tokens: Tensor) -> Tensor:
        """How much each token is the subject's [B, h, w], stretched to [0, 1] in each photo."""
        scores = (_features(tokens, class_tokens) @ self.weights)[..., None]
        last = F.normalize(tokens[:, -WIDTH:].flatten(2), dim=1)
        scores = torch.lerp(scores, (12 * last.mT @ last).softmax(-1) @ scores, 0.5)[..., 0]  # like tokens agree
        low, high = scores.quantile(torch.tensor([0.08, 0.96]), 1, keepdim=True)
        return ((scores - low) / (high - low + 1e-6)).clamp(0, 1).unflatten(1, tokens.shape[2:])


def _features(tokens: Tensor, class_tokens: Tensor) -> Tensor:
    """The last two layers, and the last one's agreement with the class token, which names the main subject."""
    rows = tokens.flatten(2).mT
    return torch.cat([rows[..., -2 * WIDTH :], rows[..., -WIDTH:] * class_tokens[:, None]], -1)


def box_of(mask: Tensor) -> Tensor:
    """Left, top, right and bottom of a mask [H, W] as fractions; the whole picture if it is empty."""
    if not mask.any():
        return torch.tensor([0.0, 0.0, 1.0, 1.0])
    places = mask.nonzero().flip(1)
    return torch.cat([places.amin(0), places.amax(0) + 1]) / torch.tensor(mask.shape[::-1] * 2)


class Segmenter:
    """SAM (Kirillov et al. 2023), with its position tables shrunk to a small input."""

    def __init__(self) -> None:
        from transformers import SamModel

        full = SamModel.from_pretrained(SAM, revision=SAM_REVISION, use_safetensors=True)
        config: Any = full.config
        config.vision_config.image_size = config.prompt_encoder_config.image_size = SAM_SIDE
        config.prompt_encoder_config.image_embedding_size = grid = SAM_SIDE // config.vision_config.patch_size
        state = full.state_dict()
        for key, table in state.items():
            if key.endswith("pos_embed"):
                state[key] = F.interpolate(table.movedim(-1, 1), grid, mode="bicubic", antialias=True).movedim(1, -1)
            elif "rel_pos" in key:
                state[key] = F.interpolate(table.T[None], 2 * grid - 1, mode="linear", align_corners=True)[0].T
        self._sam = SamModel(config).eval()
        self._sam.load_state_dict(state)
        self._sam.to(DEVICE).vision_encoder.to(DTYPE)

    @torch.no_grad()
    def __call__(self, photos: list[np.ndarray], likelihoods: Tensor) -> tuple[Tensor, Tensor]:
        """Soft masks [B, 256, 256] that best fit the probe's `likelihoods` [B, h, w], and their quality [B]."""
        mean, std = torch.tensor([MEAN, STD])[..., None, None]
        pixels = ((resized(photos, SAM_SIDE) - mean) / std).to(DEVICE, DTYPE)
        embeddings = torch.cat([self._sam.vision_encoder(batch)[0] for batch in pixels.split(4)]).float()
        likelihoods = F.interpolate(likelihoods[:, None], SAM_SIDE // 4, mode="bilinear")
        boxes = torch.stack([torch.stack([box_of(one[0] > t) for t in BOX_THRESHOLDS]) for one in likelihoods])
        found = self._sam(image_embeddings=embeddings, input_boxes=(boxes * SAM_SIDE).to(DEVICE))
        logits = found.pred_masks.flatten(1, 2).cpu()  # [B, candidates, 56, 56]

        inside, likely = logits > 0, (4 * likelihoods - 1.3).clamp(0, 1)
        overlap = (inside * likely).sum((2, 3)) / torch.maximum(inside, likely).sum((2, 3))
        stability = (logits > 1).sum((2, 3)) / (logits > -1).sum((2, 3)).clamp(min=1)
        quality, best = (overlap * stability).max(1)
        chosen = logits[torch.arange(len(best)), best, None]
        return F.interpolate(chosen, SIDE, mode="bicubic")[:, 0].mul(2).sigmoid(), quality
