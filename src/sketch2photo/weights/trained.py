"""The weights that we train ourselves, which ship in the package. `weights/README.md` has the recipe."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

from sketch2photo.models.colourist import Colourist
from sketch2photo.models.looks import Looks
from sketch2photo.models.painter import Painter, PainterConfig
from sketch2photo.models.parts import State, assemble
from sketch2photo.models.planner import Planner, PlannerConfig

PATH = Path(__file__).parents[1] / "data" / "clip_layers.safetensors"


@dataclass(frozen=True)
class Trained:
    planner: Planner
    colourist: Colourist
    painter: Painter
    looks: Looks
    token_mean: Tensor  # [1152], over photos
    token_std: Tensor

    def standardised(self, tokens: Tensor) -> Tensor:
        """DINOv2's tokens [B, 1152, h, w] as both networks take them. `raw` undoes it."""
        return (tokens - self.token_mean[:, None, None]) / self.token_std[:, None, None]

    def raw(self, tokens: Tensor) -> Tensor:
        return tokens * self.token_std[:, None, None] + self.token_mean[:, None, None]

    def stored(self) -> tuple[State, dict[str, str]]:
        """The file's tensors and metadata. Weights take 16 bits, and the looks' tables 8, with a scale a column."""
        tensors = {"token_mean": self.token_mean, "token_std": self.token_std}
        for part, network in (("planner", self.planner), ("colourist", self.colourist), ("painter", self.painter)):
            tensors |= {f"{part}.{key}": tensor.half() for key, tensor in network.state_dict().items()}
        for key, table in vars(self.looks).items():
            if table.is_floating_point():
                tensors[f"scales.{key}"] = scales = table.abs().amax(0).clamp(min=1e-6) / 127
                table = (table / scales).round().to(torch.int8)
            tensors[f"looks.{key}"] = table
        configs = {"planner": asdict(self.planner.config), "painter": asdict(self.painter.config)}
        return tensors, {part: json.dumps(config) for part, config in configs.items()}


def load_trained(device: torch.device, path: Path = PATH) -> Trained:
    """In float32. The looks stay on the CPU, so that a seed draws the same one on every device."""
    with safe_open(path, "pt") as file:
        configs = {part: json.loads(text) for part, text in file.metadata().items()}
        tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (not a mapping)

    def part(name: str) -> State:
        found = {key.removeprefix(f"{name}."): t for key, t in tensors.items() if key.startswith(f"{name}.")}
        return {key: tensor.float() if tensor.is_floating_point() else tensor for key, tensor in found.items()}

    tables = part("looks")
    return Trained(
        assemble(lambda: Planner(PlannerConfig(**configs["planner"])), part("planner")).to(device),
        assemble(Colourist, part("colourist")).to(device),
        assemble(lambda: Painter(PainterConfig(**configs["painter"])), part("painter")).to(device),
        Looks(**tables | {key: tables[key] * scales for key, scales in part("scales").items()}),
        tensors["token_mean"].to(device),
        tensors["token_std"].to(device),
    )
