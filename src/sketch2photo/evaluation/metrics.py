"""One record a metric. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Any, Literal

from sketch2photo.evaluation.catalogue import RESNET50, VIT

Better = Literal["higher", "lower", "near 1"]
Clip = Literal["auto", "clip-rn101", "clip", "none"]
Row = dict[str, Any]  # a picture's names and scores


@dataclass(frozen=True)
class Metric:
    name: str
    better: Better
    model: str
    needs: str  # shown when it has no value
    median: bool = False  # of the pictures' scores, in place of their mean
    digits: int = 3


_VIT, _RESNET = (f"{entry.architecture} ({entry.repository})" for entry in (VIT, RESNET50))
_CLASS, _TRUTH = "needs ImageNet classes", "needs --truth, and results made without --crop"

PAPERS = (
    Metric("clip_prompt_score", "higher", "CLIP", "needs sketches of two or more classes", digits=2),
    Metric("clip_feature_distance", "lower", "CLIP", "needs a picture", digits=2),
    Metric("lpips_diversity", "higher", "LPIPS AlexNet (torchmetrics)", "needs variants, and --diversity"),
    Metric("fid", "lower", "Inception-v3, 2048 features (torch-fidelity)", "needs --reference", digits=2),
)
OURS = (
    Metric("recognised", "higher", _VIT, _CLASS),
    Metric("confidence", "higher", _VIT, _CLASS),
    Metric("structure", "higher", "pixels", "needs a sketch with strokes"),
    Metric("mottle", "near 1", "pixels", "needs a picture", median=True),
    Metric("patchiness", "near 1", "pixels", "needs a picture", median=True),
    Metric("parts", "higher", _RESNET, _TRUTH),
    Metric("truth", "higher", _RESNET, _TRUTH),
)
METRICS = {metric.name: metric for metric in (*PAPERS, *OURS)}

# The first of these that has values ranks the runs. A copy of the sketch does not win at either.
RANKING = ("truth", "confidence")
