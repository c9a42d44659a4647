"""The looks of the training photos: a few hundred numbers each, from which a seed picks a coat and a backdrop."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Looks:
    """One row a photo, for N photos of L labels. No row holds a shape or a layout."""

    names: Tensor  # [L, E], the unit content of each label in CLIP's space
    labels: Tensor  # [N], into `names`
    contents: Tensor  # [N, E], the photo's own unit content
    subjects: Tensor  # [N, C], as `Planner.look` gives them
    above: Tensor  # [N, C], the upper backdrop
    below: Tensor  # [N, C]
