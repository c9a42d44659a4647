"""Time, arithmetic and memory."""

import math
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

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


class _Counter(TorchDispatchMode):
    """torch's own FlopCounterMode knows neither the packed kernels nor `autograd.grad` on a leaf."""

    total = 0

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        out, packet = operator(*args, **kwargs or {}), operator.overloadpacket
        if packet in flop_registry:
            self.total += flop_registry[packet](*args, **kwargs or {}, out_val=out)
        elif packet.__name__ == "_convolution_pointwise":
            self.total += 2 * out.numel() * math.prod(args[1].shape[1:])
        elif packet.__name__ == "qconv_pointwise":
            self.total += 2 * out.numel() * args[0].shape[1]
        elif packet.__name__ == "_scaled_dot_product_flash_attention_for_cpu":
            self.total += 4 * args[0].numel() * args[1].shape[-2]
        return out


def operations_a_step(loop: Loop) -> int:
    """In matmuls, convolutions and attention, with a multiply and an add counted apart."""
    totals: list[int] = []
    with _Counter() as counter:
        loop(2, lambda: totals.append(counter.total))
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
