"""The library's messages in the page's words: its controls have labels, not flags."""

from sketch2photo.wording import renamed

_LABELS = {
    "--class": "Subject",
    "--object": "Name",
    "-n": "Variants",
    "--raw": "“Take the input as it is”",
    "--from": "the earlier picture",
    "--redo": "the redrawn part",
}


def sentence(message: str) -> str:
    text = renamed(message, lambda flag: _LABELS.get(flag, flag[2:].capitalize()))
    return text if text.endswith((".", "?")) else f"{text}."
