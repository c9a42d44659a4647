"""Our own metrics, the ranking and its outputs."""

import json
import shutil

import numpy as np
import pytest
import tiny
import torch
from PIL import Image, ImageFilter, ImageOps

import sketch2photo
from sketch2photo.evaluation.figures import summarise
from sketch2photo.evaluation.metrics import METRICS
from sketch2photo.evaluation.pixels import mottle, patchiness

NAMES = ("a.png", "b.png", "c.png", "d.png", "&lt;i.png")  # the last must stay text on the page


@pytest.fixture
def runs(tmp_path, planted_classifier):
    """Sketches of goldfish, in which `red` is sure to be recognised, and `pink` less so."""
    sketches = tiny.sketch_folder(tmp_path / "in" / "goldfish", *NAMES).parent
    for name, paper in {"pink": "#ff8080", "red": "#ff0000"}.items():
        (tmp_path / name / "goldfish").mkdir(parents=True)
        for sketch in (sketches / "goldfish").iterdir():
            tinted = ImageOps.colorize(Image.open(sketch).convert("L"), "black", paper)
            tinted.save(tmp_path / name / "goldfish" / sketch.name)
    return sketches, tmp_path / "pink", tmp_path / "red"


def test_runs_are_ranked_above_the_sketches(cli, runs):
    run = cli("evaluate", *runs, "--class-from-folder", "--clip", "none")
    lines = run.out.splitlines()
    assert (run.status, lines[0].split()) == (0, ["metric", "better", "pink", "red", "sketches"])
    assert lines[1].split("  ")[:4] == ["recognised", "higher", "0.000 [0.000, 0.000]", "1.000 [1.000, 1.000]"]
    assert "Ranked by confidence (> is a clear lead, ~ could be chance): red > pink > sketches" in lines
    assert "No fid: needs --reference." in lines


def test_equal_runs_have_no_clear_lead(runs):
    sketches, _, red = runs
    scores = sketch2photo.evaluate(
        sketches, red, shutil.copytree(red, red.with_name("same")), class_from_folder=True, clip="none"
    )
    assert "red ~ same > sketches" in str(scores)
    assert scores.runs[0].figures["fid"].note == "needs `reference`"


def test_rows_and_the_page_start_with_the_worst(cli, runs, tmp_path):
    sketches, _, red = runs
    shutil.copyfile(sketches / "goldfish" / "c.png", red / "goldfish" / "c.png")
    (red / "goldfish" / "d.png").write_bytes(b"")
    command = ("evaluate", sketches, red, "--class-from-folder", "--clip", "none", "--page", tmp_path / "scores.html")
    run = cli(*command, "--json")
    rows = {row["sketch"]: row for row in json.loads(run.out)["runs"][0]["rows"]}
    assert (run.status, run.err.count("d.png is empty")) == (1, 1)
    assert [rows[f"goldfish/{name}.png"].get("seen_as") for name in "bcd"] == ["goldfish", "tench", None]

    page = (tmp_path / "scores.html").read_text(encoding="utf-8")
    assert page.index("d.png") < page.index("c.png") < page.index("&amp;lt;i.png")
    assert str(tmp_path) not in page
    assert "already exists" in cli(*command).err


def test_structure_is_high_along_the_strokes_and_zero_without_edges(tmp_path):
    drawing = Image.open(tiny.EXAMPLES / "teapot.png").convert("RGB").reduce(2)
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8))
    photos = {
        "blurred": drawing.filter(ImageFilter.GaussianBlur(1)),
        "grey": Image.new("L", (9, 9), 128),
        "noise": noise,
    }
    (sketches := tmp_path / "in").mkdir()
    (out := tmp_path / "out").mkdir()
    for name, photo in (photos | {"white on black": drawing}).items():
        (drawing if name in photos else ImageOps.invert(drawing)).save(sketches / f"{name}.png")
        photo.save(out / f"{name}.png")
    blurred, grey, noise, inverted = (
        row["structure"] for row in sketch2photo.evaluate(sketches, out, clip="none").runs[0].rows
    )
    assert min(blurred, inverted) > 0.7
    assert (grey, noise) == (0, pytest.approx(0, abs=0.15))


def test_mottle_sees_blotches_and_patchiness_sees_colour():
    blotches = torch.rand(3, 56, 56, generator=torch.manual_seed(0)).repeat_interleave(4, 1).repeat_interleave(4, 2)
    grey_blotches = blotches[:1].expand(3, -1, -1)
    red_and_blue = torch.zeros(3, 224, 224)
    red_and_blue[0, :112] = red_and_blue[2, 112:] = 1
    assert mottle(grey_blotches) > 0.05 > 1e-6 > mottle(red_and_blue)
    assert patchiness(red_and_blue) == pytest.approx(0.5**0.5, abs=0.01)
    assert patchiness(grey_blotches) < 1e-6


def test_an_interval_is_the_textbook_one_and_variants_do_not_narrow_it():
    values = np.random.default_rng(1).normal(size=400)
    alone, thrice = (summarise(METRICS["truth"], [n * [{"truth": value}] for value in values]) for n in (1, 3))
    reach = 1.96 * values.std() / 20
    assert alone.interval == pytest.approx((values.mean() - reach, values.mean() + reach), abs=0.015)
    assert (thrice.count, thrice.interval) == (1200, pytest.approx(alone.interval))
    assert summarise(METRICS["truth"], 4 * [[{"truth": 1.0}]]).interval is None


@pytest.mark.slow
def test_the_real_judges_prefer_the_true_photo_to_its_mirror_image_and_the_sketch(tmp_path):
    true, mirrored = tmp_path / "true", tmp_path / "mirrored"
    photo = Image.open(tiny.EXAMPLES / "results" / "zebra.jpg")
    for folder, image in {true: photo, mirrored: ImageOps.mirror(photo)}.items():
        folder.mkdir()
        image.save(folder / "zebra.png")
    labels = tiny.EXAMPLES / "labels.csv"
    scores = sketch2photo.evaluate(tiny.EXAMPLES, mirrored, true, labels=labels, truth=true, clip="none", on_note=print)
    turned, same, sketch = (run.rows[0] for run in scores.columns)
    assert (scores.ranked_by, scores.ranking[0].name) == ("truth", "true")
    assert (same["seen_as"], same["recognised"], same["parts"], same["truth"]) == ("zebra", 1, 1, pytest.approx(1))
    assert turned["parts"] < 0.5
    assert sketch["truth"] < 0.8
