"""The page's requests, run one at a time on models that stay loaded."""

import base64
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
from sketch2photo.method_specs import FALLBACK, MethodSpec
from sketch2photo.methods.request import missing_weights
from sketch2photo.options import Options
from sketch2photo.output.naming import variant_paths
from sketch2photo.output.result import encode_image
from sketch2photo.translator import Translator
from sketch2photo.ui.quoting import command_line

Event = dict[str, Any]

PREVIEW_SHARE = 0.1  # of the time that previews may take

# All that the page may set. An option that names a folder would let it read the machine's files.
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
    "crop": "--crop",
}


@dataclass(frozen=True)
class Submission:
    name: str  # of the sketch's file, as the user knows it
    jobs: list[Job]
    options: Options
    report: Callable[[Event], object]
    stopped: threading.Event = field(default_factory=threading.Event)


class Worker:
    def __init__(self, translator: Translator) -> None:
        self._translator, self._worker = translator, ThreadPoolExecutor(1)

    def warm_up(self) -> None:
        """Load the default method's models and run each once, so that the first click waits for nothing."""
        self._translator.translate(Image.radial_gradient("L"), class_name="zebra", method=FALLBACK.name, steps=1)

    def submit(self, submission: Submission) -> Future[None]:
        return self._worker.submit(self._make, submission)

    def _make(self, submission: Submission) -> None:
        if submission.stopped.is_set():
            return
        request = self._translator.resolve(submission.options)
        if advice := download_advice(request.options.spec, request.options.size):
            raise WeightsError(advice)
        submission.report({"method": str(request)})
        next_preview = 0.0

        def on_step(step: Step) -> None:
            nonlocal next_preview
            if submission.stopped.is_set():
                raise CancelledError
            event: Event = {"progress": step.done / step.total}
            if (started := time.monotonic()) >= next_preview:
                event["previews"] = [_data_url(image, "JPEG") for image in step.preview()]
                next_preview = started + (time.monotonic() - started) / PREVIEW_SHARE
            submission.report(event)

        results = self._translator.run(request, submission.jobs, on_step)
        names = variant_paths(Path(f"{Path(submission.name).stem}.photo.png"), len(results))
        files = [
            {"name": str(name), "url": _data_url(result.image, "PNG", result.settings)}
            for name, result in zip(names, results, strict=True)
        ]
        command = self._command(submission, request.options.method)
        submission.report({"results": files, "command": command, "chosen": results[0].settings.get("chosen_class")})

    def _command(self, submission: Submission, method: str) -> str:
        """The command line that makes the same pictures."""
        defaults, backend = Options(), self._translator.backend
        words = [
            "sketch2photo",
            "translate",
            f"./{submission.name}" if submission.name.startswith("-") else submission.name,
        ]
        for name, flag in FLAGS.items():
            value = method if name == "method" else getattr(submission.options, name)
            if value != getattr(defaults, name):
                words += [flag] if value is True else [flag, str(value)]
        words += ["-n", str(len(submission.jobs))] if len(submission.jobs) > 1 else []
        words += ["--precision", backend.precision] if backend.precision != "auto" else []
        return command_line(words)


def download_advice(spec: MethodSpec, size: int | None = None) -> str | None:
    """How to get the weights that a method lacks. The page never starts a download of that size itself."""
    if not (entry := missing_weights(spec, size)):
        return None
    return f"{spec.name} needs its weights ({entry.gigabytes} GB); run `sketch2photo weights download {entry.name}`"


def _data_url(image: Image.Image, kind: str, settings: dict[str, Any] | None = None) -> str:
    return f"data:image/{kind.lower()};base64,{base64.b64encode(encode_image(image, kind, settings)).decode()}"
