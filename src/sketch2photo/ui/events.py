"""Pictures as the page receives them, inside JSON."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from sketch2photo.method_specs import MAX_SIZE
from sketch2photo.output.naming import variant_paths
from sketch2photo.output.result import Record, Result, encode_image
from sketch2photo.places import named_objects

Event = dict[str, Any]

THUMBNAIL = (160, 160)
ENLARGEMENT = 2


def data_url(image: Image.Image, kind: str, settings: Record | None = None) -> str:
    return f"data:image/{kind.lower()};base64,{base64.b64encode(encode_image(image, kind, settings)).decode()}"


def glimpse(image: Image.Image) -> str:
    """Of a picture that is only looked at, in the format that is quickest to write."""
    return data_url(image, "PNG" if image.has_transparency_data else "JPEG")


def guess(result: Result) -> str:
    """What the drawing was taken to be, as far as the user did not say."""
    names = [named.name for named in named_objects(result.settings.get("matched", []))]
    return ", ".join(dict.fromkeys(names)) or result.settings.get("chosen_class", "")


def variants(sketch_name: str, results: Sequence[Result]) -> list[Event]:
    names = variant_paths(Path(f"{Path(sketch_name).stem}.photo.png"), len(results))
    return [_variant(name.name, result) for name, result in zip(names, results, strict=True)]


def _variant(name: str, result: Result) -> Event:
    image, side = result.image, max(result.image.size)
    return {
        "name": name,
        "url": data_url(image, "PNG", result.settings),
        "thumbnail": glimpse(ImageOps.contain(image, THUMBNAIL)),
        "width": image.width,
        "height": image.height,
        "seed": result.settings["seed"],
        "larger": min(ENLARGEMENT * side, MAX_SIZE) if side < MAX_SIZE else None,
    }
