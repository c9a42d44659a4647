"""Where and how the networks run. Device, precision and compilation are applied here, from outside the models."""

import copy
import platform
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import torch
from torch import nn

from sketch2photo.errors import UsageError
from sketch2photo.options import Precision
from sketch2photo.runtime.memory import explaining_memory
from sketch2photo.runtime.packed import kernels_work, pack_float, pack_int8, pack_modules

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
            raise UsageError(
                "--precision int8 needs an x86 CPU with torch's oneDNN kernels, and does not combine with --compile"
            )

    @contextmanager
    def running(self) -> Iterator[None]:
        """Load and run models inside this. It undoes the caller's modes, which would break gradients or precision."""
        way_out = "close other programs" if self.device.type == "cpu" else "use --device cpu"
        with (
            explaining_memory(f"try a smaller --size, or {way_out}"),
            self._selected(),
            torch.inference_mode(False),
            torch.autocast("cpu", enabled=False),
            torch.autocast(self.device.type, enabled=False),
            _without_tf32(),
        ):
            yield

    def precision_for(self, cpu_default: Numerics = "fp32") -> Numerics:
        """What `auto` means for a network. `cpu_default` is the cheapest that does its real weights no harm."""
        if self.precision != "auto":
            return self.precision
        if self.device.type == "cuda":
            with self._selected():
                return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
        if cpu_default == "bf16":
            return "bf16" if self.device.type == "cpu" and _has_bf16_instructions() else "fp32"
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
        # A size that changes becomes symbolic. With fixed ones, Dynamo would give up at the ninth aspect ratio.
        return cast(Function, torch.compile(function, mode=mode, dynamic=None))

    def begin_step(self) -> None:
        """Tell CUDA graphs that the last step's results may be overwritten.

        Left to guess, torch begins a step after any backward pass, so between two chunks of one step's views.
        """
        if self.compile and self.device.type == "cuda":
            torch.compiler.cudagraph_mark_step_begin()

    @property
    def packs(self) -> bool:
        x86 = platform.machine().lower() in ("x86_64", "amd64")
        return self.device.type == "cpu" and x86 and not self.compile and kernels_work()

    def _selected(self) -> AbstractContextManager[Any]:
        """torch puts some questions, and its CUDA graphs, to the current GPU."""
        return torch.cuda.device(self.device) if self.device.type == "cuda" else nullcontext()


def _has_bf16_instructions() -> bool:
    """Emulated, bfloat16 is slower than float32."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def _without_tf32() -> Iterator[None]:
    """By default cuDNN rounds the inputs of float32 convolutions to 10 bits."""
    cudnn: Any = torch.backends.cudnn
    if cudnn.conv.fp32_precision != "tf32":
        yield
        return
    cudnn.allow_tf32 = False  # this older switch sets the newer ones too; torch refuses to read it if they disagree
    try:
        yield
    finally:
        cudnn.allow_tf32 = True
