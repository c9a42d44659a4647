"""No run destroys a file that it was not asked to replace."""

import os
import shutil

import pytest
import tiny
from folders import RESULTS, TINY, pictures, report

from sketch2photo import translate_folder
from sketch2photo.methods.masksketch import method
from sketch2photo.output.result import read_record

pytestmark = pytest.mark.usefixtures("tiny_weights")


@pytest.fixture
def meanwhile(monkeypatch):
    """Have something happen once, after a run has checked the output folder and before it saves."""

    def arrange(action):
        generate = method.generate

        def interrupted(*arguments):
            monkeypatch.setattr(method, "generate", generate)
            action()
            return generate(*arguments)

        monkeypatch.setattr(method, "generate", interrupted)

    return arrange


def test_a_file_that_arrives_during_the_run_is_kept(run, out, meanwhile):
    late = out / RESULTS[2]
    late.parent.mkdir(parents=True)
    meanwhile(lambda: late.write_bytes(b"precious"))
    assert run() == (1, 2, 0, 1)
    assert late.read_bytes() == b"precious"


@pytest.mark.parametrize(("seed", "outcome"), [(1, (1, 0, 0, 3)), (0, (0, 3, 0, 0))])
def test_of_two_runs_into_one_folder_the_first_to_save_stays(run, sketches, out, meanwhile, seed, outcome):
    theirs = {}

    def other_run():
        translate_folder(sketches, out, class_from_folder=True, method="masksketch", steps=2, seed=seed)
        theirs.update(pictures(out))

    meanwhile(other_run)
    assert run() == outcome
    assert pictures(out) == theirs
    assert [row["results"] for row in report(out).values()] == [[name] for name in RESULTS]


@pytest.mark.parametrize("linked", [False, True])
def test_overwrite_spares_drawings_in_the_output_folder(cli, tmp_path, linked):
    sketches = tiny.sketch_folder(tmp_path / "in", "a.png")
    out = tiny.sketch_folder(tmp_path / "out" if linked else sketches / "final", "other.png", "a.png")
    if linked:
        (sketches / "z.png").symlink_to(out / "a.png")
    drawing = (out / "a.png").read_bytes()
    outcome = cli("translate", sketches, "-o", out, "--class", "tench", "--overwrite", *TINY)
    assert (out / "a.png").read_bytes() == drawing
    assert "is not one of our results" in outcome.err


def test_a_mistaken_rerun_leaves_the_results_in_the_report_and_the_gallery(run, out):
    run()
    before = report(out)
    assert run("--seed", 1) == (1, 0, 0, 3)
    for name, row in report(out).items():
        assert "other settings" in row["error"]
        assert row == before[name] | {"status": "kept", "error": row["error"]}
        assert f'["{row["results"][0]}"]' in (out / "index.html").read_text()
    assert run() == (0, 0, 3, 0)
    assert {(row["status"], row["error"]) for row in report(out).values()} == {("skipped", None)}


def test_the_report_lists_other_sketches_results_while_they_exist(run, sketches, out):
    run()
    shutil.rmtree(sketches / "goldfish")
    (out / RESULTS[0]).unlink()
    assert run() == (0, 0, 1, 0)
    statuses = {name: row["status"] for name, row in report(out).items()}
    assert statuses == {"goldfish/a.png": "kept", "n01440764/b.png": "skipped"}


@pytest.mark.parametrize("whole_folder", [False, True])
def test_overwrite_takes_a_results_variants_with_it_and_nothing_else(cli, tmp_path, out, whole_folder):
    sketches = tiny.sketch_folder(tmp_path / "in", "a.png")
    command = ("translate", *((sketches, "-o", out) if whole_folder else (sketches / "a.png", "-o", out / "a.png")))
    cli(*command, "--class", "tench", "-n", 2, *TINY)
    cli("translate", sketches / "a.png", "-o", out / "a.v3.png", "--class", "ostrich", *TINY)
    tiny.sketch_folder(out, "a.v4.png")
    cli(*command, "--class", "tench", "--overwrite", *TINY)
    assert len(pictures(out)) == 5
    cli(*command, "--class", "hen", "--overwrite", *TINY)
    assert list(pictures(out)) == ["a.png", "a.v3.png", "a.v4.png"]
    assert read_record(out / "a.png")["class_name"] == "hen"


def test_a_full_disk_stops_the_run(cli, sketches, out, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    outcome = cli("translate", sketches, "-o", out, "--class", "tench", *TINY)
    assert (outcome.status, outcome.err.count("No space left"), pictures(out)) == (1, 1, {})
