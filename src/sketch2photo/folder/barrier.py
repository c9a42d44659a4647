"""Keeping every rank alive until the last has finished.

torchrun closes its store five minutes after its host's ranks have ended, which kills the ranks of slower machines.
A process group's barrier would need a deadline for the whole run; this one waits for as long as any rank is working.
"""

import time
from contextlib import suppress
from itertools import count

from torch import distributed

from sketch2photo.errors import Sketch2PhotoError
from sketch2photo.folder.ranks import Rank

PATIENCE = 3600  # seconds without a step on any rank

_runs = count()  # a script may translate several folders


class Barrier:
    """Meets the others in torchrun's own store. For a lone rank it does nothing."""

    def __init__(self, rank: Rank) -> None:
        self._rank, self._store = rank, None
        self._prefix = f"sketch2photo/{next(_runs)}/{rank.total}"
        if rank.total > 1:
            from torch.distributed.rendezvous import rendezvous  # some builds of torch lack it

            self._store, _, _ = next(rendezvous("env://", rank.number, rank.total))

    def report_step(self) -> None:
        if self._store:
            self._store.add(f"{self._prefix}/steps", 1)

    def wait(self) -> None:
        # Only rank 0 has work left, the report, so the others need not mind how the wait ends.
        if not self._all_finish() and self._rank.number == 0:
            raise Sketch2PhotoError("another rank has stopped working; run the same command again to go on")

    def _all_finish(self) -> bool:
        """It polls, since a wait inside the store would put off SIGTERM."""
        if not self._store:
            return True
        done = [f"{self._prefix}/done/{number}" for number in range(self._rank.total)]
        steps = idle = 0
        with suppress(distributed.DistError):
            self._store.set(done[self._rank.number], "1")
            while idle < PATIENCE:
                if self._store.check(done):
                    return True
                before, steps = steps, self._store.add(f"{self._prefix}/steps", 0)
                idle = idle + 1 if steps == before else 0
                time.sleep(1)
        return False
