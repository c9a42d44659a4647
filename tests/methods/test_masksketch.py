import subprocess
import sys
from dataclasses import replace

import open_clip
import pytest
import tiny
import torch
from PIL import Image

from sketch2photo import Options, Translator, prepare
from sketch2photo.clip.scoring import ClipScorer
from sketch2photo.methods.masksketch import method
from sketch2photo.methods.masksketch.attention_maps import principal_colours
from sketch2photo.methods.masksketch.config import PAPER, MaskSketchConfig
from sketch2photo.methods.masksketch.decoding import Trial, decode, sample
from sketch2photo.methods.masksketch.selection import best_trial, merit
from sketch2photo.methods.masksketch.structure import Guide
from sketch2photo.models.transformer import Attention
from sketch2photo.weights.catalogue import CLIP, CLIP_RN101


def seeded(seed):
    return torch.Generator().manual_seed(seed)


@pytest.fixture(scope="module")
def transformer(tiny_part):
    return tiny_part("transformer").build()


def decoded(transformer, seeds, guidance=0.6, **settings):
    sketch = torch.randint(64, (1, 36), generator=seeded(0)).expand(len(seeds), -1)
    trials = [Trial(3, guidance, seeded(seed)) for seed in seeds]
    return sketch, list(decode(transformer, sketch, trials, MaskSketchConfig(**settings)))


def test_jeffreys_score_is_the_direct_formula():
    p, q = (Attention(*torch.randn(2, 3, 4, 9, 8, generator=seeded(seed), dtype=torch.float64)) for seed in (1, 2))
    a, b = p.maps(), q.maps()
    jeffreys = ((a * (a / b).log()).sum(-1) + (b * (b / a).log()).sum(-1)) / 2
    torch.testing.assert_close(Guide([p], "jeffreys").by_layer([q])[:, 0], -jeffreys.mean(1))


@pytest.mark.parametrize("score", ["cross-entropy", "jeffreys"])
def test_structure_guidance_ends_closer_to_the_guide(transformer, score):
    def distance(share):
        sketch, steps = decoded(transformer, range(8), steps=16, structure_share=share, score=score)
        layers, classes = MaskSketchConfig().layers, torch.full((8, 1), 67)
        guide, result = (transformer.attention(torch.cat([classes, ids], 1), layers) for ids in (sketch, steps[-1]))
        return -Guide(guide, "jeffreys").by_layer(result).mean()

    assert distance(0.9) < 0.95 * distance(0.0)


def test_a_trial_does_not_depend_on_its_batch(transformer):
    together, alone = decoded(transformer, [5, 6, 7], steps=3)[1][-1], decoded(transformer, [7], steps=3)[1][-1]
    assert torch.equal(together[2], alone[0])
    assert not torch.equal(together[0], together[1])
    assert together.max() < 64


def test_mask_noise_changes_the_choice(transformer):
    quiet, noisy = (decoded(transformer, [1], steps=3, mask_temperature=t)[1] for t in (0.0, 1.0))
    assert torch.equal(quiet[0], noisy[0])
    assert not torch.equal(quiet[-1], noisy[-1])


def test_sampling_follows_the_probabilities():
    probabilities = torch.tensor([0.0, 0.2, 0.0, 0.8, 0.0])
    codes = sample(probabilities.expand(1, 1000, -1), torch.arange(1000)[None] / 1000 + 1e-4)
    assert codes.flatten().bincount(minlength=5).tolist() == [0, 200, 0, 800, 0]


def test_refinement_follows_a_cosine_from_half_and_ignores_structure():
    counts = PAPER.counts(256)
    assert len(counts) == 532
    assert counts[498][0] > 0
    assert (counts[499], counts[515], counts[-1]) == ((0, 128), (0, 90), (0, 0))


def test_presets_fidelity_and_overrides():
    def config(**options):
        return MaskSketchConfig.from_options(Options(**options).resolved("masksketch"))

    assert config() == MaskSketchConfig()
    assert config(preset="draft") == MaskSketchConfig(steps=64)
    assert config(preset="paper") == PAPER
    loose, strict = config(fidelity=0), config(fidelity=1)
    assert loose.structure_share < 0.9 < strict.structure_share
    assert loose.guidance > (0.6,) > strict.guidance
    assert config(preset="paper", fidelity=1, structure_share=0.0, guidance=(0.1, 0.2), trials=3) == replace(
        PAPER, structure_share=0.0, guidance=(0.1, 0.2, 0.1)
    )


def test_merit_is_the_papers_formula():
    torch.testing.assert_close(merit(torch.tensor([1.0, 3.0]), torch.tensor([0.1, 0.4])), torch.tensor([0.1125, 0.05]))


@pytest.mark.slow
def test_selection_picks_the_planted_trial_on_real_clip(monkeypatch):
    from sketch2photo import imagenet

    few = imagenet.classes()[330:350]  # a thousand prompts take a CPU most of a minute
    monkeypatch.setattr(imagenet, "classes", lambda: few)
    scorer, sketch = ClipScorer.load(CLIP, torch.device("cpu")), prepare(tiny.EXAMPLES / "zebra.png")
    trials = [
        Image.open(tiny.EXAMPLES / "results" / f"{name}.jpg") for name in ("castle", "teapot", "zebra", "volcano")
    ]
    assert best_trial(scorer, sketch, trials, 10) == 2
    assert best_trial(scorer, sketch, trials[::-1], 10) == 1


@pytest.mark.slow
def test_the_paper_preset_runs_every_stage_with_a_random_rn101(tiny_weights, zebra, monkeypatch):
    config = open_clip.get_model_config(CLIP_RN101.architecture)
    config["text_cfg"] |= {"layers": 1, "width": 8, "heads": 1}
    scorer = ClipScorer(open_clip.CLIP(**config), torch.device("cpu"))
    embeddings, features = scorer.encode([prepare(zebra)])
    assert (embeddings.shape, features.shape) == ((1, 512), (1, 2048, 7, 7))

    selections, steps = [], []

    def recorded(scorer, sketch, trials, class_index):
        selections.append((trials, class_index, best_trial(scorer, sketch, trials, class_index)))
        return 2  # not the first, which a run that ignored the choice would keep

    monkeypatch.setattr(ClipScorer, "load", lambda entry, device: scorer)
    monkeypatch.setattr(method, "best_trial", recorded)
    result = Translator("cpu").translate(
        zebra, method="masksketch", preset="paper", steps=2, class_name="hen", on_step=steps.append
    )
    assert (steps[-1].done, steps[-1].total) == (2 + 32, 2 + 32)
    [(trials, class_index, best)] = selections
    assert (len({trial.tobytes() for trial in trials}), class_index, best in range(4)) == (4, 8, True)
    assert result.image == trials[2].resize((256, 192))


@pytest.mark.slow
def test_one_trial_of_a_named_class_imports_neither_taming_nor_open_clip(tiny_weights, zebra):
    command = [sys.executable, "-X", "importtime", "-m", "sketch2photo", "translate", zebra, "--method", "masksketch"]
    run = subprocess.run([*command, "--class", "hen", "--steps", "1"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert "torch" in imported
    assert not imported & {"taming", "open_clip"}


def test_a_group_is_narrowed_by_clip_and_the_choice_is_printed(tiny_weights, zebra, cli):
    run = cli("translate", zebra, "--method", "masksketch", "--class", "Shark", "--steps", 2, "-n", 2)
    assert run.status == 0
    assert any(f"Class: {name}" in run.err for name in ("great white shark (2)", "tiger shark (3)", "hammerhead (4)"))
    first, second = (Image.open(path) for path in run.out.split()[:2])
    assert first.size == (256, 192)
    assert first.tobytes() != second.tobytes()


def test_tokens_that_attend_alike_share_a_colour():
    kinds = torch.arange(17) % 4
    queries = 5 * torch.randn(1, 2, 4, 8, generator=seeded(0))[:, :, kinds]
    colours = principal_colours(Attention(queries, torch.randn(1, 2, 17, 8, generator=seeded(1))))
    assert torch.equal(torch.cdist(colours, colours) < 0.01, kinds[1:, None] == kinds[1:])


def test_attention_draws_the_layers_asked_for(tiny_weights, zebra, cli):
    out = zebra.with_name("attention.png")
    assert cli("attention", zebra, "-o", out, "--class", "hen", "--layers", "1,20").status == 0
    assert Image.open(out).width == 8 + 3 * (96 + 8)
