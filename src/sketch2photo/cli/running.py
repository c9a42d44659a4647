"""Running `translate`: check all that can be checked, then load torch, then work and report."""

import shlex
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sketch2photo.cli.inputs import FolderInput, Input, SketchInput
from sketch2photo.cli.streams import file_behind
from sketch2photo.cli.terminal import complain, note, progress_bar, report_failure, show_json, show_path, translator_on
from sketch2photo.errors import ConflictError, SketchError
from sketch2photo.folder.survey import check_apart, survey
from sketch2photo.job import Job, Step
from sketch2photo.methods.request import Request, check_classes
from sketch2photo.options import Options, Precision
from sketch2photo.output.naming import beside, output_paths, sheet_path
from sketch2photo.output.result import Result, check_transparency, image_format, is_ours, save_image
from sketch2photo.output.sheets import Recorder, contact_sheet
from sketch2photo.output.variants import stale_variants
from sketch2photo.runtime.files import check_writable, remove_files
from sketch2photo.runtime.memory import tune_memory
from sketch2photo.sketch.jobs import read_job
from sketch2photo.sketch.sources import Plain, plain

if TYPE_CHECKING:
    from sketch2photo.translator import Translator

# Seconds. Most bad input fails within them; a photo of a page or a PDF takes longer, and torch imports meanwhile.
HEAD_START = 0.1


@dataclass(frozen=True, kw_only=True)
class Run:
    options: Options  # for single sketches
    folder_options: Options  # they differ only with --like or --from
    variants: int
    overwrite: bool
    as_json: bool
    gif: Path | None
    labels: Path | None
    class_from_folder: bool
    batch_size: int | None
    backend: tuple[str, Precision, bool]
    _announced: set[str] = field(default_factory=set)

    def all(self, inputs: Sequence[Input]) -> bool:
        """Whether every input went well. A bad one fails alone; what would fail them all stops the run."""
        for item in inputs:
            if isinstance(item, FolderInput):
                check_apart(item.source, item.output)
        succeeded = True
        for item in inputs:
            try:
                if isinstance(item, FolderInput):
                    succeeded &= self._folder(item)
                elif len(inputs) > 1 and isinstance(item.source, Path) and is_ours(item.source):  # as `*.png` finds
                    note(f"Passed over, as it is an earlier result: {item.name}.")
                else:
                    self._sketch(item)
            except (SketchError, ConflictError) as error:
                report_failure(error, as_json=self.as_json, input=item.name)
                succeeded = False
        return succeeded

    def _sketch(self, item: SketchInput) -> None:
        started = time.perf_counter()
        check_classes(self.options, [self.options.class_name])
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(self._checked_job, item, plain(item.source))
            if not wait([reading], HEAD_START).done:
                _import_torch()
            jobs = reading.result().variants(self.variants)
        for line in jobs[0].notes:
            note(line)

        recorder = Recorder()
        results = self._make(jobs, recorder)
        if isinstance(item.output, Path):
            written, extras = self._save(item, results)
        else:
            written, extras = [], {}
            results[0].save(item.output)
        if self.gif:
            recorder.save(self.gif, results[0].sketch, results[0].image, overwrite=self.overwrite)
            extras["progress_gif"] = self.gif
        if self.as_json:
            made = [{"path": path, **result.settings} for path, result in zip(written, results, strict=True)]
            seconds = round(time.perf_counter() - started, 2)
            show_json({"input": item.name, "results": made, **extras, "seconds": seconds})
        elif written:
            for path in (*written, *extras.values()):
                show_path(path)

    def _checked_job(self, item: SketchInput, source: Plain) -> Job:
        job, inputs = read_job(source, self.options), [file_behind(item.source), *self.options.photo_paths]
        for path in [*self._paths(item), *filter(None, [self.gif])]:
            check_writable(path, overwrite=self.overwrite, protect=inputs)
        return job

    def _make(self, jobs: Sequence[Job], recorder: Recorder) -> list[Result]:
        request = self._translator.resolve(self.options)
        self._announce(request)
        self._translator.load(request)
        with progress_bar(request.options.step_count, "steps") as bar:

            def on_step(step: Step) -> None:
                bar.total = step.total
                bar.update(step.done - bar.n)
                if self.gif:
                    recorder(step)

            results = self._translator.run(request, jobs, on_step)
        if chosen := results[0].settings.get("chosen_class"):
            note(f"Class: {chosen}. Name another with --class.")
        if matched := results[0].settings.get("matched"):
            note(f"Matched: {shlex.join(word for named in matched for word in ('--object', named))}")
        return results

    def _save(self, item: SketchInput, results: Sequence[Result]) -> tuple[list[Path], dict[str, Any]]:
        """The variants' paths, and their sheet's."""
        paths = self._paths(item)  # again, as another run may have taken the default name meanwhile
        stale = stale_variants(paths[0], results[0].settings, keep=paths) if self.overwrite else []
        written = [result.save(path, overwrite=self.overwrite) for result, path in zip(results, paths, strict=False)]
        extras = {}
        if self.variants > 1:
            sheet = contact_sheet([results[0].sketch, *(result.image for result in results)])
            record = {"sheet_of": results[0].settings}
            extras["sheet"] = save_image(sheet, sheet_path(paths[0]), record, overwrite=self.overwrite)
        sketch = file_behind(item.source)
        remove_files(path for path in stale if not (sketch.exists() and path.samefile(sketch)))
        return written, extras

    def _paths(self, item: SketchInput) -> list[Path]:
        if not isinstance(first := item.output, Path):
            return []
        if item.into_folder:
            first = beside(first / file_behind(item.source).name, self.variants)
        check_transparency(image_format(first), self.options.transparent)
        return output_paths(first, self.variants)

    def _folder(self, item: FolderInput) -> bool:
        options = self.folder_options
        found = survey(
            item.source, [item.output], options.class_name, self.labels, self.class_from_folder, on_note=note
        )
        found.check_classes(options)
        translator = self._translator

        from sketch2photo.folder.run import FolderRun

        run = FolderRun(translator, found, item.output, options, self.variants, self.batch_size, self.overwrite)
        leader = run.rank.number == 0
        if leader:
            self._announce(run.request)
        share = f"rank 0 of {run.rank.total}: " if run.rank.total > 1 else ""
        with progress_bar(run.pending, "sketches", shown=leader, desc=share, smoothing=0) as bar:
            summary = run.run(lambda done: bar.update(done - bar.n), on_failure=complain, on_note=note)
        if summary is None:
            return True
        note(f"{summary.made} made, {summary.skipped} already done, {summary.failed} failed.")
        if self.as_json:
            show_json({"input": item.name, **asdict(summary)})
        else:
            show_path(summary.report)
            show_path(summary.gallery)
        # torchrun would answer a failing rank by stopping and restarting them all.
        return not summary.failed or run.rank.launched

    def _announce(self, request: Request) -> None:
        if str(request) not in self._announced:
            self._announced.add(str(request))
            note(str(request))

    @cached_property
    def _translator(self) -> "Translator":
        _import_torch()
        return translator_on(*self.backend)


@cache
def _import_torch() -> None:
    tune_memory()
    import_module("torch")
