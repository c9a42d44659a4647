"""Text that real CLIP can and cannot read."""

import pytest
import tiny
from folders import report

from sketch2photo import UsageError, translate_folder
from sketch2photo.clip.english import check_subject

GARBLED = [word.encode(encoding).decode("cp1252") for word, encoding in (("клубника", "cp1251"), ("草莓", "gbk"))]


@pytest.mark.parametrize(
    "text", ["Erdbeere", "eine rote Erdbeere", "клубника", "草莓", "???", "\ufffd\ufffd", *GARBLED]
)
def test_other_languages_and_garbled_text_are_refused(embedder, text):
    with pytest.raises(UsageError, match="plain English"):
        check_subject(embedder, text)


@pytest.mark.parametrize(
    "text",
    [
        *("jinrikisha", "340", "n02084071", "1984", "red_fox cub", "queen", "humanoid", "quokka", "minotaur"),
        *("Totoro", "girafe", "piñata", "zèbre", "🍓", "a cat named Zorblax", "a sign with 草莓", "t-rex"),
        *("cartoonish lifelike dragon", "cat, photorealistic"),
    ],
)
def test_rare_vague_and_borrowed_words_pass(embedder, text):
    check_subject(embedder, text)


@pytest.mark.parametrize("option", ["class_name", "style"])
def test_no_picture_is_made_of_them(translator, zebra, option):
    with pytest.raises(UsageError, match="cannot understand '草莓'"):
        translator.translate(zebra, steps=1, size=64, **{option: "草莓"})


@pytest.mark.usefixtures("tiny_weights")
def test_a_tables_row_is_named(translator, tmp_path):
    sketches, labels = tiny.sketch_folder(tmp_path / "in", "a.png", "b.png"), tmp_path / "labels.csv"
    labels.write_bytes("file,class\na,hen\nb,клубника\n".encode("cp1251"))
    options = {"labels": labels, "translator": translator, "steps": 1}
    assert translate_folder(sketches, tmp_path / "out", size=64, **options).made == 1
    assert report(tmp_path / "out")["b.png"]["error"].startswith("b.png (line 3 of the labels): cannot understand")
    with pytest.raises(UsageError, match=r"line 3 of the labels.*ImageNet has no class"):
        translate_folder(sketches, tmp_path / "other", method="masksketch", **options)
