"""Sizes of pictures. Imports nothing heavy."""


def fit(size: tuple[int, int], longest: int, multiple: int = 1) -> tuple[int, int]:
    """`size` scaled so that its longer side is `longest`, each side rounded to a `multiple`."""
    width, height = (max(1, round(side * longest / max(size) / multiple)) * multiple for side in size)
    return width, height
