"""Drawing a document in a child process, since a small file can crash its renderer or keep it busy for hours."""

import io
import subprocess
import sys
from collections.abc import Callable

from PIL import Image

from sketch2photo.errors import SketchError

MAX_SECONDS = 30


def render(module: str, document: bytes, longest: int, kind: str) -> Image.Image:
    """What `module`, which calls `serve`, draws at `longest` px. `kind` names the document in messages."""
    command = [sys.executable, "-P", "-m", module, str(longest)]
    try:
        child = subprocess.run(command, input=document, capture_output=True, timeout=MAX_SECONDS, check=True)
    except subprocess.TimeoutExpired as error:
        raise SketchError(f"is {kind} that takes over {MAX_SECONDS} s to draw; export it as PNG") from error
    except subprocess.CalledProcessError as error:
        *_, cause = error.stderr.decode(errors="replace").strip().splitlines() or ["the renderer crashed"]
        raise SketchError(f"is {kind} that cannot be drawn ({cause.split(': ')[-1]}); export it as PNG") from error
    return Image.open(io.BytesIO(child.stdout), formats=["PNG"])


def serve(draw: Callable[[bytes, int], bytes]) -> None:
    """The child's side. `draw` returns PNG bytes, or raises an error whose message is the cause."""
    sys.stdout.buffer.write(draw(sys.stdin.buffer.read(), int(sys.argv[1])))
