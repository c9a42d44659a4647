"""Installing MaskGIT and VQGAN, from the user's files or by download. A failure leaves what was installed."""

import json
import logging
import shutil
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from sketch2photo.errors import Sketch2PhotoError, WeightsError
from sketch2photo.models.parts import State, renamed
from sketch2photo.models.tokenizer import TokenizerConfig
from sketch2photo.models.transformer import TransformerConfig
from sketch2photo.models.vqgan import VqganConfig
from sketch2photo.runtime.files import check_writable, remove_files
from sketch2photo.weights import store
from sketch2photo.weights.catalogue import Converted, Download
from sketch2photo.weights.checkpoints import read_checkpoint

RETRIES = 2

# For each name and part, the architectures that upstream released.
RELEASED: dict[str, dict[str, list[Any]]] = {
    "maskgit": {"tokenizer": [TokenizerConfig()], "transformer": [TransformerConfig(grid=16)]},
    "maskgit-512": {"tokenizer": [TokenizerConfig()], "transformer": [TransformerConfig(grid=32)]},
    "vqgan": {"vqgan": [VqganConfig(codes=16384), VqganConfig(codes=1024)]},
}
# A key that only this part's checkpoints have.
_PART_BY_KEY = {"quantizer.codebook.weight": "tokenizer", "pos_emb": "transformer", "quant_conv.weight": "vqgan"}


def import_files(entry: Converted, paths: Sequence[Path]) -> None:
    """Install `entry` from its upstream files, in either layout and any order."""
    parts = [_recognise(entry, path) for path in paths]
    found, needed = sorted(part.name for part in parts), sorted(RELEASED[entry.name])
    if found != needed:
        raise WeightsError(f"{entry.name} needs one file each of: {', '.join(needed)}; these are: {', '.join(found)}")
    store.save(entry, parts)


def download(entry: Converted, *, again: bool = False) -> None:
    """Install `entry` from upstream unless it is there. Of several processes, one downloads and the rest wait."""
    if entry.installed() and not again:
        return
    scratch = entry.path.with_name(f".{entry.name}.download")
    try:
        check_writable(entry.path, overwrite=True)  # on Windows the lock would wait for ever on a read-only folder
        entry.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(scratch.with_suffix(".lock")):
            if entry.installed() and not again:
                return
            # An earlier try's files are kept if they passed their checks, which `_download_part` marks.
            passed = {scratch / mark.stem for mark in scratch.glob("*.passed")}
            remove_files(set(scratch.glob("*")) - passed)
            store.save(entry, [_download_part(entry, item, scratch) for item in entry.downloads])
            shutil.rmtree(scratch, ignore_errors=True)
    except (Sketch2PhotoError, OSError) as error:
        sources = " and ".join(item.urls[0] for item in entry.downloads)
        raise WeightsError(
            f"cannot download {entry.name}: {error}. Get {sources} another way, "
            f"then run `sketch2photo weights import {entry.name} FILE...`"
        ) from error


def _download_part(entry: Converted, item: Download, folder: Path) -> store.Part:
    part = _recognise(entry, path := _fetch(item, folder))
    if part.name != item.part:
        raise WeightsError(f"the server sent a {part.name} in place of the {item.part}")
    if item.ranges:
        check_ranges(part.state, json.loads(files("sketch2photo").joinpath("data", item.ranges).read_text())["ranges"])
    path.with_suffix(".passed").touch()
    return part


def _fetch(item: Download, folder: Path) -> Path:
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    causes = []
    for url in item.urls:
        source = pooch.Pooch(folder, "", {item.part: item.sha256}, {item.part: url}, retry_if_failed=RETRIES)
        try:
            return Path(source.fetch(item.part, downloader=pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 20)))
        except requests.HTTPError as error:
            causes.append(str(error))
        except requests.RequestException as error:
            causes.append(f"the connection to {url} failed or broke off ({type(error).__name__})")
        except ValueError:
            causes.append(f"{url} sent a file with the wrong hash")
    raise WeightsError("; ".join(causes))


def check_ranges(state: State, ranges: dict[str, list[float]]) -> None:
    """Compare each tensor's extremes with those recorded, which were printed to about four decimals."""
    for key, recorded in ranges.items():
        if not torch.allclose(torch.stack(state[key].aminmax()), torch.tensor(recorded), rtol=1e-3, atol=1e-3):
            raise WeightsError(f"the values of {key} are not those of the released model")


def _recognise(entry: Converted, path: Path) -> store.Part:
    state = read_checkpoint(path)
    name = next((part for key, part in _PART_BY_KEY.items() if key in state), None)
    if name not in RELEASED[entry.name]:
        raise WeightsError(f"{path} is not a checkpoint of {entry.name}" + (f": it holds a {name}" if name else ""))
    candidates = [store.Part(name, config, state) for config in RELEASED[entry.name][name]]
    part = next((part for part in candidates if not _mismatch(part)), None)
    if part is None:
        raise WeightsError(f"{path} is not the {name} of {entry.name}: {_mismatch(candidates[0])}")
    if broken := next((key for key, tensor in state.items() if not tensor.isfinite().all()), None):
        raise WeightsError(f"{path} is damaged: {broken} holds values that are not finite")
    return part


def _mismatch(part: store.Part) -> str | None:
    """The first way in which the part's tensors do not fit its architecture."""
    network, _ = store.ARCHITECTURES[part.name]
    with torch.device("meta"):
        expected = {key: tuple(tensor.shape) for key, tensor in network(part.config).state_dict().items()}
    actual = {key: tuple(tensor.shape) for key, tensor in renamed(part.state, network.RENAMES).items()}
    for key in sorted(expected | actual):
        if actual.get(key) != expected.get(key):
            return f"{key} is {actual.get(key, 'missing')} but should be {expected.get(key, 'absent')}"
    return None
