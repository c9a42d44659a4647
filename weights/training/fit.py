"""The training loop, with checkpoints that resume."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from weights.training.backbone import DEVICE, FAST_BF16

Losses = Callable[[np.random.Generator], dict[str, Tensor]]

WARM_UP, COOL_DOWN, SAVE_EVERY = 40, 0.55, 100


def fit(network: nn.Module, losses: Losses, steps: int, rate: float, checkpoint: Path) -> None:
    """Minimise the sum of `losses` for `steps` in all."""
    network.to(DEVICE, memory_format=torch.channels_last)
    # Muon (Jordan et al. 2024) takes matrices only, so it gets flat views of the weights.
    hidden = {p: _matrix(p) for name, p in network.named_parameters() if _is_hidden(name, p)}
    others = [p for p in network.parameters() if p not in hidden]
    optimisers = [
        torch.optim.Muon(hidden.values(), rate, weight_decay=0.03, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, (0.9, 0.98), weight_decay=0, fused=True),
    ]
    done = 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, DEVICE, weights_only=True)
        for part, state in zip((network, *optimisers), states, strict=True):
            part.load_state_dict(state)

    means: dict[str, float] = {}
    for step in (bar := trange(done, steps, initial=done, total=steps, desc=checkpoint.stem, mininterval=20)):
        torch.manual_seed(step)
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=FAST_BF16):
            terms = losses(np.random.default_rng(step))
        network.zero_grad()
        sum(terms.values()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1, error_if_nonfinite=True)
        for parameter, matrix in hidden.items():
            matrix.grad = _matrix(parameter.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(1, (step + 1) / WARM_UP, (1 - step / steps) / COOL_DOWN)
            optimiser.step()
        means = {name: 0.97 * means.get(name, term.item()) + 0.03 * term.item() for name, term in terms.items()}
        bar.set_postfix(means, refresh=False)
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            states = [part.state_dict() for part in (network, *optimisers)]
            torch.save([step + 1, *states], part := checkpoint.with_suffix(".part"))
            part.replace(checkpoint)


def zero(*layers: nn.Module) -> None:
    """A residual branch that starts at zero lets a network without norms train at a high rate."""
    for layer in layers:
        for parameter in layer.parameters():
            nn.init.zeros_(parameter)


def _is_hidden(name: str, parameter: Tensor) -> bool:
    return parameter.ndim > 1 and min(parameter.shape[:2]) >= 32 and "_out" not in name


def _matrix(weight: Tensor) -> Tensor:
    return weight.detach().movedim(1, -1).reshape(len(weight), -1)
