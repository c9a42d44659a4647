"""`clip-vqgan`: the paper's recipe, with the usual VQGAN+CLIP settings where it gives none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from PIL import Image

from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.styles import Styles, load_styles
from sketch2photo.images.pixels import to_image, to_tensor
from sketch2photo.images.sizes import fit
from sketch2photo.job import Job, OnStep, Picture, Step
from sketch2photo.methods.clip_vqgan.canvas import LatentCanvas
from sketch2photo.methods.clip_vqgan.target import check_texts, paper_target
from sketch2photo.methods.clip_vqgan.views import VIEWS, paper_views
from sketch2photo.methods.guidance import Critic, optimise
from sketch2photo.methods.request import Request
from sketch2photo.models.clip import ImageTower
from sketch2photo.models.vqgan import Vqgan
from sketch2photo.options import Options
from sketch2photo.runtime.backend import Backend
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.runtime.rng import BatchRng
from sketch2photo.weights.loaders import load_vqgan


@dataclass(frozen=True)
class Models:
    backend: Backend
    clip: Embedder
    image_tower: ImageTower  # CLIP's again, tuned for the loop
    vqgan: Vqgan
    styles: Styles


def load(cache: ModelCache, request: Request, class_names: Collection[str | None]) -> Models:
    backend = cache.backend
    clip = cache.get(Embedder, backend.device)
    styles = load_styles(cache, clip, request.options, request.folder_hashes, "page")
    for name in class_names:
        check_texts(clip, styles, name)
    # With CLIP's forward pass in int8, the gradient through these views points almost anywhere.
    chooser = replace(backend, precision="auto") if backend.precision == "int8" else backend
    vqgan = cache.get_tuned(load_vqgan, chooser.precision_for())
    image_tower = cache.tuned(clip.image_tower, chooser.precision_for("bf16", without_bf16="int8 gradients"))
    return Models(backend, clip, backend.compiled(image_tower), vqgan, styles)


def generate(models: Models, jobs: Sequence[Job], options: Options, on_step: OnStep) -> list[Picture]:
    """One job after another: 32 views and the decoder already fill a GPU."""
    device, vqgan = models.backend.device, models.vqgan
    steps, hold = options.step_count, max(0.0, options.fidelity - 0.5)
    finished: list[Image.Image] = []

    def pictures(canvas: LatentCanvas, size: tuple[int, int]) -> list[Image.Image]:
        with torch.no_grad():
            current = to_image(canvas.pixels()[0]).resize(size, Image.Resampling.LANCZOS)
        return [*finished, current, *(job.sketch for job in jobs[len(finished) + 1 :])]

    for number, job in enumerate(jobs):
        sketch = to_tensor(job.sketch, fit(job.sketch.size, options.longer_side, vqgan.config.stride))[None]
        canvas = LatentCanvas(vqgan, sketch.to(device), hold, models.backend.compiled(vqgan.decode))
        sample = partial(paper_views, BatchRng([job.seed], "views", device))
        target = paper_target(models.clip, models.styles, job)[None].to(device)
        critic = Critic(models.image_tower, target, sample, lambda gradient: gradient / VIEWS)
        preview = partial(pictures, canvas, fit(job.sketch.size, options.longer_side))
        for done in optimise(canvas, [critic], steps):
            on_step(Step(number * steps + done, len(jobs) * steps, preview))
        finished.append(preview()[number])
    return [Picture(image) for image in finished]
