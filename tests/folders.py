"""What the tests of folder runs share."""

import json

TINY = ("--method", "masksketch", "--steps", 2, "--device", "cpu")
RESULTS = ["goldfish/a.jpg.png", "goldfish/a.png.png", "n01440764/b.png"]


def pictures(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(folder.rglob("*.png"))}


def report(out):
    return {row["sketch"]: row for row in map(json.loads, (out / "report.jsonl").read_text().splitlines())}
