"""A thing that is a person gets a guide: a rough photo in the drawn pose."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from sketch2photo.methods.clip_layers.drawing import Array, Mask, darkened
from sketch2photo.methods.clip_layers.people.appearance import Appearance, choose_appearance, is_person, is_portrait
from sketch2photo.methods.clip_layers.people.canvas import Canvas
from sketch2photo.methods.clip_layers.people.drawn_colours import in_drawn_colours
from sketch2photo.methods.clip_layers.people.find_head import DrawnHead, find_head
from sketch2photo.methods.clip_layers.people.find_limbs import find_figure
from sketch2photo.methods.clip_layers.people.geometry import Points, as_points, as_xy, points_of
from sketch2photo.methods.clip_layers.people.paint_body import paint_body
from sketch2photo.methods.clip_layers.people.paint_face import paint_face
from sketch2photo.methods.clip_layers.people.paint_hair import Haircut, cut_hair, paint_back_hair, paint_hair
from sketch2photo.methods.clip_layers.people.pose import Pose, figure_pose, portrait_pose
from sketch2photo.methods.clip_layers.scene.records import Thing
from sketch2photo.sketch.framing import INK, Square

SIDE = 224  # of the square in which a drawing is read; all points are in its pixels
WIDEST_PEN = 13
BUST = 1.3  # how much may be drawn under a portrait's chin, in heads
COLUMNS = 7  # of the sketch; each has its own seed, so that people side by side are not twins
MARGIN = 0.7  # around the joints, in heads


def as_person(thing: Thing, seed: int) -> Thing:
    """The thing with a guide, whose outline is then its sketch; or itself, if it is not read as a person."""
    if not thing.name or thing.guide or not is_person(thing.name):
        return thing
    square = Square.around_subject(thing.sketch)
    rgb = darkened(square.cut(thing.sketch, SIDE))
    lines = _lines(rgb)
    if (head := find_head(lines)) is None:
        return thing
    figure = None if is_portrait(thing.name) and head.size.imag > SIDE / 3 else find_figure(lines, head)
    below = points_of(lines).imag.max() - head.outline.imag.max()
    if figure is None and (head.eyes is None or below > BUST * head.size.imag):
        return thing

    zoom, corner = 2 * square.half / SIDE, complex(square.x - square.half, square.y - square.half)
    seed = seed * COLUMNS + round((COLUMNS - 1) * (corner + zoom * head.centre).real / thing.sketch.width)
    words = ", ".join([*(part.name for part in thing.parts), thing.name])
    dress = figure is not None and figure.dress
    look = choose_appearance(words, seed, long_hair=head.has_long_hair, dress=dress, smiling=head.smiling)
    look = in_drawn_colours(look, rgb, head, figure)
    pose = figure_pose(head, figure, look.kind) if figure else portrait_pose(head, look.kind)
    # A figure's head has shrunk, so its drawn features and hair no longer lie on it.
    portrait = None if figure else head
    haircut = cut_hair(look, pose.in_spans(head.hair if portrait else head.hair[:0]))

    box = as_xy(corner + zoom * _bounds(pose, haircut)).clip(0, thing.sketch.size).round().astype(int)
    low, high = (as_points(box) - corner) / zoom
    canvas = Canvas(low, high, seed)
    _paint(canvas, pose, look, haircut, portrait)
    (left, top), (width, height) = box[0].tolist(), (box[1] - box[0]).tolist()
    page = (-left, -top, thing.sketch.width - left, thing.sketch.height - top)
    guide, keep = (image.crop(page) for image in canvas.images((width, height)))
    return replace(thing, sketch=_outline(guide), parts=(), guide=guide, keep=keep)


def _lines(rgb: Array) -> Mask:
    """The pen's strokes, and the edges of fills."""
    fills = [cv2.morphologyEx(channel, cv2.MORPH_CLOSE, np.ones((WIDEST_PEN, WIDEST_PEN))) for channel in rgb]
    edges = [cv2.dilate(fill, np.ones((3, 3))) - fill for fill in fills]
    return np.maximum(fills - rgb, edges).max(0) > 0.6 * INK


def _bounds(pose: Pose, haircut: Haircut) -> Points:
    points = as_xy(np.concatenate([*pose.arms, *pose.legs, *map(pose.on_head, haircut)]))
    return as_points(np.stack([points.min(0) - MARGIN * pose.head, points.max(0) + MARGIN * pose.head]))


def _paint(canvas: Canvas, pose: Pose, look: Appearance, haircut: Haircut, portrait: DrawnHead | None) -> None:
    if not look.bald:
        paint_back_hair(canvas, pose, look, haircut)
    paint_body(canvas, pose, look)
    paint_face(canvas, pose, look, portrait)
    if not look.bald:
        paint_hair(canvas, pose, look, haircut)


def _outline(guide: Image.Image) -> Image.Image:
    contours, _ = cv2.findContours(np.asarray(guide.getchannel("A")) // 128, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    paper = np.full((guide.height, guide.width), 255, np.uint8)
    return Image.fromarray(cv2.drawContours(paper, contours, -1, 0, max(2, max(guide.size) // 256))).convert("RGB")
