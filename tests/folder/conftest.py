import json

import pytest
import tiny
from folders import TINY


@pytest.fixture
def sketches(tmp_path):
    return tiny.sketch_folder(tmp_path / "in", "goldfish/a.png", "goldfish/a.jpg", "n01440764/b.png")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(tiny_weights, cli, sketches, out):
    def translate(*arguments):
        outcome = cli("translate", sketches, "-o", out, "--class-from-folder", "--json", *TINY, *arguments)
        summary = json.loads(outcome.out)
        return outcome.status, summary["made"], summary["skipped"], summary["failed"]

    return translate
