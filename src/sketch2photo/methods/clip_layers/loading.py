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
from sketch2photo.weights.loaders import load_dinov2, load_image_tower, load_resnet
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
    numerics, clip_numerics = backend.precision_for(), backend.precision_for(without_bf16="int8")
    if clip_numerics == "int8":  # too coarse for targets, which are small differences of embeddings
        image_tower, embedder = cache.tuned(clip.image_tower, clip_numerics), clip
    else:  # one tower serves both, and its float32 weights leave memory
        image_tower = cache.get_tuned(load_image_tower, clip_numerics)
        embedder = cache.get(clip.with_image_tower, image_tower)
    targets = Targets(embedder, trained.looks, load_styles(cache, clip, options, request.folder_hashes), options)
    for name in (*class_names, options.setting, *(named.name for named in options.objects or ())):
        targets.check_text(name)
    networks = Networks(
        backend.compiled(cache.get_tuned(load_dinov2, numerics)),
        backend.compiled(image_tower),
        backend.compiled(cache.get_tuned(load_resnet, numerics)),
    )
    planner, painter = cache.tuned(trained.planner, numerics), cache.tuned(trained.painter, numerics)
    enlarging = Enlarging(cache.get_tuned(load_enlarger, numerics), backend.device)
    return Models(targets, networks, replace(trained, planner=planner, painter=painter), enlarging, cache.get(dict))
