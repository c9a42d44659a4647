"""The page's requests, run one at a time on models that stay loaded."""

import base64
import io
import shlex
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from sketch2photo.errors import WeightsError
from sketch2photo.job import Job, Step
from sketch2photo.naming import variant_paths
from sketch2photo.options import Method, Options
from sketch2photo.result import encode_image
from sketch2photo.translator import Translator
from sketch2photo.weights.catalogue import VQGAN, maskgit_for

Event = dict[str, Any]

PREVIEW_SHARE = 0.1  # of the time that previews may take

# All that the page may set. An option that names a folder would let it look around the machine.
FLAGS = {
    "class_name": "--class",
    "style": "--style",
    "method": "--method",
    "preset": "--preset",
    "fidelity": "--fidelity",
    "size": "--size",
    "steps": "--steps",
    "seed": "--seed",
    "raw": "--raw",
}


@dataclass(frozen=True)
class Order:
    name: str  # of the sketch's file, as the user knows it
    jobs: list[Job]
    options: Options
    report: Callable[[Event], object]
    stopped: threading.Event = field(default_factory=threading.Event)


class Studio:
    def __init__(self, translator: Translator) -> None:
        self._translator, self._worker = translator, ThreadPoolExecutor(1)

    def warm_up(self) -> None:
        """Load the default method's models and run each once, so that the first click waits for nothing."""
        self._translator.translate(Image.radial_gradient("L"), class_name="zebra", method="clip-layers", steps=1)

    def submit(self, order: Order) -> Future[None]:
        return self._worker.submit(self._make, order)

    def _make(self, order: Order) -> None:
        if order.stopped.is_set():
            return
        plan = self._translator.plan(order.options)
        if advice := missing_weights(plan.options.method, plan.options.size):
            raise WeightsError(advice)
        order.report({"plan": str(plan)})
        next_preview = 0.0

        def on_step(step: Step) -> None:
            nonlocal next_preview
            if order.stopped.is_set():
                raise CancelledError
            event: Event = {"progress": step.done / step.total}
            if (started := time.monotonic()) >= next_preview:
                event["previews"] = [_data_url(image, "JPEG") for image in step.preview()]
                next_preview = started + (time.monotonic() - started) / PREVIEW_SHARE
            order.report(event)

        results = self._translator.run(plan, order.jobs, on_step)
        names = variant_paths(Path(f"{Path(order.name).stem}.photo.png"), len(results))
        files = [
            {"name": str(name), "url": _data_url(result.image, "PNG", result.settings)}
            for name, result in zip(names, results, strict=True)
        ]
        command = self._command(order, plan.options.method)
        order.report({"results": files, "command": command, "chosen": results[0].settings.get("chosen_class")})

    def _command(self, order: Order, method: Method) -> str:
        """The command line that makes the same pictures."""
        defaults, backend = Options(), self._translator.backend
        words = ["sketch2photo", "translate", f"./{order.name}" if order.name.startswith("-") else order.name]
        for name, flag in FLAGS.items():
            value = method if name == "method" else getattr(order.options, name)
            if value != getattr(defaults, name):
                words += [flag] if value is True else [flag, str(value)]
        words += ["-n", str(len(order.jobs))] if len(order.jobs) > 1 else []
        words += ["--precision", backend.precision] if backend.precision != "auto" else []
        return shlex.join(words)


def missing_weights(method: Method, size: int | None = None) -> str | None:
    """How to get the weights that `method` lacks. A click must not start a gigabyte's download."""
    weights = {"masksketch": maskgit_for(size), "clip-vqgan": VQGAN}.get(method)
    if weights is None or weights.installed():
        return None
    return f"{method} needs its weights ({weights.gigabytes} GB); run `sketch2photo weights download {weights.name}`"


def _data_url(image: Image.Image, kind: str, settings: dict[str, Any] | None = None) -> str:
    encode_image(image, buffer := io.BytesIO(), kind, settings)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(buffer.getvalue()).decode()}"
