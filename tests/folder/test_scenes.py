"""Settings, objects, photos and earlier results in a folder. Nothing is painted."""

import json

import pytest
import tiny
from PIL import Image

from sketch2photo.job import NamedObject
from sketch2photo.output.result import read_record

LABELS = 'file,class,Setting,objects\na.png,zebra,,\nb.png,,at night,"dog@0.2,0.5; red bicycle"\nc.png,cup,,\n'


@pytest.fixture
def sketches(tmp_path):
    return tiny.sketch_folder(tmp_path / "in", "a.png", "b.png", "c.png")


@pytest.fixture
def run(cli, painted, sketches, out):
    def translate(*arguments, labels=LABELS, to=out):
        (table := out.with_name("labels.csv")).write_text(labels or "")
        outcome = cli("translate", sketches, "-o", to, "--json", *(["--labels", table] if labels else []), *arguments)
        summary = json.loads(outcome.out)
        return (summary.get("made"), summary.get("skipped"), summary.get("failed")), outcome.err

    return translate


def test_a_filled_cell_outranks_the_option_and_resuming_notices_a_changed_one(run, painted):
    assert run("--setting", "snow", "--batch-size", 3)[0] == (3, 0, 0)
    assert [job.setting for job in painted] == ["snow", "at night", "snow"]
    assert painted[1].objects == (NamedObject("dog", (0.2, 0.5)), NamedObject("red bicycle"))
    assert run("--setting", "snow")[0] == (0, 3, 0)
    assert run("--setting", "snow", "--overwrite", labels=LABELS.replace("0.2", "0.3"))[0] == (1, 2, 0)
    assert run("--setting", "rain")[0] == (0, 0, 3)


def test_like_repeats_the_run_and_not_one_row(run, out):
    run("--setting", "snow")
    assert run("--like", out / "b.png")[0] == (0, 3, 0)


@pytest.mark.parametrize("flag", ["--reference", "--background"])
def test_resuming_goes_by_a_photos_content(run, tmp_path, flag):
    for name, colour in (("one", "red"), ("copy", "red"), ("other", "blue")):
        Image.new("RGB", (8, 8), colour).save(tmp_path / f"{name}.png")
    counts = [run(flag, tmp_path / f"{name}.png")[0] for name in ("one", "copy", "other")]
    assert counts == [(3, 0, 0), (0, 3, 0), (0, 0, 3)]


def test_a_bad_place_fails_its_own_sketch_and_names_its_line(run):
    counts, err = run(labels=LABELS.replace("0.2", "200"))
    assert counts == (2, 0, 1)
    assert "b.png (line 3 of the labels): --object 'dog@200,0.5' lies outside" in err


def test_another_method_refuses_the_columns(run):
    assert "need --method clip-layers" in run("--method", "clip-vqgan")[1]


def test_each_sketch_goes_on_from_its_own_result(run, painted, out):
    run("--size", 64, "--seed", 4)
    (out / "c.png").unlink()
    again = ("--from", out, "--size", 128)
    assert run(*again, labels=None, to=out.with_name("large"))[0] == (2, 0, 1)
    for first, second in zip(painted[:2], painted[3:], strict=True):
        assert (first.seed, first.class_name, first.objects) == (second.seed, second.class_name, second.objects)
        assert max(second.start_from.size) == 64
    assert read_record(out.with_name("large") / "a.png")["size"] == 128
    assert run(*again, labels=None, to=out.with_name("large"))[0] == (0, 2, 1)
    assert "same folder" in run(*again, "--overwrite")[1]
