"""A tiny training run, on discs whose masks are known."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from sketch2photo.models.painter import PainterConfig
from sketch2photo.models.planner import PlannerConfig
from sketch2photo.weights.enlarger import load_enlarger
from sketch2photo.weights.trained import load_trained
from weights.training import __main__ as training
from weights.training import fit, pairs, train_enlarger
from weights.training.backbone import SIDE, resized
from weights.training.drawings import draw

CPU = torch.device("cpu")
DISCS = {"apple": (220, 30, 30), "orange": (240, 140, 20)}


def segment(photos, likelihoods):
    red, _, blue = resized(photos, SIDE).unbind(1)
    return (red > blue + 0.3).float(), torch.full([len(photos)], 0.9)


@pytest.mark.slow
def test_training_learns_goes_on_where_it_stopped_and_writes_weights_that_load(tmp_path, monkeypatch):
    for label, colour in DISCS.items():
        for number, box in enumerate([(40, 40, 200, 200), (70, 30, 230, 180)]):
            photo, sketch = Image.new("RGB", (256, 256), (60, 110, 160)), Image.new("RGB", (256, 256), "white")
            ImageDraw.Draw(photo).ellipse(box, colour)
            ImageDraw.Draw(sketch).ellipse(box, outline="black", width=3)
            for image, name in ((photo, f"photos/{label}/{number}.jpg"), (sketch, f"sketches/{label}/{number}-1.png")):
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                image.save(tmp_path / name)
    monkeypatch.setattr("weights.training.train_planner.BATCH", 2)
    monkeypatch.setattr(fit, "WARM_UP", 1)

    def train(steps):
        recipe = training.Recipe(PlannerConfig(64, 1, 4), PainterConfig((32, 32, 32)), steps, steps, steps)
        training.train(*(tmp_path / name for name in ("photos", "sketches", "work", "out")), recipe, segment)
        return load_trained(CPU, tmp_path / "out")

    first = train(2)
    assert first.planner.tokens_out.weight.any()  # it starts at zero, as does the next
    assert first.painter.pixels_out.weight.any()
    red, green, blue = first.looks.subjects[first.looks.labels == 0, -4:-1].mean(0) / 8 + 0.5
    assert (red, green, blue) == pytest.approx(np.array(DISCS["apple"]) / 255, abs=0.06)

    monkeypatch.setattr(pairs, "draw", lambda *arguments, **keywords: pytest.fail("a pair was made again"))
    assert torch.equal(train(2).painter.pixels_out.weight, first.painter.pixels_out.weight)
    assert not torch.equal(train(3).painter.pixels_out.weight, first.painter.pixels_out.weight)


def test_the_enlarger_trains_and_writes_weights_that_load(tmp_path, monkeypatch):
    Image.fromarray(np.random.default_rng(0).integers(256, size=(128, 128, 3), dtype=np.uint8)).save(tmp_path / "a.jpg")
    arguments = [tmp_path, "--work", tmp_path, "--out", tmp_path / "out", "--steps", 2]
    monkeypatch.setattr("sys.argv", ["train_enlarger", *map(str, arguments)])
    monkeypatch.setattr(train_enlarger, "tune_memory", lambda: None)
    train_enlarger.main()
    assert load_enlarger(tmp_path / "out").pixels_out.weight.any()  # it starts at zero


@pytest.mark.parametrize("seed", range(8))
def test_a_drawing_follows_its_mask_and_keeps_its_gap(seed):
    radius = np.hypot(*(np.indices((SIDE, SIDE)) - SIDE / 2))
    ring = np.float32((radius > 40) & (radius < 100))
    photo = np.uint8(ring[..., None] * (200, 60, 40) + 30)
    drawing, mask = draw(photo, ring, np.ones((16, 16), np.float32), np.random.default_rng(seed), scene=False)
    assert np.abs(mask - ring).mean() < 0.1
    assert mask[SIDE // 2, SIDE // 2] == 0
    assert drawing[np.abs(radius - 100) < 14].min() < 200 < drawing[radius > 125].min()
