"""Our CLIP and ResNet against the libraries' own on the real weights, and the cheaper precisions against float32."""

import open_clip
import pytest
import timm
import tiny
import torch
import torch.nn.functional as F
from torch import nn

from sketch2photo import prepare, winograd
from sketch2photo.backend import Backend
from sketch2photo.clip_guided.vqgan import paper_views
from sketch2photo.dice import Dice
from sketch2photo.models import clip, resnet
from sketch2photo.pixels import to_tensor
from sketch2photo.scoring import ClipScorer
from sketch2photo.weights import hub
from sketch2photo.weights.catalogue import CLIP, RESNET

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def image():
    return to_tensor(prepare(tiny.EXAMPLES / "mushroom.png"), (224, 224))[None]


def test_clip_matches_open_clip_with_quick_gelu(translator, image):
    ours, theirs = translator.zoo.clip(), ClipScorer.load(CLIP, CPU).model
    assert CLIP.architecture == "ViT-B-32-quickgelu"
    normalised = (image - torch.tensor(clip.MEAN).view(3, 1, 1)) / torch.tensor(clip.STD).view(3, 1, 1)
    assert torch.allclose(ours.image_tower(clip.to_patches(image)), theirs.encode_image(normalised, True), atol=1e-5)
    texts = ("a photo of a Zebra.", "crème brûlée, 3 spoons & 猫")
    assert torch.allclose(ours.embed_texts(*texts), theirs.encode_text(open_clip.tokenize(texts), True), atol=1e-5)


def test_patches_may_come_in_any_order_with_their_places(translator, image):
    tower, patches, order = translator.zoo.clip().image_tower, clip.to_patches(image), torch.randperm(49)
    assert torch.allclose(tower(patches[:, order], order[None]), tower(patches), atol=1e-5)


def test_resnet_matches_timm(image):
    theirs = timm.create_model(RESNET.architecture).eval()
    theirs.load_state_dict(hub.read_tensors(RESNET))
    ours, expected = resnet.resnet(hub.read_tensors(RESNET)), theirs((image - resnet.MEAN) / resnet.STD)
    assert torch.allclose(ours(image) @ ours.class_weights.T + theirs.fc.bias, expected, atol=1e-3)


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("bf16", 0.02), ("int8", 0.04)])
def test_a_tuned_network_keeps_its_values_and_gradients(precision, error):
    torch.manual_seed(0)
    exact = nn.Sequential(nn.Linear(64, 256), nn.SiLU(), nn.Linear(256, 32, bias=False)).requires_grad_(False)
    tuned = Backend(CPU).tuned(exact, precision)
    x = (torch.randn(3, 7, 64) * torch.logspace(-2, 1, 7)[:, None]).requires_grad_()  # tokens of very unequal sizes
    outputs = exact(x), tuned(x.bfloat16() if precision == "bf16" else x).float()
    gradients = [torch.autograd.grad(y, x, outputs[0].detach())[0] for y in outputs]
    for expected, found in (outputs, gradients):
        assert (F.pairwise_distance(found, expected, eps=0) / expected.norm(dim=-1)).max() < error


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("int8", 0.03)])
def test_a_tuned_transformer_keeps_its_logits(tiny_part, precision, error):
    exact, tokens = tiny_part("transformer").build(), torch.randint(64, (2, 37), generator=torch.manual_seed(0))
    assert (Backend(CPU).tuned(exact, precision)(tokens) - exact(tokens)).norm() < error * exact(tokens).norm()


def test_packed_convolutions_keep_their_values_and_gradients(image):
    exact, x = resnet.resnet(hub.read_tensors(RESNET)), image[..., :128, :96].clone().requires_grad_()
    outputs = exact(x), Backend(CPU).tuned(exact, "fp32")(x)
    gradients = [torch.autograd.grad(y[0] @ exact.class_weights[340], x)[0] for y in outputs]
    for expected, found in (outputs, gradients):
        assert (found - expected).norm() < 0.02 * expected.norm()


@pytest.mark.parametrize("shape", [(1, 128, 32, 32), (2, 128, 37, 130), (1, 128, 1, 2100)])
def test_winograd_convolutions_keep_their_values_and_gradients(shape):
    torch.manual_seed(0)
    exact = nn.Sequential(nn.Conv2d(128, 160, 3, padding=1)).requires_grad_(False)
    x = torch.randn(shape, requires_grad=True)
    assert winograd.pays(exact[0].weight, x.shape)
    outputs = exact(x), Backend(CPU).tuned(exact, "fp32")(x)
    gradients = [torch.autograd.grad(y, x, outputs[0].detach())[0] for y in outputs]
    for expected, found in (outputs, gradients):
        assert torch.allclose(found, expected, atol=1e-4)


def test_int8_gradients_of_real_clip_point_the_same_way(translator, image):
    """This is what lets `clip-vqgan` use them by default."""
    zoo, x = translator.zoo, image.clone().requires_grad_()
    target = zoo.clip().embed_texts("a photo of a mushroom")[0]
    exact, cheap = (
        torch.autograd.grad((tower(paper_views(Dice([0], "views", CPU), x, 0)[0][:4]) @ target).sum(), x)[0].flatten()
        for tower in (zoo.clip().image_tower, zoo.clip_critic("int8 gradients"))
    )
    assert F.cosine_similarity(exact, cheap, dim=0) > 0.98
