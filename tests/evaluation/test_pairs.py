"""Which photos belong to which sketch, and what they should show."""

import pytest
import tiny
from PIL import Image

from sketch2photo import SketchError
from sketch2photo.evaluation.pairs import compare
from sketch2photo.output.result import save_image


def photos(run):
    return {pair.subject.name: [photo.name for photo in pair.photos] for pair in run.pairs}


def test_photos_are_paired_by_name_without_sheets(tmp_path):
    sketches = tiny.sketch_folder(tmp_path / "in", "a.png", "a.jpg", "x/b.png", "alone.png")
    names = ("a.png.png", "a.jpg.png", "x/b.jpg", "x/b.v2.png", "x/b.sheet.png", "stray.png")
    found = compare(sketches, [tiny.sketch_folder(tmp_path / "out", *names)])
    assert photos(found.runs[0]) == {"a.jpg": ["a.jpg.png"], "a.png": ["a.png.png"], "x/b.png": ["b.jpg", "b.v2.png"]}
    assert found.without_photo == 1


def test_a_variant_that_outlived_its_result_is_not_scored(tmp_path):
    for name, class_name in {"a.png": "hen", "a.v2.png": "hen", "a.v3.png": "tench"}.items():
        save_image(Image.new("RGB", (8, 8)), tmp_path / "out" / name, {"class_name": class_name}, overwrite=False)
    found = compare(tiny.sketch_folder(tmp_path / "in", "a.png"), [tmp_path / "out"])
    assert (photos(found.runs[0]), found.subjects[0].accepted) == ({"a.png": ["a.png", "a.v2.png"]}, (8,))


def test_runs_are_compared_on_the_sketches_that_all_have(tmp_path):
    tiny.sketch_folder(tmp_path, "a.png", "b.png", "one/a.png", "one/b.png", "two/b.png", "true/b.jpg")
    found = compare(tmp_path, [tmp_path / "one", tmp_path / "two"], truth=tmp_path / "true")
    assert [photos(run) for run in (*found.runs, found.baseline)] == 3 * [{"b.png": ["b.png"]}]
    assert (found.without_photo, found.subjects[0].truth) == (1, tmp_path / "true" / "b.jpg")


def test_accepted_classes_come_from_their_column_or_else_the_name(tmp_path):
    names = ("a.png", "b.png", "c.png", "d.png", "e.png")
    sketches, out = (tiny.sketch_folder(tmp_path / folder, *names) for folder in ("in", "out"))
    table = "ImageNet indices;File;Class\n7 8;a;rooster\n340.0;b;horse\n;c;shark\n;d;giraffe\n;e;kite\n"
    (labels := tmp_path / "labels.csv").write_text(table)
    assert [each.accepted for each in compare(sketches, [out], labels).subjects] == [(7, 8), (340,), (2, 3, 4), (), ()]
    labels.write_text(table.replace("7 8", "7 1000"))
    with pytest.raises(SketchError, match=r"a.png \(line 2 of the labels\): imagenet_indices takes"):
        compare(sketches, [out], labels)
