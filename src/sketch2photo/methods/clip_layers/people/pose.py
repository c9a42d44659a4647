"""From what was drawn to a body of human proportions."""

from dataclasses import dataclass

import numpy as np

from sketch2photo.methods.clip_layers.people.appearance import Kind
from sketch2photo.methods.clip_layers.people.find_head import DrawnHead
from sketch2photo.methods.clip_layers.people.find_limbs import DrawnFigure
from sketch2photo.methods.clip_layers.people.geometry import Points, along, length, unit

HEAD, FACE, WIDTH = 3.4, 2.9, 2.35  # in spans between the eyes: from the chin to the crown and to the hair, and across
UPPER_ARM = 0.42  # of the arm with its hand
BENT = 0.08  # how far a joint must stand out of a limb's line, as a share of its length
FOLLOW = 0.5  # how far a hand or an eye goes from its natural place to where it was drawn


@dataclass(frozen=True)
class Build:
    """In heads."""

    height: float
    torso: float  # from the chin to the hip joints
    arm: float  # from the shoulder to the fingertips
    shoulders: float  # this and the next two are half widths
    waist: float
    hips: float
    girth: float  # of the limbs and the neck, beside a man's


BUILDS: dict[Kind, Build] = {
    "man": Build(6.7, 2.35, 2.85, 0.84, 0.6, 0.63, 1.0),
    "woman": Build(6.6, 2.25, 2.75, 0.73, 0.48, 0.65, 0.86),
    "child": Build(5.1, 1.7, 2.1, 0.6, 0.46, 0.48, 0.74),
}


@dataclass(frozen=True)
class Pose:
    """Limbs are left then right, as seen; each is its root, its joint and its tip."""

    build: Build
    eyes: complex  # between them
    span: complex  # from the left eye to the right
    chin: complex
    hip: complex
    arms: list[Points]
    legs: list[Points]

    @property
    def head(self) -> float:
        return HEAD * abs(self.span)

    def on_head(self, spans: Points) -> Points:
        return self.eyes + self.span * spans

    def in_spans(self, points: Points) -> Points:
        return (points - self.eyes) / self.span


def figure_pose(head: DrawnHead, figure: DrawnFigure, kind: Kind) -> Pose:
    """The crown and the feet stay where they were drawn."""
    build = BUILDS[kind]
    crown = head.centre + unit(head.centre - figure.spine[-1]) * head.size.imag / 2
    axis = np.array([crown, head.centre, figure.spine[-1], np.mean([leg[-1] for leg in figure.legs])])
    size = (length(axis[:3]) + max(length(_jointed(leg)) for leg in figure.legs)) / build.height
    # Drawn legs are mostly too short, so the hips move up the spine. They never move down between the legs.
    hip = complex(along(axis[:3], min(1, (1 + build.torso) * size / length(axis[:3]))))
    down = unit(hip - crown)
    chin, upright = crown + size * down, unit(down + 0.6j)

    def sides(limbs: list[Points]) -> list[Points]:
        return sorted(limbs, key=lambda limb: (limb.mean() / down).imag, reverse=True)

    legs = []
    for side, leg in zip((-1, 1), sides(figure.legs), strict=True):
        root, (start, knee, foot) = hip - 1j * side * down * size * build.hips / 2, _jointed(leg)
        legs.append(np.array([root, knee + (root - start) / 2, foot]))
    arms = []
    for side, shoulder in zip((-1, 1), _shoulders(chin, down * size, build), strict=True):
        drawn = sides(figure.arms)[side > 0] if len(figure.arms) == 2 else figure.arms[0]
        mine = len(figure.arms) == 2 or side * ((drawn.mean() - drawn[0]) / down).imag <= 0
        reach = build.arm * size
        arms.append(_arm(shoulder, _jointed(drawn), reach, side) if mine else _hanging(shoulder, reach, side))
    return Pose(build, chin - upright * size / 2, -1j * upright * size / HEAD, chin, hip, arms, legs)


def portrait_pose(head: DrawnHead, kind: Kind) -> Pose:
    """Standing, with the arms down, for as far as the picture goes."""
    build, tall = BUILDS[kind], head.size.imag / (FACE if head.has_long_hair else HEAD)
    span = complex(min(np.sqrt(tall * head.size.real / WIDTH), tall))
    eyes = head.centre + 1j * (head.size.imag / 2 - span * HEAD / 2)
    if head.eyes is not None:
        span *= unit(1 + unit(head.eyes[1] - head.eyes[0]))
        eyes += FOLLOW * (head.eyes.mean() - eyes)
    size, chin = HEAD * abs(span), eyes + 0.5j * HEAD * span
    shoulders = _shoulders(chin, 1j * size, build)
    arms = [_hanging(shoulder, build.arm * size, side) for side, shoulder in zip((-1, 1), shoulders, strict=True)]
    hip, leg = chin + 1j * build.torso * size, 1j * size * np.linspace(0, build.height - build.torso - 1, 3)
    return Pose(build, eyes, span, chin, hip, arms, [hip + side * size * build.hips / 2 + leg for side in (-1, 1)])


def _shoulders(chin: complex, down: complex, build: Build) -> Points:
    return chin + down * (0.54 * build.girth**0.5 - 1j * np.array([-1, 1]) * (build.shoulders - 0.19 * build.girth))


def _jointed(limb: Points) -> Points:
    """Its root, its joint and its tip. The joint is sought near the middle: a bend at the end is a foot."""
    middle, line = along(limb, np.linspace(0.3, 0.7, 9)), limb[-1] - limb[0]
    aside = abs(((middle - limb[0]) / unit(line)).imag)
    joint = middle[aside.argmax()] if aside.max() > BENT * length(limb) else limb[0] + line / 2
    return np.array([limb[0], joint, limb[-1]])


def _arm(shoulder: complex, drawn: Points, reach: float, side: int) -> Points:
    """Bones of human length. The elbow bends as drawn; that of a straight arm gives a little, down and out."""
    upper, fore = (unit(bone) for bone in np.diff(drawn))
    natural = shoulder + reach * (UPPER_ARM * upper + (1 - UPPER_ARM) * fore)
    line = natural + FOLLOW * (drawn[-1] - natural) - shoulder
    bend, shortest = ((upper / fore).imag, 0.3) if abs(upper - fore) > 0.1 else (((1j + side / 2) / line).imag, 0.96)
    share = np.clip(abs(line) / reach, shortest, 0.995)
    angle = np.arccos((share**2 + UPPER_ARM**2 - (1 - UPPER_ARM) ** 2) / (2 * UPPER_ARM * share))
    return shoulder + reach * unit(line) * np.array([0, UPPER_ARM * np.exp(1j * np.sign(bend) * angle), share])


def _hanging(shoulder: complex, reach: float, side: int) -> Points:
    return shoulder + reach * np.array([0, 1j * UPPER_ARM + 0.07 * side, 0.99j + 0.08 * side])
