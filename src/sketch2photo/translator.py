"""The library's front door: an object that keeps models loaded, and a function for one picture."""

from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Any

import torch

from sketch2photo.backend import Backend, choose_device
from sketch2photo.errors import Sketch2PhotoError
from sketch2photo.job import Job, OnStep, Picture
from sketch2photo.masksketch.config import MaskSketchConfig
from sketch2photo.options import Options, Precision, check_backend, check_variants
from sketch2photo.plan import Plan, make_plan, read_job
from sketch2photo.result import Result
from sketch2photo.sketch import Source
from sketch2photo.zoo import Zoo

# Each has `load(zoo, plan, class_names)` and `generate(zoo, jobs, plan, on_step)`.
_METHODS = {
    "masksketch": "sketch2photo.masksketch.method",
    "clip-vqgan": "sketch2photo.clip_guided.vqgan",
    "clip-layers": "sketch2photo.clip_guided.layers",
}


class Translator:
    """Turns sketches into photos, loading each model once. Use it from one thread at a time."""

    def __init__(self, device: str = "auto", precision: Precision = "auto", compile: bool = False) -> None:
        check_backend(device, precision)
        self.backend = Backend(choose_device(device), precision, compile)
        self.zoo = Zoo(self.backend)

    def translate(self, sketch: Source, *, on_step: OnStep | None = None, **options: Any) -> Result:
        """One picture from a path or a Pillow image. `options` are the fields of `Options`."""
        return self.variants(sketch, 1, on_step=on_step, **options)[0]

    def variants(self, sketch: Source, count: int, *, on_step: OnStep | None = None, **options: Any) -> list[Result]:
        """`count` pictures in one batch, with seeds counting up from `seed`."""
        check_variants(count)
        wanted = Options(**options)
        jobs = read_job(sketch, wanted).variants(count)
        return self.run(self.plan(wanted), jobs, on_step)

    def plan(self, options: Options, class_names: Collection[str | None] | None = None) -> Plan:
        """Choose the method and check the classes, loading nothing."""
        return make_plan(options, class_names or [options.class_name], gpu=self.backend.device.type != "cpu")

    def load(self, plan: Plan, class_names: Collection[str | None] | None = None) -> None:
        """Download and load all that `plan` needs, so that nothing is found missing after long work."""
        method = import_module(_METHODS[plan.options.method])
        method.load(self.zoo, plan, class_names or [plan.options.class_name])

    def run(self, plan: Plan, jobs: Sequence[Job], on_step: OnStep | None = None) -> list[Result]:
        """One result for each job."""
        self.load(plan, {job.class_name for job in jobs})
        results = []
        for job, picture in zip(jobs, self._generate(plan, jobs, on_step or (lambda step: None)), strict=True):
            settings = plan.settings(job.sha256, job.class_name, job.seed)
            if picture.chosen_class:
                settings["chosen_class"] = picture.chosen_class
            results.append(Result(picture.image, job.sketch, settings, job.path))
        return results

    def batch_size(self, plan: Plan) -> int:
        """How many pictures are best made at once."""
        gpu = self.backend.device.type == "cuda"
        match plan.options.method:
            case "clip-layers":
                return 16 if gpu else 4
            case "masksketch" if gpu:
                rows = 32 if plan.options.size == 256 else 8
                return max(1, rows // len(MaskSketchConfig.from_options(plan.options).guidance))
        return 1

    def _generate(self, plan: Plan, jobs: Sequence[Job], on_step: OnStep) -> list[Picture]:
        try:
            return import_module(_METHODS[plan.options.method]).generate(self.zoo, jobs, plan, on_step)
        except torch.OutOfMemoryError as error:
            if len(jobs) == 1:
                raise Sketch2PhotoError("the GPU ran out of memory; try a smaller --size, or --device cpu") from error
        # Retrying outside the handler lets go of the failed attempt's tensors.
        half = len(jobs) // 2
        return self._generate(plan, jobs[:half], on_step) + self._generate(plan, jobs[half:], on_step)


def translate(
    sketch: Source, *, device: str = "auto", precision: Precision = "auto", compile: bool = False, **options: Any
) -> Result:
    """One picture from a path or a Pillow image. For several, keep a `Translator`."""
    return Translator(device, precision, compile).translate(sketch, **options)
