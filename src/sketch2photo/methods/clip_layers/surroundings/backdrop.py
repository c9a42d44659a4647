"""What objects are stood in front of: scenery in its light, or the user's own colour or photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from PIL import Image, ImageOps
from torch import Tensor

from sketch2photo.images.pixels import blurred, resized, to_tensor
from sketch2photo.images.sizes import fit
from sketch2photo.methods.clip_layers.compositing import Cutout, Resize, shadow
from sketch2photo.methods.clip_layers.surroundings.land import mirrored
from sketch2photo.methods.clip_layers.surroundings.noise import Noise, ramp
from sketch2photo.methods.clip_layers.surroundings.scenery import SIDE, Scenery

DEFOCUS = 0.006  # the blur of the distance, as a share of the largest object's size
UNKNOWN_DEFOCUS = 0.025  # a place that the vocabulary lacks has the right colours, but no shapes
REFLECTED = 0.82  # of the light that meets a mirroring surface


@dataclass(frozen=True)
class Backdrop:
    """Maps [1, C, H, W] on the CPU. All but the picture are at most `SIDE` long, which is enough for a shadow."""

    picture: Tensor
    ground: Tensor  # how dark the shadows of standing objects are
    wall: Tensor | float = 0  # and those of hanging ones
    gloss: Tensor | None = None

    @property
    def daylit(self) -> Tensor:
        return self.picture

    @classmethod
    def of_picture(cls, picture: Image.Image, size: tuple[int, int]) -> "Backdrop":
        """It covers the frame, and keeps its own colours."""
        pixels = to_tensor(ImageOps.fit(picture, size, Image.Resampling.LANCZOS), size)[None]
        return cls(pixels, torch.ones(1, 1, *fit(size, SIDE)[::-1]))

    @classmethod
    def of_scenery(cls, scenery: Scenery, cutouts: Sequence[Cutout], shape: Sequence[int]) -> "Backdrop":
        """The focus is on the largest of the `cutouts`, which lie in a picture of that `shape`."""
        setting, noise = scenery.setting, Noise(scenery.daylit.shape[2:], 0)
        picture = scenery.lit()
        if scenery.gloss.any():
            picture = picture.lerp(REFLECTED * mirrored(picture, scenery.horizon, noise), scenery.gloss)
        if nearest := max(cutouts, key=lambda cutout: cutout.extent, default=None):
            scale = len(noise.rows) / shape[0]
            far = ramp(-noise.rows, -max(nearest.foot * scale, scenery.horizon + 1), -scenery.horizon)
            defocus = UNKNOWN_DEFOCUS if setting.distance and not setting.distance.words else DEFOCUS
            picture = picture.lerp(blurred(picture, defocus * nearest.extent * scale), far)
        wall = (1 - scenery.ground) * setting.indoors
        return cls(
            picture,
            setting.light.shadow * scenery.ground * (1 - scenery.gloss),
            wall,
            scenery.gloss if scenery.gloss.any() else None,
        )

    def under(self, cutouts: Sequence[Cutout], shape: Sequence[int], resize: Resize) -> Tensor:
        """RGB of that shape, with the shadows and reflections of the `cutouts` but not with them."""
        picture, small = self.picture, self.ground.shape[2:]
        light, noise = torch.ones_like(self.ground), Noise(small, 0)
        for cutout in cutouts:
            placed, foot = cutout.shrunk(shape, small), cutout.foot * small[0] / shape[0]
            light = light * (1 - shadow(placed[:, 3:], foot, self.ground, self.wall))
            if self.gloss is not None and self.gloss[0, 0, int(foot)].any():
                image, gloss = mirrored(placed, foot, noise), self.gloss * (noise.rows > foot - 3)
                picture = picture + gloss * (REFLECTED * image[:, :3] - picture * image[:, 3:])
        picture = picture * resized(light, picture.shape[2:])
        return picture if picture.shape[2:] == shape else resize(picture, shape)
