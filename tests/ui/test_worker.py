from sketch2photo import Options
from sketch2photo.sketch.jobs import read_job
from sketch2photo.ui.order import Order
from sketch2photo.ui.worker import Submission, Worker


def test_runs_take_turns_and_a_preview_cuts_in_without_changing_them(translator, zebra):
    worker, options = Worker(translator), Options(class_name="zebra", steps=2, size=64)
    log, pictures = [], []

    def submit(name, action):
        def report(event):
            log.append((name, event and next(iter(event))))
            pictures.extend(result["url"] for result in (event or {}).get("results", []))
            if log == [("first", "method")]:
                submit("quick", "preview")
            if log[-1] == ("second", None):
                worker.close()

        worker.submit(Submission(action, Order("zebra.png", options, [read_job(zebra, options)]), report))

    submit("first", "translate")
    submit("second", "refine")
    worker.work()
    events = ("method", "progress", "progress", "results", None)
    runs = [(name, event) for name in ("first", "second") for event in events]
    assert log == [*runs[:2], ("quick", "previews"), ("quick", None), *runs[2:]]
    assert pictures[0] == pictures[1]
