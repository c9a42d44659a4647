"""Rough pictures of the ground and the distance, for the critics and the painter to make real."""

from typing import Literal

import torch
from torch import Tensor

from sketch2photo.images.pixels import blurred, sampled
from sketch2photo.methods.clip_layers.surroundings.noise import Noise, ramp, rgb
from sketch2photo.methods.clip_layers.surroundings.swatches import Swatch
from sketch2photo.methods.clip_layers.surroundings.vocabulary import Skyline

GRAIN = ((0.5, 0.22), (0.9, 0.5), (1.6, 1.1))  # the ground's magnification across and down: far, between and near
SNOW, BARK, GLASS = (0.95, 0.96, 0.99), (0.2, 0.16, 0.13), (0.16, 0.2, 0.25)
BRICK, MORTAR = (13, 38), (0.62, 0.58, 0.53)  # a brick's height and width, in pixels
SNOW_LINE = 0.62  # of the highest peak


def ground(swatch: Swatch, horizon: float, noise: Noise) -> Tensor:
    """RGB [1, 3, H, W], in perspective below the row `horizon`."""
    nearness = ((noise.rows - horizon) / max(len(noise.rows) - horizon, 1)).clamp(0, 1)
    shares = [(1 - (2 * nearness - level).abs()).clamp(min=0).sqrt() for level in range(len(GRAIN))]
    grain = sum(
        share * swatch.grain(noise.white.roll(97 * level, 1), *GRAIN[level]) for level, share in enumerate(shares)
    )
    patches = torch.lerp(noise.fractal(200, 9), noise.fractal(260, 50), nearness.sqrt())
    mottle = 0.5 * swatch.palette.std(0).mean() / swatch.palette.mean()
    picture = swatch.coloured(grain * (0.4 + 0.55 * nearness.sqrt()) + 0.3 * patches)
    return picture * (1.06 - 0.14 * nearness + mottle.clamp(max=0.08) * patches * rgb((1.3, 1, 0.7)))


def jointed(picture: Tensor, kind: Literal["bricks", "planks"], horizon: float, noise: Noise) -> Tensor:
    """Laid in courses, with each piece a little lighter or darker. Planks run away from the viewer."""
    if kind == "bricks":
        course, along, joint = noise.rows / BRICK[0], noise.columns / BRICK[1], rgb(MORTAR)
        widths = torch.tensor(1.1 / BRICK[0]), torch.tensor(1.1 / BRICK[1])
    else:
        depth = (noise.rows - horizon).clamp(min=0) + 0.3 * len(noise.rows)
        course, along, joint = 3.2 * (noise.columns - len(noise.columns) / 2) / depth, 150 / depth, 0.6 * picture
        widths = 2.6 / depth, torch.tensor(0.004)
    along = along + 0.5 * course.floor()
    shades = noise.uniform(32, 32)[course.floor().long() % 32, along.floor().long() % 32]
    seam = torch.maximum(
        *(ramp(-(at - at.round()).abs(), -width, 0) for at, width in zip((course, along), widths, strict=True))
    )
    return (picture * (0.86 + 0.28 * shades)).lerp(joint, 0.8 * seam)


def skyline(kind: Skyline, horizon: float, height: float, noise: Noise) -> Tensor:
    """What a distance covers [H, W], if it hides that share of the sky."""
    if kind == "blocks":
        rise = 0.45 + 0.55 * noise.uniform(64)[_blocks(noise)]
    elif kind == "crowns":
        rise = 0.7 + 0.2 * noise.fractal(200, 200, 0.55)[0] + 0.16 * noise.fractal(14, 12, 0.6)
    elif kind == "peaks":
        rise = 1 - 0.3 * noise.fractal(420, 420, 0.25)[0].abs() + 0.03 * noise.fractal(60, 60)[0]
    elif kind == "hills":
        rise = 0.6 + 0.25 * noise.fractal(500, 500, 0)[0]
    else:
        rise = torch.ones(1) + (height == 1)
    return ramp(noise.rows - horizon * (1 - height * rise), -1, 1).expand_as(noise.white)


def distance(kind: Skyline, swatch: Swatch, cover: Tensor, horizon: float, noise: Noise) -> Tensor:
    """RGB [1, 3, H, W] of what rises above the row `horizon` and has the outline `cover` [H, W]."""
    if kind in ("peaks", "hills"):
        return _slopes(swatch, cover, horizon, noise, steep=kind == "peaks")
    if kind == "blocks":
        return _buildings(swatch, noise)
    if kind == "level":  # a wall, lit from one side, or the sea
        wall = swatch.coloured(swatch.grain(noise.white, 1, 1 if cover[0].any() else 0.3))
        return wall * (
            1.07 - 0.17 * noise.columns / len(noise.columns) - 0.1 * ramp(noise.rows, 0.6 * horizon, horizon)
        )
    size = 1 if kind == "trunks" else 0.35
    boughs = noise.fractal(70 * size, 55 * size, 0.55)
    leaves = swatch.coloured(0.65 * swatch.grain(noise.white, size, size) + 0.6 * boughs)
    leaves = (
        leaves
        * (1 + 0.35 * (boughs - boughs.roll(3, 0)).clamp(-1, 1))
        * (1 - 0.35 * ramp(noise.rows, 0.8 * horizon, horizon))
    )
    return _with_trunks(leaves, boughs, noise) if kind == "trunks" else leaves


def mirrored(picture: Tensor, row: float, noise: Noise) -> Tensor:
    """Maps [1, C, H, W] as a rippled surface below `row` reflects them."""
    ripple = noise.fractal(26, 3, 0.3) * (0.3 + (noise.rows - row).abs() / 50).clamp(max=2)
    x, y = noise.columns + ripple, 2 * row - noise.rows + 2 * ripple
    return blurred(sampled(picture, x, y, "border"), 0.8)


def _slopes(swatch: Swatch, cover: Tensor, horizon: float, noise: Noise, *, steep: bool) -> Tensor:
    """Each face is lit as the outline slopes above it, and the ridges between faces wander on their way down."""
    top = (cover.cumsum(0) < 0.5).sum(0).float().clamp(max=horizon)
    slope = blurred(torch.gradient(top)[0].clamp(-1, 1).view(1, 1, 1, -1), 2).flatten()
    wander = (noise.rows - top).clamp(min=0).sqrt() * 2.2 * noise.fractal(90, 70, 0.4)
    gullies = noise.fractal(60, 85, 0.3).abs() + 0.45 * noise.fractal(22, 30, 0.3).abs()
    facing = (
        -slope[(noise.columns + wander).long().clamp(0, len(top) - 1)] + steep * 3 * torch.gradient(gullies, dim=1)[0]
    )
    altitude = (horizon - noise.rows) / (horizon - top.min()).clamp(min=1)
    rock = swatch.coloured(swatch.grain(noise.white, 0.7, 0.7))
    if steep:
        rock = rock * torch.lerp(
            rgb((0.62, 0.78, 0.55)), rgb((1.1, 1.05, 1)), ramp(altitude + 0.1 * gullies, 0.15, 0.55)
        )
        rock = rock.lerp(
            rgb(SNOW), ramp(altitude + 0.16 * (0.9 - gullies) + 0.03 * noise.white, SNOW_LINE, SNOW_LINE + 0.08)
        )
    return rock * torch.lerp(rgb((0.56, 0.62, 0.76)), rgb((1.1, 1.06, 1)), ramp(facing, -0.9, 0.7))


def _with_trunks(leaves: Tensor, boughs: Tensor, noise: Noise) -> Tensor:
    for count, width, strength in ((26, 2.5, 0.45), (11, 5, 0.7), (4, 10, 0.9)):  # from far to near
        for place, lean, girth in noise.uniform(count, 3):
            across = (noise.columns - place * len(noise.columns) + 0.12 * (lean - 0.5) * noise.rows) / (
                width * (0.5 + girth)
            )
            bark = rgb(BARK) * (1.2 - 0.5 * across.clamp(-1, 1) + 0.2 * boughs)
            leaves = leaves.lerp(bark, strength * ramp(-across.abs(), -1.15, -0.85))
    return leaves


def _buildings(swatch: Swatch, noise: Noise) -> Tensor:
    blocks = _blocks(noise)
    shade, warmth, bay, storey = noise.uniform(4, 64)[:, blocks]
    walls = (
        swatch.coloured(swatch.grain(noise.white, 1, 1))
        * (0.65 + 0.7 * shade)
        * (1 + (warmth - 0.4) * rgb((0.3, 0, -0.3)))
    )
    windows = ramp((noise.columns / (1.5 + bay)).sin(), -0.2, 0.3) * ramp(
        (noise.rows / (2.2 + storey)).sin(), -0.3, 0.2
    )
    return walls.lerp(rgb(GLASS), windows * (0.65 + 0.15 * noise.fractal(12, 12)).clamp(0, 1))


def _blocks(noise: Noise) -> Tensor:
    """The number [W] of the building in each column."""
    return (noise.columns / 58 + 0.55 * (noise.columns / 41).sin() + 1).long() % 64
