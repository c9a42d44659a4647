"""What users wait for, alone or beside another checkout. See docs/speed.md."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.checkouts import HERE, Usage, Work, run

# What the command tells the allocator. The library leaves it alone, and a long loop is better timed with it.
KEPT_PAGES = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1), "THP_MEM_ALLOC_ENABLE": "1"}
AVX2_ONLY = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
METHODS = ("masksketch", "clip-vqgan")  # their weights are random here
ZEBRA = ("translate", "sketches/zebra.png", "--class", "zebra", "--method", "clip-layers", "-o", "zebra.png")
FOLDER = ("translate", "sketches", "--labels", "sketches/labels.csv", "--method", "clip-layers", "-o", "photos")

TABLES = {
    "warm": [
        Work("a sketch on a warm `Translator`", ["sketch", "standard"], in_library=True),
        Work("the same as a draft", ["sketch", "draft"], in_library=True),
        Work("its plan and first picture", ["preview", "standard"], in_library=True, compared=False),
        Work("a scene of four objects", ["scene", "standard"], in_library=True, compared=False),
    ],
    "commands": [
        Work("`translate`", ZEBRA),
        Work("`translate` on a folder of 6", FOLDER),
        Work("`translate --preset draft`", [*ZEBRA, "--preset", "draft"], compared=False),
        Work("`--help`", ["--help"], compared=False),
    ],
    "sizes": [
        Work(f"`translate --size {size}`", [*ZEBRA, "--size", size], compared=False) for size in ("1024", "2048")
    ],
    "loops": [Work(f"a `{name}` step", ["step", name], in_library=True, environment=KEPT_PAGES) for name in METHODS],
    "avx2": [
        Work(f"a `{name}` step, held to AVX2", ["step", name], in_library=True, environment=KEPT_PAGES | AVX2_ONLY)
        for name in METHODS
    ],
}
MODULES = {"page": ["benchmarks.page", "--real"], "baselines": ["benchmarks.steps"]}  # each prints a table of its own
PARTS = [*TABLES, *MODULES]


def row(work: Work, other: Path | None, rounds: int, clock: str) -> list[str]:
    """The checkouts take turns, so that a change in the machine's load reaches both."""
    checkouts = [HERE, other] if other and work.compared else [HERE]
    turns = [[run(work, checkout, clock) for checkout in checkouts] for _ in range(rounds)]
    ours, *theirs = (_typical(usages) for usages in zip(*turns, strict=True))
    cells = [work.title, *_cells(ours)]
    if theirs:
        return [*cells, *_cells(theirs[0]), f"{theirs[0].seconds / ours.seconds:.2f}"]
    return [*cells, "", "", ""] if other else cells


def _typical(usages: Sequence[Usage]) -> Usage:
    return Usage(median(usage.seconds for usage in usages), max(usage.peak_bytes for usage in usages))


def _cells(usage: Usage) -> list[str]:
    return [f"{usage.seconds:.3g}", f"{usage.peak_bytes / 1e9:.2f}"]


def _print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="the other one's folder")
    parser.add_argument("--rounds", type=int, default=3, help="processes for each figure (default: 3)")
    parser.add_argument(
        "--clock", choices=["wall", "cpu"], default="wall", help="cpu suits one thread on a busy machine"
    )
    arguments = parser.parse_args()
    parts, other = arguments.parts or PARTS, arguments.against and arguments.against.resolve()
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}; choose from {', '.join(PARTS)}")
    if other and not (other / "src" / "sketch2photo").is_dir():  # Python would fall back on the installed package
        parser.error(f"{other} is not a checkout of sketch2photo")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    works = [work for part in parts for work in TABLES.get(part, [])]
    if works:
        titles = ["Work", "Seconds", "Peak GB", *(["Seconds before", "Peak GB before", "Speed-up"] if other else [])]
        _print_row(titles)
        _print_row(["---"] * len(titles))
    with tempfile.TemporaryDirectory() as weights:
        if {"loops", "avx2"} & set(parts):
            os.environ["SKETCH2PHOTO_WEIGHTS"] = weights
            subprocess.run([sys.executable, "-m", "benchmarks.stand_ins"], cwd=HERE, check=True)
        for work in works:
            _print_row(row(work, other, arguments.rounds, arguments.clock))
    for part in parts:
        if part in MODULES:
            print(flush=True)
            subprocess.run([sys.executable, "-m", *MODULES[part]], cwd=HERE, check=True)


if __name__ == "__main__":
    main()
