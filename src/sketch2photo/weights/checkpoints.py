"""Reading upstream checkpoint files as plain tensors, without running anything that they contain."""

import pickle
import re
import warnings
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
import torch
from torch import Tensor

from sketch2photo.errors import WeightsError
from sketch2photo.models.parts import State

MAX_BYTES = 4 * 2**30  # the largest real file is 1 GB


class _Inert:
    """Stands in for the class that Lightning 1.0 saved as a dictionary key."""


_LIGHTNING_CALLBACK = (_Inert, "pytorch_lightning.callbacks.model_checkpoint.ModelCheckpoint")


def read_checkpoint(path: Path) -> State:
    """The tensors of a PyTorch or Flax checkpoint, under the PyTorch names and in their layout."""
    try:
        with path.open("rb") as file:
            head = file.read(64)
    except OSError as error:
        raise WeightsError(f"cannot read {path}: {error.strerror}") from error
    if not head:
        raise WeightsError(f"{path} is empty")
    if head.lstrip().startswith((b"<", b"{", b"version https://git-lfs")):
        raise WeightsError(f"{path} is a web page or other text, not a checkpoint")
    if path.stat().st_size > MAX_BYTES:
        raise WeightsError(f"{path} is over 4 GB, far larger than any checkpoint that we use")
    try:
        # torch.save writes a zip archive, or a bare pickle before PyTorch 1.6.
        return _read_torch(path, zipped=head.startswith(b"PK")) if head[:1] in b"P\x80" else _read_flax(path)
    except pickle.UnpicklingError as error:
        raise WeightsError(f"{path} holds Python objects besides tensors, which could run code; refused") from error
    except Exception as error:  # a damaged file can fail anywhere in either parser
        raise WeightsError(f"{path} is truncated, damaged or not a MaskGIT or VQGAN checkpoint") from error


def _read_torch(path: Path, *, zipped: bool) -> State:
    with torch.serialization.safe_globals([_LIGHTNING_CALLBACK]), warnings.catch_warnings(action="ignore"):
        checkpoint = torch.load(path, map_location="cpu", weights_only=True, mmap=zipped)
    state = checkpoint.get("state_dict", checkpoint)
    return {key: tensor.float() for key, tensor in state.items() if not key.startswith("loss.")}


def _read_flax(path: Path) -> State:
    params = msgpack.unpackb(path.read_bytes(), ext_hook=_flax_array, strict_map_key=False)["params"]
    flax = _flattened(params)
    state = {_port_name(key): _port_layout(key, tensor) for key, tensor in flax.items()}
    for key in [key for key in state if ".query." in key]:
        stacked = [state.pop(key.replace("query", part)) for part in ("query", "key", "value")]
        state[key.replace("query.", "in_proj_")] = torch.cat(stacked)
    return state


def _flax_array(code: int, payload: bytes) -> Tensor | None:
    if code != 1:  # a scalar, such as the training step
        return None
    shape, dtype, data = msgpack.unpackb(payload)
    return torch.from_numpy(np.frombuffer(data, dtype).reshape(shape).astype(np.float32))


def _flattened(tree: dict[str, Any], prefix: str = "") -> State:
    flat: State = {}
    for name, value in tree.items():
        flat |= _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


_PORT_NAMES: dict[str, Any] = {
    r"\.(scale|kernel|embedding)$": ".weight",
    # The tokenizer
    r"quantizer\.codebook": "quantizer.codebook.weight",
    r"coder\.Conv_0": "coder.conv_in",
    r"coder\.GroupNorm_0": "coder.norm_out",
    r"(encoder)\.Conv_1|(decoder)\.Conv_5": r"\1\2.conv_out",
    r"decoder\.Conv_(\d)": r"decoder.res_blocks.\1.3",
    r"ResBlock_(\d+)": lambda block: "res_blocks.{}.{}".format(*divmod(int(block[1]), 2)),
    r"Conv_2": "conv_res",
    r"Conv_": "conv",
    r"GroupNorm_": "norm",
    # The transformer
    r"Embed_0\.word_embeddings": "tok_emb",
    r"Embed_0\.position_embeddings\.weight": "pos_emb",
    r"Embed_0\.embeddings_ln": "emb_ln",
    r"TransformerLayer_": "blocks.",
    r"Attention_0\.self_attention\.out": "MultiHeadAttention.out_proj",
    r"Attention_0\.self_attention": "MultiHeadAttention",
    r"Attention_0\.attention_output_ln": "AttentionLN",
    r"Mlp_0\.intermediate_output": "MLP.0",
    r"Mlp_0\.layer_output_ln": "MlpLN",
    r"Mlp_0\.layer_output": "MLP.2",
    r"MlmLayer_0\.mlm_dense": "Token_Prediction.0",
    r"MlmLayer_0\.mlm_ln": "Token_Prediction.2",
    r"MlmLayer_0\.mlm_bias\.": "",
}


def _port_name(key: str) -> str:
    for pattern, replacement in _PORT_NAMES.items():
        key = re.sub(pattern, replacement, key)
    return key


def _port_layout(key: str, tensor: Tensor) -> Tensor:
    if key.endswith(".bias"):
        return tensor.flatten()  # attention biases have an axis for the heads
    if not key.endswith(".kernel"):
        return tensor
    if tensor.ndim == 4:
        return tensor.permute(3, 2, 0, 1)  # HWIO to OIHW
    return (tensor.flatten(0, 1) if key.endswith(".out.kernel") else tensor.flatten(1)).T
