"""The child process that draws an SVG."""

from xml.etree import ElementTree

import resvg_py

from sketch2photo.sketch.child import serve
from sketch2photo.sketch.limits import LONGEST
from sketch2photo.sketch.svg import local
from sketch2photo.sketch.svg.css import inline_styles
from sketch2photo.sketch.svg.strokes import length, scale_strokes, view_box

# resvg would draw nothing in their place.
_UNSUPPORTED = {
    "meshgradient": "a mesh gradient",
    "hatch": "a hatch paint",
    "canvas": "an HTML canvas",
    "img": "an HTML picture",
}


def draw(markup: bytes, longest: int) -> bytes:
    root = ElementTree.fromstring(markup)
    for element in root.iter():
        if feature := _UNSUPPORTED.get(local(element.tag)):
            raise ValueError(f"it uses {feature}")
    inline_styles(root)
    if length(root.get("width")) is None and length(root.get("height")) is None:
        _set_size(root, LONGEST)  # it fills whatever shows it, and non-scaling strokes are measured there
    scale_strokes(root)
    _set_size(root, longest)
    text = ElementTree.tostring(root, encoding="unicode")
    return bytes(resvg_py.svg_to_bytes(text, width=longest, height=longest, dpi=96, skip_system_fonts=True))


def _set_size(root: ElementTree.Element, longest: int) -> None:
    """resvg rounds a document's size to whole pixels before it scales, which would distort a small one."""
    if not (box := view_box(root)):
        return
    width, height = length(root.get("width")), length(root.get("height"))
    if width is None or height is None:
        width, height = box
    if min(width, height) > 0:
        scale = longest / max(width, height)
        root.attrib.update(width=str(width * scale), height=str(height * scale))


if __name__ == "__main__":
    serve(draw)
