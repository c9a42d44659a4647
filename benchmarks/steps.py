"""A step of each method beside its plain eager baseline, on random weights. It downloads nothing."""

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
CPU_STEPS = {"masksketch": 5, "clip-vqgan": 3, "clip-layers": 21}
GPU_STEPS = 47
PICTURES = [("clip-layers", "standard", 1), ("masksketch", "standard", 1), ("masksketch", "paper", 8)]


class Measurement(NamedTuple):
    seconds: float
    operations: meters.Operations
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


def seconds_a_preview(device: torch.device, compile: bool) -> float:
    """DINOv2, the planner and one pass of the painter."""
    translator = random_translator(str(device), compile=compile)
    for _ in ("warm-up", "capture", "timed"):
        started = meters.now(device)
        translator.preview(SKETCH, class_name="zebra")
    return meters.now(device) - started


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a fresh process, whose peak memory is then its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(CPU_STEPS), help=", ".join(CPU_STEPS))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--also", nargs="+", default=[], choices=["fp32", "int8"], help="further precisions")
    arguments = parser.parse_args()
    device, compile = choose_device(arguments.device), arguments.compile

    gpu = device.type == "cuda"
    rates = alone(meters.matmul_rates, device)
    name = torch.cuda.get_device_name(device) if gpu else f"{device}, {torch.get_num_threads()} threads"
    best = ", ".join(f"{rate / 1e9:,.0f} in {meters.PRECISIONS[dtype]}" for dtype, rate in rates.items())
    print(f"{name}, torch {torch.__version__}. GOP/s of the best matmul: {best}\n")
    print(
        "| Method | Contender | s a step | Speed-up | GOP a step | Of the matmul rate | Peak GB |\n" + "|---" * 7 + "|"
    )
    for method in arguments.methods:
        found: dict[str, Measurement] = {}
        for contender in ("baseline", "auto", *arguments.also):
            seconds, operations, peak = found[contender] = alone(measure, method, contender, device, compile)
            least = sum(count / rates[dtype] for dtype, count in operations.items())
            print(
                f"| {method} | {contender} | {seconds:.3g} | {found['baseline'].seconds / seconds:.2f} "
                f"| {operations.total() / 1e9:.0f} | {least / seconds:.0%} | {peak / 1e9:.1f} |",
                flush=True,
            )
    for method, preset, count in PICTURES if gpu else ():
        if method in arguments.methods:
            seconds = alone(seconds_a_picture, method, preset, count, device, compile)
            print(f"\n{method}, {preset}, {count} at once: {seconds:.2f} s a picture, warm")
    if gpu and "clip-layers" in arguments.methods:
        print(f"\nclip-layers, plan and first picture: {alone(seconds_a_preview, device, compile):.3f} s, warm")


if __name__ == "__main__":
    main()
