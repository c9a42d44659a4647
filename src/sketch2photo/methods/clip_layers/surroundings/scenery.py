"""The surroundings, put together from back to front: a rough picture, and the tokens that it should come to have."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import blurred, resized, saturated
from sketch2photo.images.sizes import fit
from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene.masks import Box
from sketch2photo.methods.clip_layers.scene.records import Scene
from sketch2photo.methods.clip_layers.surroundings import land
from sketch2photo.methods.clip_layers.surroundings.light import lit
from sketch2photo.methods.clip_layers.surroundings.noise import Noise, ramp, rgb
from sketch2photo.methods.clip_layers.surroundings.setting import Setting, terrain_surface
from sketch2photo.methods.clip_layers.surroundings.sky import BODIES, sky, with_body
from sketch2photo.methods.clip_layers.surroundings.swatches import Swatch, choose_swatch
from sketch2photo.methods.clip_layers.surroundings.vocabulary import DAYLIGHT, Light, Surface
from sketch2photo.models.painter import STRIDE

SIDE = 512  # the longer one. It is fixed, so that a seed gives the same scenery at every size
USUAL_COLOUR, DRAWN_COLOUR = 0.75, 0.5  # their shares; a crayon's green is louder than any grass
HORIZON = (0.3, 0.78)  # the highest and the lowest, if none is drawn
CORNER, FOG = 0.8, 0.6
HAZE_REACH = 0.2  # of the ground's height
FILL_SIDE = 96
COLOURED = 0.12  # how far from white the paper must be on average, to count as coloured in


@dataclass(frozen=True)
class Scenery:
    """Maps [1, C, H, W] on the CPU, over the whole picture."""

    daylit: Tensor  # the land's RGB, with a clear sky behind it
    sky: Tensor  # RGB, in its own light
    cover: Tensor  # where land hides the sky
    haze: Tensor  # how much of the horizon's colour each place takes
    gloss: Tensor  # how much each place mirrors
    wildness: Tensor  # how much of the critics' work each place takes
    ground: Tensor
    surfaces: tuple[tuple[Tensor, Tensor], ...]  # from back to front, each one's region and mean token
    horizon: float  # a row
    setting: Setting
    painted_colour: float = 0.35  # how much of the critics' change of colour is kept, as they drift towards rainbows

    def lit(self) -> Tensor:
        """RGB of land and sky, in the setting's light and haze."""
        light = self.setting.light
        return self.sky.lerp(lit(self.daylit, light, 1).lerp(rgb(light.horizon), self.haze), self.cover)

    def painted(self, picture: Tensor) -> "Scenery":
        """With as much of the critics' `picture` of the land as each surface takes."""
        change = resized(picture, self.daylit.shape[2:]) - self.daylit
        return replace(self, daylit=self.daylit + self.wildness * saturated(change, self.painted_colour))

    def flattened(self) -> "Scenery":
        """As one lit surface, all of which the critics may repaint."""
        whole, none = torch.ones_like(self.cover), torch.zeros_like(self.cover)
        setting = replace(self.setting, light=DAYLIGHT)
        return replace(
            self, daylit=self.lit(), cover=whole, haze=none, wildness=whole, setting=setting, painted_colour=1
        )


@dataclass(frozen=True)
class _Area:
    surface: Surface
    region: Tensor
    drawn: Tensor | None  # the RGB [3] that it was coloured in with
    upright: bool


def horizon_behind(boxes: Sequence[Box], height: int) -> float:
    """Above the feet of the objects that stand, as a share of the height."""
    rows = [(0.42 * top + 0.58 * bottom) / height for _, top, _, bottom in boxes if bottom > height / 2]
    return min(max(min(rows, default=HORIZON[1]), HORIZON[0]), HORIZON[1])


def draw_scenery(scene: Scene, setting: Setting, horizon: float, seed: int, contents: Callable[..., Tensor]) -> Scenery:
    """`horizon`, a share of the height, is for a scene that has none drawn. `contents` embeds surfaces' names."""
    width, height = fit(scene.rest.size, SIDE, STRIDE)
    noise = Noise((height, width), seed)
    if scene.ground is not None:
        ground = _region(scene.ground, noise)
    else:
        ground = ramp(noise.rows - horizon * height, -1, 1).expand(1, 1, -1, width) * (setting.ground is not None)
    row = float((1 - ground).sum(2).mean())
    nearby = (-(noise.rows - row).clamp(min=0) / (HAZE_REACH * (height - row) + 1)).exp()
    hazy = setting.light.haze * (setting.light.haze > FOG or not setting.indoors)

    picture, qualities = sky(replace(DAYLIGHT, cover=0), row, noise), torch.zeros(1, 4, height, width)
    surfaces = []
    for area in _areas(scene, setting, ground, row, noise):
        surface, swatch = area.surface, _swatch(area, contents(area.surface.swatch)[0], seed)
        if area.upright:
            layer = land.distance(surface.skyline, swatch, area.region[0, 0], row, noise)
        else:
            layer = land.ground(swatch, row, noise)
        picture = picture.lerp(
            land.jointed(layer, surface.joints, row, noise) if surface.joints else layer, area.region
        )
        own = torch.tensor([1.0, hazy, surface.gloss, surface.wildness]).view(1, 4, 1, 1)
        qualities = qualities.lerp(own, area.region)
        surfaces.append((area.region, swatch.token))
    if setting.indoors:  # light hardly reaches the corner of wall and floor
        picture = picture * (1 - CORNER * blurred(ground, 5) * (1 - blurred(ground, 3)))
    cover, haze, gloss, wildness = qualities.split(1, 1)
    above = _sky(scene, setting.light, ground, row, noise)
    return Scenery(
        picture.clamp(0, 1), above, cover, haze * nearby, gloss, wildness, ground, (*surfaces,), row, setting
    )


def _areas(scene: Scene, setting: Setting, ground: Tensor, row: float, noise: Noise) -> list[_Area]:
    """From back to front: the distance, drawn hills, the ground, and drawn paths and ponds."""
    hills: list[_Area] = []
    ways: list[_Area] = []
    for thing in scene.things:
        if thing.kind == "terrain" and thing.region is not None:
            surface, region = terrain_surface(thing.name or "hills"), _region(thing.region, noise)
            rough = ramp(blurred(region, 2.5) + 0.11 * noise.fractal(16, 16, 0.6), 0.4, 0.6)  # nature rules no edges
            if surface.skyline == "level":
                ways.append(_Area(surface, rough, _fill(thing.sketch, region), False))
            else:  # they go on down behind the ground, or the sky would show at their foot
                hills.append(_Area(surface, rough.cummax(2).values, _fill(thing.sketch, region), True))
    if (distance := setting.distance) and not (hills and distance.height < 1):
        outline = land.skyline(distance.skyline, row, distance.height, noise)[None, None]
        hills.insert(0, _Area(distance, outline, _fill(scene.rest, 1 - ground) if setting.indoors else None, True))
    if setting.ground:
        ways.insert(0, _Area(setting.ground, ground, _fill(scene.rest, ground), False))
    return hills + ways


def _swatch(area: _Area, text: Tensor, seed: int) -> Swatch:
    surface, swatch = area.surface, choose_swatch(text, seed)
    swatch = replace(swatch, palette=swatch.palette.mean(0).lerp(swatch.palette, surface.contrast))
    swatch = swatch.recoloured(torch.tensor(surface.colour), USUAL_COLOUR) if surface.colour else swatch
    return swatch if area.drawn is None else swatch.recoloured(area.drawn, DRAWN_COLOUR)


def _sky(scene: Scene, light: Light, ground: Tensor, row: float, noise: Noise) -> Tensor:
    if light is DAYLIGHT and (drawn := _fill(scene.rest, 1 - ground)) is not None:
        light = replace(light, zenith=tuple(torch.tensor(light.zenith).lerp(0.85 * drawn, 0.7).tolist()))
    bodies = [(thing.kind, thing.region) for thing in scene.things if thing.kind in BODIES and thing.region is not None]
    picture = sky(replace(light, cover=light.cover / 2) if bodies else light, row, noise)
    for kind, region in bodies:
        picture = with_body(picture, kind, _region(region, noise), light, noise)
    return picture


def _region(mask: Mask, noise: Noise) -> Tensor:
    return resized(torch.from_numpy(mask.astype(np.float32))[None, None], noise.white.shape)


def _fill(drawing: Image.Image, region: Tensor) -> Tensor | None:
    """The colour [3] that a region was filled with, if any."""
    region = resized(region, (FILL_SIDE, FILL_SIDE))[0, 0]
    pixels = (
        torch.tensor(np.array(drawing.resize((FILL_SIDE, FILL_SIDE), Image.Resampling.NEAREST)))[region > 0.5] / 255
    )
    colour = pixels.median(0).values if len(pixels) else torch.ones(3)
    return colour if 1 - colour.min() > COLOURED else None
