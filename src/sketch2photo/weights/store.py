"""Our own weight files: one safetensors file a name, so that installing is one atomic rename.

Format 1. A tensor's key is `<part>/<upstream PyTorch key>`. The metadata holds `format`, `architecture` (JSON: each
part's config) and `sha256` (of the architecture, and of every key and tensor in key order).
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import nn

from sketch2photo.errors import OutputError, WeightsError
from sketch2photo.models.parts import State, assemble, renamed
from sketch2photo.models.tokenizer import Tokenizer, TokenizerConfig
from sketch2photo.models.transformer import Transformer, TransformerConfig
from sketch2photo.models.vqgan import Vqgan, VqganConfig
from sketch2photo.runtime.files import atomic_write
from sketch2photo.weights.catalogue import Converted, damaged

FORMAT = "1"
ARCHITECTURES: dict[str, tuple[Any, Any]] = {
    "tokenizer": (Tokenizer, TokenizerConfig),
    "transformer": (Transformer, TransformerConfig),
    "vqgan": (Vqgan, VqganConfig),
}


@dataclass(frozen=True)
class Part:
    """One network's architecture and tensors."""

    name: str
    config: Any
    state: State

    def build(self) -> nn.Module:
        network, _ = ARCHITECTURES[self.name]
        return assemble(lambda: network(self.config), renamed(self.state, network.RENAMES))


def save(entry: Converted, parts: list[Part]) -> None:
    tensors = {f"{part.name}/{key}": tensor.contiguous() for part in parts for key, tensor in part.state.items()}
    architecture = json.dumps({part.name: asdict(part.config) for part in parts})
    metadata = {"format": FORMAT, "architecture": architecture, "sha256": _digest(architecture, tensors)}
    with atomic_write(entry.path, overwrite=True) as scratch:
        scratch.touch()
        usual_mode = scratch.stat().st_mode
        try:
            save_file(tensors, scratch, metadata)
        except SafetensorError as error:
            raise OutputError(f"cannot write {entry.path}: {error}") from error
        scratch.chmod(usual_mode)  # safetensors makes its files private, which breaks a folder shared by a team


def load(entry: Converted) -> dict[str, Any]:
    """Each part's network by its name, on the CPU, mapped from the file."""
    with _opened(entry) as (metadata, tensors):
        networks = {}
        for name, fields in json.loads(metadata["architecture"]).items():
            fields = {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
            state = {key.removeprefix(f"{name}/"): t for key, t in tensors.items() if key.startswith(f"{name}/")}
            networks[name] = Part(name, ARCHITECTURES[name][1](**fields), state).build()
        return networks


def verify(entry: Converted) -> None:
    with _opened(entry) as (metadata, tensors):
        if _digest(metadata["architecture"], tensors) != metadata["sha256"]:
            raise ValueError("its hash has changed since it was installed")


@contextmanager
def _opened(entry: Converted) -> Iterator[tuple[dict[str, str], State]]:
    try:
        with safe_open(entry.path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata["format"] != FORMAT:
                raise WeightsError(f"{entry.path} was written by a newer sketch2photo; upgrade to read it")
            yield metadata, {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (not a mapping)
    except (SafetensorError, OSError, KeyError, ValueError, RuntimeError) as error:
        raise damaged(entry.name, entry.path, error) from error


def _digest(architecture: str, tensors: State) -> str:
    digest = hashlib.sha256(architecture.encode())
    for key in sorted(tensors):
        digest.update(key.encode())
        digest.update(tensors[key].numpy().data)
    return digest.hexdigest()
