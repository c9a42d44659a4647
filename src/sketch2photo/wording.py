"""Messages name options by their flags. For a caller in Python, they are reworded to name the keywords."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Any other flag is its keyword with dashes.
_KEYWORDS = {
    "--class": "class_name",
    "--lambda": "structure_share",
    "--object": "objects",
    "--from": "start_from",
    "-n": "variants",
    "--class-from-folder": "class_from_folder=True",
    "--crop": "crop=True",
    "--compile": "compile=True",
    "--diversity": "diversity=True",
    "--no-diversity": "diversity=False",
    "--overwrite": "overwrite=True",
    "--raw": "raw=True",
}
# Quotes hold the user's text or a whole command, and match first so that a flag inside them stays.
_QUOTED_OR_FLAG = re.compile(r"""(?<!\w)(['"`]).*?\1|(?<!\S)(?P<flag>--[a-z][a-z-]*|-n)(?![\w./-])""")

_in_command = False  # for the whole process, as the command's threads report errors too


@contextmanager
def naming_flags() -> Iterator[None]:
    """The command line runs inside this."""
    global _in_command
    before, _in_command = _in_command, True
    try:
        yield
    finally:
        _in_command = before


def worded(message: str) -> str:
    """`message` as its reader would spell the options in it."""
    return message if _in_command else renamed(message, _keyword)


def renamed(message: str, rename: Callable[[str], str]) -> str:
    """`message` with what `rename` makes of each flag in it."""
    return _QUOTED_OR_FLAG.sub(lambda match: rename(match["flag"]) if match["flag"] else match[0], message)


def _keyword(flag: str) -> str:
    return f"`{_KEYWORDS.get(flag, flag[2:].replace('-', '_'))}`"
