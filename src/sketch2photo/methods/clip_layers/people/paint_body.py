"""A clothed body in a pose. Sizes are in heads."""

from typing import NamedTuple

import numpy as np

from sketch2photo.methods.clip_layers.drawing import Array
from sketch2photo.methods.clip_layers.people.appearance import Appearance
from sketch2photo.methods.clip_layers.people.canvas import CLOTH, SKIN, Canvas, blurred, shading
from sketch2photo.methods.clip_layers.people.geometry import Points, along, flipped, rounded, unit
from sketch2photo.methods.clip_layers.people.pose import Pose

WRIST = 0.77  # of the arm's length
# A man's half widths, at shares of a limb's length.
SLEEVE = {0: 0.2, 0.15: 0.215, 0.42: 0.18, 0.55: 0.175, 0.72: 0.135, WRIST: 0.105}
TROUSER_LEG = {0: 0.33, 0.15: 0.34, 0.48: 0.25, 0.65: 0.24, 0.86: 0.19, 0.93: 0.19}
BARE_LEG = {0: 0.3, 0.45: 0.21, 0.52: 0.19, 0.64: 0.21, 0.87: 0.115, 0.96: 0.12}
THIGH = {0: 0.34, 0.42: 0.3}
# fmt: off
NECK = np.array([-0.5j, 0.24 - 0.5j, 0.225 + 0.02j, 0.28 + 0.13j, 0.28 + 0.2j, 0.15 + 0.33j, 0.36j])
# x runs from the wrist to the fingertips, or from the ankle to the toes.
PALM = np.array([-0.1 - 0.12j, 0.1 - 0.12j, 0.35 - 0.2j, 0.62 - 0.17j, 0.62 + 0.17j, 0.3 + 0.19j, 0.1 + 0.12j,
                 -0.1 + 0.12j])
FINGERS = [(0.2 - 0.12j, 0.6 - 0.33j), (0.5 - 0.13j, 0.97 - 0.17j), (0.5 - 0.04j, 1.03 - 0.05j),
           (0.5 + 0.04j, 0.98 + 0.07j), (0.5 + 0.13j, 0.87 + 0.18j)]
SHOE = np.array([-0.16 - 0.38j, 0.12 - 0.38j, 0.2 - 0.2j, 0.48 - 0.12j, 0.5 + 0.04j, 0.1 + 0.03j, -0.2, -0.2 - 0.15j])
# fmt: on
NECK_SHADE = 0.3
FOLD, WEAVE = 0.04, 0.12  # the height of the cloth's folds; and of its grain, in pixels


class Folds(NamedTuple):
    line: Points
    spread: float  # how far from the line they lie
    number: int
    length: float  # long ones follow the line, and short ones cross it


def paint_body(canvas: Canvas, pose: Pose, look: Appearance) -> None:
    if look.dress:
        canvas.pad(canvas.cover(*(_limb(leg, BARE_LEG, pose) for leg in pose.legs)), look.skin, SKIN)
    canvas.pad(canvas.cover(*_shoes(pose)), look.shoes, CLOTH)
    (_paint_skirt if look.dress else _paint_trousers)(canvas, pose, look)

    build, shadow = pose.build, 0.05 * pose.head
    folds = [Folds(np.array([pose.chin, pose.hip]), build.waist, 16, 0.9)]
    relief = _relief(canvas, pose, folds + [Folds(along(arm, [0.1, 0.42, WRIST]), 0.1, 14, 0.4) for arm in pose.arms])
    sleeves = [_limb(arm, SLEEVE, pose) for arm in pose.arms]
    canvas.pad(canvas.cover(_torso(pose, look), *sleeves), look.top, CLOTH, shadow, relief)
    neck = NECK * build.girth**0.7
    collar = _mirrored(np.append(0.05j, (1.2 * neck[3:] - 0.01j)), pose)
    canvas.pad(canvas.cover(collar), look.top, CLOTH, shadow / 5)
    _paint_neck(canvas, pose, look, _mirrored(neck, pose))

    for arm, sleeve in zip(pose.arms, sleeves, strict=True):
        canvas.pad(canvas.cover(*_hand(arm, pose)), look.skin, SKIN, shadow / 2)
        # The sleeve is laid again, so that it stands out from the chest; but it melts into the shoulder.
        alpha = canvas.cover(sleeve)
        window = canvas.window(alpha, shadow)
        light = shading(alpha[window], CLOTH, relief[window])
        opacity = (abs(canvas.points(window, arm[0], 0.4 * pose.head)) - 0.5).clip(0, 1)
        canvas.lay(alpha[window] * opacity, [light * value for value in look.top], CLOTH, shadow, window)


def _paint_neck(canvas: Canvas, pose: Pose, look: Appearance, outline: Points) -> None:
    alpha = canvas.cover(outline)
    window = canvas.window(alpha, 0)
    spans = canvas.points(window, pose.chin, pose.span)
    under_jaw = spans.imag + 0.5 * (spans.real - 0.15) ** 2
    light = shading(alpha[window], SKIN) * (1 - NECK_SHADE * (1 - under_jaw / 0.9).clip(0.2, 1))
    canvas.lay(alpha[window], [light * value for value in look.skin], SKIN, 0, window)


def _paint_trousers(canvas: Canvas, pose: Pose, look: Appearance) -> None:
    alpha = canvas.cover(_seat(pose), *(_limb(leg, TROUSER_LEG, pose) for leg in pose.legs))
    relief = _relief(canvas, pose, [Folds(leg, 0.15, 22, 0.5) for leg in pose.legs])
    canvas.pad(alpha, look.trousers, CLOTH, 0.04 * pose.head, relief)


def _paint_skirt(canvas: Canvas, pose: Pose, look: Appearance) -> None:
    build, across = pose.build, pose.head * unit(pose.hip - pose.chin) / 1j
    waist = _on_torso(np.array([-1, 1]) * build.waist + 1j * (build.torso - 0.7), pose)
    left, right = (along(leg, 0.5) + side * 0.42 * across for side, leg in zip((-1, 1), pose.legs, strict=True))
    sag = 0.1 * np.sin(np.linspace(0, np.pi, 9)) + 0.05 * canvas.rng.random(9)
    hem = np.linspace(left, right, 9) + 1j * sag * across
    pleats = [Folds(np.array([along(waist, at), along(hem, at)]), 0.03, 2, 2.5) for at in np.linspace(0.1, 0.9, 7)]
    alpha = canvas.cover(_seat(pose), np.append(waist, hem[::-1]), *(_limb(leg, THIGH, pose) for leg in pose.legs))
    canvas.pad(alpha, look.trousers, CLOTH, 0.08 * pose.head, _relief(canvas, pose, pleats))


def _torso(pose: Pose, look: Appearance) -> Points:
    build, drop = pose.build, pose.build.girth**0.5
    hem, width = (build.torso - 0.55, build.waist + 0.02) if look.dress else (build.torso, build.hips + 0.04)
    shoulder = [0.02j, 0.25 * drop + 0.06j * drop, 0.45 * drop + 0.22j * drop, build.shoulders - 0.1 + 0.31j * drop]
    side = [build.shoulders - 0.12 + 0.7j * drop, build.waist + 0.06 + 0.45j * build.torso, build.waist + 0.7j * hem]
    return _mirrored(np.array([*shoulder, *side, width + 1j * (hem - 0.1), width + 1j * hem, 1j * (hem + 0.07)]), pose)


def _seat(pose: Pose) -> Points:
    build = pose.build
    return _mirrored(np.array([-0.7j, build.waist - 0.7j, build.hips, 0.45j]) + 1j * build.torso, pose)


def _shoes(pose: Pose) -> list[Points]:
    """They point the way that the knees bend, or else apart."""
    bend = sum((unit(foot - knee) / unit(knee - hip)).imag for hip, knee, foot in pose.legs)
    sides = [np.sign(bend)] * 2 if abs(bend) > 0.4 else [-1, 1]
    size = pose.head * pose.build.girth
    # A sole is nearer to level than square to its shin.
    soles = (unit(unit(foot - knee) + 1j) / 1j for _, knee, foot in pose.legs)
    return [
        leg[-1] + size * sole * rounded(flipped(SHOE, side))
        for leg, sole, side in zip(pose.legs, soles, sides, strict=True)
    ]


def _hand(arm: Points, pose: Pose) -> list[Points]:
    wrist = complex(along(arm, WRIST))
    reach = arm[-1] - wrist
    fingers = (np.array([root - 0.06j, tip - 0.045j, tip + 0.045j, root + 0.07j]) for root, tip in FINGERS)
    inwards = ((pose.chin - wrist) / reach).imag < 0  # as the thumb must point
    return [wrist + reach * rounded(part if inwards else part.conj()) for part in (PALM, *fingers)]


def _limb(line: Points, widths: dict[float, float], pose: Pose) -> Points:
    """An outline that is round at the root and cut square at the end."""
    shares = np.linspace(0, max(widths), 14)
    centres = along(line, shares)
    radii = np.interp(shares, list(widths), list(widths.values())) * pose.head * pose.build.girth
    aside = 1j * radii * np.exp(1j * np.angle(np.gradient(centres)))
    cap = centres[0] - aside[0] * np.exp(-1j * np.linspace(0, np.pi, 9))
    # Inside a sharp bend an edge would run backwards, and its loop would be left as a hole.
    left, right = (
        edge[(np.gradient(edge) / np.gradient(centres)).real > 0.5] for edge in (centres + aside, centres - aside)
    )
    return np.concatenate([cap, left, right[::-1]])


def _on_torso(points: Points, pose: Pose) -> Points:
    """Points given from the chin, with y down the spine."""
    down = pose.hip - pose.chin
    return pose.chin + points.imag * down / pose.build.torso - 1j * points.real * unit(down) * pose.head


def _mirrored(half: Points, pose: Pose) -> Points:
    return _on_torso(rounded(np.append(half, flipped(half[-2:0:-1], -1))), pose)


def _relief(canvas: Canvas, pose: Pose, folds: list[Folds]) -> Array:
    """[H, W], in pixels."""
    rng, ridges, pixels = canvas.rng, np.full(canvas.shape, 128, np.uint8), pose.head * canvas.scale
    for line, spread, number, length in folds:
        shares = rng.beta(2, 1.5, number)
        ways = pose.head * np.exp(1j * np.angle(along(line, shares + 0.01) - along(line, shares - 0.01)))
        middles = along(line, shares) + 1j * ways * rng.uniform(-spread, spread, number)
        halves = ways * length / 2 * np.exp(1j * rng.normal(0, 0.25 / length**2, number))
        bows = 1j * halves * rng.normal(0, 0.12 / (1 + length), number)
        for crease in np.stack([middles - halves, middles + bows, middles + halves], 1):
            canvas.stroke(ridges, crease[None], int(rng.integers(256)), int(0.04 * pixels) + 1)
    relief = blurred(ridges * np.float32(1 / 128) - 1, 0.025 * pixels)
    return FOLD * pixels * relief + WEAVE * rng.standard_normal(canvas.shape, np.float32)
