"""MaskGIT's two networks, each in the precision that suits it."""

from sketch2photo.models.tokenizer import Tokenizer
from sketch2photo.models.transformer import Transformer
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.weights.loaders import load_maskgit


def tuned_maskgit(cache: ModelCache, name: str) -> tuple[Tokenizer, Transformer]:
    # The tokenizer runs once a picture, and rounding would move its choice of codes.
    tokenizer = cache.get_tuned(load_tokenizer, "fp32", name)
    return tokenizer, cache.get_tuned(load_transformer, cache.backend.precision_for(), name)


def load_tokenizer(name: str) -> Tokenizer:
    return load_maskgit(name)[0]


def load_transformer(name: str) -> Transformer:
    """Over a mapping of its own, whose pages leave memory as soon as its layers are packed."""
    return load_maskgit(name)[1]
