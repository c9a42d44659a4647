"""Time, arithmetic and memory."""

import math
import resource
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

Loop = Callable[[int, Callable[[], None]], object]


def now(device: torch.device) -> float:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)
    return time.perf_counter()


def seconds_a_step(loop: Loop, steps: int, device: torch.device) -> float:
    """From the end of the first step to the end of the last, so that setting up and finishing do not count."""
    marks: list[float] = []
    loop(steps + 1, lambda: marks.append(now(device) if len(marks) in (0, steps) else 0))
    return (marks[-1] - marks[0]) / steps


def operations_a_step(loop: Loop) -> int:
    """In matmuls, convolutions and attention, with a multiply and an add counted apart."""

    def float_kernel(x: Sequence[int], weight: Sequence[int], *others: Any, out_shape: Sequence[int]) -> int:
        return 2 * math.prod(out_shape) * math.prod(weight[1:])

    def int8_kernel(x: Sequence[int], *others: Any, out_shape: Sequence[int]) -> int:
        return 2 * math.prod(out_shape) * x[1]

    def attention(q: Sequence[int], k: Sequence[int], *others: Any, **settings: Any) -> int:
        return 4 * math.prod(q) * k[-2]

    unknown = {torch.ops.aten._scaled_dot_product_flash_attention_for_cpu: attention}
    if torch.backends.mkldnn.is_available():
        unknown |= {
            torch.ops.mkldnn._convolution_pointwise: float_kernel,
            torch.ops.onednn.qconv_pointwise: int8_kernel,
        }
    totals: list[int] = []
    with FlopCounterMode(display=False, custom_mapping=unknown) as counter:
        loop(2, lambda: totals.append(counter.get_total_flops()))
    return totals[1] - totals[0]


def matmul_rate(device: torch.device, dtype: torch.dtype) -> float:
    """The best operations a second seen in a large matmul."""
    side = 2048 if device.type == "cpu" else 8192
    matrix, times = torch.randn(side, side, device=device, dtype=dtype), []
    for _ in range(8):
        started = now(device)
        matrix @ matrix
        times.append(now(device) - started)
    return 2 * side**3 / min(times)


def peak_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
