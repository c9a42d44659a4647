import pytest

from sketch2photo.errors import SketchError
from sketch2photo.sketch.listing import list_images


def test_drawings_that_are_passed_over_are_named(tmp_path):
    for name in ("a.png", "a.psd", "b.pdf", "c.XCF", "notes.txt"):
        (tmp_path / name).touch()
    notes = []
    assert list_images(tmp_path, on_note=notes.append) == ["a.png", "b.pdf"]
    assert notes == [
        "Passed over, in a format that cannot be read: c.XCF. Export as PNG.",
        "Passed over for a picture of the same name: a.psd.",
    ]


def test_a_folder_of_unreadable_drawings_says_what_to_do(tmp_path):
    (tmp_path / "cat.procreate").touch()
    with pytest.raises(SketchError, match=r"export cat\.procreate as PNG"):
        list_images(tmp_path)


def test_a_folder_run_names_them_before_it_starts(cli, tmp_path):
    (folder := tmp_path / "sketches").mkdir()
    for name in ("a.png", "b.xcf"):
        (folder / name).touch()
    run = cli("translate", folder, "-o", tmp_path / "out", "--labels", tmp_path / "missing.csv")
    assert "cannot be read: b.xcf" in run.err
