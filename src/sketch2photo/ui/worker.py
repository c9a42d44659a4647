"""The page's orders, run on models that stay loaded: in turn, but for previews, which cut in between two steps."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sketch2photo.errors import Sketch2PhotoError, WeightsError
from sketch2photo.job import OnStep, Step
from sketch2photo.method_specs import FALLBACK, MethodSpec
from sketch2photo.methods.request import missing_weights
from sketch2photo.translator import Translator
from sketch2photo.ui.command import command
from sketch2photo.ui.events import Event, glimpse, guess, variants
from sketch2photo.ui.labels import sentence
from sketch2photo.ui.order import Order

# "refine" is "translate" without the pictures on the way.
Action = Literal["preview", "refine", "translate"]

GLIMPSE_SHARE = 0.1  # of a run's time that showing it may take
WAKING = 0.5  # seconds; on Windows, Ctrl-C cannot end a wait
# It has the shape of the empty canvas, as the kernels are prepared for each shape.
_REHEARSAL = Path(__file__).parent / "page" / "examples" / "teapot.svg"


@dataclass(frozen=True, eq=False)
class Submission:
    action: Action
    order: Order
    report: Callable[[Event | None], object]  # None is the last
    stopped: threading.Event = field(default_factory=threading.Event)


class Worker:
    """Any thread may submit, and one calls `work`."""

    def __init__(self, translator: Translator) -> None:
        self._translator = translator
        self._previews: deque[Submission] = deque()
        self._runs: deque[Submission] = deque()
        self._unanswered: set[Submission] = set()
        self._submitted = threading.Event()
        self._closed = False

    def warm_up(self) -> None:
        """Load the default method's models and run each once, so that the first stroke waits for nothing."""
        self._translator.translate(_REHEARSAL, class_name="teapot", method=FALLBACK.name, steps=1)
        self._translator.preview(_REHEARSAL)

    def submit(self, submission: Submission) -> None:
        self._unanswered.add(submission)
        (self._previews if submission.action == "preview" else self._runs).append(submission)
        self._submitted.set()
        if self._closed:
            self.close()

    def work(self) -> None:
        """Until `close`, or Ctrl-C."""
        while not self._closed:
            self._submitted.clear()
            self._make_previews()
            if self._runs:
                self._attempt(self._translate, self._runs.popleft())
            else:
                self._submitted.wait(WAKING)

    def close(self) -> None:
        """Tell all who wait that no picture will come."""
        self._closed = True
        for submission in self._unanswered.copy():
            submission.report({"error": "sketch2photo was stopped. Your work is kept; start it again to go on."})
            submission.report(None)
        self._submitted.set()

    def _make_previews(self) -> None:
        while self._previews:
            self._attempt(self._preview, self._previews.popleft())

    def _preview(self, submission: Submission) -> None:
        order = submission.order
        result = self._translator.run_preview(self._translator.resolve(order.options), order.jobs[0])
        submission.report({"previews": [glimpse(result.image)], "guess": guess(result)})

    def _translate(self, submission: Submission) -> None:
        order, translator = submission.order, self._translator
        request = translator.resolve(order.options)
        if advice := download_advice(request.options.spec, request.options.size):
            raise WeightsError(advice)
        submission.report({"method": str(request)})
        results = translator.run(request, order.jobs, self._between_steps(submission))
        submission.report(
            {
                "results": variants(order.name, results),
                "command": command(order, request.options, translator.backend.precision),
                "guess": guess(results[0]),
            }
        )

    def _between_steps(self, submission: Submission) -> OnStep:
        next_glimpse = 0.0

        def on_step(step: Step) -> None:
            nonlocal next_glimpse
            if submission.stopped.is_set() or self._closed:
                raise CancelledError
            event: Event = {"progress": step.done / step.total}
            if submission.action == "translate" and (started := time.monotonic()) >= next_glimpse:
                event["previews"] = [glimpse(image) for image in step.preview()]
                next_glimpse = started + (time.monotonic() - started) / GLIMPSE_SHARE
            submission.report(event)
            self._make_previews()

        return on_step

    def _attempt(self, make: Callable[[Submission], None], submission: Submission) -> None:
        """A failure ends this submission only."""
        try:
            if not submission.stopped.is_set():
                make(submission)
        except CancelledError:
            pass
        except Sketch2PhotoError as error:
            submission.report({"error": sentence(error.args[0])})
        except Exception:
            logging.getLogger(__name__).exception("A picture failed.")
            submission.report({"error": "sketch2photo failed. Its terminal says why."})
        self._unanswered.remove(submission)
        submission.report(None)


def download_advice(spec: MethodSpec, size: int | None = None) -> str | None:
    """How to get the weights that a method lacks. The page never starts a download of that size itself."""
    if not (entry := missing_weights(spec, size)):
        return None
    return f"{spec.name} needs its weights ({entry.gigabytes} GB); run `sketch2photo weights download {entry.name}`"
