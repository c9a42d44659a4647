"""Drawings on paper, photographed or scanned."""

import numpy as np

from sketch2photo.sketch.ink import Planes
from sketch2photo.sketch.morphology import connected_to
from sketch2photo.sketch.photo.light import ink_on_paper, without_grain
from sketch2photo.sketch.photo.page import find_page
from sketch2photo.sketch.polarity import has_light_strokes, reversed_lightness
from sketch2photo.sketch.ruling import without_ruling
from sketch2photo.sketch.stationery import without_binding, without_dots, without_edge_marks
from sketch2photo.sketch.strength import firm_depth

# Shares of the depth of the drawing's firm strokes.
_CREASE = 0.4
_STAIN = 0.3
_DARKEST_STAIN = 0.14  # a depth: pencil beside a black marker is not a stain


def ink_in_photo(pixels: Planes) -> tuple[Planes, np.ndarray | None]:
    """What was drawn on the page, and the page's corners if the whole sheet is in view."""
    page = find_page(pixels)
    if has_light_strokes(pixels, page.inside):
        pixels = reversed_lightness(pixels)
    ink, grain = ink_on_paper(pixels, page.inside)
    ink = without_binding(ink, page.inside)
    ink, rule_depth = without_ruling(ink, page.inside, grain, steepest=45, crease=_CREASE * firm_depth(ink))
    ink, dotted = without_dots(without_grain(ink, grain))
    ink = without_edge_marks(ink, page.inside, ruled=rule_depth > 0 or dotted)
    depth = ink.max(axis=0)
    stain = min(max(_STAIN * firm_depth(ink), rule_depth / 2), _DARKEST_STAIN)  # erased rules leave faint traces
    return ink * connected_to(depth > stain, depth > 0), page.corners
