"""The colours that were drawn on a person's skin, hair and clothes."""

from dataclasses import replace

import numpy as np

from sketch2photo.methods.clip_layers.drawing import Array, chosen_colours
from sketch2photo.methods.clip_layers.people.appearance import SKINS, Appearance
from sketch2photo.methods.clip_layers.people.find_head import DrawnHead
from sketch2photo.methods.clip_layers.people.find_limbs import DrawnFigure
from sketch2photo.methods.clip_layers.people.geometry import Points, grown, marked, points_of
from sketch2photo.methods.clip_layers.words import Colour

COVERED = 0.3  # the least share of a part's points that must be coloured


def in_drawn_colours(look: Appearance, rgb: Array, head: DrawnHead, figure: DrawnFigure | None) -> Appearance:
    """`rgb` [3, H, W] is the drawing."""
    chosen = chosen_colours(rgb) > 0.5
    if chosen[head.region].mean() > COVERED:
        red, green, blue = fill = np.median(rgb[:, chosen & head.region], 1)
        if red > green > blue > 0.25 * red:  # a smiley's yellow is not meant as skin
            look = replace(look, skin=min(SKINS, key=lambda skin: abs(sum(skin) - 0.85 * fill.sum())))
    chosen &= ~head.region

    def colour(points: Points, default: Colour) -> Colour:
        found = grown(marked(points, chosen.shape), 2) & chosen
        if found.sum() <= max(COVERED * len(points), 10):
            return default
        red, green, blue = (0.12 + 0.62 * np.median(rgb[:, found], 1)).tolist()  # as a photo would show it
        return red, green, blue

    look = replace(look, hair=colour(head.hair[head.hair.imag < head.centre.imag], look.hair))
    if figure is None:
        body = points_of(chosen)
        return replace(look, top=colour(body[body.imag > head.centre.imag + 0.75 * head.size.imag], look.top))
    legs = figure.spine if look.dress else np.concatenate([leg[len(leg) // 5 : -len(leg) // 3] for leg in figure.legs])
    return replace(look, top=colour(figure.spine, look.top), trousers=colour(legs, look.trousers))
