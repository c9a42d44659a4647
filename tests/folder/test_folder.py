"""Folder runs, on the tiny MaskGIT unless a test is about another method."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import tiny
import torch
from folders import RESULTS, TINY, pictures, report
from PIL import Image

from sketch2photo import Sketch2PhotoError, Translator, translate_folder
from sketch2photo.methods.masksketch import method
from sketch2photo.output.result import read_record
from sketch2photo.runtime.model_cache import ModelCache

pytestmark = pytest.mark.usefixtures("tiny_weights")


def test_a_folder_is_mirrored_and_a_second_run_loads_nothing(run, sketches, out, monkeypatch):
    (sketches / "notes.txt").write_text("not a sketch")
    tiny.sketch_folder(sketches, ".hidden.png", ".cache/c.png")
    assert run() == (0, 3, 0, 0)
    assert list(pictures(out)) == RESULTS
    assert [row["chosen_class"] for row in report(out).values()] == ["goldfish (1)", "goldfish (1)", "tench (0)"]

    shutil.copy(out / RESULTS[0], sketches / "goldfish" / "earlier.png")
    monkeypatch.setattr(ModelCache, "get", lambda *arguments: pytest.fail("a model was loaded"))
    assert run("--batch-size", 2) == (0, 0, 3, 0)
    assert [row["chosen_class"] for row in report(out).values()] == ["goldfish (1)", "goldfish (1)", "tench (0)"]


@pytest.mark.parametrize("name", ["clip-layers", "clip-vqgan"])
def test_the_clip_methods_take_folders(sketches, out, translator, name):
    summary = translate_folder(sketches, out, translator=translator, method=name, steps=1, size=64)
    assert (summary.made, list(pictures(out))) == (3, RESULTS)


def test_a_bad_file_is_reported_and_the_rest_go_on(run, sketches, out):
    (sketches / "goldfish" / "0.png").write_bytes(b"not an image")
    assert run("--batch-size", 4) == (1, 3, 0, 1)
    assert "not an image" in report(out)["goldfish/0.png"]["error"]
    assert run("--batch-size", 4) == (1, 0, 3, 1)


def test_a_picture_that_fails_costs_no_other_batch(run, out, monkeypatch):
    generate = method.generate

    def fails_on_tench(models, jobs, *arguments):
        if jobs[0].class_name == "n01440764":
            raise Sketch2PhotoError("not a number")
        return generate(models, jobs, *arguments)

    monkeypatch.setattr(method, "generate", fails_on_tench)
    assert run() == (1, 2, 0, 1)
    assert "not a number" in report(out)["n01440764/b.png"]["error"]


def test_every_label_is_checked_before_a_model_loads(cli, sketches, out, no_models):
    tiny.sketch_folder(sketches, "zebar/z.png")
    outcome = cli("translate", sketches, "-o", out, "--class-from-folder", *TINY)
    assert outcome.status == 2
    assert "did you mean 'zebra'" in outcome.err
    assert not out.exists()


def test_a_picture_depends_on_neither_its_neighbours_nor_the_folders_place(cli, run, sketches, out, tmp_path):
    run()
    shutil.copytree(sketches / "n01440764", tmp_path / "elsewhere" / "n01440764")
    cli("translate", tmp_path / "elsewhere", "-o", tmp_path / "alone", "--class-from-folder", *TINY)
    assert pictures(tmp_path / "alone") == {"n01440764/b.png": pictures(out)["n01440764/b.png"]}
    assert len({read_record(out / name)["seed"] for name in RESULTS}) == 3


@pytest.mark.parametrize("change", [("--seed", 1), ("--steps", 3), ("--fidelity", 0.6), ("--raw",)])
def test_other_settings_are_neither_done_nor_replaced(run, out, change):
    run()
    before = pictures(out)
    assert run(*change) == (1, 0, 0, 3)
    assert pictures(out) == before
    assert run(*change, "--overwrite") == (0, 3, 0, 0)
    assert run(*change) == (0, 0, 3, 0)


def test_a_redrawn_sketch_is_noticed_and_a_cut_result_is_made_again(run, sketches, out):
    run()
    before = pictures(out)
    (out / RESULTS[0]).write_bytes(before[RESULTS[0]][:-100])
    shutil.copy(tiny.EXAMPLES / "volcano.png", sketches / "n01440764" / "b.png")
    assert run() == (1, 1, 1, 1)
    assert pictures(out) == before


def test_more_variants_add_to_earlier_ones(run, out):
    run()
    first = pictures(out)
    assert run("-n", 2) == (0, 3, 0, 0)
    assert first.items() < pictures(out).items()
    assert sorted(os.listdir(out / "n01440764")) == ["b.png", "b.sheet.png", "b.v2.png"]


def test_someone_elses_index_page_is_kept(cli, sketches, out):
    out.mkdir()
    (out / "index.html").write_text("mine")
    assert "already exists" in cli("translate", sketches, "-o", out, "--class", "tench", *TINY).err
    assert (out / "index.html").read_text() == "mine"


def test_a_batch_that_runs_out_of_memory_is_halved(sketches, out, monkeypatch):
    sizes, generate = [], method.generate

    def small_gpu(models, jobs, *arguments):
        sizes.append(len(jobs))
        if len(jobs) > 1:
            raise torch.OutOfMemoryError
        return generate(models, jobs, *arguments)

    monkeypatch.setattr(method, "generate", small_gpu)
    options = {"method": "masksketch", "class_name": "tench", "steps": 2}
    assert translate_folder(sketches, out, translator=Translator("cpu"), batch_size=3, **options).made == 3
    assert sizes == [3, 1, 2, 1, 1]


def test_names_stay_text_in_the_gallery(cli, tmp_path, out, page):
    name = "a#?%<!--<script><img src=x onerror=document.title=1>.png"
    cli("translate", tiny.sketch_folder(tmp_path / "odd", name), "-o", out, "--class", "tench", *TINY)
    page.goto((out / "index.html").as_uri())
    assert page.locator("figcaption").inner_text().startswith(name)
    page.wait_for_function("[...document.images].filter((image) => image.naturalWidth).length === 2")
    assert (page.title(), page.locator("img").count()) == ("sketch2photo results", 2)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="finds the ranks in /proc")
def test_two_ranks_with_one_killed_match_a_single_process(tmp_path, out):
    sketches = tiny.sketch_folder(tmp_path / "many", *(f"{index:02}.png" for index in range(24)))
    (sketches / "bad.png").write_bytes(b"not an image")
    arguments = ["-m", "sketch2photo", "translate", sketches, "--class", "tench", "--method", "masksketch"]
    arguments += ["--steps", "8", "--batch-size", "2", "--device", "cpu", "-o"]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    two_cores = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]  # so, a thread a rank
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--max-restarts", "1"]
    loopback = ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]

    with subprocess.Popen([*two_cores, *torchrun, *loopback, *arguments, out], env=environment) as launcher:
        while len(list(out.glob("*.png"))) < 2:
            assert launcher.poll() is None
            time.sleep(0.01)
        ranks = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        assert len(list(out.glob("*.png"))) < 24
        assert launcher.wait(300) == 0

    assert subprocess.run([sys.executable, *arguments, tmp_path / "single"], env=environment).returncode == 1
    assert len(pictures(out)) == 24
    assert pictures(out) == pictures(tmp_path / "single")
    assert {row["status"] for row in report(out).values()} == {"made", "skipped", "failed"}
    assert len(report(out)) == 25
    assert Image.open(out / "00.png").width == 256


def test_like_repeats_a_folders_run(cli, run, sketches, out, tmp_path):
    run("--seed", 7)
    again = ("translate", sketches, "-o", tmp_path / "again", "--device", "cpu", "--like", out / RESULTS[0])
    assert "made with --class-from-folder; give that again" in cli(*again).err
    assert cli(*again, "--class-from-folder").status == 0
    assert pictures(tmp_path / "again") == pictures(out)
