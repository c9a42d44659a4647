"""`clip-layers`: CLIP, and an ImageNet classifier where it knows the subject, paint the layers canvas."""

from collections.abc import Collection, Sequence
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.clip_guided.canvas import LayersCanvas
from sketch2photo.clip_guided.loop import Critic, optimise
from sketch2photo.clip_guided.targets import Targets
from sketch2photo.clip_guided.views import Camera
from sketch2photo.dice import Dice
from sketch2photo.job import Job, OnStep, Picture, Step
from sketch2photo.plan import Plan
from sketch2photo.zoo import Zoo

CLIP_VIEWS, CLASSIFIER_VIEWS = 3, 2

# For the classifier, at fidelity 0, 0.5 and 1.
STRESS = (0.0, 0.6, 0.6)  # the spread of the logarithm of a feature's weight
BACKDROP_SHARE = (0.55, 0.4, 0.4)  # with a full say, it paints the subject's colours and parts there too


def load(zoo: Zoo, plan: Plan, class_names: Collection[str | None]) -> None:
    targets = Targets(zoo, plan)
    for name in class_names:
        targets.check_text(name)
    zoo.clip_critic("int8")
    zoo.resnet()


def generate(zoo: Zoo, jobs: Sequence[Job], plan: Plan, on_step: OnStep) -> list[Picture]:
    options, device, seeds = plan.options, zoo.backend.device, [job.seed for job in jobs]
    steps, targets = options.step_count, list(map(Targets(zoo, plan).layers, jobs))
    canvas = LayersCanvas([job.sketch for job in jobs], [target.look for target in targets], options, device)
    closest = min(0.35, 128 / canvas.finest)  # near enough to see the finest level's pixels

    camera = Camera(Dice(seeds, "clip", device), CLIP_VIEWS, closest, wide_first=True)
    embeddings = torch.stack([target.embedding for target in targets]).to(device)
    critics = [Critic(zoo.clip_critic("int8"), embeddings, camera.patches, partial(_equalised, CLIP_VIEWS))]
    if any(target.class_weight for target in targets):
        camera = Camera(Dice(seeds, "classifier", device), CLASSIFIER_VIEWS, closest, wide_first=False)
        classes = zoo.resnet().class_weights[[target.class_index for target in targets]].float()
        # Each seed stresses other features of the class, so that variants differ.
        classes = classes * (options.dial(*STRESS) * Dice(seeds, "features", device).normal(classes.shape[1])).exp()
        weights = torch.tensor([target.class_weight for target in targets], device=device)
        sample = partial(camera.whole, backdrop_share=options.dial(*BACKDROP_SHARE))
        critics.append(Critic(zoo.resnet(), classes, sample, partial(_equalised, CLASSIFIER_VIEWS), weights))

    for done in optimise(canvas, critics, steps):
        on_step(Step(done, steps, canvas.pictures))
    return [Picture(image, target.guess) for image, target in zip(canvas.pictures(), targets, strict=True)]


def _equalised(views: int, gradients: Tensor) -> Tensor:
    """Every view of every critic gets an equal say, judged without the finest ripples, which the canvas drops."""
    sizes = F.avg_pool2d(gradients.flatten(1, -3), 2).flatten(1).norm(dim=1) * views**0.5 + 1e-30
    return gradients / sizes.view(-1, *[1] * (gradients.ndim - 1))
