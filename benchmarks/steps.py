"""Each method beside its plain eager baseline: `python -m benchmarks.steps [METHOD...] [--device D] [--compile]`."""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import torch
from PIL import Image

from benchmarks import baselines, meters
from benchmarks.stand_ins import random_translator
from sketch2photo.runtime.backend import Backend
from sketch2photo.runtime.devices import choose_device
from sketch2photo.runtime.memory import tune_memory

SKETCH = Image.open(Path(__file__).parents[1] / "examples" / "zebra.png").resize((512, 512))
CPU_STEPS = {"masksketch": 8, "clip-vqgan": 4, "clip-layers": 21}
GPU_STEPS = 47
PICTURES = [("clip-layers", "standard", 1), ("masksketch", "standard", 1), ("masksketch", "paper", 8)]


class Measurement(NamedTuple):
    seconds: float
    operations: int
    peak_bytes: int


class Untuned(Backend):
    """For `clip-layers`, which has no other implementation: the same loop on plain float32 modules."""

    def tuned(self, model: Any, precision: str) -> Any:
        return model.to(self.device)


def make_loop(method: str, contender: str, device: torch.device, compile: bool) -> meters.Loop:
    if contender == "baseline" and method != "clip-layers":
        return getattr(baselines, method.replace("-", "_"))(device)
    translator = random_translator(str(device), "fp32" if contender == "baseline" else contender, compile)
    if contender == "baseline":
        translator.model_cache.backend = Untuned(device)
    options = {"method": method, "class_name": "zebra"}
    return lambda steps, tick: translator.translate(SKETCH, steps=steps, on_step=lambda step: tick(), **options)


def measure(method: str, contender: str, device: torch.device, compile: bool) -> Measurement:
    if contender != "baseline":
        tune_memory()  # as the command does
    loop = make_loop(method, contender, device, compile and contender != "baseline")
    steps = CPU_STEPS[method] if device.type == "cpu" else GPU_STEPS
    if compile or device.type != "cpu":
        loop(steps + 1, lambda: None)
    seconds, peak = meters.seconds_a_step(loop, steps, device), meters.peak_bytes(device)
    with torch.compiler.set_stance("force_eager"):
        return Measurement(seconds, meters.operations_a_step(loop), peak)


def seconds_a_picture(method: str, preset: str, count: int, device: torch.device, compile: bool) -> float:
    translator = random_translator(str(device), compile=compile)
    for _ in ("warm-up", "timed"):
        started = meters.now(device)
        translator.variants(SKETCH, count, method=method, preset=preset, class_name="zebra")
    return (meters.now(device) - started) / count


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a fresh process, whose peak memory is then its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(CPU_STEPS), help=", ".join(CPU_STEPS))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--compile", action="store_true")
    arguments = parser.parse_args()
    device, compile = choose_device(arguments.device), arguments.compile

    gpu = device.type == "cuda"
    rate = alone(meters.matmul_rate, device, torch.bfloat16 if gpu else torch.float32)
    name = torch.cuda.get_device_name(device) if gpu else f"{device}, {torch.get_num_threads()} threads"
    print(f"{name}, torch {torch.__version__}: {rate / 1e9:,.0f} GFLOP/s in a {'bf16' if gpu else 'fp32'} matmul\n")
    print(
        "| Method | Contender | s a step | Speed-up | GOP a step | Of the matmul rate | Peak GB |\n" + "|---" * 7 + "|"
    )
    for method in arguments.methods:
        cheap = "int8" if method == "masksketch" and Backend(device, compile=compile).packs else "auto"
        found: dict[str, Measurement] = {}
        for contender in ("baseline", "fp32", cheap):
            seconds, operations, peak = found[contender] = alone(measure, method, contender, device, compile)
            print(
                f"| {method} | {contender} | {seconds:.3g} | {found['baseline'].seconds / seconds:.2f} "
                f"| {operations / 1e9:.0f} | {operations / seconds / rate:.0%} | {peak / 1e9:.1f} |",
                flush=True,
            )
    for method, preset, count in PICTURES if gpu else ():
        if method in arguments.methods:
            seconds = alone(seconds_a_picture, method, preset, count, device, compile)
            print(f"\n{method}, {preset}, {count} at once: {seconds:.2f} s a picture, warm")


if __name__ == "__main__":
    main()
