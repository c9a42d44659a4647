import shutil

import pytest
import tiny
import torch

from sketch2photo import Sketch2PhotoError
from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.styles import embed_folder


def test_a_style_folder_is_cached_by_content(embedder, tmp_path, monkeypatch):
    folder = tiny.sketch_folder(tmp_path / "style", "a.png", "b.png")
    first = embed_folder(embedder, folder, "image")
    seen = []
    monkeypatch.setattr(Embedder, "embed_image", lambda clip, image: seen.append(image) or torch.zeros(512))
    moved = shutil.move(folder, tmp_path / "moved")
    assert torch.equal(embed_folder(embedder, moved, "image"), first)
    shutil.copy(tiny.EXAMPLES / "zebra.png", moved / "a.png")
    assert torch.equal(embed_folder(embedder, moved, "image"), torch.stack([torch.zeros(512), first[1]]))
    assert len(seen) == 1


def test_a_bad_image_in_a_style_folder_is_named(translator, zebra):
    (zebra.parent / "broken.jpg").write_bytes(b"words")
    with pytest.raises(Sketch2PhotoError, match=r"broken\.jpg is not an image"):
        translator.translate(zebra, style_from=zebra.parent)


@pytest.mark.parametrize("option", ["sketch_style_from", "style_from"])
def test_results_saved_among_the_drawings_do_not_change_the_style(translator, zebra, option):
    options = {option: zebra.parent, "class_name": "zebra", "steps": 1, "size": 64}
    first = translator.translate(zebra, **options)
    first.save(zebra.with_name("zebra.photo.png"))
    again = translator.translate(zebra, **options)
    assert (again.settings, again.image) == (first.settings, first.image)
