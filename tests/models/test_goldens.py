"""Our networks and MaskSketch's step, against the outputs of the upstream code."""

import pytest
import tiny
import torch
from safetensors.torch import load_file
from torch import nn

from sketch2photo.methods.masksketch import decoding
from sketch2photo.methods.masksketch.config import MaskSketchConfig
from sketch2photo.methods.masksketch.structure import Guide
from sketch2photo.models.parts import nearest_codes
from sketch2photo.runtime.backend import Backend

MASK = tiny.CONFIGS["transformer"].mask_token
CONFIG = MaskSketchConfig(steps=6)
CPU = Backend(torch.device("cpu"))


def close(actual, expected, tolerance=1e-4):
    torch.testing.assert_close(actual, expected, atol=tolerance, rtol=0)


def error(actual, expected):
    return (actual - expected).norm() / expected.norm()


def same(actual, expected):
    assert actual.long().flatten().tolist() == expected.long().flatten().tolist()


@pytest.fixture(scope="module")
def golden():
    arrays = load_file(tiny.GOLDENS / "maskgit_io.safetensors")
    return {name: a.long().masked_fill(a == -1, MASK) if name.endswith("ids") else a for name, a in arrays.items()}


@pytest.fixture(scope="module", params=["torch", "flax"])
def layout(request):
    return request.param


@pytest.fixture(scope="module")
def tokenizer(tiny_part, layout):
    return CPU.tuned(tiny_part("tokenizer", layout).build(), "fp32")


@pytest.fixture(scope="module")
def transformer(tiny_part, layout):
    return CPU.tuned(tiny_part("transformer", layout).build(), "fp32")


def test_tokenizer(tokenizer, golden):
    image = golden["tok.image"] / 255
    close(tokenizer.encoder(image), golden["tok.features"])
    ids = tokenizer.encode(image)
    same(ids, golden["tok.ids"])
    close(tokenizer.decode(ids), golden["tok.decoded"])
    same(tokenizer.encode(golden["run.sketch"] / 255).flatten(1).expand(2, -1), golden["run.sketch_ids"][:, 1:])


def test_transformer(transformer, golden):
    close(transformer(golden["tr.ids"]), golden["tr.logits"])
    maps = [layer.maps() for layer in transformer.attention(golden["run.sketch_ids"][:1], CONFIG.layers)]
    close(torch.stack(maps, 1), golden["run.sketch_attention"], 2e-5)


def test_layer_norms_have_the_eps_that_the_goldens_cannot_see(transformer):
    assert [m.eps for m in transformer.modules() if isinstance(m, nn.LayerNorm)] == [1e-12] * 50


def test_each_step_of_the_official_run(transformer, golden):
    run = {name.removeprefix("run."): array for name, array in golden.items()}
    guide = Guide(transformer.attention(run["sketch_ids"], CONFIG.layers), CONFIG.score)
    assert (run["input_ids"][0] == MASK).sum(1).tolist() == [CONFIG.first_count(36)] * 2
    for step, (by_structure, by_confidence) in enumerate(CONFIG.counts(36)):
        ids, filled = run["input_ids"][step], run["sampled_ids"][step]
        others = run["random_class_ids"].flatten()
        logits = decoding.guided_logits(transformer, ids, others, torch.full((2,), 0.6), torch.arange(2))
        by_layer = guide.by_layer(transformer.attention(filled, CONFIG.layers))
        if step == 0:
            close(logits, run["guided_logits_step0"])
            close(by_layer, run["structure_by_layer_step0"])
        close(by_layer.mean(1), run["structure_raw"][step])

        structure = decoding.structure_scores(transformer, filled, guide, CONFIG.layers)
        confidence = decoding.confidence_scores(logits.softmax(-1), filled)
        close(structure, run["structure_scaled"][step], 2e-5)
        close(confidence[:, 1:], run["confidence"][step, :, 1:], 2e-5)
        assert set(run["structure_k"][step].flatten().tolist()) == {by_structure}
        assert set(run["confidence_k"][step].flatten().tolist()) == {by_confidence}

        masks = decoding.lowest(structure, by_structure), decoding.lowest(confidence, by_confidence)
        same(masks[0], run["structure_mask"][step])
        same(masks[1], run["confidence_mask"][step])
        same(decoding.remasked(filled, masks[0] | masks[1], MASK), run["next_ids"][step])


def test_the_whole_loop_follows_the_official_run_given_its_draws(transformer, golden, monkeypatch):
    first_mask = golden["run.input_ids"][0, :, 1:] == MASK
    draws = iter(zip(golden["run.random_class_ids"].flatten() - 64, 36 * ~first_mask, strict=True))
    samples, inputs, logits_of = iter(golden["run.sampled_ids"]), [], decoding.guided_logits
    monkeypatch.setattr(decoding, "_draw", lambda *_: (*next(draws), torch.zeros(6, 37), torch.zeros(6, 2, 37)))
    monkeypatch.setattr(decoding, "sample", lambda *_: next(samples))
    monkeypatch.setattr(decoding, "guided_logits", lambda m, ids, *a: inputs.append(ids) or logits_of(m, ids, *a))
    trials = [decoding.Trial(index, 0.6, None) for index in (6, 3)]
    *_, last = decoding.decode(transformer, golden["run.sketch_ids"][:, 1:], trials, CONFIG)
    same(torch.stack(inputs), golden["run.input_ids"])
    same(last, golden["run.output_ids"][..., -36:])


def test_ties_and_a_low_class_token(golden):
    mask = (
        decoding.lowest(golden["edge.structure_raw"], CONFIG.counts(36)[0][0]) | golden["run.confidence_mask"][0].bool()
    )
    same(decoding.remasked(golden["run.sampled_ids"][0], mask, MASK), golden["edge.next_ids"])


def test_mask_counts_at_full_size(golden):
    by_structure, by_confidence = torch.tensor(MaskSketchConfig().counts(256)).T
    assert by_structure[374] in (108, 109)  # the exact count is on a boundary, and JAX rounds it down
    by_structure[374] = golden["full.structure_k"][374]
    same(by_structure, golden["full.structure_k"])
    same(by_confidence, golden["full.confidence_k"])


def test_vqgan(tiny_part, capsys):
    golden = load_file(tiny.GOLDENS / "taming_io.safetensors")
    vqgan, image = CPU.tuned(tiny_part("vqgan").build(), "fp32"), golden["image"] / 127.5 - 1
    assert capsys.readouterr().out == ""
    close(vqgan.encoder(image), golden["encoder_out"])
    latent = vqgan.encode(image).requires_grad_()
    close(latent, golden["latent"])
    same(nearest_codes(latent, vqgan.codebook), golden["ids"])
    close(vqgan.quantize(latent), golden["quantized"])
    decoded = vqgan.decode(vqgan.quantize(latent))
    close(decoded, golden["decoded"])
    (0.5 * (decoded - image).square().sum()).backward()
    close(latent.grad, golden["latent_grad"], 5e-3)


def test_bf16_stays_near_the_official_run(tiny_part, golden):
    transformer = CPU.tuned(tiny_part("transformer").build(), "bf16")
    run = {name.removeprefix("run."): array for name, array in golden.items()}
    guide = Guide(transformer.attention(run["sketch_ids"], CONFIG.layers), CONFIG.score)
    others = run["random_class_ids"].flatten()
    logits = decoding.guided_logits(transformer, run["input_ids"][0], others, torch.full((2,), 0.6), torch.arange(2))
    assert logits.dtype == torch.float32
    assert error(logits, run["guided_logits_step0"]) < 0.02
    masks = [
        decoding.lowest(decoding.structure_scores(transformer, filled, guide, CONFIG.layers), by_structure)
        for filled, (by_structure, _) in zip(run["sampled_ids"], CONFIG.counts(36), strict=True)
    ]
    assert (torch.stack(masks).flatten() == run["structure_mask"].flatten()).float().mean() > 0.97


def test_the_bf16_decoder_is_as_near_to_tamings_as_autocast_is(tiny_part):
    golden, plain = load_file(tiny.GOLDENS / "taming_io.safetensors"), tiny_part("vqgan").build()
    latent, residual = golden["quantized"].clone().requires_grad_(), golden["decoded"] - (golden["image"] / 127.5 - 1)

    def errors(decoded):
        (gradient,) = torch.autograd.grad(decoded, latent, residual)
        return torch.stack([error(decoded, golden["decoded"]), error(gradient, golden["latent_grad"])])

    with torch.autocast("cpu"):
        autocast = plain.decode(latent)
    assert (errors(CPU.tuned(plain, "bf16").decode(latent)) < 1.25 * errors(autocast)).all()
