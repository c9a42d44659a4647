"""Ranks as threads, around a store of the kind that torchrun gives them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import pytest
from torch.distributed import TCPStore

from sketch2photo import Sketch2PhotoError, Translator, translate_folder
from sketch2photo.folder import barrier
from sketch2photo.folder.ranks import Rank

pytestmark = pytest.mark.usefixtures("tiny_weights")


@pytest.fixture
def run_rank(sketches, out, monkeypatch):
    store, own = TCPStore("127.0.0.1", 0, is_master=True), threading.local()
    torchrun = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(store.port), "TORCHELASTIC_USE_AGENT_STORE": "True"}
    for name, value in torchrun.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(Rank, "current", lambda: own.rank)

    def run(number):
        own.rank, barrier._runs = Rank(number, 2), count()
        options = {"method": "masksketch", "class_name": "tench", "steps": 1}
        return translate_folder(sketches, out, translator=Translator("cpu"), **options)

    yield run
    del store  # its server runs until here


@pytest.mark.parametrize("fast", [0, 1])
def test_a_fast_rank_stays_until_the_slow_one_is_done(run_rank, monkeypatch, fast):
    """Otherwise its machine would close the store, and torchrun would kill the slow one."""
    summaries = {}

    def slow_rank_runs(seconds):
        with ThreadPoolExecutor(1) as pool:
            summaries[1 - fast] = pool.submit(run_rank, 1 - fast).result()

    monkeypatch.setattr(barrier, "time", SimpleNamespace(sleep=slow_rank_runs))
    summaries[fast] = run_rank(fast)
    assert (summaries[0].made, summaries[1]) == (3, None)


def test_nobody_waits_for_ever_on_a_dead_rank(run_rank, monkeypatch):
    monkeypatch.setattr(barrier, "time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setattr(barrier, "PATIENCE", 3)
    with pytest.raises(Sketch2PhotoError, match="another rank has stopped"):
        run_rank(0)
