"""The loops on other devices, with full-size random weights. Nothing here downloads."""

from dataclasses import dataclass, field

import numpy as np
import pytest
import tiny
import torch
from PIL import Image
from pretend_gpu import DEVICE, PretendGpu

from benchmarks.stand_ins import random_translator
from sketch2photo.runtime.backend import Backend
from sketch2photo.runtime.kernels import has_bfloat16

METHODS = ["masksketch", "clip-vqgan", "clip-layers"]
ZEBRA = tiny.EXAMPLES / "zebra.png"


def picture(translator, method, steps, **options):
    result = translator.translate(ZEBRA, method=method, class_name="zebra", steps=steps, **options)
    return np.asarray(result.image, float)


@dataclass(frozen=True)
class Watching(Backend):
    """Notes the shapes that reach compiled networks. Each new one costs a CUDA graph."""

    shapes: set = field(default_factory=set, compare=False)

    def compiled(self, function):
        def note(*inputs):
            self.shapes.add(tuple(tensor.shape for tensor in inputs if torch.is_tensor(tensor)))

        if isinstance(function, torch.nn.Module):  # its other methods stay within reach, as when it is compiled
            function.register_forward_pre_hook(lambda module, inputs: note(*inputs))
            return function
        return lambda *inputs: note(*inputs) or function(*inputs)


def pretend_translator():
    translator = random_translator("cpu")
    precision = "bf16" if has_bfloat16() else "fp32"  # emulated at full size, bf16 takes many minutes a test
    translator.backend = translator.model_cache.backend = Watching(DEVICE, precision)
    return translator


def test_the_pretend_gpu_has_a_gpus_rules():
    with PretendGpu() as gpu:
        there = torch.nn.Linear(2, 2).to(DEVICE)(torch.ones(2, device=DEVICE)).detach()
        with pytest.raises(AssertionError, match="two devices"):
            there + torch.ones(2)
        with pytest.raises(AssertionError, match="numpy"):
            there.numpy()
        assert (there.device, gpu.reads) == (DEVICE, 0)
        assert there.cpu().numpy()[0] == float(there[0])
        assert gpu.reads == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "steps", "size"), [("masksketch", 3, 256), ("clip-vqgan", 3, 64), ("clip-layers", 8, 256)]
)
def test_steps_keep_to_the_device_and_never_read_a_value_back(method, steps, size):
    reads = []
    with PretendGpu() as gpu:
        picture(pretend_translator(), method, steps, size=size, on_step=lambda step: reads.append(gpu.reads))
    assert reads == [reads[0]] * steps


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"objects": ["zebra@0,0,0.5,1", "horse@0.5,0,1,1"], "setting": "a snowy forest at night"},
        {"background": "transparent", "reference": tiny.EXAMPLES / "results" / "teapot.jpg"},
    ],
)
def test_scenes_and_backgrounds_keep_to_the_device(options):
    with PretendGpu() as gpu:
        pretend_translator().translate(ZEBRA, method="clip-layers", steps=4, size=256, **options)
    assert gpu.reads  # the pictures came from there


@pytest.mark.slow
def test_another_sketch_of_the_same_size_brings_no_new_shapes():
    with PretendGpu():
        translator, shapes = pretend_translator(), []
        for seed, name in enumerate(("zebra", "teapot")):
            sketch = Image.open(tiny.EXAMPLES / f"{name}.png").resize((512, 384))
            translator.translate(sketch, method="clip-layers", class_name=name, preset="draft", seed=seed)
            shapes.append(set(translator.backend.shapes))
    assert shapes[0]
    assert shapes[1] == shapes[0]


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


@pytest.mark.cuda
@pytest.mark.parametrize(("precision", "compile"), [("fp32", False), ("auto", False), ("auto", True)])
def test_the_plan_and_first_picture_on_cuda_agree_with_the_cpu(precision, compile):
    """DINOv2, the planner and the painter, without the loop that magnifies their rounding."""

    def preview(translator, seed):
        return np.asarray(translator.preview(ZEBRA, class_name="zebra", seed=seed).image, float)

    cpu = random_translator("cpu", "fp32")
    expected = preview(cpu, 0)
    found = preview(random_translator("cuda", precision, compile), 0)
    assert np.abs(found - expected).mean() < 0.5 * np.abs(preview(cpu, 1) - expected).mean()
