"""What results are called."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, count
from pathlib import Path


def variant_paths(first: Path, variants: int) -> list[Path]:
    return [first, *(first.with_stem(f"{first.stem}.v{number}") for number in range(2, variants + 1))]


def sheet_path(first: Path) -> Path:
    return first.with_stem(f"{first.stem}.sheet")


def output_paths(first: Path, variants: int) -> list[Path]:
    """Every file that a sketch gets: its variants and then, if there are several, their sheet."""
    return variant_paths(first, variants) + ([sheet_path(first)] if variants > 1 else [])


def beside(sketch: Path, variants: int) -> Path:
    """`<stem>.photo.png`, numbered until all of its files' names are free."""
    names = (sketch.with_name(f"{sketch.stem}.photo{f'-{n}' if n > 1 else ''}.png") for n in count(1))
    return next(name for name in names if not any(map(os.path.lexists, output_paths(name, variants))))


def result_stems(sketches: Sequence[str]) -> dict[str, str]:
    """For each sketch's relative path, its result's without the suffix.

    A sketch keeps its own extension if its result could be taken for another's or for a folder, in any letter case.
    """
    stems = {sketch: sketch.rpartition(".")[0] for sketch in sketches}
    claims = Counter(name.casefold() for pair in stems.items() for name in pair)
    folders = {name for parent in {sketch.rpartition("/")[0] for sketch in sketches} for name in _ancestors(parent)}
    claims.update({_owner(name.removesuffix(".png")) for name in folders if name.endswith(".png")})

    def contested(stem: str) -> bool:
        owner = _owner(stem)
        return claims[stem] > 1 or (owner != stem and owner in claims)

    return {sketch: sketch if contested(stem.casefold()) else stem for sketch, stem in stems.items()}


def _owner(stem: str) -> str:
    return re.sub(r"\.(v\d+|sheet)$", "", stem)


def _ancestors(folder: str) -> Iterable[str]:
    return accumulate(folder.casefold().split("/"), "{}/{}".format)
