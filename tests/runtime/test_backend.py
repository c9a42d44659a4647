"""Tuned networks and the cheaper precisions, against plain float32."""

import weakref

import pytest
import tiny
import torch
import torch.nn.functional as F
from torch import nn

from sketch2photo import prepare
from sketch2photo.images.pixels import to_tensor
from sketch2photo.methods.clip_vqgan.views import paper_views
from sketch2photo.models import resnet
from sketch2photo.runtime import winograd
from sketch2photo.runtime.backend import Backend
from sketch2photo.runtime.kernels import has_bfloat16
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.runtime.packed import PackedConv
from sketch2photo.runtime.rng import BatchRng
from sketch2photo.weights import hub
from sketch2photo.weights.catalogue import RESNET

CPU = torch.device("cpu")


def tune(model, numerics):
    """Fails if nothing was packed, as the comparison would then be of a network with itself."""
    if numerics == "bf16" and not has_bfloat16():
        return Backend(CPU).tuned(model, numerics)
    if not Backend(CPU).packs:
        pytest.skip("needs an x86 CPU")
    tuned = Backend(CPU).tuned(model, numerics)
    assert any(isinstance(module, PackedConv) for module in tuned.modules())
    return tuned


@pytest.fixture(scope="module")
def image():
    return to_tensor(prepare(tiny.EXAMPLES / "mushroom.png"), (224, 224))[None]


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("bf16", 0.02), ("int8", 0.04)])
def test_a_tuned_network_keeps_its_values_and_gradients(precision, error):
    torch.manual_seed(0)
    exact = nn.Sequential(nn.Linear(64, 256), nn.SiLU(), nn.Linear(256, 32, bias=False)).requires_grad_(False)
    tuned = tune(exact, precision)
    x = (torch.randn(3, 7, 64) * torch.logspace(-2, 1, 7)[:, None]).requires_grad_()  # tokens of very unequal sizes
    outputs = exact(x), tuned(x).float()
    gradients = [torch.autograd.grad(y, x, outputs[0].detach())[0] for y in outputs]
    for expected, found in (outputs, gradients):
        assert (F.pairwise_distance(found, expected, eps=0) / expected.norm(dim=-1)).max() < error


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("bf16", 0.01), ("int8", 0.03)])
def test_a_tuned_transformer_keeps_its_logits(tiny_part, precision, error):
    exact, tokens = tiny_part("transformer").build(), torch.randint(64, (2, 37), generator=torch.manual_seed(0))
    assert (tune(exact, precision)(tokens) - exact(tokens)).norm() < error * exact(tokens).norm()


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("bf16", 0.02)])
@pytest.mark.parametrize("activation", [nn.GELU(), nn.GELU("tanh"), nn.SiLU(), nn.Softplus()])
def test_convolutions_agree_at_every_size_with_and_without_gradients(precision, error, activation):
    """Without gradients, a kernel runs the activation too. A new size is packed from the last one's weights."""
    torch.manual_seed(0)
    layers = nn.Conv2d(8, 64, 3, padding=1), activation, nn.GroupNorm(4, 64), nn.Conv2d(64, 24, 2, 2)
    exact = nn.Sequential(*layers, nn.Conv2d(24, 5, 1)).requires_grad_(False)
    tuned = tune(exact, precision)
    for size in ((8, 8), (30, 18), (2, 64), (8, 8)):
        x = torch.randn(2, 8, *size, requires_grad=True)
        outputs = exact(x), tuned(x).float()
        gradients = [torch.autograd.grad(y, x, outputs[0].detach())[0] for y in outputs]
        for expected, found in (outputs, gradients, (outputs[0], tuned(x.detach()))):
            assert (found - expected).norm() < error * expected.norm()


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_packed_weights_are_the_only_copy(precision):
    if not Backend(CPU).packs:
        pytest.skip("needs an x86 CPU")
    originals = []

    def load():
        model = nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), nn.Linear(8, 8)).requires_grad_(False)
        originals.extend(weakref.ref(layer.weight.untyped_storage()) for layer in model)
        return model

    cache = ModelCache(Backend(CPU))
    cache.get_tuned(load, precision)(torch.ones(1, 8, 8, 8, requires_grad=True)).sum().backward()
    assert cache.get_tuned(load, precision) is cache.get_tuned(load, precision)
    assert [storage() for storage in originals] == [None, None]


def test_packed_convolutions_keep_their_values_and_gradients(image):
    exact, x = resnet.resnet(hub.read_tensors(RESNET)), image[..., :128, :96].clone().requires_grad_()
    outputs = exact(x), tune(exact, "fp32")(x)
    gradients = [torch.autograd.grad(y[0] @ exact.class_weights[340], x)[0] for y in outputs]
    for expected, found in (outputs, gradients):
        assert (found - expected).norm() < 0.02 * expected.norm()


@pytest.mark.parametrize("shape", [(1, 128, 32, 32), (2, 128, 37, 130), (1, 128, 1, 2100)])
def test_winograd_convolutions_keep_their_values_and_gradients(shape, monkeypatch):
    kernels, convolution = [], winograd.Convolution
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    monkeypatch.setattr(winograd, "Convolution", lambda *weights: kernels.append(weights) or convolution(*weights))
    torch.manual_seed(0)
    exact = nn.Sequential(nn.Conv2d(128, 160, 3, padding=1)).requires_grad_(False)
    x = torch.randn(shape, requires_grad=True)
    outputs = exact(x), tune(exact, "fp32")(x)
    gradients = [torch.autograd.grad(y, x, outputs[0].detach())[0] for y in outputs]
    for expected, found in (outputs, gradients):
        assert torch.allclose(found, expected, atol=1e-4)
    assert len(kernels) == 2  # forward and backward


@pytest.mark.parametrize("numerics", ["bf16", "int8 gradients"])
def test_cheap_gradients_of_real_clip_point_the_same_way(embedder, image, numerics):
    """This is what lets `clip-vqgan` use them by default."""
    x = image.clone().requires_grad_()
    target = embedder.embed_texts("a photo of a mushroom")[0]
    exact, cheap = (
        torch.autograd.grad((tower(paper_views(BatchRng([0], "views", CPU), x, 0)[0][:4]) @ target).sum(), x)[
            0
        ].flatten()
        for tower in (embedder.image_tower, tune(embedder.image_tower, numerics))
    )
    assert F.cosine_similarity(exact, cheap, dim=0) > 0.98
