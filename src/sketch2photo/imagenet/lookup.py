"""Finding a class by its name, a synonym, its index, its WordNet id or an everyday word."""

import difflib
import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from sketch2photo.errors import UsageError
from sketch2photo.imagenet.everyday import EVERYDAY_WORDS, FALSE_FRIENDS

_WORDNET_ID = r"[nN][0-9]{8}"


@dataclass(frozen=True)
class ImageNetClass:
    index: int
    wnid: str
    synonyms: tuple[str, ...]
    definition: str

    @property
    def name(self) -> str:
        return self.synonyms[0]

    def __str__(self) -> str:
        return f"{self.name} ({self.index})"


@cache
def classes() -> tuple[ImageNetClass, ...]:
    table = files("sketch2photo").joinpath("data", "imagenet_classes.tsv").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines())
    return tuple(
        ImageNetClass(index, wnid, tuple(synonyms.split(", ")), definition)
        for index, (wnid, synonyms, definition) in enumerate(rows)
    )


@cache
def resolve(text: str) -> tuple[ImageNetClass, ...]:
    """The class that `text` names or, for a group such as "dog", its members. Never a mere near miss."""
    key = _key(text)
    if key in _groups():
        return _groups()[key]
    meanings = _meanings().get(key, [])
    if len(meanings) == 1:
        return (meanings[0],)
    if len(meanings) > 1:
        choices = " or ".join(f"{c.index} ({c.definition})" for c in meanings)
        raise UsageError(f"{text!r} has several meanings in ImageNet; give the index: {choices}")
    close = suggest(text)
    hint = f"did you mean {' or '.join(map(repr, close))}? If not, " if close else "see `sketch2photo classes`, or "
    raise UsageError(f"ImageNet has no class {text!r}; {hint}use --method clip-layers, which takes any subject")


def is_false_friend(text: str) -> bool:
    """Whether people usually mean something else by `text` than ImageNet does."""
    return _key(text) in FALSE_FRIENDS


@cache
def usual_meaning(text: str) -> tuple[ImageNetClass, ...]:
    """What `text` resolves to; nothing if ImageNet lacks it, has it twice, or means something else by it."""
    try:
        return () if is_false_friend(text) else resolve(text)
    except UsageError:
        return ()


def in_words(text: str) -> str:
    """`text` as CLIP should read it: an index or a WordNet id becomes its name, and letters lose their accents."""
    if re.fullmatch(r"[0-9]{1,3}", text):
        return classes()[int(text)].name
    if re.fullmatch(_WORDNET_ID, text):
        return _wordnet_name(text.lower())
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)).replace("_", " ")


def is_known(text: str) -> bool:
    """Whether `text` is a WordNet id, or names a class or a group."""
    return _key(text) in _meanings() or _key(text) in _groups() or bool(re.fullmatch(_WORDNET_ID, text))


def in_wordnet(word: str) -> bool:
    """Whether `word` is in the name of one of ImageNet-21k's classes. The first call takes seconds."""
    return word.casefold() in _wordnet_words()


def search(query: str) -> list[ImageNetClass]:
    """What `query` resolves to, and then every class with a name that contains it."""
    key = _key(query)
    exact = [*_groups().get(key, ()), *_meanings().get(key, ())]
    partial = [c for c in classes() if any(key in _key(name) for name in c.synonyms)]
    return list(dict.fromkeys(exact + partial))


def suggest(text: str) -> list[str]:
    names = {_key(name): name for name in (*(name for c in classes() for name in c.synonyms), *EVERYDAY_WORDS)}
    return [names[key] for key in difflib.get_close_matches(_key(text), names, n=3, cutoff=0.75)]


def _key(text: str) -> str:
    """Case, spacing, punctuation and a leading article make no difference."""
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    if not any(map(str.isalpha, text)):  # a number keeps its marks: neither -1 nor 3.4 is an index
        return re.sub(r"^0+(?=\d)", "", text)
    return re.sub(r"^(an?|the)\s+|[\W_]", "", text)


@cache
def _groups() -> dict[str, tuple[ImageNetClass, ...]]:
    return {_key(word): tuple(classes()[i] for i in indices) for word, indices in EVERYDAY_WORDS.items()}


@cache
def _meanings() -> dict[str, list[ImageNetClass]]:
    """A class's own name outranks the same word as another class's synonym."""
    names: dict[str, list[ImageNetClass]] = {}
    synonyms: dict[str, list[ImageNetClass]] = {}
    for c in classes():
        for key in {str(c.index), c.wnid, _key(c.name), _key("".join(c.synonyms))}:
            names.setdefault(key, []).append(c)
        for key in set(map(_key, c.synonyms[1:])):
            synonyms.setdefault(key, []).append(c)
    return synonyms | names


@cache
def _wordnet_name(wnid: str) -> str:
    if wnid in _meanings():
        return _meanings()[wnid][0].name
    from timm.data.imagenet_info import ImageNetInfo  # knows all of ImageNet-21k, but imports torch

    try:
        return ImageNetInfo().label_name_to_description(wnid).split(", ")[0]
    except KeyError:
        raise UsageError(f"{wnid} is not a WordNet id that ImageNet uses") from None


@cache
def _wordnet_words() -> set[str]:
    from timm.data.imagenet_info import ImageNetInfo

    return set(re.findall(r"\w+", " ".join(ImageNetInfo("imagenet-22k").label_descriptions()).casefold()))
