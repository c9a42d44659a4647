"""Turn a sketch into a photo with pretrained models.

>>> sketch2photo.translate("zebra.png", class_name="zebra").save("zebra.photo.png")
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from sketch2photo._version import __version__
from sketch2photo.errors import OutputError, Sketch2PhotoError, SketchError, UsageError, WeightsError
from sketch2photo.job import Step
from sketch2photo.options import Options

if TYPE_CHECKING:
    from sketch2photo.evaluation.run import evaluate
    from sketch2photo.folder.run import translate_folder
    from sketch2photo.output.result import Result
    from sketch2photo.sketch import prepare
    from sketch2photo.translator import Translator, translate

__all__ = [
    "Options",
    "OutputError",
    "Result",
    "Sketch2PhotoError",
    "SketchError",
    "Step",
    "Translator",
    "UsageError",
    "WeightsError",
    "__version__",
    "evaluate",
    "prepare",
    "translate",
    "translate_folder",
]

# Older torch lacks some of our operators on Apple GPUs. It reads this once, on import.
os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")

# Imported on first use, so that `--help` need not wait for torch.
_HOMES = {
    "Result": "output.result",
    "Translator": "translator",
    "evaluate": "evaluation.run",
    "prepare": "sketch",
    "translate": "translator",
    "translate_folder": "folder.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
