"""Rendering an SVG from its own bytes alone.

resvg runs no scripts, has no network code, and ignores `@import` and `url()` outside the document. It does open
local files named by `<image>` and `<feImage>`, so it is given a copy in which those hold only embedded pixels.
"""

import base64
import codecs
import gzip
import io
from typing import IO
from urllib.parse import unquote
from xml.etree import ElementTree

from PIL import Image

from sketch2photo.errors import SketchError
from sketch2photo.sketch import child

MAX_BYTES = 20_000_000
MAX_ELEMENTS = 200_000
MAX_EMBEDDED_PIXELS = 64_000_000

_GZIP = b"\x1f\x8b"
_NAMESPACE = "http://www.w3.org/2000/svg"
_TEXT = ("text", "flowRoot", "foreignObject")
_EMBEDDED_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def may_start_with(head: bytes) -> bool:
    """Whether a file's first bytes are markup, plain or gzipped."""
    starts = (b"<", _GZIP, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(starts)


def render(file: IO[bytes], longest: int) -> tuple[Image.Image, list[str]]:
    """The drawing, `longest` px on its longer side and transparent where nothing is drawn, and what it leaves out."""
    root = _parse(file)
    notes = []
    if _drop_outside_pictures(root):
        notes.append("has linked or SVG pictures inside, which are left out; export it as PNG to keep them")
    if any(local(element.tag) in _TEXT and "".join(element.itertext()).strip() for element in root.iter()):
        notes.append("has text, which is left out; convert it to paths to keep it")
    try:  # written out again, the document has no DTD, entities or style-sheet instructions
        markup = ElementTree.tostring(root)
    except RecursionError as error:
        raise SketchError("is an SVG whose groups are nested too deeply; export it as PNG") from error
    return child.render("sketch2photo.sketch.svg.draw", markup, longest, "an SVG"), notes


def _parse(file: IO[bytes]) -> ElementTree.Element:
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
    if local(root.tag) != "svg":
        raise SketchError("is XML, not an image")
    if sum(1 for _ in root.iter()) > MAX_ELEMENTS:
        raise SketchError(f"is an SVG of over {MAX_ELEMENTS:,} elements; export it as PNG")
    if root.tag == "svg":  # copied out of a web page, where the namespace is implied
        root.set("xmlns", _NAMESPACE)
    return root


def _drop_outside_pictures(root: ElementTree.Element) -> bool:
    """Returns whether there were any."""
    pixels, dropped = 0, False
    for element in root.iter():
        if local(element.tag) not in ("image", "feImage"):
            continue
        links = [element.attrib.pop(name) for name in list(element.attrib) if local(name) == "href"]
        header, _, payload = "".join(links[:1]).strip().partition(",")
        if not header.startswith("data:") or not header.endswith(";base64") or "svg" in header:
            dropped |= local(element.tag) == "image" and bool(links)
            continue
        data = base64.b64decode(unquote(payload) + "==")
        with Image.open(io.BytesIO(data), formats=_EMBEDDED_FORMATS) as picture:
            pixels += picture.width * picture.height
            kind = "jpeg" if picture.format == "MPO" else str(picture.format).lower()
        if pixels > MAX_EMBEDDED_PIXELS:
            raise SketchError(f"embeds pictures of over {MAX_EMBEDDED_PIXELS // 10**6} megapixels; export it as PNG")
        # Our own spelling of the link, so that resvg cannot take it for a path or for another SVG.
        element.set("href", f"data:image/{kind};base64,{base64.b64encode(data).decode()}")
    return dropped


def local(name: str) -> str:
    """A tag or an attribute without its namespace."""
    return name.rpartition("}")[2]
