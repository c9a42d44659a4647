"""Mattes for things made of rods, which the planner takes to be solid. Lengths are in pixels of the square at 512."""

import re
from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage

from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.planning import SubjectPlan
from sketch2photo.methods.clip_layers.words import head
from sketch2photo.sketch.framing import INK
from sketch2photo.sketch.morphology import dilated

WIRE = re.compile(r"\b(?:\w*cycle(?<!motorcycle)|bike(?<!motor bike)|ladder|swing|spectacles|wheelchair|hanger)s?$")
POSTS = re.compile(r"\b(?:chair|stool|table|desk|bench|easel|crib|cot)s?$")
POLE = re.compile(r"\b(?:\w*lamp|light|\w*post|sign|flag|balloon|flower|tulip|daisy|kite|umbrella|parasol|lollipop)s?$")
TUBE = 4  # the radius that an outer stroke is given
BAR = (8, 40)  # the widths of a post, with its two strokes
BETWEEN_POSTS = 0.7  # of a region's left edge and of its right, that must be one post from the outside


def with_openwork(plan: SubjectPlan, name: str) -> SubjectPlan:
    """One sees through a bicycle and between a chair's posts, and a lamp's pole is as thin as a stroke."""
    noun = head(name)
    if not any(kind.search(noun) for kind in (WIRE, POSTS, POLE)):
        return plan
    strokes, matte = (1 - plan.drawing[0].amin(0) > INK).cpu().numpy(), plan.matte[0, 0].cpu().numpy()
    regions, count = ndimage.label(~ndimage.grey_closing(strokes, 5))
    outside = regions == regions[0, 0]
    if WIRE.search(noun):
        widest = np.zeros(count + 1)
        np.maximum.at(widest, regions, ndimage.distance_transform_cdt(regions > 0))
        rims = dilated(strokes & dilated(outside, 4), TUBE)
        matte = strokes | rims | (widest < 2 * TUBE)[regions]
    elif POSTS.search(noun):
        matte = matte * ~_between_posts(regions, count, outside)[regions]
        if (~outside).sum() > 2 * strokes.sum():  # it is drawn in closed shapes, so nothing fills the space under it
            matte = matte * ndimage.grey_closing(~outside, BAR[1] // 2)  # a leg with an open end stays whole
    else:
        matte = np.maximum(matte, dilated(strokes & (matte < 0.5), 1))
    smooth = ndimage.gaussian_filter(matte.astype(np.float32), 0.6)
    return replace(plan, matte=torch.from_numpy(smooth)[None, None].to(plan.matte.device))


def _between_posts(regions: np.ndarray, count: int, outside: Mask) -> Mask:
    """For each label, whether its region is wide and has a post on either side."""
    found = np.ones(count + 1, bool)
    found[0] = False
    columns = np.arange(regions.shape[1])
    for labels, beyond in ((regions, outside), (regions[:, ::-1], outside[:, ::-1])):
        depth = columns - np.maximum.accumulate(columns * beyond, 1)
        edge = labels != np.roll(labels, 1, 1)
        rows = np.bincount(labels[edge], minlength=count + 1)
        posts = np.bincount(labels[edge & (depth > BAR[0]) & (depth < BAR[1])], minlength=count + 1)
        found &= (posts > BETWEEN_POSTS * rows) & (np.bincount(labels.ravel(), minlength=count + 1) > BAR[1] * rows)
    return found
