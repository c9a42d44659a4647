"""Translating every sketch in a folder, in a way that can stop at any moment and go on later."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import torch

from sketch2photo.errors import ConflictError, OutputError, Sketch2PhotoError, SketchError, UsageError, WeightsError
from sketch2photo.folder.barrier import Barrier
from sketch2photo.folder.ranks import Rank
from sketch2photo.folder.report import Outcome, Report, Summary
from sketch2photo.folder.requests import Requests
from sketch2photo.folder.resume import missing_results, save_missing
from sketch2photo.folder.survey import Entry, Survey, check_apart, survey
from sketch2photo.job import Job, OnStep, Step
from sketch2photo.methods.request import Request
from sketch2photo.options import Options, check_variants
from sketch2photo.output.like import Like, folder_options_like
from sketch2photo.output.naming import variant_paths
from sketch2photo.output.result import Result
from sketch2photo.runtime.files import check_writable, file_sha256
from sketch2photo.sketch.jobs import read_job
from sketch2photo.translator import Translator

READERS = 4


@dataclass(frozen=True, slots=True)
class _Task:
    entry: Entry
    sha256: str
    missing: tuple[Path, ...]  # empty for a finished sketch, which is run again to keep its batch's shape


@dataclass(frozen=True, slots=True)
class _Ready:
    task: _Task
    request: Request
    job: Job


class FolderRun:
    """This rank's share of a folder. Creating it checks everything and loads nothing."""

    def __init__(
        self,
        translator: Translator,
        found: Survey,
        out: Path,
        options: Options,
        variants: int,
        batch_size: int | None,
        overwrite: bool,
    ) -> None:
        check_variants(variants, batch_size)
        check_apart(found.folder, out)
        self._translator, self._found, self._out = translator, found, out
        self._variants, self._overwrite = variants, overwrite
        found.check_classes(options)
        self._requests = Requests(translator, found, options)
        self.request = self._requests.shared
        if self._requests.earlier and os.path.realpath(self._requests.earlier.folder) == os.path.realpath(out):
            raise UsageError("--from and -o name the same folder; choose another for the new results")
        self.rank = Rank.current()
        self._report = Report(found.folder, out, self.rank, overwrite=overwrite)
        faults = found.faults if self.rank.number == 0 else {}
        self.outcomes = [Outcome(name, "failed", error=message) for name, message in faults.items()]
        self._refused: dict[str | None, UsageError] = {}  # the classes that the method cannot take

        # Batches are cut from the whole list, not from what is left: rounding depends on a batch's shape, and this
        # way neither a restart nor the number of ranks changes a pixel.
        size = max(1, (batch_size or translator.batch_size(self.request)) // variants)
        starts = range(self.rank.number * size, len(found.entries), self.rank.total * size)
        batches = ([*self._inspect(found.entries[start : start + size])] for start in starts)
        self._batches = [batch for batch in batches if any(task.missing for task in batch)]
        self.pending = sum(bool(task.missing) for batch in self._batches for task in batch)

    def run(
        self,
        on_progress: Callable[[float], None] = lambda done: None,
        on_failure: Callable[[str], None] = lambda e: None,
        on_note: Callable[[str], None] = lambda note: None,
    ) -> Summary | None:
        """Make what is missing. `on_progress` gets the number of pending sketches done so far, fractions included."""
        barrier = Barrier(self.rank)
        for outcome in self.outcomes:
            if outcome.error:
                on_failure(outcome.error)
        if self._batches:
            self._load()
        done = share = 0

        def on_step(step: Step) -> None:
            barrier.report_step()
            on_progress(done + share * step.done / step.total)

        with ThreadPoolExecutor(READERS) as pool:
            for batch, read in self._read_ahead(pool):
                share = sum(bool(task.missing) for task in batch)
                for note in (note for one in read if isinstance(one, _Ready) for note in one.job.notes):
                    on_note(note)
                for outcome in self._make(batch, read, pool, on_step):
                    self.outcomes.append(outcome)
                    if outcome.error:
                        on_failure(outcome.error)
                done += share
                on_progress(done)
        if self.rank.number:
            self._report.write_part(self.outcomes)
        barrier.wait()
        return None if self.rank.number else self._report.merge(self.outcomes)

    def _inspect(self, entries: Sequence[Entry]) -> Iterator[_Task]:
        for entry in entries:
            first = self._out / entry.result
            try:
                sha256 = file_sha256(self._found.folder / entry.name)
                entry, request = self._requests.of(entry)
                settings = request.settings(sha256, entry.class_name, entry.seed(self.request.options.seed))
                missing, chosen = missing_results(first, settings, self._variants, overwrite=self._overwrite)
            except (SketchError, OutputError, UsageError) as error:
                self.outcomes.append(self._outcome(entry, "failed", error=str(error)))
                continue
            if not missing:
                self.outcomes.append(self._outcome(entry, "skipped", sha256, chosen_class=chosen))
            yield _Task(entry, sha256, tuple(missing))

    def _load(self) -> None:
        """A class that the method refuses costs only its own sketches, unless it refuses every one."""
        if self.rank.launched:
            torch.set_num_threads(self.rank.cores())
        names = self._found.class_names
        for name in names:
            try:
                self._translator.load(self.request, [name])
            except UsageError as error:
                self._refused[name] = error.with_traceback(None)
        if len(self._refused) == len(names):
            first = self._found.entries[0].class_name
            raise self._found.located(first, self._refused[first])

    def _read_ahead(self, pool: ThreadPoolExecutor) -> Iterator[tuple[list[_Task], list[_Ready | str]]]:
        """Each batch with its jobs, while the next batch is being read."""
        readings = (pool.map(self._read, batch) for batch in self._batches)
        ahead = next(readings, iter(()))
        for batch in self._batches:
            jobs, ahead = list(ahead), next(readings, iter(()))
            yield batch, jobs

    def _read(self, task: _Task) -> _Ready | str:
        """The task with its job, or why it has none."""
        entry = task.entry
        if entry.class_name in self._refused:
            return entry.fault(self._refused[entry.class_name])
        try:
            for path in task.missing:
                check_writable(path, overwrite=True)
            _, request = self._requests.of(entry)  # again, as the pictures of all earlier results would fill the memory
            job = read_job(self._found.folder / entry.name, request.options)
        except (SketchError, OutputError, UsageError) as error:
            return str(error)
        seed = entry.seed(self.request.options.seed)
        return _Ready(task, request, replace(job, class_name=entry.class_name, seed=seed))

    def _make(
        self, batch: list[_Task], read: list[_Ready | str], pool: ThreadPoolExecutor, on_step: OnStep
    ) -> Iterator[Outcome]:
        for task, one in zip(batch, read, strict=True):
            if isinstance(one, str) and task.missing:
                yield self._outcome(task.entry, "failed", error=one)
        for request, alike in groupby((one for one in read if isinstance(one, _Ready)), lambda one: one.request):
            yield from self._make_alike(request, list(alike), pool, on_step)

    def _make_alike(
        self, request: Request, ready: list[_Ready], pool: ThreadPoolExecutor, on_step: OnStep
    ) -> Iterator[Outcome]:
        # A bad file stays pending for ever; it must not have its finished neighbours made again on every run.
        if not (pending := {i: one.task.entry for i, one in enumerate(ready) if one.task.missing}):
            return
        n = self._variants
        try:
            results = self._translator.run(request, [job for one in ready for job in one.job.variants(n)], on_step)
        except WeightsError:
            raise
        except Sketch2PhotoError as error:
            for entry in pending.values():
                message = entry.fault(error) if isinstance(error, UsageError) else f"{entry.name}: {error}"
                yield self._outcome(entry, "failed", error=message)
            return
        yield from pool.map(lambda i: self._save(pending[i], results[i * n : (i + 1) * n]), pending)

    def _save(self, entry: Entry, results: list[Result]) -> Outcome:
        """A file in the way fails this sketch alone. Any other failure, such as a full disk, stops the run."""
        sha256, chosen = results[0].settings["sketch_sha256"], results[0].settings.get("chosen_class")
        for result in results:
            result.settings["folder_run"] = self._requests.run_record(entry)
        self._report.add_thumbnail(results[0].sketch, sha256)
        try:
            save_missing(self._out / entry.result, results, overwrite=self._overwrite)
        except ConflictError as error:
            return self._outcome(entry, "failed", error=str(error))
        return self._outcome(entry, "made", sha256, chosen_class=chosen)

    def _outcome(self, entry: Entry, status: Any, sha256: str | None = None, **notes: str | None) -> Outcome:
        results = tuple(path.as_posix() for path in variant_paths(Path(entry.result), self._variants)) if sha256 else ()
        return Outcome(
            entry.name, status, entry.class_name, entry.seed(self.request.options.seed), results, sha256, **notes
        )


def translate_folder(
    folder: str | Path,
    out: str | Path,
    *,
    labels: str | Path | None = None,
    class_from_folder: bool = False,
    like: Like | None = None,
    variants: int = 1,
    batch_size: int | None = None,
    overwrite: bool = False,
    translator: Translator | None = None,
    **options: Any,
) -> Summary | None:
    """Translate what is not yet translated. Under torchrun, only rank 0 gets the summary."""
    out, wanted = Path(out), folder_options_like(like, own_classes=bool(labels or class_from_folder), **options)
    found = survey(Path(folder), [out], wanted.class_name, Path(labels) if labels else None, class_from_folder)
    return FolderRun(translator or Translator(), found, out, wanted, variants, batch_size, overwrite).run()
