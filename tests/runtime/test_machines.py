"""Other people's machines, simulated."""

import os
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import pytest
import torch
from torch import nn

from sketch2photo import Sketch2PhotoError, Translator, UsageError
from sketch2photo.methods.masksketch import method
from sketch2photo.runtime import devices, kernels
from sketch2photo.runtime.backend import Backend
from sketch2photo.weights import store

CPU = torch.device("cpu")
TINY = {"method": "masksketch", "class_name": "hen", "steps": 2}
TINY_FLAGS = ("--method", "masksketch", "--class", "hen", "--steps", 1)


@pytest.fixture
def eight_gpus(monkeypatch):
    """Returns the numbers of the selected GPUs, the current one last."""
    selected = [0]

    @contextmanager
    def select(device):
        selected.append(device.index)
        yield
        selected.pop()

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 8)
    monkeypatch.setattr(torch.cuda, "device", select)
    return selected


def test_ranks_take_the_gpu_of_their_number(eight_gpus, monkeypatch):
    trial = devices._try
    monkeypatch.setattr(devices, "_try", lambda device: trial(CPU))
    monkeypatch.setenv("LOCAL_RANK", "5")
    with torch.inference_mode():
        chosen = [str(devices.choose_device(name)) for name in ("auto", "cuda", "cuda:1", "cpu")]
    assert chosen == ["cuda:5", "cuda:5", "cuda:1", "cpu"]


def test_a_rank_asks_its_own_gpu_for_bf16(eight_gpus, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: eight_gpus[-1] == 5)
    assert [Backend(torch.device("cuda", number)).precision_for() for number in (0, 5)] == ["fp32", "bf16"]


@pytest.mark.skipif(torch.cuda.is_available() or torch.backends.mps.is_available(), reason="needs no working GPU")
@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_a_gpu_that_is_counted_but_does_not_work(kind, tiny_weights, cli, zebra, monkeypatch):
    monkeypatch.setattr(
        *((torch.cuda, "device_count") if kind == "cuda" else (torch.backends.mps, "is_available")), lambda: 1
    )
    run = cli("translate", zebra, *TINY_FLAGS)
    assert run.status == 0
    assert run.err.startswith(f"Running on the CPU, since torch {torch.__version__} cannot use {kind}")
    assert run.err.splitlines()[1] == "Using masksketch."
    named = cli("translate", zebra, *TINY_FLAGS, "--device", kind)
    assert (named.status, named.err.count("\n")) == (1, 1)
    with pytest.warns(UserWarning, match="Running on the CPU"):
        assert Translator().backend.device == CPU


def test_the_library_lets_apple_gpus_fall_back_before_torch_is_imported():
    script = "import os, sys, sketch2photo; print(os.environ['PYTORCH_ENABLE_MPS_FALLBACK'], 'torch' in sys.modules)"
    environment = {name: value for name, value in os.environ.items() if name != "PYTORCH_ENABLE_MPS_FALLBACK"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [b"1", b"False"]


def missing(*arguments):
    raise AttributeError("'_OpNamespace' 'mkldnn' object has no attribute '_convolution_pointwise'")


@pytest.mark.parametrize("operator", [missing, lambda x, *arguments: torch.zeros_like(x)])
def test_plain_layers_stand_in_for_private_operators_that_fail(operator, monkeypatch, request):
    request.addfinalizer(kernels.kernels_work.cache_clear)
    kernels.kernels_work.cache_clear()
    monkeypatch.setattr(torch.ops.mkldnn, "_convolution_pointwise", operator, raising=False)
    backend, model, x = Backend(CPU), nn.Sequential(nn.Linear(8, 8)), torch.ones(8)
    assert torch.equal(backend.tuned(model, backend.precision_for("int8"))(x), model(x))
    with pytest.raises(UsageError, match="oneDNN"):
        Backend(CPU, "int8")


def apple_gpu_is_full(*arguments):
    raise RuntimeError("MPS backend out of memory (MPS allocated: 9.01 GB, other allocations: 2 MB)")


def cpu_is_full(*arguments):
    torch.empty(2**60, dtype=torch.uint8)


@pytest.mark.parametrize("failure", [apple_gpu_is_full, cpu_is_full, lambda *arguments: bytearray(2**60)])
@pytest.mark.parametrize("place", [(method, "generate"), (Backend, "tuned"), (store.Part, "build")])
def test_running_out_of_memory_is_one_line(tiny_weights, zebra, monkeypatch, place, failure):
    monkeypatch.setattr(*place, failure)
    with pytest.raises(Sketch2PhotoError, match=r"^out of memory; try a smaller `size`"):
        Translator("cpu").variants(zebra, 2, **TINY)


def test_float32_convolutions_are_not_rounded_and_the_callers_setting_returns(tiny_weights, zebra):
    allowed = []
    Translator("cpu").translate(zebra, on_step=lambda step: allowed.append(torch.backends.cudnn.allow_tf32), **TINY)
    assert (allowed, torch.backends.cudnn.allow_tf32) == ([False, False], True)


@pytest.mark.parametrize("mode", [torch.inference_mode, torch.no_grad, partial(torch.autocast, "cpu")])
def test_the_callers_modes_change_no_pixel(translator, zebra, mode):
    options = {"class_name": "zebra", "steps": 1, "size": 64}
    with mode():
        inside = translator.translate(zebra, **options).image
    assert inside == translator.translate(zebra, **options).image


def test_bf16_logits_keep_float32s_digits(tiny_part):
    logits = Backend(CPU).tuned(tiny_part("transformer").build(), "bf16")(torch.arange(37)[None])
    assert (logits != logits.bfloat16()).float().mean() > 0.9


def test_ten_aspect_ratios_need_few_compilations(monkeypatch):
    graphs = []
    counting = partial(torch.compile, backend=lambda graph, inputs: graphs.append(graph) or graph.forward)
    monkeypatch.setattr(torch, "compile", counting)
    decode = Backend(CPU, compile=True).compiled(nn.Conv2d(3, 3, 3, padding=1))
    for side in range(4, 9):
        decode(torch.ones(1, 3, side, 16)), decode(torch.ones(1, 3, 16, side))
    assert len(graphs) <= 3


def test_cuda_graphs_are_told_where_each_step_begins(tiny_weights, zebra, eight_gpus, monkeypatch):
    events, translator = [], Translator("cpu")
    translator.backend = Backend(torch.device("cuda", 0), compile=True)  # the models keep to the CPU
    monkeypatch.setattr(torch.compiler, "cudagraph_mark_step_begin", lambda: events.append("begin"))
    translator.translate(zebra, on_step=lambda step: events.append(step.done), **TINY)
    assert events == ["begin", 1, "begin", 2, "begin"]
