"""The words for each thing and for the surroundings, once it is known which phrases have a shape."""

import re
from collections.abc import Collection, Sequence

from sketch2photo import imagenet
from sketch2photo.methods.clip_layers.scene import vocabulary as nouns
from sketch2photo.methods.clip_layers.scene.phrases import Phrase


class Captions:
    """A phrase with no shape stays in its owner's name, or goes to the setting."""

    def __init__(
        self,
        phrases: Sequence[Phrase],
        drawn: Sequence[Phrase],
        parts: Collection[Phrase],
        setting: str | None,
        has_ground: bool,
    ) -> None:
        self._drawn = drawn
        left = [phrase for phrase in phrases if phrase not in drawn and phrase not in parts]
        self._details = [phrase for phrase in left if self._bearer(phrase) and not _surrounds(phrase)]
        around = [phrase for phrase in left if phrase not in self._details]
        words = "".join((phrase.link or ", ") * bool(index) + phrase.text for index, phrase in enumerate(around))
        self.setting = ", ".join(filter(None, (words, setting))) or None
        self.above = next((phrase.name for phrase in around if phrase.role == "above"), None)
        grounds = [phrase for phrase in around if phrase.role == "below"]
        grounds += [phrase for phrase in around if has_ground and phrase.noun in nouns.UNDERFOOT]
        self.below = grounds[0].name if grounds else None

    def name(self, phrase: Phrase) -> str:
        name = phrase.each if self._drawn.count(phrase) > 1 else phrase.name
        for detail in self._details:
            if self._bearer(detail) is phrase:
                follows_a_part = detail.role == "feature" and not re.search(r" (with|wearing|in) ", name + detail.link)
                name += (" with " if follows_a_part or not detail.link else detail.link) + detail.text
        return name

    def _bearer(self, phrase: Phrase) -> Phrase | None:
        owner = phrase.owner
        if owner is None and phrase.noun in nouns.FEATURES:
            return next((other for other in self._drawn if other.kind == "object"), None)
        while owner and owner not in self._drawn:
            owner = owner.owner
        return owner if owner and (owner.kind == "object" or phrase.role == "feature") else None


def _surrounds(phrase: Phrase) -> bool:
    if phrase.role != "thing":
        return phrase.role != "feature"
    is_known = phrase.noun in nouns.HOLDERS or imagenet.is_known(phrase.noun)
    is_place = phrase.relation in ("in", "at", "against", "during") and not is_known
    return phrase.kind != "object" or is_place or (phrase.relation == "on" and phrase.noun in nouns.UNDERFOOT)
