"""Time, arithmetic and memory."""

import math
import resource
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from benchmarks.checkouts import RSS_UNIT
from sketch2photo.runtime.backend import Backend
from sketch2photo.runtime.packed import PACKERS

Loop = Callable[[int, Callable[[], None]], object]
Operations = Counter[torch.dtype]
PRECISIONS = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.int8: "int8"}


def now(device: torch.device) -> float:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)
    return time.perf_counter()


def seconds_a_step(loop: Loop, steps: int, device: torch.device) -> float:
    """From the end of the first step to the end of the last, so that setting up and finishing do not count."""
    marks: list[float] = []
    loop(steps + 1, lambda: marks.append(now(device) if len(marks) in (0, steps) else 0))
    return (marks[-1] - marks[0]) / steps


class _Counter(TorchDispatchMode):
    """torch's own FlopCounterMode knows neither the packed kernels nor `autograd.grad` on a leaf."""

    def __init__(self) -> None:
        super().__init__()
        self.totals: Operations = Counter()

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        out, packet = operator(*args, **kwargs or {}), operator.overloadpacket
        if packet in flop_registry:
            self.totals[args[0].dtype] += flop_registry[packet](*args, **kwargs or {}, out_val=out)
        elif packet.__name__ in ("_convolution_pointwise", "_linear_pointwise"):
            self.totals[out.dtype] += 2 * out.numel() * math.prod(args[1].shape[1:])
        elif packet.__name__ == "qconv_pointwise":
            self.totals[torch.int8] += 2 * out.numel() * args[0].shape[1]
        elif packet.__name__ == "_scaled_dot_product_flash_attention_for_cpu":
            self.totals[args[0].dtype] += 4 * args[0].numel() * args[1].shape[-2]
        return out


def operations_a_step(loop: Loop) -> Operations:
    """Of the second step's matmuls, convolutions and attention, with a multiply and an add counted apart."""
    totals: list[Operations] = []
    with _Counter() as counter:  # in under four steps, clip-layers would take fewer views
        loop(4, lambda: totals.append(counter.totals.copy()))
    return totals[1] - totals[0]


def matmul_rates(device: torch.device) -> dict[torch.dtype, float]:
    """For each dtype, the most operations a second that any kernel reaches in a large matmul."""
    side = 2048 if device.type == "cpu" else 8192
    matrix = torch.randn(side, side, device=device)
    dtypes = [torch.float32, *([torch.bfloat16] if Backend(device).precision_for() == "bf16" else [])]
    inputs = {dtype: matrix.to(dtype) for dtype in dtypes}
    products = {dtype: [partial(torch.mm, x, x)] for dtype, x in inputs.items()}
    if Backend(device).packs:
        inputs[torch.int8] = matrix  # the packed kernel rounds its own input
        products[torch.int8] = [partial(torch._int_mm, *[matrix.to(torch.int8)] * 2)]
        for dtype, x in inputs.items():
            kernel = PACKERS[PRECISIONS[dtype]].linear(matrix, None, matrix.shape)
            products[dtype].append(partial(kernel, x, nn.Identity()))
    return {dtype: 2 * side**3 / min(_least_time(call, device) for call in calls) for dtype, calls in products.items()}


def _least_time(call: Callable[[], object], device: torch.device) -> float:
    times = []
    for _ in range(5):
        started = now(device)
        call()
        times.append(now(device) - started)
    return min(times)


def peak_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT
