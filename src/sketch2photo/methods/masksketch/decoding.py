"""The MaskSketch loop: fill the masked tokens, then mask again those that least fit the sketch or the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.methods.masksketch.config import MaskSketchConfig
from sketch2photo.methods.masksketch.structure import Guide
from sketch2photo.models.transformer import Transformer


@dataclass(frozen=True)
class Trial:
    """One row of the batch."""

    class_index: int
    guidance: float
    generator: torch.Generator  # on the CPU, so that the draws are the same on every device


def decode(
    model: Transformer,
    sketch_ids: Tensor,
    trials: Sequence[Trial],
    config: MaskSketchConfig,
    compiled: Callable[[Callable[..., Tensor]], Callable[..., Tensor]] = lambda function: function,
) -> Iterator[Tensor]:
    """Yield the filled code ids [B, N] after each step, starting from the sketch's ids [B, N]."""
    device, tokens = sketch_ids.device, sketch_ids.shape[1]
    codes, mask_token = model.config.codes, model.config.mask_token
    counts = config.counts(tokens)

    # Everything random is drawn now, so that no step waits on the host.
    draws = zip(*(_draw(trial, model, config, len(counts)) for trial in trials), strict=True)
    other_classes, order, uniforms, gumbels = (torch.stack(rows).to(device) for rows in draws)

    classes = torch.tensor([[codes + trial.class_index] for trial in trials], device=device)
    guidance = torch.tensor([trial.guidance for trial in trials])
    guidance, guided_rows = guidance.to(device), guidance.nonzero()[:, 0].to(device)
    guide = Guide(model.attention(torch.cat([classes, sketch_ids], 1), config.layers), config.score)
    logits_of, structure_of = compiled(guided_logits), compiled(structure_scores)

    ids = torch.cat([classes, sketch_ids.masked_fill(order < config.first_count(tokens), mask_token)], 1)
    for step, (by_structure, by_confidence) in enumerate(counts):
        probabilities = logits_of(model, ids, codes + other_classes, guidance, guided_rows).softmax(-1)
        ids = torch.where(ids == mask_token, sample(probabilities, uniforms[:, step]), ids)
        yield ids[:, 1:]
        if step == len(counts) - 1:
            break
        structure_noise, confidence_noise = gumbels[:, step].unbind(1)
        mask = lowest(confidence_scores(probabilities, ids) - confidence_noise, by_confidence)
        if by_structure:
            mask |= lowest(structure_of(model, ids, guide, config.layers) - structure_noise, by_structure)
        ids = remasked(ids, mask, mask_token)


def guided_logits(model: Transformer, ids: Tensor, other_classes: Tensor, guidance: Tensor, rows: Tensor) -> Tensor:
    """`c + g (c - r)` over the codes, where r has another class token. r is computed for the guided `rows` only."""
    others = torch.cat([other_classes[:, None], ids[:, 1:]], 1)[rows]
    logits, other_logits = model(torch.cat([ids, others]), model.config.codes).split([len(ids), len(rows)])
    return logits.index_add(0, rows, guidance[rows, None, None] * (logits[rows] - other_logits))


def sample(probabilities: Tensor, uniforms: Tensor) -> Tensor:
    """One code [B, N] from each distribution [B, N, V], by inverting its cumulative sum."""
    cumulative = probabilities.cumsum(-1)
    return (cumulative[..., :-1] <= uniforms[..., None] * cumulative[..., -1:]).sum(-1)


def structure_scores(model: Transformer, ids: Tensor, guide: Guide, layers: tuple[int, ...]) -> Tensor:
    """[B, N] in [0, 1]. As in the released code, the class token is ranked with the rest."""
    return _rescaled(guide.by_layer(model.attention(ids, layers)).mean(1))


def confidence_scores(probabilities: Tensor, ids: Tensor) -> Tensor:
    """[B, N] in [0, 1]: the probability of each current code, old or new. The class token ranks last."""
    return F.pad(_rescaled(probabilities[:, 1:].gather(2, ids[:, 1:, None])[..., 0]), (1, 0), value=torch.inf)


def lowest(scores: Tensor, count: int) -> Tensor:
    """True at the `count` lowest scores of each row, or at fewer where they tie with the next."""
    return scores < scores.sort(1).values[:, count, None]


def remasked(ids: Tensor, mask: Tensor, mask_token: int) -> Tensor:
    return torch.cat([ids[:, :1], ids[:, 1:].masked_fill(mask[:, 1:], mask_token)], 1)


def _rescaled(scores: Tensor) -> Tensor:
    low, high = scores.aminmax(dim=1, keepdim=True)
    return (scores - low) / (high - low).clamp(min=1e-30)


def _draw(trial: Trial, model: Transformer, config: MaskSketchConfig, steps: int) -> tuple[Tensor, ...]:
    """A trial's other class, its first masking order, and for each step its sampling draws and its mask noise."""
    tokens, generator = model.config.grid**2, trial.generator
    other_class = torch.randint(model.config.classes, (), generator=generator)
    order = torch.randperm(tokens, generator=generator)
    uniforms = torch.rand(steps, 1 + tokens, generator=generator)
    gumbels = -torch.empty(steps, 2, 1 + tokens).exponential_(generator=generator).log()
    return other_class, order, uniforms, config.mask_temperature * gumbels
