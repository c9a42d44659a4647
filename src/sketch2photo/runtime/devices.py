"""Choosing a device. torch also counts GPUs that it cannot use, so each has to pass a trial."""

import os
import warnings
from collections.abc import Callable

import torch
import torch.nn.functional as F

from sketch2photo.errors import Sketch2PhotoError, UsageError, first_line


def choose_device(name: str, on_fallback: Callable[[str], None] = warnings.warn) -> torch.device:
    """`auto` prefers CUDA, then MPS. Under torchrun, a rank takes the GPU of its local number.

    If that GPU does not work, `auto` takes the CPU and tells `on_fallback` why.
    """
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    kind, _, number = name.partition(":")
    if kind == "auto":
        kind = next(kind for kind, count in present.items() if count)
    if kind == "cuda" and not number and present["cuda"]:
        number = str(int(os.environ.get("LOCAL_RANK", 0)) % present["cuda"])
    if int(number or 0) >= present[kind]:
        raise UsageError(f"this machine has no device {name}; leave --device out, or use cpu")
    device = torch.device(f"cuda:{number}" if kind == "cuda" else kind)
    if kind == "cpu":
        return device
    try:
        with warnings.catch_warnings(action="ignore"):  # torch says the same in many lines
            _try(device)
    except Exception as error:  # an old driver, an old card and a missing operator share no type
        fault = f"torch {torch.__version__} cannot use {device} ({first_line(error)})"
        if name != "auto":
            raise Sketch2PhotoError(f"{fault}; use --device cpu") from error
        on_fallback(f"Running on the CPU, since {fault}.")
        return torch.device("cpu")
    return device


@torch.inference_mode(False)
def _try(device: torch.device) -> None:
    """A convolution, and the gradients of resampling, which older torch lacks on Apple GPUs."""
    image = torch.ones(1, 1, 4, 4, device=device, requires_grad=True)
    resampled = F.grid_sample(image, image.new_zeros(1, 4, 4, 2), align_corners=False)
    resized = F.interpolate(resampled, (2, 2), mode="bilinear", antialias=True)
    (gradient,) = torch.autograd.grad(F.conv2d(resized, image.new_ones(1, 1, 2, 2)).sum(), image)
    gradient.cpu()  # a GPU reports its errors late
