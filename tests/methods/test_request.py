"""Choosing a method, and reading its record."""

import pytest

from sketch2photo import Options, UsageError
from sketch2photo.methods.request import resolve_request


def test_auto_takes_masksketch_only_when_everything_allows(tiny_weights):
    def request(gpu=True, **options):
        return resolve_request(Options(**options), [options.get("class_name")], gpu=gpu)

    assert str(request(class_name="dog")) == "Using masksketch."
    for passed_over, reason in [
        (request(class_name="dog", gpu=False), "without a GPU"),
        (request(class_name="dog", size=512), "weights download maskgit-512"),
        (request(class_name="dog", size=300), "--size 256 or 512"),
        (request(class_name="dog", style="ink"), "--style"),
        (request(class_name="giraffe"), "'giraffe'"),
        (request(), "--class"),
    ]:
        assert passed_over.options.method == "clip-layers"
        assert reason in str(passed_over)
    with pytest.raises(UsageError, match="no class 'giraffe'"):
        request(class_name="giraffe", method="masksketch")
