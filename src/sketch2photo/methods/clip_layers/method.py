"""`clip-layers`: CLIP, and an ImageNet classifier where it knows the subject, paint the layers canvas."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.styles import Styles, load_styles
from sketch2photo.job import Job, OnStep, Picture, Step
from sketch2photo.methods.clip_layers.canvas import LayersCanvas
from sketch2photo.methods.clip_layers.targets import Targets
from sketch2photo.methods.clip_layers.views import ViewSampler
from sketch2photo.methods.guidance import Critic, optimise
from sketch2photo.methods.request import Request
from sketch2photo.models.clip import ImageTower
from sketch2photo.models.resnet import ResNet
from sketch2photo.options import Options
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.runtime.rng import BatchRng
from sketch2photo.weights.loaders import load_resnet

CLIP_VIEWS, CLASSIFIER_VIEWS = 3, 2

# For the classifier, at fidelity 0, 0.5 and 1.
STRESS = (0.0, 0.6, 0.6)  # the spread of the logarithm of a feature's weight
BACKDROP_SHARE = (0.55, 0.4, 0.4)  # with a full say, it paints the subject's colours and parts there too


@dataclass(frozen=True)
class Models:
    device: torch.device
    clip: Embedder
    image_tower: ImageTower  # CLIP's again, tuned for the loop
    resnet: ResNet
    styles: Styles


def load(cache: ModelCache, request: Request, class_names: Collection[str | None]) -> Models:
    backend = cache.backend
    clip = cache.get(Embedder, backend.device)
    styles = load_styles(cache, clip, request.options, request.folder_hashes)
    targets = Targets(clip, styles, request.options)
    for name in class_names:
        targets.check_text(name)
    image_tower = cache.tuned(clip.image_tower, backend.precision_for("int8"))
    resnet = cache.tuned(cache.get(load_resnet))
    return Models(backend.device, clip, backend.compiled(image_tower), backend.compiled(resnet), styles)


def generate(models: Models, jobs: Sequence[Job], options: Options, on_step: OnStep) -> list[Picture]:
    device, seeds, steps = models.device, [job.seed for job in jobs], options.step_count
    targets = list(map(Targets(models.clip, models.styles, options).for_job, jobs))
    canvas = LayersCanvas([job.sketch for job in jobs], [target.look for target in targets], options, device)
    closest = min(0.35, 128 / canvas.finest)  # near enough to see the finest level's pixels

    sampler = ViewSampler(BatchRng(seeds, "clip", device), CLIP_VIEWS, closest, wide_first=True)
    embeddings = torch.stack([target.embedding for target in targets]).to(device)
    critics = [Critic(models.image_tower, embeddings, sampler.patches, partial(_equalised, CLIP_VIEWS))]
    if any(target.class_weight for target in targets):
        sampler = ViewSampler(BatchRng(seeds, "classifier", device), CLASSIFIER_VIEWS, closest, wide_first=False)
        classes = models.resnet.class_weights[[target.class_index for target in targets]].float()
        # Each seed stresses other features of the class, so that variants differ.
        classes = (
            classes
            * (options.by_fidelity(*STRESS) * BatchRng(seeds, "features", device).normal(classes.shape[1])).exp()
        )
        weights = torch.tensor([target.class_weight for target in targets], device=device)
        sample = partial(sampler.whole, backdrop_share=options.by_fidelity(*BACKDROP_SHARE))
        critics.append(Critic(models.resnet, classes, sample, partial(_equalised, CLASSIFIER_VIEWS), weights))

    for done in optimise(canvas, critics, steps):
        on_step(Step(done, steps, canvas.pictures))
    return [Picture(image, target.guess) for image, target in zip(canvas.pictures(), targets, strict=True)]


def _equalised(views: int, gradients: Tensor) -> Tensor:
    """Every view of every critic gets an equal say, judged without the finest ripples, which the canvas drops."""
    sizes = F.avg_pool2d(gradients.flatten(1, -3), 2).flatten(1).norm(dim=1) * views**0.5 + 1e-30
    return gradients / sizes.view(-1, *[1] * (gradients.ndim - 1))
