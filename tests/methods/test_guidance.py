"""The loop that the CLIP methods share."""

from functools import partial

import pytest
import torch

from sketch2photo import UsageError
from sketch2photo.methods.clip_vqgan.views import VIEWS, paper_views
from sketch2photo.methods.guidance import Critic
from sketch2photo.runtime.rng import BatchRng

CPU = torch.device("cpu")


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory")])
def test_views_are_retried_in_smaller_chunks_with_the_same_gradient(error):
    def network(views, most):
        if len(views) > most:
            raise error
        return views.flatten(1)[:, :5].sin()

    views, target = paper_views(BatchRng([0], "views", CPU), torch.rand(1, 3, 48, 64), 0)[0], torch.rand(1, 5)
    roomy, cramped, full = (Critic(partial(network, most=most), target, None, lambda g: g) for most in (VIEWS, 5, 0))
    assert torch.equal(cramped.gradient(views), roomy.gradient(views))
    assert cramped.chunk == 4
    with pytest.raises(type(error)):
        full.gradient(views)


@pytest.mark.usefixtures("tiny_weights")
@pytest.mark.parametrize("method", ["clip-layers", "clip-vqgan"])
@pytest.mark.parametrize("option", ["class_name", "style"])
def test_text_past_77_tokens_is_refused(translator, zebra, method, option):
    with pytest.raises(UsageError, match="77 tokens"):
        translator.translate(zebra, method=method, **{option: "very " * 80})
