"""The loops on other devices, with full-size random weights. Nothing here downloads."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch

from benchmarks.stand_ins import random_translator
from sketch2photo import Options
from sketch2photo.clip.embedder import Embedder
from sketch2photo.methods.clip_layers import method as clip_layers
from sketch2photo.runtime.backend import Backend
from sketch2photo.sketch.jobs import read_job

METHODS = ["masksketch", "clip-vqgan", "clip-layers"]
ZEBRA = tiny.EXAMPLES / "zebra.png"


def picture(translator, method, steps, **options):
    result = translator.translate(ZEBRA, method=method, class_name="zebra", steps=steps, **options)
    return np.asarray(result.image, float)


def planned_on_the_cpu(options):
    translator = random_translator("cpu")
    models = clip_layers.load(translator.model_cache, translator.resolve(options), [])
    with torch.no_grad():
        work, outcome = clip_layers._planned(models, read_job(ZEBRA, options), options, 512)
    maps = {name: t.to("meta") for name, t in vars(work.layout).items() if torch.is_tensor(t)}
    return replace(work, layout=replace(work.layout, **maps)), outcome


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_steps_keep_to_the_device_and_never_read_a_value_back(method, monkeypatch):
    """The meta device holds no values, so a read fails; and so does a tensor left behind on the CPU."""
    translator, done = random_translator("cpu"), []
    translator.model_cache.backend = Backend(torch.device("meta"), "bf16")
    monkeypatch.setattr(Embedder, "embed_image", lambda clip, image: torch.ones(512))
    options = Options(method=method, class_name="zebra", steps=4)
    if method == "clip-layers":  # it reads its plan back once, before the first step
        work, outcome = planned_on_the_cpu(options)
        monkeypatch.setattr(clip_layers, "_planned", lambda models, *rest: (replace(work, models=models), outcome))

    def on_step(step):
        done.append(step.done)
        if step.done == 4:
            raise InterruptedError

    with suppress(InterruptedError):
        translator.run(translator.resolve(options), read_job(ZEBRA, options).variants(2), on_step)
    assert done == [1, 2, 3, 4]


@pytest.mark.cuda
@pytest.mark.parametrize("method", METHODS)
def test_cuda_agrees_with_the_cpu(method):
    cpu, cuda = (random_translator(device, "fp32") for device in ("cpu", "cuda"))
    expected = picture(cpu, method, 1)
    between_seeds = np.abs(picture(cuda, method, 1, seed=1) - expected).mean()
    assert np.abs(picture(cuda, method, 1) - expected).mean() < 0.5 * between_seeds


@pytest.mark.cuda
@pytest.mark.parametrize("compile", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_bf16_and_cuda_graphs_make_a_picture_with_previews(method, compile):
    previews = []
    made = picture(
        random_translator("cuda", compile=compile), method, 5, on_step=lambda s: previews.append(s.preview())
    )
    assert made.std() > 0
    assert previews[0][0] != previews[-1][0]
