"""Choosing a method, and reading its record."""

import pytest
import torch

from sketch2photo import Options, Translator, UsageError
from sketch2photo.method_specs import METHODS
from sketch2photo.methods.request import missing_weights, resolve_request
from sketch2photo.runtime.backend import Backend


def test_auto_takes_masksketch_only_when_everything_allows(tiny_weights):
    def request(gpu=True, **options):
        return resolve_request(Options(**options), [options.get("class_name")], gpu=gpu)

    assert str(request(class_name="dog")) == "Using masksketch."
    assert str(request(class_name="dog", size=512)) == (
        "Using clip-layers. For masksketch, run `sketch2photo weights download maskgit-512`."
    )
    for passed_over in [
        request(class_name="dog", gpu=False),
        request(class_name="dog", size=512, gpu=False),
        request(class_name="dog", size=300),
        request(class_name="dog", style="ink"),
        request(class_name="giraffe", size=512),
        request(class_name="A Kite"),
        request(class_name="mouse"),
        request(class_name="pirate"),
        request(),
    ]:
        assert str(passed_over) == "Using clip-layers."
    with pytest.raises(UsageError, match="no class 'giraffe'"):
        request(class_name="giraffe", method="masksketch")


@pytest.mark.parametrize(
    ("device", "options", "pictures"),
    [
        ("cpu", {"method": "clip-layers"}, 1),
        ("cuda", {"method": "clip-layers"}, 1),
        ("cuda", {"method": "clip-vqgan"}, 1),
        ("cpu", {"method": "masksketch", "preset": "paper"}, 1),
        ("cuda", {"method": "masksketch"}, 32),
        ("cuda", {"method": "masksketch", "preset": "paper"}, 8),
        ("cuda", {"method": "masksketch", "size": 512, "guidance": (0, 1)}, 4),
    ],
)
def test_a_batch_is_shared_among_a_pictures_trials(device, options, pictures):
    translator = Translator("cpu")
    translator.backend = Backend(torch.device(device))
    assert translator.batch_size(translator.resolve(Options(**options))) == pictures


def test_each_method_names_its_large_download():
    missing = {name: entry.name for name, spec in METHODS.items() if (entry := missing_weights(spec))}
    assert missing == {"masksketch": "maskgit", "clip-vqgan": "vqgan"}
