"""Where and how the networks run. Device, precision and compilation are applied here, from outside the models."""

import copy
import platform
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import torch
from torch import Tensor, nn

from sketch2photo.errors import UsageError
from sketch2photo.options import Precision
from sketch2photo.runtime.kernels import has_bfloat16, kernels_work
from sketch2photo.runtime.memory import explaining_memory
from sketch2photo.runtime.packed import PACKERS, pack_modules

Numerics = Literal["fp32", "bf16", "int8", "int8 gradients"]
Layer = nn.Linear | nn.Conv2d | nn.ConvTranspose2d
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

    def precision_for(self, cpu_default: Numerics = "bf16", without_bf16: Numerics = "fp32") -> Numerics:
        """What `auto` means for a network. On a CPU, it is the cheapest that does the real weights no harm."""
        if self.precision != "auto":
            return self.precision
        if self.device.type == "cuda":
            with self._selected():
                return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
        if cpu_default == "bf16" and self.device.type == "cpu" and has_bfloat16():
            return "bf16"
        if not self.packs:
            return "fp32"
        return without_bf16 if cpu_default == "bf16" else cpu_default

    def tuned(self, model: M, precision: Numerics) -> M:
        """A copy of `model` on the device, as fast as `precision` allows. The original is left as it is.

        In bf16, linear layers and convolutions take any dtype and return bfloat16, as under autocast. Norms and all
        other parameters stay float32, and so does a float32 residual to which a layer's result is added.
        """
        # The small parameters are copied, or they would keep a whole mapped file in memory once its layers are packed.
        weights = [module.weight for module in model.modules() if isinstance(module, Layer)]
        shared = {id(weight): nn.Parameter(weight, requires_grad=False) for weight in weights}
        model = copy.deepcopy(model, shared).requires_grad_(False)
        if self.packs and (precision != "bf16" or has_bfloat16()):
            pack_modules(model, PACKERS[precision])
        if precision == "bf16":
            model.apply(_mix_precision)
        return model.to(self.device).to(memory_format=torch.channels_last)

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


def _mix_precision(module: nn.Module) -> None:
    """Unlike autocast, this rounds the weights once, and keeps no float32 copy of them."""
    if isinstance(module, Layer):
        module.bfloat16().register_forward_pre_hook(_cast_input)
    elif isinstance(module, nn.LayerNorm | nn.GroupNorm):
        module.register_forward_pre_hook(_cast_input)


def _cast_input(module: Any, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0].to(torch.float32 if module.weight is None else module.weight.dtype)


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
