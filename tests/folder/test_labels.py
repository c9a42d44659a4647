import csv
import io
import ntpath
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketch2photo import Sketch2PhotoError
from sketch2photo.folder.labels import assign_classes
from sketch2photo.output.naming import output_paths, result_stems

CLASSES = {"a.png": "zebra", "cups/café 1.png": "tasse à thé", "cups/c.png": "cup, white"}
CLEAN = 'file,class\na.png,zebra\ncups/café 1.png,tasse à thé\ncups/c.png,"cup, white"\n'
SEMICOLONS = "file;class\na.png;zebra\ncups/café 1.png;tasse à thé\ncups/c.png;cup, white\n"


def read(folder, content, sketches=tuple(CLASSES)):
    (folder / "labels.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    labels = assign_classes(folder, sketches, None, folder / "labels.csv", False)
    return {sketch: label.class_name for sketch, label in labels.items()}


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "semicolons": SEMICOLONS,
    "excel's sep line": "sep=;\n" + SEMICOLONS,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "letter case": CLEAN.replace("file,class", "File,CLASS_NAME").replace("a.png", "A.PNG"),
    "spaces": SEMICOLONS.replace(";", " ;  ").replace("\n", " \n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,\n"),
    "backslashes": CLEAN.replace("cups/", ".\\cups\\"),
    "bare names": CLEAN.replace("cups/", "").replace(".png", ""),
    "decomposed accents": CLEAN.replace("café", "cafe\u0301"),
    "other columns and rows": "".join(f"x,{line},y\n" for line in [*CLEAN.splitlines(), "gone.png,dog"]),
}


@pytest.mark.parametrize("form", SAVED)
def test_labels_as_people_save_them(tmp_path, form):
    assert read(tmp_path, SAVED[form]) == CLASSES


def test_labels_on_another_drive(tmp_path, monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(os.path, "relpath", lambda path, start: ntpath.relpath(r"C:\sketches", r"D:\tables"))
        assert read(tmp_path, CLEAN) == CLASSES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "needs a header"),
        ("name,label\na.png,zebra\n", "needs a header"),
        ("file,class\na.png,zebra\n", "no row for x/b.png and 1 more"),
        ("file,class\na.png,zebra\na.png,lion\n", "line 3: a.png is both"),
        ("file,class\nb.png,zebra\n", "could be x/b.png or y/b.png"),
        ("file,class\na.png,cup, white\nx/b.png,\ny/b.png,\n", "line 2: more cells than the header"),
        ('file,class\nx/b.png,\ny/b.png,\na.png,"zebra\nc.png,lion\n', "is a quote unclosed"),
        (b"PK\x03\x04\x14\x00\x06\x00\x81\x8d\x90", "save it as CSV"),
    ],
)
def test_unclear_labels_name_the_cause(tmp_path, content, cause):
    with pytest.raises(Sketch2PhotoError, match=cause):
        read(tmp_path, content, ["a.png", "x/b.png", "y/b.png"])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.text("ab ,;\"'é猫", min_size=1).map(lambda s: " ".join(s.split())).filter(bool), min_size=1),
    st.sampled_from(",;\t"),
)
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, names, delimiter):
    classes, text = {f"{index}.png": name for index, name in enumerate(names)}, io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("file", "class"), *classes.items()])
    assert read(tmp_path_factory.getbasetemp(), text.getvalue(), list(classes)) == classes


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sets(st.from_regex(r"[aA](\.(png|jpg|v2|sheet)){0,2}\.(png|jpg)", fullmatch=True), max_size=8))
def test_no_two_sketches_share_an_output(tmp_path_factory, sketches):
    out = tmp_path_factory.getbasetemp()
    paths = [path for stem in result_stems(list(sketches)).values() for path in output_paths(out / f"{stem}.png", 2)]
    assert len(set(paths)) == len(paths)
