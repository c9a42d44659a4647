"""How a text is taken apart."""

import pytest

from sketch2photo import imagenet
from sketch2photo.job import Job, NamedObject
from sketch2photo.methods.clip_layers.scene.captions import Captions
from sketch2photo.methods.clip_layers.scene.phrases import Phrase, phrases_of, split


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dog beside a bicycle", "dog | bicycle"),
        ("A Dog,  a cat, AND a ball", "Dog | cat | ball"),
        ("house with a tree, sun and path", "house | tree | sun | path"),
        ("house,tree;sun", "house | tree | sun"),
        ("sailing boat on a lake under mountains", "sailing boat | below: lake | mountains"),
        ("living room with a sofa and a floor lamp", "setting: living room | sofa | floor lamp"),
        ("red suede sneaker with a white sole", "red suede sneaker | feature: white sole"),
        ("house with a red roof, a blue door and a tree", "house | feature: red roof | feature: blue door | tree"),
        ("woman in a red dress", "woman | feature: red dress"),
        ("sneaker on a plain white background", "sneaker | setting: plain white background"),
        ("sneaker on white", "sneaker | setting: white"),
        ("fox in a snowy forest at night", "fox | setting: snowy forest | setting: night"),
        ("kite against a stormy sky", "kite | above: stormy sky"),
        ("three goldfish underwater", "three goldfish | setting: underwater"),
        ("an orange and a pear", "orange | pear"),
        ("car and a traffic light", "car | traffic light"),
        ("black and white cat", "black and white cat"),
        ("big, old house", "big, old house"),
        ("bow and arrow", "bow and arrow"),
        ("man waving", "man waving"),
    ],
)
def test_phrases_and_their_roles(text, expected):
    assert " | ".join(f"{p.role}: {p.name}".removeprefix("thing: ") for p in split(text)) == expected


def test_no_name_of_an_imagenet_class_is_split():
    names = [name for c in imagenet.classes() for name in (*c.synonyms, ", ".join(c.synonyms))]
    assert [name for name in names if len(split(name)) != 1] == []


@pytest.mark.parametrize(
    ("text", "count", "each"),
    [
        ("two brown dogs", 2, "brown dog"),
        ("3 children running", 3, "child running"),
        ("bushes", None, "bush"),
        ("two sheep", 2, "sheep"),
        ("vase of flowers", 1, "vase of flowers"),
        ("red bus", 1, "red bus"),
        ("eyeglasses", 1, "eyeglasses"),
    ],
)
def test_plurals(text, count, each):
    assert (Phrase(text).count, Phrase(text).each) == (count, each)


@pytest.mark.parametrize(
    ("text", "name", "setting", "below"),
    [
        ("cat with a bell and a ball", "cat with a bell and a ball", None, None),
        ("cat in a box", "cat in a box", None, None),
        ("fox in a snowy forest at night", "fox", "a snowy forest at night", None),
        ("taxi in Paris", "taxi", "Paris", None),
        ("teapot on a wooden table", "teapot", "a wooden table", "wooden table"),
        ("boat on a lake under mountains", "boat", "a lake under mountains", "lake"),
        ("woman on the grass with blond hair", "woman with blond hair", "the grass", "grass"),
    ],
)
def test_words_without_a_shape_stay_in_the_name_or_go_to_the_setting(text, name, setting, below):
    phrases = split(text)
    captions = Captions(phrases, phrases[:1], (), None, has_ground=True)
    assert (captions.name(phrases[0]), captions.setting, captions.below) == (name, setting, below)


def test_an_object_places_the_class_s_own_thing():
    job = Job(None, "brown dog beside a bicycle", 0, objects=(NamedObject("dog", (0.2, 0.5)),))
    assert [(phrase.name, phrase.place) for phrase in phrases_of(job)] == [("brown dog", (0.2, 0.5)), ("bicycle", ())]
