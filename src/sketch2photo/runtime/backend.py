"""Where and how the networks run. Device, precision and compilation are applied here, from outside the models."""

import copy
import os
import platform
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import torch
from torch import nn

from sketch2photo.errors import UsageError
from sketch2photo.options import Precision
from sketch2photo.runtime.packed import pack_float, pack_int8, pack_modules

Numerics = Literal["fp32", "bf16", "int8", "int8 gradients"]
M = TypeVar("M", bound=nn.Module)
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Backend:
    device: torch.device
    precision: Precision = "auto"
    compile: bool = False

    def __post_init__(self) -> None:
        if self.precision == "int8" and not self.packs:
            raise UsageError("--precision int8 needs an x86 CPU, and does not combine with --compile")

    def precision_for(self, cpu_default: Numerics = "fp32") -> Numerics:
        """What `auto` means for a network. `cpu_default` is the cheapest that does its real weights no harm."""
        if self.precision != "auto":
            return self.precision
        if self.device.type == "cuda":
            return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
        return cpu_default if self.packs else "fp32"

    def tuned(self, model: M, precision: Numerics) -> M:
        """A copy of `model` on the device, as fast as `precision` allows. The original is left as it is."""
        dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        shared = {id(p): nn.Parameter(p.to(self.device, dtype), requires_grad=False) for p in model.parameters()}
        model = copy.deepcopy(model, shared).to(memory_format=torch.channels_last)
        if self.packs and precision != "bf16":
            forward = pack_int8 if precision == "int8" else pack_float
            pack_modules(model, forward, pack_float if precision == "fp32" else pack_int8)
        return model

    def compiled(self, function: Function) -> Function:
        """`function` compiled on request and, on CUDA, replayed as a graph. Use each result before the next call."""
        if not self.compile:
            return function
        mode = "reduce-overhead" if self.device.type == "cuda" else None
        return cast(Function, torch.compile(function, mode=mode, dynamic=False))

    @property
    def packs(self) -> bool:
        x86 = platform.machine().lower() in ("x86_64", "amd64")
        return self.device.type == "cpu" and x86 and not self.compile


def choose_device(name: str) -> torch.device:
    """`auto` prefers CUDA, then MPS. Under torchrun, a rank takes the GPU of its local number."""
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    kind, _, number = name.partition(":")
    if kind == "auto":
        kind = next(kind for kind, count in present.items() if count)
    if kind == "cuda" and not number and present["cuda"]:
        number = str(int(os.environ.get("LOCAL_RANK", 0)) % present["cuda"])
    if int(number or 0) >= present[kind]:
        raise UsageError(f"this machine has no device {name}; leave --device out, or use cpu")
    return torch.device(f"cuda:{number}" if kind == "cuda" else kind)
