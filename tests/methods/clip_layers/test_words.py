"""What the words of a class or a style ask for."""

import pytest
import torch

from sketch2photo import Options
from sketch2photo.methods.clip_layers import method
from sketch2photo.methods.clip_layers.targets import spelled_out
from sketch2photo.methods.clip_layers.words import COLOURS, is_colourless, subject_colour
from sketch2photo.sketch import prepare


@pytest.fixture
def target(translator, zebra):
    models = method.load(translator.model_cache, translator.resolve(Options()), [])
    return lambda name: models.targets.for_subject(name, prepare(zebra))


def test_a_subject_that_imagenet_lacks_borrows_no_lookalike(target):
    assert (target("zebra").class_index, target("zebra").class_weight) == (340, 1)
    assert target("an old castle").class_index == 483
    assert target("an old castle").class_weight > 0
    assert [target(name).class_weight for name in ("giraffe", "mouse", "door", "old red door", "swan")] == [0] * 5


@pytest.mark.parametrize(
    ("name", "indices"), [("A white cat", range(281, 286)), ("red fox", [277]), ("black swan", [100])]
)
def test_a_colour_does_not_change_the_species(target, name, indices):
    assert target(name).class_index in indices
    assert target(name).class_weight == 1


def test_a_swan_is_white_unless_it_is_called_black():
    assert subject_colour(spelled_out("Swan")) == COLOURS["white"] != subject_colour(spelled_out("black swan"))


@pytest.mark.parametrize(
    ("name", "colour"),
    [
        ("a Blue car", "blue"),
        ("matte white car", "white"),
        ("red suede sneaker with a white sole", "red"),
        ("chair with a green seat", None),
        ("navy blue coat", "navy"),
        ("golden teapot", "gold"),
        ("cream sofa", "cream"),
        ("white oak chair", "white"),
        ("golden retriever", None),
        ("ice cream cone", None),
        ("oak tree", None),
        ("dog on a red sofa", None),
        ("black and white cat", None),
        ("red fox", None),
        ("orange", None),
        ("in", None),
        ("?", None),
    ],
)
def test_only_the_subjects_own_colour_counts(name, colour):
    assert subject_colour(name) == COLOURS.get(colour)


@pytest.mark.parametrize("name", ["green sofa", "oak chair"])
def test_light_and_dark_keep_the_hue(name):
    dark, plain, light = (torch.tensor(subject_colour(shade + name)) for shade in ("dark ", "", "Light-"))
    assert (dark < plain).all()
    assert (plain < light).all()
    assert dark.argsort().tolist() == plain.argsort().tolist() == light.argsort().tolist()


def test_which_styles_are_grey():
    assert all(map(is_colourless, ("Pencil drawing", "pen-and-ink", "black and white photo", "charcoal")))
    assert not any(map(is_colourless, ("coloured pencil", "blue ink", "ink and watercolour", "pink neon", "oil")))
