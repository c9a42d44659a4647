"""The page on real models, and the `ui` command in a process of its own."""

import os
import shlex
import signal
import socket
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from sketch2photo.output.result import read_record

pytestmark = pytest.mark.slow

UI = [sys.executable, "-m", "sketch2photo", "ui", "--port", "0", "--device", "cpu"]


def test_draw_translate_download_and_repeat_with_the_command(visitor, serving, translator, cli, monkeypatch):
    user, subject = visitor.visit(serving(translator)), "<b>it's</b> a $(tent)"
    user.draw((0.2, 0.8), (0.5, 0.2), (0.8, 0.8), (0.2, 0.8))
    user.set(class_name=subject, variants=2, steps=2, size=128)
    user.translate()
    result = user.download()
    assert read_record(result)["class_name"] == subject

    user.download("this sketch")
    monkeypatch.chdir(user.folder)
    assert cli(*shlex.split(user.command.inner_text())[1:], "-o", "again.png", "--device", "cpu").out
    assert np.array_equal(Image.open("again.png"), Image.open(result))
    assert read_record(user.folder / "again.png") == read_record(result)
    assert read_record(user.folder / "again.v2.png")["seed"] == 1


@pytest.mark.usefixtures("tiny_weights")
@pytest.mark.parametrize(("method", "size"), [("masksketch", 256), ("clip-vqgan", 64)])
def test_the_papers_methods_run_from_the_page(visitor, serving, translator, method, size):
    user = visitor.visit(serving(translator), live=True)
    user.set(method=method, class_name="hen", steps=2, size=size)
    user.draw()
    user.translate()
    result = user.download()
    assert (read_record(result)["method"], Image.open(result).size) == (method, (size, size * 3 // 4))
    assert np.asarray(Image.open(result)).std() > 0


def test_ctrl_c_during_a_run_is_quiet_and_the_page_says_so(visitor):
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job would ignore Ctrl-C
    with subprocess.Popen(UI, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=heeding) as server:
        try:
            user = visitor.visit(server.stdout.readline().strip(), live=True)
            user.set(steps=10_000, size=128)
            user.draw()
            expect(user.page.get_by_alt_text("Result")).to_be_visible()
            user.press("Translate")
            expect(user.status).to_contain_text("Using clip-layers")
            server.send_signal(signal.SIGINT)
            expect(user.error).to_contain_text("sketch2photo was stopped")
            assert server.communicate()[1].splitlines()[-1].endswith("Ctrl-C ends the server.")
        finally:
            server.kill()
    user.press("Translate")
    expect(user.error).to_contain_text("Is `sketch2photo ui` running?")


def test_a_first_start_whose_download_fails_says_what_to_do(server, tmp_path):
    environment = os.environ | {"HF_ENDPOINT": server.url, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "0"}
    failed = subprocess.run(UI, env=environment, capture_output=True, text=True)
    assert (failed.returncode, failed.stdout, bool(server.requests)) == (1, "", True)
    assert "Traceback" not in failed.stderr
    assert "sketch2photo weights download" in failed.stderr.splitlines()[-1]


def test_a_taken_port_and_a_missing_extra_are_explained(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another with --port" in cli("ui", "--port", taken.getsockname()[1]).err
    monkeypatch.setattr("sketch2photo.cli.ui.find_spec", lambda name: None)
    assert "pip install '.[ui]'" in cli("ui").err
