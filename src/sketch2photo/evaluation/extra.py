"""The packages that only evaluation needs."""

from importlib.util import find_spec

from sketch2photo.errors import Sketch2PhotoError


def require_extra(model: str, package: str) -> None:
    if not find_spec(package):
        raise Sketch2PhotoError(f"{model} needs the eval extra: run `pip install '.[eval]'` in the project's folder")
