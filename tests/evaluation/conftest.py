from types import SimpleNamespace

import pytest
import torch


@pytest.fixture
def planted_classifier(monkeypatch):
    """In place of the ViT: the redder a picture, the surer it is a goldfish (1). Otherwise it is a tench (0)."""

    def classify(pixels):
        logits = torch.zeros(len(pixels), 1000)
        logits[:, 0], logits[:, 1] = 9, 7 * (pixels[:, 0] - pixels[:, 2]).mean((1, 2))
        return SimpleNamespace(logits=logits)

    monkeypatch.setattr("sketch2photo.evaluation.judges._load", lambda entry, device: classify)
