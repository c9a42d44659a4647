"""The enlarger's weights, which we train and which ship in the package. `weights/README.md` has the recipe."""

from pathlib import Path

from safetensors.torch import load_file

from sketch2photo.models.enlarger import Enlarger
from sketch2photo.models.parts import assemble

PATH = Path(__file__).parents[1] / "data" / "enlarger.safetensors"


def load_enlarger(path: Path = PATH) -> Enlarger:
    return assemble(Enlarger, {key: tensor.float() for key, tensor in load_file(path).items()})
