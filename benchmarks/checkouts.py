"""Running a piece of work on a checkout's package, in a fresh process.

This imports no torch, since a child's peak memory counts its parent's.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parents[1]
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Work:
    title: str
    arguments: Sequence[str]  # of the command or, if `in_library`, of workloads.py
    in_library: bool = False
    compared: bool = True  # whether the other checkout runs it too
    environment: Mapping[str, str] = field(default_factory=dict)


def run(work: Work, checkout: Path, clock: str) -> Usage:
    """In a scratch folder that holds the examples as `sketches`, and takes the pictures."""
    program = [str(HERE / "benchmarks" / "workloads.py"), clock] if work.in_library else ["-m", "sketch2photo"]
    command = [sys.executable, "-P", *program, *work.arguments]
    environment = {**os.environ, **work.environment, "PYTHONPATH": str(checkout / "src")}
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        shutil.copytree(HERE / "examples", Path(folder, "sketches"), ignore=shutil.ignore_patterns("results"))
        started = time.perf_counter()
        pipes = {"stdout": subprocess.PIPE, "stderr": errors}
        with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as child:
            printed = child.stdout.read()
            _, status, used = os.wait4(child.pid, 0)
        whole = time.perf_counter() - started if clock == "wall" else used.ru_utime + used.ru_stime
        if status:
            errors.seek(0)
            raise ChildProcessError(f"{work.title} failed in {checkout}:\n{errors.read()}")
    return Usage(float(printed) if work.in_library else whole, used.ru_maxrss * RSS_UNIT)
