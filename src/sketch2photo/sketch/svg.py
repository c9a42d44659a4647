"""Rendering an SVG from its own bytes alone.

resvg runs no scripts, has no network code, and ignores `@import` and `url()` outside the document. It does open
local files named by `<image>` and `<feImage>`, so it is given a copy in which those hold only embedded pixels.
"""

import base64
import codecs
import gzip
import io
import re
import subprocess
import sys
from typing import BinaryIO
from urllib.parse import unquote
from xml.etree import ElementTree

from PIL import Image

from sketch2photo.errors import SketchError

MAX_BYTES = 20_000_000
MAX_ELEMENTS = 200_000
MAX_EMBEDDED_PIXELS = 64_000_000
MAX_SECONDS = 30

_GZIP = b"\x1f\x8b"
_NAMESPACE = "http://www.w3.org/2000/svg"
_SIZE = re.compile(r"(?P<width>[\d.]+)(?P<unit>[a-z]*) (?P<height>[\d.]+)(?P=unit)")
_EMBEDDED_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_RENDER = """
import sys, resvg_py
markup, side = sys.stdin.buffer.read().decode(), int(sys.argv[1])
sys.stdout.buffer.write(resvg_py.svg_to_bytes(markup, width=side, height=side, dpi=96, skip_system_fonts=True))
"""


def may_start_with(head: bytes) -> bool:
    """Whether a file's first bytes are markup, plain or gzipped."""
    starts = (b"<", _GZIP, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(starts)


def render(file: BinaryIO, longest: int) -> Image.Image:
    """The drawing, `longest` px on its longer side, transparent where nothing is drawn."""
    root = _parse(file)
    _drop_outside_pictures(root)
    _set_size(root, longest)
    try:  # written out again, the document has no DTD, entities or style-sheet instructions
        markup = ElementTree.tostring(root, encoding="unicode")
    except RecursionError as error:
        raise SketchError("is an SVG whose groups are nested too deeply; export it as PNG") from error
    return Image.open(io.BytesIO(_rasterise(markup, longest)), formats=["PNG"])


def _rasterise(markup: str, longest: int) -> bytes:
    """PNG bytes, made in a child process: a small document can overflow resvg's stack, or keep it busy for hours."""
    command = [sys.executable, "-P", "-c", _RENDER, str(longest)]
    try:
        child = subprocess.run(command, input=markup.encode(), capture_output=True, timeout=MAX_SECONDS, check=True)
    except subprocess.TimeoutExpired as error:
        raise SketchError(f"is an SVG that takes over {MAX_SECONDS} s to draw; export it as PNG") from error
    except subprocess.CalledProcessError as error:
        *_, cause = error.stderr.decode(errors="replace").strip().splitlines() or ["the renderer crashed"]
        raise SketchError(f"is an SVG that cannot be drawn ({cause.split(': ')[-1]}); export it as PNG") from error
    return child.stdout


def _parse(file: BinaryIO) -> ElementTree.Element:
    markup = file.read(MAX_BYTES + 1)
    if markup.startswith(_GZIP):
        markup = gzip.GzipFile(fileobj=io.BytesIO(markup)).read(MAX_BYTES + 1)
    if markup.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise SketchError("is a web page, not an image; save the picture itself")
    if len(markup) > MAX_BYTES:
        raise SketchError(f"is an SVG of over {MAX_BYTES // 10**6} MB; export it as PNG")
    try:
        root = ElementTree.fromstring(markup.lstrip())  # expat fetches no entity, and bounds their expansion
    except ElementTree.ParseError as error:
        raise SketchError(f"is not an image, or is a truncated or damaged SVG: {error}") from error
    if _local(root.tag) != "svg":
        raise SketchError("is XML, not an image")
    if sum(1 for _ in root.iter()) > MAX_ELEMENTS:
        raise SketchError(f"is an SVG of over {MAX_ELEMENTS:,} elements; export it as PNG")
    if root.tag == "svg":  # copied out of a web page, where the namespace is implied
        root.set("xmlns", _NAMESPACE)
    return root


def _set_size(root: ElementTree.Element, longest: int) -> None:
    """resvg rounds a document's size to whole pixels before it scales, which would distort a small one."""
    view_box = root.get("viewBox", "").replace(",", " ").split()
    if len(view_box) != 4:
        return
    stated = _SIZE.fullmatch(f"{root.get('width')} {root.get('height')}")
    if stated is None and "%" not in root.get("width", "%") + root.get("height", "%"):
        return  # mixed units, which resvg converts
    width, height = map(float, stated.group("width", "height") if stated else view_box[2:])
    if min(width, height) > 0:
        scale = longest / max(width, height)
        root.attrib.update(width=str(width * scale), height=str(height * scale))


def _drop_outside_pictures(root: ElementTree.Element) -> None:
    pixels = 0
    for element in root.iter():
        if _local(element.tag) not in ("image", "feImage"):
            continue
        links = [element.attrib.pop(name) for name in list(element.attrib) if _local(name) == "href"]
        header, _, payload = "".join(links[:1]).strip().partition(",")
        if not header.startswith("data:") or not header.endswith(";base64") or "svg" in header:
            continue
        data = base64.b64decode(unquote(payload) + "==")
        with Image.open(io.BytesIO(data), formats=_EMBEDDED_FORMATS) as picture:
            pixels += picture.width * picture.height
            kind = "jpeg" if picture.format == "MPO" else str(picture.format).lower()
        if pixels > MAX_EMBEDDED_PIXELS:
            raise SketchError(f"embeds pictures of over {MAX_EMBEDDED_PIXELS // 10**6} megapixels; export it as PNG")
        # Our own spelling of the link, so that resvg cannot take it for a path or for another SVG.
        element.set("href", f"data:image/{kind};base64,{base64.b64encode(data).decode()}")


def _local(name: str) -> str:
    return name.rpartition("}")[2]
