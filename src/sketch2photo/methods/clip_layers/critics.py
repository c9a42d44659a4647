"""The three critics of the underpainting: DINOv2 says where each part goes, and CLIP and a classifier what it is."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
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
HURRIED = 3  # in so few steps, a photo gets one view of the plan a step, and CLIP only for want of a class

# How much each counts. Triples are by fidelity: 0, 0.5 and 1.
PLAN_WEIGHT, CLIP_WEIGHT, CLASSIFIER_WEIGHT = (0.55, 1.0, 1.4), 1.25, (0.6, 0.5, 0.32)
STYLED_CLIP_VIEWS, STYLED_CLIP_WEIGHT = 6, 0.9  # CLIP alone knows a style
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
    device, hurried = layout.tokens.device, options.step_count <= HURRIED

    def critic(name: str, network: Callable[..., Tensor], wanted: Tensor, count: int, weight: float) -> Critic[Tensor]:
        views = ViewSampler(layout, BatchRng([seed], name, device), count)
        sample = {"plan": views.tokens, "clip": views.patches, "classifier": views.whole}[name]
        return Critic(network, wanted[None].to(device), sample, partial(_equalised, weight / count**0.5))

    def fit_to_plan(images: Tensor, planned: Tensor, weights: Tensor) -> Tensor:
        return (plan_fit(networks.dinov2, images, trained.raw(planned)) * weights.flatten(1)).sum(1, keepdim=True)

    plan = partial(critic, "plan", fit_to_plan, torch.ones(1))
    clip = partial(critic, "clip", networks.image_tower, target.embedding)
    plan_weight = options.by_fidelity(*PLAN_WEIGHT)
    if options.styled:
        return [plan(PLAN_VIEWS, STYLED_PLAN_SHARE * plan_weight), clip(STYLED_CLIP_VIEWS, STYLED_CLIP_WEIGHT)]
    critics = [plan(1 if hurried else PLAN_VIEWS, plan_weight)]
    if class_weight := target.class_weight * options.by_fidelity(*CLASSIFIER_WEIGHT):
        wanted = networks.resnet.class_weights[target.class_index].float()
        critics.append(critic("classifier", networks.resnet, wanted, CLASSIFIER_VIEWS, class_weight))
    if not (hurried and class_weight):
        critics.append(clip(CLIP_VIEWS, CLIP_WEIGHT))
    return critics


def _equalised(size: float, gradients: Tensor) -> Tensor:
    """Each view's gradient at the same `size`, judged without the finest ripples, which the canvas drops."""
    sizes = F.avg_pool2d(gradients.flatten(1, -3), 2).flatten(1).norm(dim=1) + 1e-30
    return gradients * (size / sizes).view(-1, *[1] * (gradients.ndim - 1))
