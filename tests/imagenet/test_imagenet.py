import pytest
import torch.nn.functional as F
from timm.data import ImageNetInfo

from sketch2photo import UsageError, imagenet
from sketch2photo.clip.space import space
from sketch2photo.imagenet.everyday import EVERYDAY_WORDS, OTHER_SUBJECTS


def indices(text):
    return [c.index for c in imagenet.resolve(text)]


@pytest.mark.parametrize(
    ("text", "index"),
    [
        *[(text, 340) for text in ("zebra", " ZEBRA ", "340", "0340", "n02391049", "N02391049", "a zebra")],
        *[(text, 934) for text in ("hot dog", "hotdog", "Hot_Dog", "hot-dog", "red hot")],
        ("0", 0),
        ("polar bear", 296),
        ("horse", 339),
        ("door", 799),
        ("missile", 657),
        ("jack o lantern", 607),
        ("tench, Tinca tinca", 0),
    ],
)
def test_names_synonyms_indices_and_ids(text, index):
    assert indices(text) == [index]


def test_groups():
    assert indices("dog") == list(range(151, 269))
    assert indices("shark") == [2, 3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("zebar", "did you mean 'zebra'"),
        ("crane", r"134 \(.*bird.*517 \(lifts"),
        *[(text, "no class") for text in ("giraffe", "unicorn", "1000", "-1", "3.4", "?", "斑马")],
    ],
)
def test_nothing_is_swapped_silently(text, message):
    with pytest.raises(UsageError, match=message):
        imagenet.resolve(text)


def test_the_classes_are_timms():
    theirs = ImageNetInfo()
    assert [c.wnid for c in imagenet.classes()] == theirs.label_names()
    ours = [f"{', '.join(c.synonyms)}: {c.definition}" for c in imagenet.classes()]
    assert ours == theirs.label_descriptions(detailed=True)


def test_clip_agrees_with_the_everyday_words():
    """A mistyped index names an unrelated class, which CLIP's text encoder puts far from the word."""
    contents = F.normalize(space().texts - space().texts[:1000].mean(0))
    for word, members in EVERYDAY_WORDS.items():
        likeness = contents[:1000] @ contents[space().words.index(word, 1000)]
        ranks = (likeness > likeness[list(members), None]).sum(1)
        assert ranks.min() < 20 or word == "horse", word  # ImageNet's horse is the sorrel, which is also a herb


@pytest.mark.parametrize(
    ("word", "first", "last"),
    [
        ("dog", "Chihuahua", "Mexican hairless"),
        ("cat", "tabby", "Egyptian cat"),
        ("songbird", "brambling", "water ouzel"),
        ("monkey", "guenon", "squirrel monkey"),
        ("lizard", "banded gecko", "Komodo dragon"),
        ("snake", "thunder snake", "sidewinder"),
        ("beetle", "tiger beetle", "weevil"),
    ],
)
def test_a_long_span_starts_and_ends_with_its_kind(word, first, last):
    members = imagenet.resolve(word)
    assert (members[0].name, members[-1].name) == (first, last)


def test_other_subjects_are_not_imagenets():
    for word in OTHER_SUBJECTS:
        with pytest.raises(UsageError):
            imagenet.resolve(word)


def test_clip_reads_words_for_numbers():
    texts = ["340", "n02391049", "N02084071", "red_fox cub", "1984"]
    assert list(map(imagenet.in_words, texts)) == ["zebra", "zebra", "dog", "red fox cub", "1984"]
    with pytest.raises(UsageError, match="not a WordNet id"):
        imagenet.in_words("n99999999")


def test_classes_command(cli):
    assert cli("classes", "horse").out.startswith("339  n02389026  sorrel\n")
    assert len(cli("classes").out.splitlines()) == 1000
    missed = cli("classes", "zebar")
    assert (missed.status, "zebra" in missed.err) == (1, True)
