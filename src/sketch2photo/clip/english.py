"""Refusing text that CLIP cannot read. It learnt English, and takes most other words for nonsense."""

import string
import unicodedata
from collections.abc import Callable
from functools import partial

import torch.nn.functional as F

from sketch2photo import imagenet
from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.space import PROMPT
from sketch2photo.errors import UsageError

NONSENSE = ("xqzt", "blorvik", "tanupe", "krezna", "ovilath", "smerdu")
# The cosine to nonsense is 0.50 for "quokka", 0.83 for "minotaur", 0.90 for "Erdbeere" and 0.95 for "klubnika".
NONSENSE_COSINE = 0.85


def check_subject(clip: Embedder, text: str) -> None:
    """Raise `UsageError` if most of the words, and the last, mean nothing to CLIP."""
    if not imagenet.is_known(text):
        _check_words(text, partial(_is_understood, clip))


def check_style(text: str) -> None:
    """Only by its script: a style names no thing, so even "photorealistic" lies near nonsense."""
    _check_words(text, _is_legible)


def _check_words(text: str, is_good: Callable[[str], bool]) -> None:
    words = [word for piece in text.replace("_", " ").split() if (word := piece.strip(string.punctuation))]
    # Adjectives and names may be rare, but English puts its noun last, or among common words.
    if not words or not (is_good(words[-1]) or 2 * sum(map(is_good, words)) >= len(words)):
        raise UsageError(f"cannot understand {text!r}; say it in plain English")


def _is_understood(clip: Embedder, word: str) -> bool:
    if word.isascii() and clip.in_vocabulary(word):
        return True
    if not _is_legible(word):
        return False
    nonsense = F.normalize(clip.embed_texts(*map(PROMPT.format, NONSENSE)).mean(0), dim=0)
    cosine = float(clip.embed_texts(PROMPT.format(imagenet.in_words(word)))[0] @ nonsense)
    return cosine < NONSENSE_COSINE or imagenet.in_wordnet(word)  # a vague word, such as "humanoid", is near too


def _is_legible(word: str) -> bool:
    """Whether it has a Latin letter, a digit or an emoji. Other scripts mean little to CLIP."""
    return any(
        unicodedata.name(c, "").startswith(("LATIN", "DIGIT")) or unicodedata.category(c) == "So"
        for c in word.replace("\N{REPLACEMENT CHARACTER}", "")
    )
