"""The models that `clip-layers` needs, each in the precision that suits it."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any

from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.styles import load_styles
from sketch2photo.methods.clip_layers.critics import Networks
from sketch2photo.methods.clip_layers.enlarging import Enlarging
from sketch2photo.methods.clip_layers.targets import Targets
from sketch2photo.methods.request import Request
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.weights.enlarger import load_enlarger
from sketch2photo.weights.loaders import load_dinov2, load_resnet
from sketch2photo.weights.trained import Trained, load_trained


@dataclass(frozen=True)
class Models:
    targets: Targets
    networks: Networks
    trained: Trained
    enlarging: Enlarging
    previewed: dict[Hashable, Any]  # the last preview's subjects, most of which the next stroke leaves as they are


def load(cache: ModelCache, request: Request, class_names: Collection[str | None]) -> Models:
    backend, options = cache.backend, request.options
    clip, trained = cache.get(Embedder, backend.device), cache.get(load_trained, backend.device)
    targets = Targets(clip, trained.looks, load_styles(cache, clip, options, request.folder_hashes), options)
    for name in (*class_names, options.setting, *(named.name for named in options.objects or ())):
        targets.check_text(name)
    numerics = backend.precision_for("bf16")
    networks = Networks(
        backend.compiled(cache.get_tuned(load_dinov2, numerics)),
        backend.compiled(cache.tuned(clip.image_tower, backend.precision_for("int8"))),
        backend.compiled(cache.get_tuned(load_resnet, numerics)),
    )
    planner, painter = cache.tuned(trained.planner, numerics), cache.tuned(trained.painter, numerics)
    enlarging = Enlarging(cache.get_tuned(load_enlarger, numerics), backend.device)
    return Models(targets, networks, replace(trained, planner=planner, painter=painter), enlarging, cache.get(dict))
