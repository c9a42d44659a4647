"""The three critics of the underpainting: DINOv2 says where each part goes, and CLIP and a classifier what it is."""

from dataclasses import dataclass
from functools import partial

import torch.nn.functional as F
from torch import Tensor

from sketch2photo.methods.clip_layers.layout import Layout
from sketch2photo.methods.clip_layers.plan_critic import plan_fit
from sketch2photo.methods.clip_layers.targets import Target
from sketch2photo.methods.clip_layers.views import ViewSampler
from sketch2photo.methods.guidance import Critic
from sketch2photo.models.clip import ImageTower
from sketch2photo.models.dinov2 import Dinov2
from sketch2photo.models.resnet import ResNet
from sketch2photo.options import Options
from sketch2photo.runtime.rng import BatchRng
from sketch2photo.weights.trained import Trained

PLAN_VIEWS, CLIP_VIEWS, CLASSIFIER_VIEWS = 2, 3, 2

# How much each counts. Triples are by fidelity: 0, 0.5 and 1.
PLAN_WEIGHT, CLIP_WEIGHT, CLASSIFIER_WEIGHT = (0.55, 1.0, 1.4), 0.9, (0.65, 0.55, 0.35)
STYLED_CLIP_VIEWS = 6  # CLIP alone knows a style
STYLED_PLAN_SHARE = 0.28  # the plan is of a photo, so under a style it only keeps the parts in place


@dataclass(frozen=True)
class Networks:
    """Tuned for the loop."""

    dinov2: Dinov2
    image_tower: ImageTower
    resnet: ResNet


def make_critics(
    networks: Networks, trained: Trained, layout: Layout, target: Target, seed: int, options: Options
) -> list[Critic[Tensor]]:
    device = layout.tokens.device

    def views(stream: str, count: int) -> ViewSampler:
        return ViewSampler(layout, BatchRng([seed], stream, device), count)

    def fit_to_plan(images: Tensor, planned: Tensor, weights: Tensor) -> Tensor:
        return (plan_fit(networks.dinov2, images, trained.raw(planned)) * weights.flatten(1)).sum(1, keepdim=True)

    plan_weight = options.by_fidelity(*PLAN_WEIGHT) * (STYLED_PLAN_SHARE if options.styled else 1)
    clip_views = STYLED_CLIP_VIEWS if options.styled else CLIP_VIEWS
    one, embedding = layout.tokens.new_ones(1, 1), target.embedding[None].to(device)
    critics = [
        Critic(fit_to_plan, one, views("plan", PLAN_VIEWS).tokens, partial(_equalised, plan_weight / PLAN_VIEWS**0.5)),
        Critic(
            networks.image_tower,
            embedding,
            views("clip", clip_views).patches,
            partial(_equalised, CLIP_WEIGHT / clip_views**0.5),
        ),
    ]
    if weight := target.class_weight * options.by_fidelity(*CLASSIFIER_WEIGHT):
        wanted = networks.resnet.class_weights[target.class_index, None].float()
        sample = views("classifier", CLASSIFIER_VIEWS).whole
        critics.append(Critic(networks.resnet, wanted, sample, partial(_equalised, weight / CLASSIFIER_VIEWS**0.5)))
    return critics


def _equalised(size: float, gradients: Tensor) -> Tensor:
    """Each view's gradient at the same `size`, judged without the finest ripples, which the canvas drops."""
    sizes = F.avg_pool2d(gradients.flatten(1, -3), 2).flatten(1).norm(dim=1) + 1e-30
    return gradients * (size / sizes).view(-1, *[1] * (gradients.ndim - 1))
