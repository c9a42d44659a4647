"""Writing a command for the user's shell, so that their words stay text."""

import re
import shlex
import sys
from collections.abc import Sequence

_SINGLE_QUOTES = "['\u2018-\u201b]"  # PowerShell takes the curly ones for quotes too


def command_line(words: Sequence[str]) -> str:
    if sys.platform != "win32":
        return shlex.join(words)
    if not any(re.search(r'["%!$`\u201c-\u201e]|\\$', word) for word in words):
        return " ".join(_quoted(word, '"{}"') for word in words)  # cmd and PowerShell read these alike
    # Only PowerShell can quote the rest. Its call operator is a syntax error in cmd, which then runs nothing.
    return " ".join(["&", *(_quoted(re.sub(_SINGLE_QUOTES, r"\g<0>\g<0>", word), "'{}'") for word in words)])


def _quoted(word: str, quotes: str) -> str:
    return word if re.fullmatch(r"-[-a-z]+|[A-Za-z][\w.-]*|[\d.]+", word, re.ASCII) else quotes.format(word)
