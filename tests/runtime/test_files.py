import errno
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sketch2photo import OutputError
from sketch2photo.output.result import save_image
from sketch2photo.runtime import files

NOISE = Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8))


@pytest.mark.parametrize("name", ["old.jpg", "old.png", "old.webp"])
def test_a_short_write_leaves_the_old_file(tmp_path, name):
    resource = pytest.importorskip("resource")
    (tmp_path / name).write_bytes(b"precious")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))  # as on a nearly full disk, a write takes what fits
    try:
        with pytest.raises(OutputError, match="cannot write"):
            save_image(NOISE, tmp_path / name, None, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: b"precious"}


@pytest.mark.parametrize("hard_links", [True, False])
def test_a_name_taken_after_the_last_check_is_not_replaced(tmp_path, monkeypatch, hard_links):
    def fat(*arguments):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    if not hard_links:
        monkeypatch.setattr(os, "link", fat)
    save_image(NOISE, tmp_path / "free.png", None, overwrite=False)
    monkeypatch.setattr(files, "_check_free", lambda path, *arguments: path.write_bytes(b"theirs"))
    with pytest.raises(OutputError, match="exists"):
        save_image(NOISE, tmp_path / "taken.png", None, overwrite=False)
    assert (tmp_path / "taken.png").read_bytes() == b"theirs"
    assert Image.open(tmp_path / "free.png").tobytes() == NOISE.tobytes()
    assert len(os.listdir(tmp_path)) == 2


def test_a_folder_that_windows_refuses_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def refuse(path, *arguments):
        tries.append(Path(path))
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as windows:
        windows.setattr(os, "open", refuse)
        windows.setattr(tempfile, "TMP_MAX", 100)
        windows.setattr(tempfile, "_os", type("os", (), {"name": "nt", "__getattr__": lambda _, n: getattr(os, n)})())
        with pytest.raises(OutputError, match="Access is denied"):
            files.check_writable(tmp_path / "out.png", overwrite=False)
    assert [path.parent for path in tries] == [tmp_path]
