"""The average face, fitted to the drawn one. Points are in spans, from between the eyes."""

import cv2
import numpy as np

from sketch2photo.methods.clip_layers.drawing import Array
from sketch2photo.methods.clip_layers.people.appearance import Appearance
from sketch2photo.methods.clip_layers.people.average_faces import CHEEK, ORIGIN, SPAN, AverageFace, average_face
from sketch2photo.methods.clip_layers.people.canvas import SKIN, Canvas, blurred, shading
from sketch2photo.methods.clip_layers.people.find_head import DrawnHead
from sketch2photo.methods.clip_layers.people.geometry import Points, as_xy, rounded
from sketch2photo.methods.clip_layers.people.pose import FOLLOW, Pose

SKULL = np.array([-1.05 - 0.95j, -0.6 - 1.52j, -1.62j, 0.6 - 1.52j, 1.05 - 0.95j])
EAR = np.array([1 - 0.05j, 1.17 - 0.22j, 1.29 + 0.02j, 1.2 + 0.5j, 1.04 + 0.78j, 0.9 + 0.6j])
EYE_CORNERS = np.array([-0.7, -0.3, 0.3, 0.7], complex)
JAW = slice(3, 16)  # of the oval, from temple to temple
MOST_MOVE = 0.09  # how far a feature may leave its place in the average face
WARP_GRID = (12, 16)
CONTRAST = 1.25  # an average is flatter than any photo
SHINE = 0.9  # the share of the highlights that are the light's colour and not the skin's
PORES = 0.012


def paint_face(canvas: Canvas, pose: Pose, look: Appearance, drawn: DrawnHead | None) -> None:
    face, shadow = average_face(look.kind, smiling=bool(look.smiling)), 0.22 * abs(pose.span)
    canvas.pad(canvas.cover(pose.on_head(rounded(EAR)), pose.on_head(rounded(-EAR.conj()))), look.skin, SKIN)
    source = np.concatenate([face.oval, face.mouth, EYE_CORNERS])
    target = source if drawn is None else _towards(source, _drawn_landmarks(face, drawn, pose))
    alpha = blurred(canvas.cover(pose.on_head(rounded(np.append(SKULL, target[JAW])))), 0.7)
    window = canvas.window(alpha, shadow)

    from scipy.interpolate import RBFInterpolator  # slow to import, and only a face needs it

    spans = canvas.points(window, pose.eyes, pose.span)
    coarse = cv2.resize(as_xy(spans), WARP_GRID)
    back = RBFInterpolator(as_xy(target), as_xy(source - target), smoothing=0.02)(coarse.reshape(-1, 2))
    back = cv2.resize(back.reshape(coarse.shape).astype(np.float32), spans.shape[::-1], interpolation=cv2.INTER_CUBIC)
    places = as_xy(ORIGIN + SPAN * spans) + SPAN * back
    shrinking = SPAN / abs(pose.span * canvas.scale)
    source_rgb = blurred(_toned(face, look), max(0.1, 0.35 * shrinking - 0.2))
    rgb = cv2.remap(source_rgb, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    light = shading(alpha[window], SKIN) + PORES * canvas.rng.standard_normal(spans.shape, np.float32)
    canvas.lay(alpha[window], [light * channel for channel in np.moveaxis(rgb, 2, 0)], SKIN, shadow, window)


def _toned(face: AverageFace, look: Appearance) -> Array:
    """RGB [H, W, 3] in that skin. Highlights, eyes and teeth hardly change with it."""
    gain = (np.array(look.skin) / CHEEK).astype(np.float32)
    grey = face.rgb.mean(2, keepdims=True)
    rgb = face.rgb * (grey / float(CHEEK.mean())) ** (CONTRAST - 1)
    shine = SHINE * max(0, 1 - float(gain.mean())) * np.maximum(grey - blurred(grey, SPAN / 5)[..., None], 0)
    return face.skin * (gain * rgb + shine) + (1 - face.skin) * rgb * 1.12 * gain.mean() ** 0.3


def _drawn_landmarks(face: AverageFace, drawn: DrawnHead, pose: Pose) -> Points:
    outline = pose.in_spans(drawn.outline)
    radii = np.interp(np.angle(face.oval), np.angle(outline), abs(outline), period=2 * np.pi)
    oval = np.where(face.oval.imag > 0, face.oval * radii / abs(face.oval), face.oval)
    mouth = face.mouth if drawn.mouth is None else pose.in_spans(drawn.mouth)
    shifts = np.zeros(2) if drawn.eyes is None else pose.in_spans(drawn.eyes) - [-0.5, 0.5]
    return np.concatenate([oval, mouth, EYE_CORNERS + shifts.repeat(2)])


def _towards(source: Points, drawn: Points) -> Points:
    moves = FOLLOW * (drawn - source)
    return source + moves / (abs(moves) / MOST_MOVE).clip(1)
