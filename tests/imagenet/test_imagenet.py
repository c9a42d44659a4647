import pytest

from sketch2photo import UsageError, imagenet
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


def test_the_tables_agree_with_imagenet():
    for word, members in EVERYDAY_WORDS.items():
        assert indices(word) == list(members)
    for word in OTHER_SUBJECTS:
        with pytest.raises(UsageError):
            imagenet.resolve(word)


def test_clip_reads_words_for_numbers():
    texts = ["340", "n02391049", "red_fox cub", "1984"]
    assert list(map(imagenet.in_words, texts)) == ["zebra", "zebra", "red fox cub", "1984"]


def test_classes_command(cli):
    assert cli("classes", "horse").out.startswith("339  n02389026  sorrel\n")
    assert len(cli("classes").out.splitlines()) == 1000
    missed = cli("classes", "zebar")
    assert (missed.status, "zebra" in missed.err) == (1, True)
