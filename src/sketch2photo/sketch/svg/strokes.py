"""`vector-effect="non-scaling-stroke"`, which resvg ignores, rewritten as an ordinary stroke width."""

import re
from xml.etree.ElementTree import Element

import numpy as np

from sketch2photo.sketch.svg import local

_MAX_STRETCH = 4  # between the two directions; beyond it, no one width looks right in both
_PIXELS_PER = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def length(text: str | None) -> float | None:
    """In CSS pixels. None for a percentage, or for no length at all."""
    match = re.fullmatch(rf"\s*({_NUMBER})([a-z]*)\s*", text or "")
    return float(match[1]) * _PIXELS_PER[match[2]] if match and match[2] in _PIXELS_PER else None


def view_box(element: Element) -> tuple[float, float] | None:
    """Its width and height."""
    box = _numbers(element.get("viewBox", ""))
    return (box[2], box[3]) if len(box) == 4 and min(box[2:]) > 0 else None


def scale_strokes(root: Element) -> None:
    """Raises `ValueError` where one width cannot stand in for the effect. Styles must be inline."""
    if not any(map(_is_non_scaling, root.iter())):
        return
    uses = (element for element in root.iter() if local(element.tag) == "use")
    reused = {link.removeprefix("#") for use in uses for name, link in use.items() if local(name) == "href"}

    def visit(element: Element, matrix: np.ndarray, width: float, copied: bool) -> None:
        matrix = matrix @ _transform(element) @ _viewport(element)
        width = width if (own := length(element.get("stroke-width"))) is None else own
        copied |= element.get("id") in reused
        if _is_non_scaling(element) and np.linalg.det(matrix):
            most, least = np.linalg.svd(matrix, compute_uv=False)
            if copied or most > _MAX_STRETCH * least:
                raise ValueError("it uses vector-effect on a stretched or reused shape")
            scale = np.sqrt(most * least)
            element.set("stroke-width", f"{width / scale:g}")
            if dashes := _numbers(element.get("stroke-dasharray", "")):
                element.set("stroke-dasharray", " ".join(f"{dash / scale:g}" for dash in dashes))
        for child in element:
            visit(child, matrix, width, copied)

    visit(root, np.eye(2), 1, False)


def _is_non_scaling(element: Element) -> bool:
    return element.get("vector-effect") == "non-scaling-stroke"


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(_NUMBER, text)]


def _transform(element: Element) -> np.ndarray:
    """The linear part of the element's transform, [2, 2]."""
    matrix = np.eye(2)
    styled = re.search(r"(?:^|;)transform:([^;]*)", element.get("style", ""))
    for name, arguments in re.findall(r"(\w+)\s*\(([^)]*)\)", styled[1] if styled else element.get("transform", "")):
        match name, _numbers(arguments):
            case "matrix", [a, b, c, d, _, _]:
                matrix = matrix @ [[a, c], [b, d]]
            case "scale", [x, *y]:
                matrix = matrix @ np.diag([x, y[0] if y else x])
            case "rotate", [degrees, *_]:
                cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
                matrix = matrix @ [[cos, -sin], [sin, cos]]
    return matrix


def _viewport(element: Element) -> np.ndarray:
    """The scale from an `<svg>` element's view box to its size, [2, 2]."""
    if local(element.tag) != "svg" or not (box := view_box(element)):
        return np.eye(2)
    sides = (length(element.get(name)) for name in ("width", "height"))
    scales = [side / extent for side, extent in zip(sides, box, strict=True) if side] or [1]
    stretched = element.get("preserveAspectRatio") == "none"
    return np.diag([scales[0], scales[-1]]) if stretched else min(scales) * np.eye(2)
