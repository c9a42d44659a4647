"""Our CLIP, DINOv2 and ResNet against the libraries' own on the real weights."""

import open_clip
import pytest
import timm
import tiny
import torch
import torch.nn.functional as F
import transformers

from sketch2photo import prepare
from sketch2photo.clip.scoring import ClipScorer
from sketch2photo.images.pixels import to_tensor
from sketch2photo.models import clip, dinov2, resnet
from sketch2photo.models.parts import damped
from sketch2photo.weights import hub
from sketch2photo.weights.catalogue import CLIP, DINOV2, RESNET

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def image():
    return to_tensor(prepare(tiny.EXAMPLES / "mushroom.png"), (224, 224))[None]


def test_clip_matches_open_clip_with_quick_gelu(embedder, image):
    ours, theirs = embedder, ClipScorer.load(CLIP, CPU).model
    assert CLIP.architecture == "ViT-B-32-quickgelu"
    normalised = (image - torch.tensor(clip.MEAN).view(3, 1, 1)) / torch.tensor(clip.STD).view(3, 1, 1)
    assert torch.allclose(ours.image_tower(clip.to_patches(image)), theirs.encode_image(normalised, True), atol=1e-5)
    texts = ("a photo of a Zebra.", "crème brûlée, 3 spoons & 猫")
    assert torch.allclose(ours.embed_texts(*texts), theirs.encode_text(open_clip.tokenize(texts), True), atol=1e-5)


def test_patches_may_come_in_any_order_with_their_places(embedder, image):
    tower, patches, order = embedder.image_tower, clip.to_patches(image), torch.randperm(49)
    assert torch.allclose(tower(patches[:, order], order[None]), tower(patches), atol=1e-5)


@pytest.mark.parametrize("columns", [16, 9])
def test_dinov2_matches_transformers(image, columns):
    image, ours = image[..., : 14 * columns], dinov2.dinov2(hub.read_tensors(DINOV2))
    theirs = transformers.Dinov2Model.from_pretrained(DINOV2.repository, revision=DINOV2.revision).requires_grad_(False)
    mean, std = torch.tensor([dinov2.MEAN, dinov2.STD])[..., None, None]
    found = theirs((image - mean) / std, output_hidden_states=True)
    middle = [F.layer_norm(found.hidden_states[tap + 1], [384], eps=1e-6) for tap in dinov2.TAPS[:-1]]
    expected = torch.cat([*middle, found.last_hidden_state], -1)[:, 1:].unflatten(1, (16, columns)).movedim(-1, 1)
    for pixels in (image, image.clone().requires_grad_()):  # gradients are damped, which must change no value
        tokens, class_token = ours(pixels)
        assert torch.allclose(tokens, expected, atol=2e-3)
        assert torch.allclose(class_token, found.pooler_output, atol=2e-3)


def test_dinov2_takes_chosen_patches_in_any_order_and_stops_at_a_tap(image):
    network, order = dinov2.dinov2(hub.read_tensors(DINOV2)), torch.randperm(16 * 16)
    expected = network(image)[0].flatten(2)[:, : 2 * dinov2.WIDTH, order]
    assert torch.allclose(network(image, order[None], 2)[0][:, :, 0], expected, atol=2e-3)


def test_damping_keeps_the_value_and_a_share_of_the_gradient():
    x = torch.randn(50, requires_grad=True)
    assert torch.equal(damped(x, 0.25), x)
    assert torch.equal(torch.autograd.grad(damped(x, 0.25).sum(), x)[0], torch.full([50], 0.25))


def test_resnet_matches_timm(image):
    theirs = timm.create_model(RESNET.architecture).eval()
    theirs.load_state_dict(hub.read_tensors(RESNET))
    ours, expected = resnet.resnet(hub.read_tensors(RESNET)), theirs((image - resnet.MEAN) / resnet.STD)
    assert torch.allclose(ours(image) @ ours.class_weights.T + theirs.fc.bias, expected, atol=1e-3)
