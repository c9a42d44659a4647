"""The plan, laid out over the whole picture."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.images.pixels import resized
from sketch2photo.images.sizes import fit
from sketch2photo.methods.clip_layers.planning import SubjectPlan

MOST_TOKENS, MOST_COLOURS, MOST_PIXELS = 48, 512, 1024  # a side, however small the subject is in the picture


@dataclass(frozen=True)
class Layout:
    """Maps [1, C, H, W] over the whole picture, each at its own resolution, as in `SubjectPlan`."""

    size: tuple[int, int]  # the sketch's
    window: Tensor  # [2, 3], the affine map from the subject's square to the picture, where both run from -1 to 1
    share: float  # of the picture's longer side that the square spans
    tokens: Tensor
    colours: Tensor
    matte: Tensor
    drawing: Tensor
    chosen: Tensor
    keep: Tensor | None = None

    def shape(self, longer: float, multiple: int = 1) -> tuple[int, int]:
        """The picture's height and width at that size."""
        width, height = fit(self.size, max(1, round(longer)), multiple)
        return height, width

    def restored(self, picture: Tensor) -> Tensor:
        """RGB [1, 3, H, W], with what is to be kept of a guide put back."""
        if self.keep is None:
            return picture
        return picture.lerp(*(resized(maps, picture.shape[2:]) for maps in (self.colours[:, :3], self.keep)))


def lay_out(plan: SubjectPlan, size: tuple[int, int]) -> Layout:
    """Beyond the subject's square, the backdrop goes on as it ends."""
    square, sides = plan.square, plan.tokens.new_tensor(size)
    half, centre = 2 * square.half / sides, 2 * sides.new_tensor([square.x, square.y]) / sides - 1
    window, inverse = (torch.cat([a.diag(), b[:, None]], 1) for a, b in ((half, centre), (1 / half, -centre / half)))
    share = 2 * square.half / max(size)

    def placed(maps: Tensor, most: int, padding: str) -> Tensor:
        side = min(maps.shape[-1], max(2, round(most * share)))
        width, height = fit(size, round(side / share))
        places = F.affine_grid(inverse[None], [1, 1, height, width], align_corners=False)
        return F.grid_sample(resized(maps, (side, side)), places, padding_mode=padding, align_corners=False)

    matte, chosen, ink = (placed(maps, MOST_PIXELS, "zeros") for maps in (plan.matte, plan.chosen, 1 - plan.drawing))
    tokens, colours = placed(plan.tokens, MOST_TOKENS, "border"), placed(plan.colours, MOST_COLOURS, "border")
    keep = None if plan.keep is None else placed(plan.keep, MOST_PIXELS, "zeros")
    return Layout(size, window, share, tokens, colours, matte, 1 - ink, chosen, keep)
