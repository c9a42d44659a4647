"""From a layout to its picture: the painter's first pass, the critics' underpainting, and the painter's finish."""

from collections.abc import Callable, Iterator
from functools import partial

from torch import Tensor

from sketch2photo.methods.clip_layers.critics import make_critics
from sketch2photo.methods.clip_layers.layout import Layout
from sketch2photo.methods.clip_layers.loading import Models
from sketch2photo.methods.clip_layers.painting import Painting
from sketch2photo.methods.clip_layers.targets import Target
from sketch2photo.methods.clip_layers.underpainting import Underpainting, underpainting_side
from sketch2photo.methods.guidance import optimise
from sketch2photo.options import Options
from sketch2photo.runtime.rng import BatchRng

FINISHING_STEPS = 2  # the painter's, of all the steps; but at most a quarter of them
STYLED_MOVES = 7  # a style has further to go than a photo, so the critics make this many moves beyond its steps

Render = Callable[[], Tensor]  # the picture so far, RGB [1, 3, H, W]


def first_picture(models: Models, layout: Layout, seed: int, longer: float) -> Tensor:
    """RGB [1, 3, H, W] with that longer side, in one pass."""
    rng = BatchRng([seed], "finishing", layout.tokens.device)
    return Painting(models.trained, models.networks.dinov2, layout, rng).first_picture(longer)


def paint(models: Models, target: Target, layout: Layout, seed: int, options: Options) -> Iterator[Render]:
    """Yield after each step. The painter knows only photos, so a style is left to the critics."""
    finishing = 0 if options.styled else min(FINISHING_STEPS, options.step_count // 4)
    steps = options.step_count - finishing
    moves = steps + min(2 * steps, STYLED_MOVES) if options.styled else steps
    rng = BatchRng([seed], "finishing", layout.tokens.device)
    painting = Painting(models.trained, models.networks.dinov2, layout, rng)
    first = painting.first_picture(underpainting_side(layout, options))
    canvas = Underpainting(layout, first, options, moves, colourless=target.colourless)
    for done in optimise(canvas, make_critics(models.networks, models.trained, layout, target, seed, options), moves):
        if done == moves and not finishing and not options.styled:
            yield partial(painting.sharpened, canvas.picture(1), options.longer_side)
        elif done * steps // moves > (done - 1) * steps // moves:
            yield partial(canvas.picture, done / moves)
    if finishing:
        for picture in painting.finish(canvas.picture(1), options.longer_side, finishing):
            yield picture.detach
