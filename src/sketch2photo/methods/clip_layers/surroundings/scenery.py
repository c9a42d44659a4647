"""The surroundings, put together from back to front: a rough picture, and the tokens that it should come to have."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from sketch2photo.images.pixels import blurred, resized, to_tensor
from sketch2photo.images.sizes import fit
from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene.records import Scene
from sketch2photo.methods.clip_layers.surroundings import land
from sketch2photo.methods.clip_layers.surroundings.noise import Noise, ramp, rgb
from sketch2photo.methods.clip_layers.surroundings.setting import Setting, terrain_surface
from sketch2photo.methods.clip_layers.surroundings.sky import sky, with_body
from sketch2photo.methods.clip_layers.surroundings.swatches import Swatch, choose_swatch
from sketch2photo.methods.clip_layers.surroundings.vocabulary import DAYLIGHT, Light, Surface

SIDE = 512  # the longer one. It is fixed, so that a seed gives the same scenery at every size
USUAL_COLOUR, DRAWN_COLOUR = 0.75, 0.5  # their shares; a crayon's green is louder than any grass
COLOURED = 0.12  # how far from white the paper must be on average, to count as coloured in


@dataclass(frozen=True)
class Scenery:
    """Maps [1, C, H, W] on the CPU, over the whole picture."""

    land: Tensor  # RGB by daylight, with the sky behind it
    sky: Tensor  # RGB, in its own light
    cover: Tensor  # where land hides the sky
    surfaces: tuple[tuple[Tensor, Tensor], ...]  # from back to front, each one's region and mean token
    haze: Tensor  # how much of the horizon's colour each place takes
    gloss: Tensor  # how much each place mirrors
    wildness: Tensor  # how much of the critics' work each place takes
    ground: Tensor
    horizon: float  # a row
    light: Light
    indoors: bool


def draw_scenery(
    scene: Scene, setting: Setting, horizon: float, seed: int, content: Callable[[str], Tensor]
) -> Scenery:
    """`horizon`, a share of the height, is for a scene that has none drawn. `content` embeds a surface's name."""
    width, height = fit(scene.rest.size, SIDE, 8)
    noise, paper, light = Noise((height, width), seed), to_tensor(scene.rest, (width, height))[None], setting.light

    def region_of(mask: Mask) -> Tensor:
        return resized(torch.from_numpy(mask.astype(np.float32))[None, None], (height, width))

    def swatch_of(surface: Surface, drawing: Tensor, region: Tensor) -> Swatch:
        swatch = choose_swatch(content(surface.swatch), seed)
        swatch = replace(swatch, palette=swatch.palette.mean(0).lerp(swatch.palette, surface.contrast))
        swatch = swatch.recoloured(torch.tensor(surface.colour), USUAL_COLOUR) if surface.colour else swatch
        drawn = _fill(drawing, region)
        return swatch if drawn is None else swatch.recoloured(drawn, DRAWN_COLOUR)

    below = ramp(noise.rows - horizon * height, -1, 1).expand(1, 1, -1, width) * (setting.ground is not None)
    below = below if scene.ground is None else region_of(scene.ground)
    row = float((1 - below).sum(2).mean())
    if (drawn := _fill(paper, 1 - below)) is not None and not light.words:
        light = replace(light, zenith=tuple(rgb(light.zenith).flatten().lerp(0.85 * drawn, 0.7).tolist()))
    bodies = [thing for thing in scene.things if thing.kind in ("sun", "moon", "cloud") and thing.region is not None]
    above = sky(replace(light, cover=light.cover * (0.5 if bodies else 1)), row, noise)
    for body in bodies:
        above = with_body(above, body.kind, region_of(body.region), light, noise)

    layers: list[tuple[Surface, Tensor, Tensor]] = []  # each with its region and its drawing
    terrain = [
        (terrain_surface(t.name or "hills"), region_of(t.region), to_tensor(t.sketch, (width, height))[None])
        for t in scene.things
        if t.kind == "terrain" and t.region is not None
    ]
    rising = [layer for layer in terrain if layer[0].skyline != "level"]
    if setting.distance and not (rising and setting.distance.height < 1):
        outline = land.skyline(setting.distance.skyline, row, setting.distance.height, noise)[None, None]
        layers.append((setting.distance, outline, paper if setting.indoors else torch.ones_like(paper)))
    layers += [(surface, _roughened(region, noise), drawing) for surface, region, drawing in rising]
    far = len(layers)
    layers += [(setting.ground, below, paper)] if setting.ground else []
    layers += [
        (surface, _roughened(region, noise), drawing)
        for surface, region, drawing in terrain
        if surface.skyline == "level"
    ]

    picture, surfaces = sky(replace(DAYLIGHT, cover=0), row, noise), []
    cover, haze, gloss, wildness = torch.zeros(4, 1, 1, height, width)
    for number, (surface, region, drawing) in enumerate(layers):
        swatch = swatch_of(surface, drawing, region * (1 - below) if number < far else region)
        if number < far:
            layer, depth = land.distance(surface.skyline, swatch, region[0, 0], row, noise), torch.tensor(0.7)
        else:
            layer, depth = (
                land.ground(swatch, row, noise),
                0.6 * (-(noise.rows - row).clamp(min=0) / (0.2 * (height - row) + 1)).exp(),
            )
        picture, cover = picture.lerp(layer, region), cover.maximum(region)
        haze, gloss = (
            haze.lerp(depth * light.haze * (not setting.indoors), region),
            gloss.lerp(torch.tensor(float(surface.gloss)), region),
        )
        wildness = wildness.lerp(torch.tensor(float(surface.wildness)), region)
        surfaces.append((region, swatch.token))
    return Scenery(
        picture.clamp(0, 1), above, cover, tuple(surfaces), haze, gloss, wildness, below, row, light, setting.indoors
    )


def _fill(drawing: Tensor, region: Tensor) -> Tensor | None:
    """The colour [3] that a region was filled with, if any."""
    pixels = drawing[0, :, region[0, 0] > 0.5]
    colour = pixels.median(1).values if pixels.numel() else torch.ones(3)
    return colour if 1 - colour.min() > COLOURED else None


def _roughened(region: Tensor, noise: Noise) -> Tensor:
    """Nature has no ruled edges."""
    return ramp(blurred(region, 2.5) + 0.11 * noise.fractal(16, 16, 0.6), 0.4, 0.6)
