"""This process's place among those that torchrun started. Imports nothing heavy."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Rank:
    number: int = 0
    total: int = 1
    on_this_machine: int = 1
    launched: bool = False  # by torchrun

    @classmethod
    def current(cls) -> "Rank":
        if "TORCHELASTIC_RUN_ID" not in os.environ:
            return cls()
        number, total, local = (int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"))
        return cls(number, total, local, launched=True)

    def cores(self) -> int:
        """This rank's share of the machine's."""
        usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return max(1, usable // self.on_this_machine)
