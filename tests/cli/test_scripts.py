"""What scripts rely on: several inputs, pipes, silence and JSON. On the tiny MaskGIT."""

import io
import json
import os
import subprocess
import sys

import pytest
import tiny
from folders import TINY
from PIL import Image

from sketch2photo.output.result import read_record

pytestmark = pytest.mark.usefixtures("tiny_weights")
TENCH = ("--class", "tench", *TINY)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tiny.sketch_folder(tmp_path, "a.png", "b.png", "x/a.png", "y/a.png"))
    return tmp_path


def test_several_inputs_go_on_past_a_bad_one(cli, here):
    run = cli("translate", "a.png", "gone.png", "x/a.png", "x", "y", "-o", "out", "--json", *TENCH)
    first, gone, second, *folders = map(json.loads, run.out.splitlines())
    assert run.status == 1
    assert gone == {"input": "gone.png", "error": "gone.png does not exist", "type": "SketchError"}
    assert [os.path.split(made["results"][0]["path"])[1] for made in (first, second)] == [
        "a.photo.png",
        "a.photo-2.png",
    ]
    assert [(folder["input"], folder["made"]) for folder in folders] == [("x", 1), ("y", 1)]
    assert read_record(here / "out" / "y" / "a.png")["class_name"] == "tench"
    assert run.err.count("Using masksketch.") == 1


def test_a_wildcard_does_not_translate_earlier_results(cli):
    cli("translate", "a.png", *TENCH)
    assert cli("translate", "a.photo.png", "b.png", *TENCH).out == "b.photo.png\n"


def test_a_pipe_gives_the_bytes_that_a_file_does(cli, here, monkeypatch):
    cli("translate", "a.png", *TENCH)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((here / "a.png").read_bytes())))
    monkeypatch.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO()))
    assert cli("translate", "-", "-o", "-", *TENCH).status == 0
    assert stdout.buffer.getvalue() == (here / "a.photo.png").read_bytes()


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs /dev/stdin")
def test_prepare_pipes_but_never_replaces_the_file_behind_stdin(here):
    def prepare(*arguments):
        with (here / "a.png").open("rb") as stdin:
            command = [sys.executable, "-m", "sketch2photo", "prepare", "-", *arguments]
            return subprocess.run(command, stdin=stdin, capture_output=True)

    assert Image.open(io.BytesIO(prepare("-o", "-").stdout)).size == Image.open("a.png").size
    assert b"the input itself" in prepare("-o", "a.png", "--overwrite").stderr


def test_a_log_gets_no_bar_and_quiet_leaves_only_errors(cli):
    assert cli("translate", "a.png", "gone.png", "-q", *TENCH).err == "error: gone.png does not exist\n"
    assert cli("translate", "a.png", *TENCH).err == "Using masksketch.\nClass: tench (0). Name another with --class.\n"


@pytest.mark.parametrize("arguments", ["translate a.png --size 9", "translate a.png --nonsense", "evaluate"])
def test_wrong_usage_is_json_too(cli, arguments):
    run = cli(*arguments.split(), "--json")
    failure = json.loads(run.out)
    assert (run.status, failure["type"], run.err) == (2, "UsageError", f"error: {failure['error']}\n")
