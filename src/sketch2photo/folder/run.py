"""Translating every sketch in a folder, in a way that can stop at any moment and go on later."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from sketch2photo.errors import OutputError, Sketch2PhotoError, SketchError
from sketch2photo.folder.ranks import Rank
from sketch2photo.folder.report import Outcome, Report, Summary
from sketch2photo.folder.survey import Entry, check_apart, missing_results, survey
from sketch2photo.job import Job, OnStep, Step
from sketch2photo.options import Options, check_variants
from sketch2photo.output.naming import sheet_path, variant_paths
from sketch2photo.output.result import Result, save_image
from sketch2photo.output.sheets import contact_sheet
from sketch2photo.runtime.files import check_writable, file_sha256
from sketch2photo.sketch.jobs import read_job
from sketch2photo.translator import Translator

READERS = 4


@dataclass(frozen=True, slots=True)
class _Task:
    entry: Entry
    sha256: str
    missing: tuple[Path, ...]  # empty for a finished sketch, which is run again to keep its batch's shape


class FolderRun:
    """This rank's share of a folder. Creating it checks everything and loads nothing."""

    def __init__(
        self,
        translator: Translator,
        folder: Path,
        out: Path,
        entries: Sequence[Entry],
        options: Options,
        variants: int,
        batch_size: int | None,
        overwrite: bool,
    ) -> None:
        check_variants(variants, batch_size)
        check_apart(folder, out)
        self._translator, self._folder, self._out, self._variants = translator, folder, out, variants
        self._class_names = {entry.class_name for entry in entries}
        self.request = translator.resolve(options, self._class_names)
        self.rank = Rank.current()
        self._report = Report(out, self.rank, overwrite=overwrite)
        self.outcomes: list[Outcome] = []

        # Batches are cut from the whole list, not from what is left: rounding depends on a batch's shape, and this
        # way neither a restart nor the number of ranks changes a pixel.
        size = max(1, (batch_size or translator.batch_size(self.request)) // variants)
        starts = range(self.rank.number * size, len(entries), self.rank.total * size)
        batches = ([*self._inspect(entries[start : start + size], overwrite)] for start in starts)
        self._batches = [batch for batch in batches if any(task.missing for task in batch)]
        self.pending = sum(bool(task.missing) for batch in self._batches for task in batch)

    def run(
        self,
        on_progress: Callable[[float], None] = lambda done: None,
        on_failure: Callable[[str], None] = lambda e: None,
        on_note: Callable[[str], None] = lambda note: None,
    ) -> Summary | None:
        """Make what is missing. `on_progress` gets the number of pending sketches done so far, fractions included."""
        for outcome in self.outcomes:
            if outcome.error:
                on_failure(outcome.error)
        if self._batches:
            if self.rank.launched:
                torch.set_num_threads(self.rank.cores())
            self._translator.load(self.request, self._class_names)
        done = share = 0

        def on_step(step: Step) -> None:
            on_progress(done + share * step.done / step.total)

        with ThreadPoolExecutor(READERS) as pool:
            for batch, jobs in self._read_ahead(pool):
                share = sum(bool(task.missing) for task in batch)
                for note in (note for job in jobs if isinstance(job, Job) for note in job.notes):
                    on_note(note)
                for outcome in self._make(batch, jobs, pool, on_step):
                    self.outcomes.append(outcome)
                    if outcome.error:
                        on_failure(outcome.error)
                done += share
                on_progress(done)
        return self._report.finish(self.outcomes)

    def _inspect(self, entries: Sequence[Entry], overwrite: bool) -> Iterator[_Task]:
        for entry in entries:
            try:
                sha256 = file_sha256(self._folder / entry.name)
                missing, chosen = missing_results(entry, sha256, self._out, self.request, self._variants, overwrite)
            except (SketchError, OutputError) as error:
                self.outcomes.append(self._outcome(entry, "failed", error=str(error)))
                continue
            if not missing:
                self.outcomes.append(self._outcome(entry, "skipped", sha256, chosen_class=chosen))
            yield _Task(entry, sha256, tuple(missing))

    def _read_ahead(self, pool: ThreadPoolExecutor) -> Iterator[tuple[list[_Task], list[Job | Sketch2PhotoError]]]:
        """Each batch with its jobs, while the next batch is being read."""
        readings = (pool.map(self._read, batch) for batch in self._batches)
        ahead = next(readings, iter(()))
        for batch in self._batches:
            jobs, ahead = list(ahead), next(readings, iter(()))
            yield batch, jobs

    def _read(self, task: _Task) -> Job | Sketch2PhotoError:
        entry, options = task.entry, self.request.options
        try:
            for path in task.missing:
                check_writable(path, overwrite=True, protect=[self._folder / entry.name])
            job = read_job(self._folder / entry.name, options)
        except (SketchError, OutputError) as error:
            return error
        return replace(job, class_name=entry.class_name, seed=entry.seed(options.seed))

    def _make(
        self, batch: list[_Task], jobs: list[Job | Sketch2PhotoError], pool: ThreadPoolExecutor, on_step: OnStep
    ) -> Iterator[Outcome]:
        ready = []
        for task, job in zip(batch, jobs, strict=True):
            if isinstance(job, Job):
                ready.append((task, job))
            elif task.missing:
                yield self._outcome(task.entry, "failed", error=str(job))
        # A bad file stays pending for ever; it must not have its finished neighbours made again on every run.
        if not any(task.missing for task, _ in ready):
            return
        n = self._variants
        try:
            results = self._translator.run(self.request, [one for _, job in ready for one in job.variants(n)], on_step)
        except Sketch2PhotoError as error:
            failed = (task.entry for task, _ in ready if task.missing)
            yield from (self._outcome(entry, "failed", error=f"{entry.name}: {error}") for entry in failed)
            return
        made = [(task, results[i * n : (i + 1) * n]) for i, (task, _) in enumerate(ready) if task.missing]
        yield from pool.map(lambda pair: self._save(*pair), made)

    def _save(self, task: _Task, results: list[Result]) -> Outcome:
        first, sketch, settings = self._out / task.entry.result, results[0].sketch, dict(results[0].settings)
        self._report.add_thumbnail(sketch, task.sha256)
        paths = variant_paths(first, self._variants)
        for path, result in zip(paths, results, strict=True):
            if path in task.missing:
                result.save(path, overwrite=True)
        chosen_class = settings.pop("chosen_class", None)
        if sheet_path(first) in task.missing:
            sheet = contact_sheet([sketch, *(Image.open(path) for path in paths)])
            save_image(sheet, sheet_path(first), {"sheet_of": settings}, overwrite=True)
        return self._outcome(task.entry, "made", task.sha256, chosen_class=chosen_class)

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
    variants: int = 1,
    batch_size: int | None = None,
    overwrite: bool = False,
    translator: Translator | None = None,
    **options: Any,
) -> Summary | None:
    """Translate what is not yet translated. Under torchrun, only the last rank to finish gets the summary."""
    folder, out, wanted = Path(folder), Path(out), Options(**options)
    entries = survey(folder, out, wanted.class_name, Path(labels) if labels else None, class_from_folder)
    return FolderRun(translator or Translator(), folder, out, entries, wanted, variants, batch_size, overwrite).run()
