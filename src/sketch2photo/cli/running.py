"""Running `translate`: check all that can be checked, then load torch, then work and report."""

import json
import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from sketch2photo.cli.terminal import complain, note, progress_bar, show_path, translator_on
from sketch2photo.errors import UsageError
from sketch2photo.folder.ranks import Rank
from sketch2photo.folder.survey import check_apart, survey
from sketch2photo.job import Step
from sketch2photo.methods.request import check_classes
from sketch2photo.options import Options, Precision
from sketch2photo.output.naming import beside, output_paths, sheet_path
from sketch2photo.output.result import image_format, save_image
from sketch2photo.output.sheets import Recorder, contact_sheet
from sketch2photo.output.variants import stale_variants
from sketch2photo.runtime.files import check_writable, remove_files
from sketch2photo.runtime.memory import tune_memory
from sketch2photo.sketch.jobs import read_job

if TYPE_CHECKING:
    from sketch2photo.translator import Translator


@dataclass(frozen=True)
class Run:
    options: Options
    variants: int
    overwrite: bool
    as_json: bool
    backend: tuple[str, Precision, bool]

    def file(self, source: Path, output: Path | None, gif: Path | None) -> None:
        started = time.perf_counter()
        if Rank.current().total > 1:
            raise UsageError("torchrun shares out a folder; run a single sketch without it")
        if gif and gif.suffix.lower() != ".gif":
            raise UsageError(f"--progress-gif needs a name that ends in .gif, not {gif}")
        check_classes(self.options, [self.options.class_name])
        jobs = read_job(source, self.options).variants(self.variants)
        for path in [*self._paths(source, output), *filter(None, [gif])]:
            check_writable(path, overwrite=self.overwrite, protect=[source])
        for line in jobs[0].notes:
            note(line)

        translator = self._translator()
        request = translator.resolve(self.options)
        note(str(request))
        translator.load(request)
        recorder = Recorder()
        with progress_bar(request.options.step_count, "steps") as bar:

            def on_step(step: Step) -> None:
                bar.total = step.total
                bar.update(step.done - bar.n)
                if gif:
                    recorder(step)

            results = translator.run(request, jobs, on_step)
        if chosen := results[0].settings.get("chosen_class"):
            note(f"Class: {chosen}. Name another with --class.")

        paths = self._paths(source, output)  # again, as another run may have taken the default name meanwhile
        stale = stale_variants(paths[0], results[0].settings, keep=paths) if self.overwrite else []
        written = [result.save(path, overwrite=self.overwrite) for result, path in zip(results, paths, strict=False)]
        report = {"results": [{"path": str(p), **r.settings} for p, r in zip(written, results, strict=True)]}
        extras = {}
        if self.variants > 1:
            sheet = contact_sheet([results[0].sketch, *(result.image for result in results)])
            record = {"sheet_of": results[0].settings}
            extras["sheet"] = save_image(sheet, sheet_path(paths[0]), record, overwrite=self.overwrite)
        remove_files(path for path in stale if not path.samefile(source))
        if gif:
            recorder.save(gif, results[0].sketch, results[0].image, overwrite=self.overwrite)
            extras["progress_gif"] = gif
        if self.as_json:
            print(json.dumps({**report, **extras, "seconds": round(time.perf_counter() - started, 2)}, default=str))
        else:
            for path in (*written, *extras.values()):
                show_path(path)

    def folder(self, folder: Path, out: Path, labels: Path | None, from_folder: bool, batch_size: int | None) -> None:
        check_apart(folder, out)
        found = survey(folder, out, self.options.class_name, labels, from_folder, on_note=note)
        found.check_classes(self.options)
        translator = self._translator()

        from sketch2photo.folder.run import FolderRun

        run = FolderRun(translator, found, out, self.options, self.variants, batch_size, self.overwrite)
        leader = run.rank.number == 0
        if leader:
            note(str(run.request))
        share = f"rank 0 of {run.rank.total}: " if run.rank.total > 1 else ""
        with progress_bar(
            run.pending, "sketches", desc=share, smoothing=0, disable=not (leader and run.pending)
        ) as bar:
            summary = run.run(lambda done: bar.update(done - bar.n), on_failure=complain, on_note=note)
        if summary is None:
            return
        note(f"{summary.made} made, {summary.skipped} already done, {summary.failed} failed.")
        if self.as_json:
            print(json.dumps(asdict(summary), default=str))
        else:
            show_path(summary.report)
            show_path(summary.gallery)
        # torchrun would answer a failing rank by stopping and restarting them all.
        if summary.failed and not run.rank.launched:
            raise typer.Exit(1)

    def _paths(self, source: Path, output: Path | None) -> list[Path]:
        if output is None or os.path.isdir(output):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            output = beside((output or source.parent) / source.name, self.variants)
        image_format(output)
        return output_paths(output, self.variants)

    def _translator(self) -> "Translator":
        tune_memory()
        return translator_on(*self.backend)
