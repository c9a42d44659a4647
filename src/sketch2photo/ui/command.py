"""The command line that makes the same pictures as a request from the page."""

from dataclasses import replace

from sketch2photo.job import Attachment
from sketch2photo.method_specs import PICTURE_OPTIONS
from sketch2photo.options import Options, Precision
from sketch2photo.output.result import describe
from sketch2photo.places import spelled
from sketch2photo.ui.order import SETTINGS, Order
from sketch2photo.ui.quoting import command_line


def command(order: Order, resolved: Options, precision: Precision) -> str:
    """It names only what differs from the defaults, or from the settings of the picture that it starts from."""
    if start := order.options.start_from:
        asked, implied = describe(resolved), start.record
    else:
        asked, implied = describe(replace(order.options, method=resolved.method)), describe(Options())
    words = ["sketch2photo", "translate", _as_path(order.name)]
    for name, flag in (SETTINGS | PICTURE_OPTIONS).items():
        given, value = getattr(resolved, name), asked.get(name)
        if isinstance(given, Attachment):
            words += [flag, _as_path(given.name)]
        elif name == "redo":
            words += [flag, spelled(given)] if given else []
        elif isinstance(value, bool):
            words += [flag] if value else []
        elif value != implied.get(name):
            for one in value if isinstance(value, list) else ["" if value is None else value]:
                words += [flag, str(one)]
    words += ["-n", str(len(order.jobs))] if len(order.jobs) > 1 else []
    words += ["--precision", precision] if precision != "auto" else []
    return command_line(words)


def _as_path(name: str) -> str:
    """So that the name is taken neither for a flag nor for a colour."""
    return f"./{name}" if name.startswith("-") or "." not in name else name
