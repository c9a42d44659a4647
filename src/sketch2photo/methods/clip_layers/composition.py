"""A picture of several layers: each thing is painted on a canvas of its own, cut out, and stood in the surroundings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import torch
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import resized, to_image, to_tensor
from sketch2photo.images.sizes import fit
from sketch2photo.job import Job
from sketch2photo.method_specs import MIN_SIZE
from sketch2photo.methods.clip_layers.compositing import Box, Cutout, over
from sketch2photo.methods.clip_layers.layout import Layout, lay_out
from sketch2photo.methods.clip_layers.loading import Models
from sketch2photo.methods.clip_layers.planning import SubjectPlan
from sketch2photo.methods.clip_layers.scene.records import Scene
from sketch2photo.methods.clip_layers.stages import Render, first_picture, paint
from sketch2photo.methods.clip_layers.subjects import Subject
from sketch2photo.methods.clip_layers.surroundings.backdrop import Backdrop, lit
from sketch2photo.methods.clip_layers.surroundings.planning import lay_out_scenery
from sketch2photo.methods.clip_layers.surroundings.scenery import SIDE, Scenery, draw_scenery
from sketch2photo.methods.clip_layers.surroundings.setting import names_a_place, plain_colour, read_light, read_setting
from sketch2photo.methods.clip_layers.surroundings.vocabulary import HABITATS
from sketch2photo.models.planner import TEXT_WIDTH
from sketch2photo.options import Options
from sketch2photo.sketch.framing import Square

# As shares of the steps that one subject gets.
THINGS_TOGETHER, LEAST_A_THING, SCENERY_STEPS = 1.3, 0.3, 0.3
MARGIN = 0.06  # around a thing, of its square
FIRST_SIDE = 208  # pixels across a thing's square in its first picture
NEUTRAL = 0.6  # the grey that a thing is painted on if nothing will be behind it
HORIZON = (0.3, 0.78)  # the highest and the lowest, if none is drawn


@dataclass(frozen=True)
class Layer:
    subject: Subject
    box: Box
    layout: Layout  # over the box


class Composition:
    def __init__(self, models: Models, job: Job, scene: Scene, subjects: Sequence[Subject], longer: int) -> None:
        self._models, self._seed, self._shape = models, job.seed, fit(job.sketch.size, longer)[::-1]
        scale = longer / max(job.sketch.size)
        plans = [_scaled(subject.plan, scale) for subject in subjects]
        boxes = [_box(plan, self._shape) for plan in plans]
        self._words, self._light = scene.setting or "", read_light(f"{scene.above or ''} {scene.setting or ''}")
        self._scenery: Scenery | None = None
        self._given: Backdrop | None = None
        if background := job.background or _plain(self._words):
            self._given = Backdrop.of_picture(background, self._light, self._shape)
            behind = self._given.picture
        elif job.transparent:
            behind = torch.full((1, 3, *self._shape), NEUTRAL)
        else:
            self._words = self._with_place(scene, subjects)
            setting = read_setting(self._words, scene.above, scene.below)
            self._scenery = draw_scenery(
                scene, setting, _horizon(boxes, self._shape[0]), job.seed, models.targets.contents
            )
            behind = resized(self._scenery.land, self._shape)
        self._layers = [
            Layer(s, box, _laid_out(plan, box, behind)) for s, plan, box in zip(subjects, plans, boxes, strict=True)
        ]
        self._cutouts: dict[int, Cutout] = {}
        self._land = self._scenery.land if self._scenery else None

    def picture(self) -> Tensor:
        """RGB or RGBA [1, C, H, W] on the CPU. What is not yet painted shows as its first picture."""
        cutouts = [self._cutout(number) for number in range(len(self._layers))]
        backdrop = self._given
        if self._scenery and self._land is not None:
            nearest = max(cutouts, key=lambda cutout: float(cutout.alpha.sum()), default=None)
            backdrop = Backdrop.of_scenery(self._scenery, self._land, self._shape, nearest)
        if backdrop:
            return backdrop.behind(cutouts)
        layers = (replace(cutout, rgb=lit(cutout.rgb, self._light)).placed(self._shape) for cutout in cutouts)
        return reduce(lambda back, front: over(front, back), layers, torch.zeros(1, 4, *self._shape))

    def paint(self, options: Options) -> Iterator[tuple[float, Render]]:
        """Yield the share that is done after each step."""
        each = math.ceil(options.step_count * min(1, max(THINGS_TOGETHER / max(len(self._layers), 1), LEAST_A_THING)))
        for_scenery = math.ceil(options.step_count * SCENERY_STEPS) if self._scenery else 0
        total = each * len(self._layers) + for_scenery
        for number, layer in enumerate(self._layers):
            own = replace(options, steps=each, size=max(MIN_SIZE, *layer.layout.size))
            for step, render in enumerate(layer.subject.paint(self._models, layer.layout, self._seed, own), 1):
                if step == each:
                    image = self._models.enlarging.at_size(to_image(render()[0]), layer.layout.size, self._seed)
                    self._cutouts[number] = Cutout.of(
                        layer.box, to_tensor(image, image.size)[None], layer.layout.matte.cpu()
                    )
                yield (number * each + step) / total, self.picture
        if self._scenery:
            layout = lay_out_scenery(self._scenery, self._models.networks.dinov2, self._models.trained)
            target = self._models.targets.for_words(self._words)
            own = replace(options, steps=for_scenery, size=SIDE)
            for step, render in enumerate(paint(self._models, target, layout, self._seed, own), 1):
                if step == for_scenery:
                    self._land = render().cpu()
                yield 1 - (for_scenery - step) / total, self.picture

    def _cutout(self, number: int) -> Cutout:
        if number not in self._cutouts:
            layer = self._layers[number]
            first = first_picture(self._models, layer.layout, self._seed, FIRST_SIDE / layer.layout.share)
            self._cutouts[number] = Cutout.of(layer.box, first.cpu(), layer.layout.matte.cpu())
        return self._cutouts[number]

    def _with_place(self, scene: Scene, subjects: Sequence[Subject]) -> str:
        """The setting's words. If they name no place, it is where such things usually are."""
        if names_a_place(self._words) or scene.below or (self._words and not self._light.words):
            return self._words or scene.below or ""
        outdoors = scene.above or any(thing.kind != "object" for thing in scene.things)
        names = sum((subject.text for subject in subjects), torch.zeros(TEXT_WIDTH))
        ranked = (self._models.targets.contents(*HABITATS) @ names).argsort(descending=True, stable=True)
        places = (list(HABITATS.values())[number] for number in ranked)
        place = next(place for place in places if not (outdoors and read_setting(place).indoors))
        return f"{place} {self._words}".strip()


def _plain(words: str) -> Image.Image | None:
    colour = plain_colour(words)
    return colour and Image.new("RGB", (1, 1), tuple(round(255 * value) for value in colour))


def _scaled(plan: SubjectPlan, scale: float) -> SubjectPlan:
    return replace(plan, square=Square(plan.square.x * scale, plan.square.y * scale, plan.square.half * scale))


def _box(plan: SubjectPlan, shape: tuple[int, int]) -> Box:
    """Around the matte, and inside the picture."""
    square, spans = plan.square, []
    for along, centre, limit in ((2, square.x, shape[1]), (3, square.y, shape[0])):
        covered = plan.matte.amax(along).flatten()
        places = (covered >= 0.3 * covered.max()).nonzero() / len(covered)
        low, high = (
            centre + square.half * (2 * float(end) - 1) for end in (places.min() - MARGIN, places.max() + MARGIN)
        )
        low = min(max(0, math.floor(low)), limit - 1)
        spans.append((low, min(limit, max(low + 1, math.ceil(high)))))
    (left, right), (top, bottom) = spans
    return left, top, right, bottom


def _laid_out(plan: SubjectPlan, box: Box, behind: Tensor) -> Layout:
    """Over the box, and on the colours that will be behind it, so that its edges blend with them."""
    left, top, right, bottom = box
    square = Square(plan.square.x - left, plan.square.y - top, plan.square.half)
    layout = lay_out(replace(plan, square=square), (right - left, bottom - top))
    backdrop = resized(behind[..., top:bottom, left:right], layout.colours.shape[2:]).to(layout.colours.device)
    return replace(layout, colours=torch.cat([layout.colours[:, :3], backdrop], 1))


def _horizon(boxes: Sequence[Box], height: int) -> float:
    """Above the feet of the things that stand, as a share of the height."""
    rows = [(0.42 * top + 0.58 * bottom) / height for _, top, _, bottom in boxes if bottom > height / 2]
    return min(max(min(rows, default=HORIZON[1]), HORIZON[0]), HORIZON[1])
