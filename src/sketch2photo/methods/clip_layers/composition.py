"""A picture of several layers: each object is painted on its own, cut out, and stood in the surroundings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import torch
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import resized
from sketch2photo.images.sizes import fit
from sketch2photo.job import Job
from sketch2photo.methods.clip_layers.compositing import Resize, stacked
from sketch2photo.methods.clip_layers.layers import Layer, box_around, enlarger
from sketch2photo.methods.clip_layers.loading import Models
from sketch2photo.methods.clip_layers.scene.records import Scene
from sketch2photo.methods.clip_layers.stages import Render, paint
from sketch2photo.methods.clip_layers.subjects import Subject
from sketch2photo.methods.clip_layers.surroundings.backdrop import Backdrop
from sketch2photo.methods.clip_layers.surroundings.light import lit
from sketch2photo.methods.clip_layers.surroundings.planning import lay_out_scenery
from sketch2photo.methods.clip_layers.surroundings.scenery import SIDE, Scenery, draw_scenery, horizon_behind
from sketch2photo.methods.clip_layers.surroundings.setting import plain_colour, read_light, read_setting, with_place
from sketch2photo.options import Options

# As shares of the steps that a lone subject gets.
OBJECTS_TOGETHER, LEAST_AN_OBJECT, SCENERY_STEPS = 1.3, 0.3, 0.3
NEUTRAL = 0.6  # the grey that an object is painted on if nothing will be behind it


class Composition:
    def __init__(self, models: Models, job: Job, scene: Scene, subjects: Sequence[Subject], longer: int) -> None:
        self._models, self._seed, self._size = models, job.seed, fit(job.sketch.size, longer)
        self._light = read_light(f"{scene.above or ''} {scene.setting or ''}")
        self._behind = _surroundings(models, job, scene, subjects, self._size)
        self._resize: Resize = resized
        small = fit(job.sketch.size, SIDE)[::-1]
        behind = resized(self._behind.daylit if self._behind else torch.full((1, 3, 1, 1), NEUTRAL), small)
        self._layers = [Layer(models, subject, self._size, behind, job.seed) for subject in subjects]

    def picture(self) -> Tensor:
        """RGB or RGBA [1, C, H, W] on the CPU, as far as it is painted."""
        cutouts = [replace(cutout, rgb=lit(cutout.rgb, self._light)) for cutout in map(Layer.cutout, self._layers)]
        shape, behind = self._size[::-1], self._behind
        if behind is None:
            return stacked(torch.zeros(1, 4, *shape), cutouts)
        backdrop = Backdrop.of_scenery(behind, cutouts, shape) if isinstance(behind, Scenery) else behind
        return stacked(backdrop.under(cutouts, shape, self._resize), cutouts)

    def paint(self, options: Options) -> Iterator[tuple[float, Render]]:
        """Yield the share that is done after each step."""
        count = len(self._layers)
        each = math.ceil(options.step_count * min(1, max(OBJECTS_TOGETHER / max(count, 1), LEAST_AN_OBJECT)))
        stages, total = [layer.paint(replace(options, steps=each)) for layer in self._layers], each * count
        if isinstance(self._behind, Scenery):
            steps = math.ceil(options.step_count * (1 if options.styled or not count else SCENERY_STEPS))
            stages.append(self._paint_scenery(self._behind, replace(options, steps=steps, size=SIDE)))
            total += steps
        for done, _ in enumerate(chain(*stages), 1):
            yield done / total, self.picture

    def _paint_scenery(self, scenery: Scenery, options: Options) -> Iterator[None]:
        models = self._models
        if options.styled:  # it must reach the sky and the smooth surfaces too
            scenery = scenery.flattened()
        layout = lay_out_scenery(scenery, models.networks.dinov2, models.trained)
        renders = paint(models, models.targets.for_words(scenery.setting.words), layout, self._seed, options)
        for step, render in enumerate(renders, 1):
            if step == options.step_count:
                self._behind, self._resize = scenery.painted(render().cpu()), enlarger(models, self._seed)
            yield


def _surroundings(
    models: Models, job: Job, scene: Scene, subjects: Sequence[Subject], size: tuple[int, int]
) -> Scenery | Backdrop | None:
    if job.transparent:
        return None
    if job.background:
        return Backdrop.of_picture(job.background, size)
    if colour := plain_colour(scene.setting or ""):
        return Backdrop.of_picture(Image.new("RGB", (1, 1), tuple(round(255 * level) for level in colour)), size)
    words = with_place(scene, [subject.text for subject in subjects], models.targets.contents)
    horizon = horizon_behind([box_around(subject, size) for subject in subjects], size[1])
    return draw_scenery(scene, read_setting(words, scene), horizon, job.seed, models.targets.contents)
