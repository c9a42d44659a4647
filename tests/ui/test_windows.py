"""The page on Windows, simulated."""

import mimetypes

import pytest
from starlette.responses import FileResponse

from sketch2photo.ui import quoting
from sketch2photo.ui.server import PAGE, make_app


def test_scripts_are_served_as_scripts_whatever_the_registry_says():
    mimetypes.add_type("text/plain", ".js")
    make_app(None)
    assert FileResponse(PAGE / "app.js").media_type == "text/javascript"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("zebra", "go --class zebra"),
        ("Tom's cat & dog", 'go --class "Tom\'s cat & dog"'),
        ("@a,b;c", 'go --class "@a,b;c"'),
        ("$(calc) it's 5%", "& go --class '$(calc) it''s 5%'"),
        ('a" & calc \u2019', "& go --class 'a\" & calc \u2019\u2019'"),
    ],
)
def test_the_command_is_quoted_for_windows(monkeypatch, text, line):
    with monkeypatch.context() as windows:
        windows.setattr("sys.platform", "win32")
        assert quoting.command_line(["go", "--class", text]) == line
