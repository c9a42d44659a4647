"""Hair, strand by strand. Points are in spans, from between the eyes; an outline is a right half, from the top down."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from sketch2photo.methods.clip_layers.people.appearance import Appearance
from sketch2photo.methods.clip_layers.people.canvas import HAIR, Canvas, blurred
from sketch2photo.methods.clip_layers.people.geometry import Points, along, flipped
from sketch2photo.methods.clip_layers.people.pose import Pose

HAIRLINES = {
    "short": np.array([-1.14j, 0.45 - 1.12j, 0.82 - 1j, 0.94 - 0.6j, 1.05 - 0.25j, 1.07 + 0.2j]),
    "long": np.array([-1.17j, 0.35 - 1.05j, 0.72 - 0.72j, 0.97 - 0.25j, 1.03 + 0.4j, 0.9 + 1.2j, 0.72 + 2j]),
}
HAIRCUTS = {
    "short": np.array([-1.8j, 0.55 - 1.74j, 1 - 1.42j, 1.2 - 0.9j, 1.21 - 0.4j, 1.1 + 0.15j]),
    "long": np.array([-1.76j, 0.55 - 1.7j, 1.06 - 1.3j, 1.34 - 0.5j, 1.44 + 0.6j, 1.52 + 1.7j, 1.35 + 2.9j]),
}
FOLLOW, FULLEST = 0.7, 0.4  # how far the haircut goes to the drawn one, which counts as at most this much larger
STRANDS, LOCKS, KNOTS, SHADES = 9, 22, 24, 10  # on each side; the first is for each pixel between the eyes
ROOTS = 0.45  # how much darker the hair is at the parting
SHEEN, GRAIN = 0.3, 0.08

Haircut = tuple[Points, Points]  # the left outline and the right


def cut_hair(look: Appearance, drawn: Points) -> Haircut:
    """The usual cut, as long as the `drawn` points reach, and nearly as full."""
    usual = HAIRCUTS["long" if look.long_hair else "short"]
    if len(drawn) == 0:
        return flipped(usual, -1), usual
    if look.long_hair and drawn.imag.max() > 1:
        usual = usual + 1j * usual.imag.clip(0) * ((drawn.imag.max() + 0.4) / usual[-1].imag - 1)

    def fitted(outline: Points) -> Points:
        rays = (abs(drawn[abs(np.angle(drawn / point)) < 0.2]) / abs(point) for point in outline)
        fuller = np.array([np.quantile(ray, 0.85) - 1 if len(ray) else 0 for ray in rays])
        return outline * (1 + FOLLOW * gaussian_filter1d(fuller.clip(0, FULLEST), 1))

    left, right = fitted(flipped(usual, -1)), fitted(usual)
    left[0] = right[0] = (left[0] + right[0]) / 2
    return left, right


def paint_back_hair(canvas: Canvas, pose: Pose, look: Appearance, haircut: Haircut) -> None:
    outline = 0.9 * np.append(haircut[0][::-1], haircut[1])
    red, green, blue = (0.4 * value for value in look.hair)
    canvas.pad(canvas.cover(pose.on_head(outline)), (red, green, blue), HAIR)


def paint_hair(canvas: Canvas, pose: Pose, look: Appearance, haircut: Haircut) -> None:
    parting = canvas.rng.choice([-1, 1]) * canvas.rng.uniform(*((0.05, 0.4) if look.long_hair else (0.4, 0.55)))
    sides = [_edges(look, outline, side, parting) for side, outline in zip((-1, 1), haircut, strict=True)]
    solid = slice(KNOTS - 5 if look.long_hair else KNOTS - 1)  # the tips are left to the strands
    masses = (np.append((0.9 * a + 0.1 * b)[solid], (0.1 * a + 0.9 * b)[solid][::-1]) for a, b in sides)
    cover = (255 * canvas.cover(*map(pose.on_head, masses))).astype(np.uint8)
    light = cover // 4
    for inner, outer in sides:
        strands, shades = _strands(canvas, pose, look, inner, outer)
        canvas.stroke(cover, strands, 255)
        for shade in range(SHADES):  # the light ones lie on top
            canvas.stroke(light, strands[shades == shade], 45 + 150 * shade**2 // SHADES**2)

    shadow, alpha = 0.1 * abs(pose.span), blurred(cover * np.float32(1 / 255), 0.8)
    window = canvas.window(alpha, shadow)
    spans = canvas.points(window, pose.eyes, pose.span)
    x, y = spans.real, spans.imag
    streaks = 2.1 * blurred(light[window] * np.float32(1 / 255), 0.4) / (blurred(alpha[window], 0.3) + 0.05)
    roots = 1 - ROOTS * np.exp(-(((x - parting) / 0.2) ** 2))
    sheen = SHEEN * np.exp(-(((y + 1.35 - 0.4 * x**2) / 0.35) ** 2)) * (1 - 0.5 * x).clip(0) * streaks
    streaks *= 1 + GRAIN * canvas.rng.standard_normal(x.shape, np.float32)
    lit = roots * streaks * ((0.85 - 0.13 * x - 0.06 * y).clip(0.3) + sheen)
    canvas.lay(alpha[window], [lit * value + 0.025 * roots * sheen for value in look.hair], HAIR, shadow, window)


def _edges(look: Appearance, outline: Points, side: int, parting: float) -> tuple[Points, Points]:
    """The hairline and the outline of one side, knot for knot, from just beyond the parting."""
    hairline, end = HAIRLINES["long" if look.long_hair else "short"], outline[-1].imag
    hairline = flipped(np.append(hairline[hairline.imag < end - 0.2], hairline[-1].real + 1j * end), side)
    knots = np.linspace(0, 1, KNOTS)
    shift = (parting - 0.12 * side) * (1 - 2.5 * knots).clip(0)
    inner, outer = (gaussian_filter1d(along(edge, knots), 0.7, mode="nearest") + shift for edge in (hairline, outline))
    return inner, outer + 1j * (0.3 * (outer.real**2 - (outer - shift).real ** 2))


def _strands(
    canvas: Canvas, pose: Pose, look: Appearance, inner: Points, outer: Points
) -> tuple[Points, NDArray[np.integer]]:
    """Strands [N, K] between the two edges, which wave and catch the light lock by lock; and the shade of each."""
    rng, count = canvas.rng, min(int(STRANDS * abs(pose.span) * canvas.scale), 500)
    wave, stray, run = (0.12, 0.12, KNOTS - 4) if look.long_hair else (0.2, 0.7, KNOTS // 5)
    across, middles = rng.uniform(0.04, 0.96, count), rng.integers(0, KNOTS - run // 2 + 1, count)
    lock = (across * LOCKS).astype(int)
    waves = gaussian_filter1d(rng.normal(0, wave, (LOCKS, KNOTS)), 2, axis=1)[lock]
    strays = rng.normal(0, stray, (count, 1)) * (np.arange(KNOTS) - middles[:, None]) / KNOTS
    strands = pose.on_head(inner + (across[:, None] + waves + strays).clip(-0.12, 1.05) * (outer - inner))
    knots = (middles[:, None] + np.arange(run + 1) - run // 2).clip(0, KNOTS - 1)
    shades = (SHADES * (0.3 * rng.random(LOCKS)[lock] + 0.7 * rng.random(count))).astype(int)
    return np.take_along_axis(strands, knots, 1), shades
