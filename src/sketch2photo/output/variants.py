"""A result's variants and their sheet, which are replaced together."""

from collections.abc import Collection
from pathlib import Path

from sketch2photo.options import MAX_VARIANTS
from sketch2photo.output.naming import sheet_path, variant_paths
from sketch2photo.output.result import Record, is_result_of, read_record, settings_of


def variant_records(first: Path, settings: Record, variants: int) -> dict[Path, Record]:
    """What each of a sketch's files stores, given the settings of the first."""
    settings = settings_of(settings)
    records = {path: settings | {"seed": settings["seed"] + n} for n, path in enumerate(variant_paths(first, variants))}
    return records | ({sheet_path(first): {"sheet_of": settings}} if variants > 1 else {})


def stale_variants(first: Path, settings: Record, *, keep: Collection[Path]) -> list[Path]:
    """The files that belong to the result now at `first`, and would outlive it if these settings replaced it."""
    old = read_record(first)
    if not old or not isinstance(old.get("seed"), int) or is_result_of(old, settings):
        return []
    records = variant_records(first, old, MAX_VARIANTS)
    return [path for path in records if path not in keep and is_result_of(read_record(path), records[path])]
