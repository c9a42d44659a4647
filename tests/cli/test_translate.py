"""`translate` for one file, on real CLIP."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import tiny
from PIL import Image

import sketch2photo
from sketch2photo.output.result import read_record, save_image

QUICK = ("--steps", 2, "--size", 96, "--device", "cpu")


def pixels(path):
    return np.asarray(Image.open(path))


@pytest.mark.slow
def test_the_command_paints_a_zebra_that_clip_reads_as_a_photo(zebra, embedder):
    command = [sys.executable, "-m", "sketch2photo", "translate", zebra, "--class", "zebra", "--preset", "draft"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert run.stdout == f"{zebra.with_suffix('.photo.png')}\n"
    assert run.stderr.startswith("Using clip-layers.")

    photo = Image.open(run.stdout.strip())
    texts = embedder.embed_texts("a photo of a zebra", "a line drawing of a zebra", "a photo of a horse")
    assert photo.size == (512, 384)
    assert (texts @ embedder.embed_image(photo)).argmax() == 0
    assert (texts @ embedder.embed_image(sketch2photo.prepare(zebra))).argmax() == 1


@pytest.mark.parametrize("arguments", ["--help", "translate --help", "classes zebra", "translate a.png --fidelity 2"])
def test_quick_answers_import_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "sketch2photo", *arguments.split()]
    run = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "PIL"}


@pytest.mark.usefixtures("no_models")
@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("missing.png", 1, "does not exist"),
        ("empty.png", 1, "is empty"),
        ("cut.png", 1, "truncated"),
        ("blank.png", 1, "blank"),
        ("text.png", 1, "not an image"),
        ("zebra.png --fidelity nan", 2, "--fidelity"),
        ("zebra.png --size 9", 2, "--size"),
        ("zebra.png --seed -1", 2, "--seed"),
        ("zebra.png -n 0", 2, "-n must"),
        ("zebra.png --steps many", 2, "--steps"),
        ("zebra.png --preset paper", 2, "no paper preset"),
        ("zebra.png --trials 2", 2, "needs --method masksketch"),
        ("zebra.png --method masksketch --class giraffe", 2, "no class 'giraffe'"),
        ("zebra.png --method masksketch --style oil", 2, "needs --method clip-vqgan or clip-layers"),
        ("zebra.png --method masksketch --size 300", 2, "--size 256 or 512"),
        ("zebra.png --method clip-vqgan --size 1025", 2, "--size 64 to 1024"),
        ("zebra.png --method crayon", 2, "--method must be one of auto, masksketch"),
        ("zebra.png --style-from nowhere", 1, "nowhere"),
        ("zebra.png --device cuda:99", 2, "no device"),
        ("zebra.png --like blank.png", 1, "cannot read settings"),
        ("zebra.png -o out.pdf", 2, "must end in"),
        ("zebra.png -o blank.png", 1, "already exists"),
        ("zebra.png -o zebra.png --overwrite", 1, "the input itself"),
        ("zebra.png -o text.png/out.png", 1, "cannot write"),
        (f"zebra.png -o {'x' * 300}.png", 1, "cannot write"),
        ("zebra.png --progress-gif out.png", 2, ".gif"),
        (".", 2, "needs -o"),
        ("zebra.png --prompt horse", 2, "--class takes any English text"),
        ("zebra.png blank.png -o out.png", 2, "-o names a folder"),
        ("zebra.png blank.png -o -", 2, "-o names a folder"),
        ("zebra.png blank.png --progress-gif out.gif", 2, "for a single sketch"),
        (". . -o ../out", 2, "the same name"),
        ("zebra.png -o - -n 2", 2, "one picture"),
        ("-", 2, "needs -o"),
        ("- - -o out", 2, "give - once"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(cli, zebra, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(zebra.parent)
    Image.new("RGB", (64, 64), "white").save("blank.png")
    for name, content in {"empty.png": b"", "cut.png": zebra.read_bytes()[:5000], "text.png": b"hello"}.items():
        (zebra.parent / name).write_bytes(content)
    before = {path: path.read_bytes() for path in zebra.parent.iterdir()}

    run = cli("translate", *arguments.split(), *([] if "--device" in arguments else ["--device", "cpu"]))
    assert (run.status, run.out, run.err.count("\n")) == (status, "", 1)
    assert cause in run.err
    assert {path: path.read_bytes() for path in zebra.parent.iterdir()} == before


def test_a_seed_repeats_in_the_command_and_the_library(cli, zebra, translator):
    first, again, other = (
        cli("translate", zebra, "--class", "zebra", "--seed", seed, *QUICK).out.strip() for seed in (5, 5, 6)
    )
    assert again.endswith("zebra.photo-2.png")
    assert np.array_equal(pixels(first), pixels(again))
    assert not np.array_equal(pixels(first), pixels(other))
    result = translator.translate(zebra, class_name="zebra", seed=5, steps=2, size=96)
    assert np.array_equal(result.image, pixels(first))


def test_variants_a_sheet_a_gif_and_json(cli, zebra, tmp_path):
    out = tmp_path / "ünïcode 斑马" / "out.jpg"
    run = cli("translate", zebra, "-n", 2, "-o", out, "--progress-gif", tmp_path / "forming.gif", "--json", *QUICK)
    report = json.loads(run.out)
    assert sorted(os.listdir(out.parent)) == ["out.jpg", "out.sheet.jpg", "out.v2.jpg"]
    assert [result["seed"] for result in report["results"]] == [0, 1]
    assert read_record(out.with_name("out.v2.jpg"))["seed"] == 1
    assert report["results"][0]["chosen_class"] == "zebra"
    assert "Class: zebra" in run.err
    assert Image.open(report["sheet"]).width > 3 * Image.open(out).width
    assert Image.open(report["progress_gif"]).n_frames >= 3


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp"])
def test_like_repeats_a_result_and_other_flags_outrank_it(cli, zebra, tmp_path, suffix):
    first, again, changed = (tmp_path / f"{name}{suffix}" for name in ("first", "again", "changed"))
    cli("translate", zebra, "--class", "zèbre", "--style", "oil", "--seed", 3, "--fidelity", 0.8, "-o", first, *QUICK)
    cli("translate", zebra, "--like", first, "-o", again, "--device", "cpu")
    cli("translate", zebra, "--like", first, "-o", changed, "--device", "cpu", "--seed", 0)
    assert again.read_bytes() == first.read_bytes()
    assert read_record(changed) == read_record(first) | {"seed": 0}


def test_an_interrupted_write_leaves_the_old_file(zebra, translator, monkeypatch):
    result, old = translator.translate(zebra, steps=1, size=64), zebra.with_name("old.png")
    old.write_bytes(b"precious")

    def interrupted(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupted)
    with pytest.raises(KeyboardInterrupt):
        result.save(old, overwrite=True)
    assert old.read_bytes() == b"precious"
    assert sorted(os.listdir(zebra.parent)) == ["old.png", "zebra.png"]


def test_the_library_never_replaces_the_sketch(zebra, translator):
    with pytest.raises(sketch2photo.OutputError, match="the input itself"):
        translator.translate(zebra, steps=1, size=64).save(zebra, overwrite=True)
    assert zebra.read_bytes() == (tiny.EXAMPLES / "zebra.png").read_bytes()


def test_none_means_the_default():
    assert sketch2photo.Options(seed=None, fidelity=None, method=None, preset=None, raw=None) == sketch2photo.Options()


@pytest.mark.usefixtures("tiny_weights")
@pytest.mark.parametrize(
    ("edits", "status"),
    [({"seed": None, "fidelity": None, "style_from": None}, 0), ({"layers": 5}, 2), ({"method": None}, 1)],
)
def test_like_takes_a_record_that_was_edited(cli, zebra, edits, status):
    record = {"method": "masksketch", "class_name": "hen", "steps": 1} | edits
    edited = save_image(Image.new("RGB", (8, 8)), zebra.with_name("edited.png"), record, overwrite=False)
    assert cli("translate", zebra, "--like", edited, "--device", "cpu").status == status
