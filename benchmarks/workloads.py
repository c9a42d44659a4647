"""Work for the library, timed inside its own process: `python -P benchmarks/workloads.py CLOCK WORK ARGUMENT`.

It uses the public interface alone, so it also runs on the package of another checkout. It prints the seconds.
"""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from PIL import Image, ImageOps

from sketch2photo import Translator

Clock = Callable[[], float]
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
EXAMPLES = Path(__file__).parents[1] / "examples"
SUBJECTS = ("zebra", "teapot", "songbird", "mushroom")
STEPS = {"masksketch": 7, "clip-vqgan": 5}
SETTLING_STEPS = 2  # these pack the weights and grow the heap
SIDE = 512


def step(clock: Clock, method: str) -> float:
    marks: list[float] = []
    options = {"method": method, "class_name": "zebra", "steps": STEPS[method]}
    Translator().translate(_square("zebra"), on_step=lambda step: marks.append(clock()), **options)
    return median(end - start for start, end in pairwise(marks[SETTLING_STEPS - 1 :]))


def sketch(clock: Clock, preset: str) -> float:
    return _each_subject(clock, partial(Translator().translate, preset=preset))


def preview(clock: Clock, preset: str) -> float:
    return _each_subject(clock, partial(Translator().preview, preset=preset))


def scene(clock: Clock, preset: str) -> float:
    """The four subjects on one page."""
    page, objects = Image.new("RGB", (2 * SIDE, 2 * SIDE)), []
    for number, name in enumerate(SUBJECTS):
        y, x = divmod(number, 2)
        page.paste(_square(name), (x * SIDE, y * SIDE))
        objects.append(f"{name}@{x / 2},{y / 2},{(x + 1) / 2},{(y + 1) / 2}")
    translate = partial(Translator().translate, page, method="clip-layers", preset=preset, objects=objects)
    return _warm(clock, [partial(translate, seed=seed) for seed in range(2)])


def _each_subject(clock: Clock, make: Callable[..., object]) -> float:
    """Other sketches and classes than the first, so that nothing but the models is warm."""
    make = partial(make, method="clip-layers")
    return _warm(clock, [partial(make, EXAMPLES / f"{name}.png", class_name=name) for name in SUBJECTS])


def _warm(clock: Clock, calls: Sequence[Callable[[], object]]) -> float:
    """The mean of all calls but the first, which loads the models."""
    calls[0]()
    started = clock()
    for call in calls[1:]:
        call()
    return (clock() - started) / (len(calls) - 1)


def _square(name: str) -> Image.Image:
    return ImageOps.pad(Image.open(EXAMPLES / f"{name}.png").convert("RGB"), (SIDE, SIDE), color="white")


if __name__ == "__main__":
    clock, work, argument = sys.argv[1:]
    print({"step": step, "sketch": sketch, "preview": preview, "scene": scene}[work](CLOCKS[clock], argument))
