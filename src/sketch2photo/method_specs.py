"""One record a method. The rest of the program reads these, and never tests a method's name. Imports nothing heavy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Preset = Literal["draft", "standard", "paper"]

MIN_SIZE, MAX_SIZE = 64, 4096

# The fields of `Options` that only some methods take, each with its flag.
FOLDER_OPTIONS = {"style_from": "--style-from", "sketch_style_from": "--sketch-style-from"}
STYLE_OPTIONS = {"style": "--style", **FOLDER_OPTIONS}
PICTURE_OPTIONS = {"background": "--background", "reference": "--reference", "start_from": "--from", "redo": "--redo"}
SCENE_OPTIONS = {"objects": "--object", "setting": "--setting", **PICTURE_OPTIONS}
MASKSKETCH_OPTIONS = {
    "layers": "--layers",
    "structure_share": "--lambda",
    "guidance": "--guidance",
    "mask_rates": "--mask-rates",
    "mask_temperature": "--mask-temperature",
    "trials": "--trials",
}


@dataclass(frozen=True, kw_only=True)
class MethodSpec:
    name: str
    module: str  # a `methods.protocol.Method`, imported on first use
    steps: Mapping[Preset, int]  # its presets
    # The presets of its earlier recipes, oldest first. Their results stay finished, but cannot be made again.
    earlier_steps: Sequence[Mapping[Preset, int]] = ()
    trials: Mapping[Preset, int] = field(default_factory=dict)  # the presets that make several pictures and keep one
    default_size: int
    sizes: Sequence[int]
    options: Mapping[str, str]  # those it takes beyond the common ones, with their flags
    # By size, the name of the large download that it needs. Neither `auto` nor the page ever starts one.
    weights: Callable[[int], str] | None = None
    batch: int = 1  # trials at once
    cuda_batch: Callable[[int], int] = lambda size: 1  # the same on an NVIDIA GPU, by size
    wants_gpu: bool = False
    imagenet_only: bool = False  # its subject is one of ImageNet's classes, not any text
    previews: bool = False  # its module is also a `methods.protocol.Previewer`

    @property
    def recipe(self) -> int:
        return len(self.earlier_steps) + 1

    @property
    def sizes_in_words(self) -> str:
        if isinstance(self.sizes, range):
            return f"{self.sizes[0]} to {self.sizes[-1]}"
        return " or ".join(map(str, self.sizes))


def maskgit_weights(size: int) -> str:
    return {256: "maskgit", 512: "maskgit-512"}[size]


MASKSKETCH = MethodSpec(
    name="masksketch",
    module="sketch2photo.methods.masksketch.method",
    steps={"draft": 64, "standard": 500, "paper": 500},
    trials={"paper": 4},
    default_size=256,
    sizes=(256, 512),
    options=MASKSKETCH_OPTIONS,
    weights=maskgit_weights,
    cuda_batch=lambda size: 32 if size == 256 else 8,
    wants_gpu=True,
    imagenet_only=True,
)
CLIP_VQGAN = MethodSpec(
    name="clip-vqgan",
    module="sketch2photo.methods.clip_vqgan.method",
    steps={"draft": 50, "standard": 200, "paper": 500},
    default_size=256,
    sizes=range(MIN_SIZE, 1024 + 1),
    options=STYLE_OPTIONS,
    weights=lambda size: "vqgan",
    wants_gpu=True,
)
CLIP_LAYERS = MethodSpec(
    name="clip-layers",
    module="sketch2photo.methods.clip_layers.method",
    steps={"draft": 3, "standard": 14},
    earlier_steps=[{"draft": 14, "standard": 48}, {"draft": 9, "standard": 22}],
    default_size=512,
    sizes=range(MIN_SIZE, MAX_SIZE + 1),
    options=STYLE_OPTIONS | SCENE_OPTIONS,
    previews=True,
)

METHODS = {spec.name: spec for spec in (MASKSKETCH, CLIP_VQGAN, CLIP_LAYERS)}
METHOD_OPTIONS = {name: flag for spec in METHODS.values() for name, flag in spec.options.items()}

# `auto` takes the first of these if the request and the machine allow it, and otherwise the second.
PREFERRED, FALLBACK = MASKSKETCH, CLIP_LAYERS
