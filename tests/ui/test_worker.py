import threading

from sketch2photo import Options
from sketch2photo.sketch.jobs import read_job
from sketch2photo.ui.worker import Submission, Worker


def test_a_second_request_waits_its_turn(translator, zebra):
    worker, options = Worker(translator), Options(class_name="zebra", steps=2, size=64)
    log, both_submitted = [], threading.Event()

    def submit(name):
        def report(event):
            both_submitted.wait()
            log.append((name, next(iter(event))))

        return worker.submit(Submission(name, [read_job(zebra, options)], options, report))

    futures = [submit("first"), submit("second")]
    both_submitted.set()
    for future in futures:
        future.result()
    events = ("method", "progress", "progress", "results")
    assert log == [(name, event) for name in ("first", "second") for event in events]
