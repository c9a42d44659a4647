"""A text taken apart into the things, features and surroundings that it names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from sketch2photo import imagenet
from sketch2photo.job import Job
from sketch2photo.methods.clip_layers.scene import vocabulary as nouns
from sketch2photo.methods.clip_layers.scene.records import ONLY_LAND, Form, Kind
from sketch2photo.methods.clip_layers.words import COLOURS

Role = Literal["thing", "feature", "setting", "above", "below"]

_LINK = re.compile(
    r"""((?:\s*[,;]|\s+(?:and|&|with|wearing|holding|(?:to\ the\ |on\ the\ )?(?:left|right)\ of|in\ front\ of
    |on\ top\ of|next\ to|beside|near|by|behind|under|underneath|below|beneath|above|over|on|in|inside|at|against
    |during|between|among|along|across|through|around)(?=\s))+|\s+(?=(?:underwater|indoors|outdoors)$))""",
    re.IGNORECASE | re.VERBOSE,
)
_ARTICLE = re.compile(r"^(?:an?|the|some|one)\s+", re.IGNORECASE)
_NOT_VERBS = ("building", "painting", "lighting", "morning", "evening", "spring", "wing", "icing", "frosting")
_OWNING = ("with", "wearing", "holding", "in")
_LISTING = ("", "and", "&")


@dataclass(frozen=True, eq=False)
class Phrase:
    text: str  # as typed: "a floor lamp"
    link: str = ""  # as typed, what joins it to the phrase before: " beside "
    role: Role = "thing"
    owner: "Phrase | None" = None  # the last thing before it, which its link refers to
    place: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return _ARTICLE.sub("", self.text)

    @property
    def relation(self) -> str:
        """Its link's words, such as "left of". A comma has none."""
        return re.sub(r"^(?:(?:and|to the|on the) )+", "", " ".join(re.findall(r"[\w&]+", self.link.casefold())))

    @cached_property
    def noun(self) -> str:
        return _singular(_head_word(self.name))

    @property
    def kind(self) -> Kind:
        return nouns.KINDS.get(self.noun, "object")

    @property
    def is_listed(self) -> bool:
        """A thing that is listed is surely drawn, but "with a bell" or "on a hill" may have no shape."""
        is_aside = self.owner is not None and self.relation in ("with", "in", "on", "at", "holding")
        return not is_aside and self.count is not None and self.kind_of(None) == "object"

    def kind_of(self, form: Form | None) -> Kind:
        """What it makes of a shape with that form."""
        return "terrain" if self.role == "below" or form in ONLY_LAND else self.kind

    @cached_property
    def count(self) -> int | None:
        """How many shapes it names; None for a plural with no number."""
        first = self.name.partition(" ")[0].casefold()
        if self.noun == _head_word(self.name):
            return nouns.COUNTS.get(first, 1) if self.noun.endswith(("sheep", "fish", "deer")) else 1
        return int(first) if re.fullmatch("[1-9]", first) else nouns.COUNTS.get(first)

    @cached_property
    def each(self) -> str:
        """The name of one of its shapes: "brown dog" of "two brown dogs"."""
        if self.count == 1 or self.kind == "terrain" or self.role != "thing":
            return self.name
        name = self.name.partition(" ")[2] if self.count else self.name
        return re.sub(rf"\b{re.escape(_head_word(self.name))}\b", self.noun, name, flags=re.IGNORECASE)


def phrases_of(job: Job) -> list[Phrase]:
    """Those of its objects, and those of its class that no object repeats."""
    fuller = [phrase.name for phrase in split(job.class_name or "") if phrase.count == 1]
    given = []
    for named in job.objects:  # a "dog" with a place is the class's "brown dog"
        name = next((name for name in fuller if name.endswith(" " + named.name)), named.name)
        given += split(name, named.place, is_object=True)
    phrases = split(job.class_name or "", given=given)
    return phrases + [phrase for phrase in given if phrase not in phrases]


def split(
    text: str, place: tuple[float, ...] = (), given: Sequence[Phrase] = (), is_object: bool = False
) -> list[Phrase]:
    """`text`'s phrases, of which the first is at `place`. One of `given` stands in for a phrase with its noun."""
    text = " ".join(text.split())
    pieces = [text] if imagenet.is_known(text) else _LINK.split(text)
    phrases: list[Phrase] = []
    for link, words in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        phrase = Phrase(words.strip(), link + " " * words.startswith(" "))
        if not phrase.text:
            continue
        if phrases and _is_one_name(phrases[-1], phrase):
            before = phrases.pop()
            phrase = Phrase(before.text + phrase.link + phrase.text, before.link)
        owner = next((other for other in reversed(phrases) if other.role == "thing"), None)
        phrase = replace(phrase, role=_role(phrase, phrases, is_object), owner=owner, place=() if phrases else place)
        phrases.append(next((other for other in given if other.noun == phrase.noun and other not in phrases), phrase))
    return phrases


def _role_alone(phrase: Phrase) -> Role:
    """What a phrase names when it stands alone."""
    if phrase.noun in nouns.SKIES:
        return "above"
    if phrase.noun in nouns.GROUNDS:
        return "below"
    is_class = " " in phrase.name and imagenet.is_known(phrase.name)  # "traffic light"
    return "setting" if phrase.noun in nouns.SURROUNDINGS and not is_class else "thing"


def _role(phrase: Phrase, before: list[Phrase], is_object: bool) -> Role:
    if not any(other.role == "thing" for other in before):
        return "feature" if is_object and phrase.noun in nouns.FEATURES - nouns.DETACHABLE else _role_alone(phrase)
    owned = phrase.relation in _OWNING or (phrase.relation in _LISTING and before[-1].role == "feature")
    if phrase.relation == "wearing" or (owned and phrase.noun in nouns.FEATURES and phrase.text != "the shade"):
        return "feature"
    if phrase.noun in COLOURS and not _ARTICLE.match(phrase.text):  # "car in red", "shoe on white"
        return "setting" if phrase.relation in ("on", "against") else "feature"
    return _role_alone(phrase)


def _is_one_name(first: Phrase, second: Phrase) -> bool:
    """As "black and white cat", "big, old house" and "bow and arrow" are."""
    whole = (first.name + second.link + second.text).casefold()
    last = first.text.rpartition(" ")[2].casefold()
    adjective = last in nouns.ADJECTIVES or (last in COLOURS and last != "orange")
    describes = adjective and second.relation in _LISTING and not _ARTICLE.match(second.text)
    return describes or whole.endswith(nouns.PAIRS) or imagenet.is_known(whole)


def _head_word(name: str) -> str:
    """The noun that a name is about: "dog" of "brown dog running", and "vase" of "vase of flowers"."""
    words = re.findall(r"[^\W_]+", name.casefold().partition(" of ")[0]) or [""]
    while len(words) > 1 and words[-1].endswith("ing") and words[-1] not in _NOT_VERBS:
        words.pop()
    return words[-1]


def _singular(word: str) -> str:
    if word in nouns.PLURALS:
        return nouns.PLURALS[word]
    if len(word) < 4 or word.endswith(nouns.NOT_PLURAL) or imagenet.is_known(word):
        return word
    return re.sub(r"(?<=sh|ch|ss)es$|(?<=x)es$|s$", "", re.sub(r"(?<=..)ies$", "y", word))
