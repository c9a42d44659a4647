"""What things are stood in front of: scenery, or the user's own colour or photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from PIL import Image, ImageOps
from torch import Tensor

from sketch2photo.images.pixels import blurred, resized, to_tensor
from sketch2photo.methods.clip_layers.compositing import Cutout, shadow
from sketch2photo.methods.clip_layers.surroundings.land import mirrored
from sketch2photo.methods.clip_layers.surroundings.noise import Noise, ramp, rgb
from sketch2photo.methods.clip_layers.surroundings.scenery import Scenery
from sketch2photo.methods.clip_layers.surroundings.vocabulary import Light

PAINTED_COLOUR = 0.35  # how much of the critics' change of colour is kept, as they drift towards rainbows
THINGS_SHADE = 0.55  # how much of a light things take: a photographer would see to it that their colours show
DEFOCUS = 0.006  # of the largest thing's size: the blur of the distance


@dataclass(frozen=True)
class Backdrop:
    """Maps [1, C, H, W] on the CPU, at the picture's size."""

    picture: Tensor  # in its light
    light: Light
    ground: Tensor  # where things cast shadows
    wall: Tensor | float = 0  # where things that hang do
    gloss: Tensor | None = None

    @classmethod
    def of_picture(cls, picture: Image.Image, light: Light, shape: tuple[int, int]) -> "Backdrop":
        """It covers the frame, and keeps its own colours."""
        pixels = to_tensor(ImageOps.fit(picture, shape[::-1], Image.Resampling.LANCZOS), shape[::-1])[None]
        return cls(pixels, light, torch.ones(1, 1, *shape))

    @classmethod
    def of_scenery(
        cls, scenery: Scenery, painted: Tensor, shape: tuple[int, int], nearest: Cutout | None
    ) -> "Backdrop":
        """`painted` is the land as the critics left it. The focus is on the thing `nearest`."""
        light, noise = scenery.setting.light, Noise(scenery.land.shape[2:], 0)
        change = resized(painted, noise.white.shape) - scenery.land
        land = scenery.land + scenery.wildness * change.mean(1, keepdim=True).lerp(change, PAINTED_COLOUR)
        picture = scenery.sky.lerp(lit(land, light, 1).lerp(rgb(light.horizon), scenery.haze), scenery.cover)
        picture = picture.lerp(0.85 * mirrored(picture, scenery.horizon, noise), scenery.gloss)
        picture, ground, cover, gloss = (
            resized(m, shape) for m in (picture, scenery.ground, scenery.cover, scenery.gloss)
        )
        if nearest:
            horizon = scenery.horizon * shape[0] / len(noise.rows)
            far = ramp(-torch.arange(shape[0])[:, None], -max(nearest.foot, horizon + 1), -horizon)
            picture = picture.lerp(blurred(picture, DEFOCUS * float(nearest.alpha.sum()) ** 0.5 + 0.1), far)
        return cls(
            picture, light, ground, cover * (1 - ground) * scenery.setting.indoors, gloss if gloss.any() else None
        )

    def behind(self, cutouts: Sequence[Cutout]) -> Tensor:
        """RGB, with the things in front from back to front, each in this light and with its shadow."""
        picture, (height, width) = self.picture, self.picture.shape[2:]
        for cutout in cutouts:
            colours, alpha = cutout.placed((height, width)).split(3, 1)
            colours, foot = lit(colours, self.light), cutout.foot
            if self.gloss is not None:
                image = mirrored(torch.cat([colours * alpha, alpha], 1), foot, Noise((height, width), 0))
                gloss = self.gloss * self.gloss[0, 0, foot].max().sign() * (torch.arange(height)[:, None] > foot - 3)
                picture = picture + gloss * (0.8 * image[:, :3] - picture * image[:, 3:])
            picture = picture * (1 - self.light.shadow * shadow(alpha, foot, self.ground, self.wall))
            picture = picture.lerp(colours, alpha)
        return picture


def lit(colours: Tensor, light: Light, strength: float = THINGS_SHADE) -> Tensor:
    """RGB by daylight, in another light."""
    return rgb(light.gain) ** strength * colours.mean(1, keepdim=True).lerp(colours, light.saturation**strength)
