import errno
import hashlib
import io
import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import pytest
import tiny
import torch

from sketch2photo import WeightsError
from sketch2photo.weights import catalogue, hub, install, store
from sketch2photo.weights.catalogue import CLIP, MASKGIT, Download, OnHub


@pytest.fixture(autouse=True)
def tiny_releases(monkeypatch):
    releases = {name: {part: [tiny.CONFIGS[part]] for part in parts} for name, parts in install.RELEASED.items()}
    monkeypatch.setattr(install, "RELEASED", releases)
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)


@pytest.fixture
def upstream(server, checkpoints, monkeypatch):
    """`maskgit`, with its two files on the loopback server."""
    parts = ("tokenizer", "transformer")
    for part in parts:
        server.replies[f"/{part}"] = [(200, (checkpoints / tiny.FILES["torch"][part]).read_bytes(), None)]
    entry = replace(MASKGIT, downloads=tuple(Download(part, (f"{server.url}/{part}",)) for part in parts))
    monkeypatch.setitem(catalogue.CATALOGUE, "maskgit", entry)
    return entry


def saved(thing):
    torch.save(thing, buffer := io.BytesIO())
    return buffer.getvalue()


def folder_contents():
    return {
        path.name: path.read_bytes()
        for path in MASKGIT.path.parent.iterdir()
        if path.is_file() and path.suffix != ".lock"
    }


def test_both_layouts_in_any_order_install_the_same_tensors(cli, checkpoints):
    states = []
    for names in (
        ["tokenizer_tiny.ckpt", "maskgit_tiny.ckpt"],
        ["maskgit_tiny_checkpoint", "tokenizer_tiny_checkpoint"],
    ):
        assert cli("weights", "import", "maskgit", *(checkpoints / name for name in names)).status == 0
        states.append({name: network.state_dict() for name, network in store.load(MASKGIT).items()})
    torch.testing.assert_close(*states, atol=0, rtol=0)
    assert "maskgit      installed" in cli("weights", "list").out


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def bad_files(good, sprung):
    state = torch.load(io.BytesIO(good))["state_dict"]
    return {
        "is empty": b"",
        "truncated": good[: len(good) // 2],
        "not a MaskGIT or VQGAN checkpoint": b"\x89PNG\r\n\x1a\n" + bytes(100),
        "web page": b"\n<!DOCTYPE html><title>Sign in</title>",
        "could run code": saved({"state_dict": state, "extra": Trap(sprung)}),
        "refused": pickle.dumps(Trap(sprung), 2),
        "not a checkpoint of maskgit": saved({"weight": torch.ones(1)}),
        "is (5, 32) but should be (37, 32)": saved(state | {"pos_emb": torch.ones(5, 32)}),
        "bias is missing": saved({key: tensor for key, tensor in state.items() if key != "bias"}),
        "not finite": saved(state | {"bias": state["bias"] / 0}),
    }


def test_a_bad_file_is_named_and_changes_nothing(tiny_weights, cli, checkpoints, tmp_path, server, upstream):
    before, sprung = folder_contents(), tmp_path / "sprung"
    for cause, content in bad_files((checkpoints / "maskgit_tiny.ckpt").read_bytes(), sprung).items():
        (tmp_path / "bad.ckpt").write_bytes(content)
        imported = cli("weights", "import", "maskgit", checkpoints / "tokenizer_tiny.ckpt", tmp_path / "bad.ckpt")
        server.replies["/transformer"] = [(200, content, None)]
        downloaded = cli("weights", "download", "maskgit", "--force")
        assert (imported.status, downloaded.status, imported.err.count("\n")) == (1, 1, 1)
        assert cause in imported.err
        assert cause in downloaded.err
        assert "weights import maskgit" in downloaded.err
    assert folder_contents() == before
    assert not sprung.exists()


def test_import_needs_every_part_of_the_right_model(cli, checkpoints):
    assert "needs one file each" in cli("weights", "import", "maskgit", checkpoints / "maskgit_tiny.ckpt").err
    assert "holds a vqgan" in cli("weights", "import", "maskgit", checkpoints / "taming_tiny.ckpt").err
    assert "No such file" in cli("weights", "import", "vqgan", checkpoints / "absent").err
    assert cli("weights", "import", "maskgti", "x").status == 2
    assert not MASKGIT.installed()


def test_a_broken_transfer_is_retried(upstream, server):
    whole = server.replies["/transformer"][0]
    server.replies["/transformer"] = [(503, b"", None), (200, whole[1], 1000), whole]
    install.download(upstream)
    store.verify(upstream)
    assert list(folder_contents()) == ["maskgit.safetensors"]


@pytest.mark.parametrize("failure", [(404, b"", None), (200, b"<html>Sign in</html>", None)])
def test_a_finished_file_is_not_downloaded_again(upstream, server, failure):
    good, server.replies["/transformer"] = server.replies["/transformer"], [failure]
    with pytest.raises(WeightsError):
        install.download(upstream)
    server.replies["/transformer"] = good
    install.download(upstream)
    assert server.requests.count("/tokenizer") == 1
    assert not any(path.is_dir() for path in upstream.path.parent.iterdir())


@pytest.mark.parametrize(("reply", "cause"), [((404, b"", None), "404"), ((200, bytes(5000), 10), "broke off")])
def test_a_dead_link(upstream, server, reply, cause):
    server.replies["/transformer"] = [reply]
    with pytest.raises(WeightsError, match=f"{cause}.*weights import maskgit"):
        install.download(upstream)
    assert folder_contents() == {}


def test_a_wrong_hash_moves_on_to_the_mirror(server, checkpoints):
    good = (checkpoints / "taming_tiny.ckpt").read_bytes()
    server.replies.update({"/a": [(200, good[:-1] + b"x", None)], "/b": [(200, good, None)]})
    item = Download("vqgan", (f"{server.url}/a", f"{server.url}/b"), hashlib.sha256(good).hexdigest())
    with pytest.raises(WeightsError, match="wrong hash"):
        install.download(replace(catalogue.VQGAN, downloads=(replace(item, urls=item.urls[:1]),)))
    install.download(replace(catalogue.VQGAN, downloads=(item,)))
    assert catalogue.VQGAN.installed()


def test_a_full_disk(tiny_weights, upstream, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = folder_contents()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(WeightsError, match=r"No space left.*weights import"):
        install.download(upstream, again=True)
    assert folder_contents() == before


def test_of_two_at_once_only_one_downloads(upstream, server):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(install.download, [upstream] * 2))
    assert server.requests == ["/tokenizer", "/transformer"]


def test_a_named_method_downloads_what_it_needs(upstream, cli, zebra):
    assert cli("translate", zebra, "--method", "masksketch", "--class", "hen", "--steps", 1).status == 0


def test_recorded_ranges_reject_other_values_but_allow_for_rounding(upstream):
    fingerprinted = replace(upstream.downloads[1], ranges=MASKGIT.downloads[1].ranges)
    with pytest.raises(WeightsError, match="not those of the released model"):
        install.download(replace(upstream, downloads=(upstream.downloads[0], fingerprinted)))
    ranges = json.loads(files("sketch2photo").joinpath("data", fingerprinted.ranges).read_text())["ranges"]
    install.check_ranges({key: torch.tensor(pair) * 1.0001 + 5e-5 for key, pair in ranges.items()}, ranges)


def test_verify_finds_one_changed_byte(tiny_weights, cli):
    assert "maskgit      ok" in cli("weights", "verify").out
    content = bytearray(MASKGIT.path.read_bytes())
    content[-5] ^= 1
    MASKGIT.path.write_bytes(content)
    run = cli("weights", "verify")
    assert (run.status, "maskgit --force" in run.err, "vqgan        ok" in run.out) == (1, True, True)


def test_a_damaged_file_is_not_blamed_on_precision(tiny_weights, cli, zebra):
    content = MASKGIT.path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    MASKGIT.path.write_bytes(content[:start] + b"\xff" * 40_000 + content[start + 40_000 :])
    run = cli("translate", zebra, "--method", "masksketch", "--class", "hen", "--steps", 1, "--device", "cpu")
    assert run.status == 1
    assert "maskgit.safetensors is damaged" in run.err


def test_a_truncated_tokenizer_is_named(cli, zebra, tmp_path, monkeypatch):
    (cut := tmp_path / "tokenizer.json").write_bytes(hub.fetch(CLIP)[1].read_bytes()[:1000])
    cached = OnHub.cached
    monkeypatch.setattr(OnHub, "cached", lambda entry, file: cut if file == cut.name else cached(entry, file))
    for run in (cli("weights", "verify"), cli("translate", zebra, "--steps", 1, "--device", "cpu")):
        assert run.status == 1
        assert f"{cut} is damaged" in run.err


def test_a_truncated_installation_is_explained(tiny_weights):
    MASKGIT.path.write_bytes(MASKGIT.path.read_bytes()[:-100])
    with pytest.raises(WeightsError, match=r"damaged.*--force"):
        store.load(MASKGIT)


@pytest.mark.slow
def test_a_failed_clip_download_says_what_to_do_and_a_cached_one_needs_no_network(server, zebra, tmp_path, translator):
    translator.translate(zebra, method="clip-layers", steps=1)  # fills the usual cache

    def run(**environment):
        command = [sys.executable, "-m", "sketch2photo", "translate", zebra, "--steps", "1", "--size", "64"]
        environment = os.environ | {"HF_ENDPOINT": server.url} | environment
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert (run().returncode, server.requests) == (0, [])
    failed = run(HF_HUB_CACHE=str(tmp_path / "empty"))
    assert failed.returncode == 1
    assert "Traceback" not in failed.stderr
    assert "weights download clip" in failed.stderr.splitlines()[-1]
