"""The lines of `sketch2photo doctor`. Nothing is downloaded, and no line names the user's home folder."""

import os
import platform
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Literal

import torch

from sketch2photo._version import __version__
from sketch2photo.doctor.trials import TRIALS, Verdict, picture_trial
from sketch2photo.errors import Sketch2PhotoError, first_line
from sketch2photo.method_specs import FALLBACK, METHODS, PREFERRED
from sketch2photo.methods.request import missing_weights
from sketch2photo.options import Precision
from sketch2photo.runtime.backend import Backend
from sketch2photo.runtime.devices import choose_device
from sketch2photo.translator import Translator
from sketch2photo.weights import damage
from sketch2photo.weights.catalogue import CATALOGUE, Converted, OnHub, used_by

PACKAGES = ("torch", "torchvision", "numpy", "pillow", "safetensors", "tokenizers", "huggingface_hub")


@dataclass(frozen=True)
class Finding:
    subject: str
    status: Literal["", "ok", "missing", "skipped", "FAILED"]
    detail: str


def checkup(device: str, precision: Precision) -> Iterator[Finding]:
    """Each finding as soon as it is known. A failure stops none of the others."""
    yield Finding("sketch2photo", "", f"{__version__}, Python {platform.python_version()}, {platform.platform()}")
    yield Finding("packages", "", ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES))
    fallbacks: list[str] = []
    backend = Backend(choose_device(device, fallbacks.append), precision)
    yield Finding("device", "", f"{_described(backend)}. {''.join(fallbacks) or _why(device, backend.device)}")
    yield Finding("auto", "", _choice(backend.device))

    # A translator for each check, so that only one set of models is in memory at a time.
    translator = partial(Translator, str(backend.device), precision)
    usable = set()
    for entry in CATALOGUE.values():
        if not entry.installed():
            yield Finding(entry.name, "missing", f"`sketch2photo weights download {entry.name}` gets it")
            continue
        finding = _attempt(entry.name, partial(_weights_trial, translator(), entry))
        if finding.status == "ok":
            usable.add(entry)
        yield finding
    for spec in METHODS.values():
        if lacking := [entry.name for entry in used_by(spec.name) if entry not in usable]:
            yield Finding(spec.name, "skipped", f"needs {' and '.join(lacking)}")
        else:
            yield _attempt(spec.name, partial(picture_trial, translator(), spec))


def _weights_trial(translator: Translator, entry: Converted | OnHub) -> list[Verdict]:
    damage.verify(entry)
    with translator.backend.running():
        trials = TRIALS[entry.name](translator.model_cache, entry.name) if entry.name in TRIALS else []
    return [Verdict(True, "undamaged"), *trials]


def _attempt(subject: str, trial: Callable[[], list[Verdict]]) -> Finding:
    try:
        verdicts = trial()
    except Sketch2PhotoError as error:
        verdicts = [Verdict(False, str(error))]
    except Exception as error:  # an unforeseen failure is what a bug report most needs
        verdicts = [Verdict(False, f"{type(error).__name__}: {first_line(error)}")]
    detail = "; ".join(verdict.evidence for verdict in verdicts).replace(f"{Path.home()}{os.sep}", f"~{os.sep}")
    return Finding(subject, "ok" if all(verdict.passed for verdict in verdicts) else "FAILED", detail)


def _described(backend: Backend) -> str:
    device = backend.device
    if device.type == "cuda":
        card = torch.cuda.get_device_properties(device)
        return f"{device}, {card.name}, {card.total_memory / 1e9:.0f} GB, {backend.precision_for()}"
    if device.type == "cpu":
        layers = "oneDNN kernels" if backend.packs else "plain layers"
        return f"cpu, {torch.backends.cpu.get_cpu_capability()}, {layers}, threads: {torch.get_num_threads()}"
    return str(device)


def _choice(device: torch.device) -> str:
    """Which method `auto` picks here, and why."""
    preferred, fallback = PREFERRED.name, FALLBACK.name
    if device.type == "cpu":
        return f"{fallback}, as {preferred} is slow without a GPU; --method {preferred} runs it anyway"
    if weights := missing_weights(PREFERRED):
        return f"{fallback}, as {preferred} needs `sketch2photo weights download {weights.name}`"
    return (
        f"{preferred} if --class is one of `sketch2photo classes` in its usual meaning, --size is "
        f"{PREFERRED.sizes_in_words} and it takes every option given; otherwise {fallback}"
    )


def _why(asked: str, device: torch.device) -> str:
    if asked != "auto":
        return "Chosen by --device."
    if device.type != "cpu":
        return "This GPU passed a trial."
    has_gpu_support = torch.backends.cuda.is_built() or torch.backends.mps.is_built()
    return "torch finds no GPU." if has_gpu_support else "This build of torch supports no GPU."
