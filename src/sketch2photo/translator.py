"""The library's front door: an object that keeps models loaded, and a function for one picture."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.english import check_style, check_subject
from sketch2photo.errors import NoMemoryError, NotFiniteError, UsageError
from sketch2photo.job import Job, OnStep, Picture, Step
from sketch2photo.method_specs import FALLBACK
from sketch2photo.methods.protocol import Method, Previewer
from sketch2photo.methods.request import Request, resolve_request
from sketch2photo.options import Options, Precision, check_backend, check_variants
from sketch2photo.output.like import Like, options_like
from sketch2photo.output.result import Result
from sketch2photo.runtime.backend import Backend
from sketch2photo.runtime.devices import choose_device
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.sketch import Source
from sketch2photo.sketch.frame import out_of_frame
from sketch2photo.sketch.jobs import read_job
from sketch2photo.weights.damage import suspecting_damage


class Translator:
    """Turns sketches into photos, loading each model once. Use it from one thread at a time."""

    def __init__(self, device: str = "auto", precision: Precision = "auto", compile: bool = False) -> None:
        check_backend(device, precision)
        self.backend = Backend(choose_device(str(device)), precision, compile)
        self.model_cache = ModelCache(self.backend)

    def translate(
        self, sketch: Source, *, like: Like | None = None, on_step: OnStep | None = None, **options: Any
    ) -> Result:
        """One picture from a path, a binary file, a Pillow image, an array or a tensor.

        `options` are the fields of `Options`. They outrank those of `like`, an earlier result or its path.
        """
        return self.variants(sketch, 1, like=like, on_step=on_step, **options)[0]

    def variants(
        self, sketch: Source, count: int, *, like: Like | None = None, on_step: OnStep | None = None, **options: Any
    ) -> list[Result]:
        """`count` pictures in one batch, with seeds counting up from `seed`."""
        check_variants(count)
        wanted = options_like(like, **options)
        jobs = read_job(sketch, wanted).variants(count)
        return self.run(self.resolve(wanted), jobs, on_step)

    def preview(self, sketch: Source, *, like: Like | None = None, **options: Any) -> Result:
        """A small, rough picture in a fraction of a second. Its settings say `"preview": true`."""
        wanted = options_like(like, **options)
        job = read_job(sketch, wanted)
        request = self.resolve(replace(wanted, method=FALLBACK.name) if wanted.method == "auto" else wanted)
        return self.run_preview(request, job)

    def run_preview(self, request: Request, job: Job) -> Result:
        if not request.options.spec.previews:
            raise UsageError(f"{request.options.method} has no preview")
        models = self._load(request, [job.class_name])
        method: Previewer = import_module(request.options.spec.module)
        with self.backend.running(), suspecting_damage(NotFiniteError):
            self.backend.begin_step()
            result = _result(request, job, method.preview(models, job, request.options))
        return replace(result, settings=result.settings | {"preview": True})

    def resolve(self, options: Options, class_names: Collection[str | None] | None = None) -> Request:
        """Choose the method and check the classes, loading nothing."""
        return resolve_request(options, class_names or [options.class_name], gpu=self.backend.device.type != "cpu")

    def load(self, request: Request, class_names: Collection[str | None] | None = None) -> None:
        """Download and load all that `request` needs, so that nothing is found missing after long work."""
        self._load(request, class_names or [request.options.class_name])

    def run(self, request: Request, jobs: Sequence[Job], on_step: OnStep | None = None) -> list[Result]:
        """One result for each job."""
        pictures = self._generate(request, jobs, on_step or (lambda step: None))
        return [_result(request, job, picture) for job, picture in zip(jobs, pictures, strict=True)]

    def batch_size(self, request: Request) -> int:
        """How many pictures are best made at once."""
        options, spec = request.options, request.options.spec
        trials = spec.cuda_batch(options.longer_side) if self.backend.device.type == "cuda" else spec.batch
        return max(1, trials // options.trial_count)

    def _load(self, request: Request, class_names: Collection[str | None]) -> Any:
        with self.backend.running(), suspecting_damage(Exception):
            if not request.options.spec.imagenet_only:
                names = (named.name for named in request.options.objects or ())
                for name in filter(None, (*class_names, *names, request.options.setting)):
                    check_subject(self.model_cache.get(Embedder, self.backend.device), name)
            if request.options.style:
                check_style(request.options.style)
            return _method(request).load(self.model_cache, request, class_names)

    def _generate(self, request: Request, jobs: Sequence[Job], on_step: OnStep) -> list[Picture]:
        def after_step(step: Step) -> None:
            on_step(step)
            self.backend.begin_step()

        models = self._load(request, {job.class_name for job in jobs})
        try:
            with self.backend.running(), suspecting_damage(NotFiniteError):
                self.backend.begin_step()
                return _method(request).generate(models, jobs, request.options, after_step)
        except NoMemoryError:
            if len(jobs) == 1:
                raise
        # Retrying outside the handler lets go of the failed attempt's tensors.
        half = len(jobs) // 2
        return self._generate(request, jobs[:half], on_step) + self._generate(request, jobs[half:], on_step)


def _result(request: Request, job: Job, picture: Picture) -> Result:
    settings = request.settings(job.sha256, job.class_name, job.seed)
    if picture.chosen_class:
        settings["chosen_class"] = picture.chosen_class
    if picture.matched:
        matched = (replace(named, place=out_of_frame(named.place, job.frame)) for named in picture.matched)
        settings["matched"] = [str(named.rounded()) for named in matched]
    return Result(picture.image, job.sketch, settings, job.path, request.options.photo_paths)


def _method(request: Request) -> Method[Any]:
    return import_module(request.options.spec.module)


def translate(
    sketch: Source, *, device: str = "auto", precision: Precision = "auto", compile: bool = False, **options: Any
) -> Result:
    """One picture, as `Translator.translate` makes it. For several, keep a `Translator`."""
    return Translator(device, precision, compile).translate(sketch, **options)
