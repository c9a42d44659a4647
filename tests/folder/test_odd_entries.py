"""One odd entry costs a folder that entry alone."""

import os
import signal
import sys

import pytest
import tiny
from folders import RESULTS, TINY, pictures, report

from sketch2photo import UsageError, translate_folder

pytestmark = [
    pytest.mark.usefixtures("tiny_weights"),
    pytest.mark.skipif(sys.platform == "win32", reason="makes pipes and links, and sends signals"),
]


@pytest.fixture
def pipe():
    """Makes a named pipe, which fails the test if it is opened: that would wait for ever."""
    pipes = []

    def refuse(event, arguments):
        if event == "open" and str(arguments[0]) in pipes:
            pytest.fail("a pipe was opened")

    def make(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        os.mkfifo(path)
        pipes.append(str(path))

    sys.addaudithook(refuse)
    yield make
    pipes.clear()


def test_pipes_among_the_sketches_and_the_results(run, sketches, out, pipe):
    pipe(sketches / "pipe.png")  # in no subfolder, so it has no class either
    pipe(out / RESULTS[2])
    assert run() == (1, 2, 0, 2)


def test_links_that_loop_or_lead_up(run, sketches, out, tmp_path):
    for name in ("loop", "loop.png"):
        (sketches / "goldfish" / name).symlink_to(name)
    (sketches / "up").symlink_to(tiny.sketch_folder(tmp_path, "hen/elsewhere.png"))
    assert run() == (1, 3, 0, 1)
    assert report(out)["goldfish/loop.png"]["status"] == "failed"


def test_a_subfolder_that_cannot_be_read(run, sketches, out, monkeypatch):
    locked, scandir = sketches / "lost+found", os.scandir
    locked.mkdir()

    def refusing(path):  # permissions would not stop root
        if path == locked:
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert run() == (1, 3, 0, 1)
    assert report(out)["lost+found/"]["error"] == "cannot read the folder lost+found: Permission denied"


def test_a_sketch_whose_result_has_a_folders_name(cli, tmp_path, out):
    sketches = tiny.sketch_folder(tmp_path / "in", "b.jpg", "b.png/c.png")
    assert cli("translate", sketches, "-o", out, "--class", "tench", *TINY).status == 0
    assert [row["results"] for row in report(out).values()] == [["b.jpg.png"], ["b.png/c.png"]]


def test_classes_that_are_too_long(tmp_path, out, translator):
    sketches, labels = tiny.sketch_folder(tmp_path / "in", "a.png", "b.png", "c.png"), tmp_path / "labels.csv"
    labels.write_text(f"file,class\na,{'very ' * 80}\nb,zebra\nc,{'very ' * 300}\n")
    quick = {"translator": translator, "steps": 1, "size": 64}
    summary = translate_folder(sketches, out, labels=labels, **quick)
    assert (summary.made, summary.failed) == (1, 2)
    assert report(out)["a.png"]["error"].startswith("a.png (line 2 of the labels): CLIP reads 77 tokens")
    assert report(out)["c.png"]["error"].startswith("c.png (line 4 of the labels): the class is over 1000")
    with pytest.raises(UsageError, match="77 tokens"):
        translate_folder(sketches, tmp_path / "none", class_name="very " * 80, **quick)


def test_the_report_and_the_gallery_hold_no_absolute_path(run, sketches, out, tmp_path):
    (sketches / "goldfish" / "bad\n.png").write_bytes(b"not an image")
    tiny.sketch_folder(out, RESULTS[2])
    assert run() == (1, 2, 0, 2)
    assert report(out)[RESULTS[2]]["error"].startswith(f"{RESULTS[2]} is not")
    for name in ("index.html", "report.jsonl"):
        assert str(tmp_path) not in (out / name).read_text()


def test_sigterm_leaves_no_scratch_file(cli, sketches, out, monkeypatch):
    def terminate(descriptor):
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL  # which would end the tests
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(os, "fsync", terminate)
    assert cli("translate", sketches, "-o", out, "--class", "tench", *TINY).status == 128 + signal.SIGTERM
    assert list(out.rglob("*.part")) == []
    assert len(pictures(out)) < 3
