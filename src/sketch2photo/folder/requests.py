"""Each sketch's request in a folder: the run's, changed by the sketch's row of the labels or its earlier result."""

from dataclasses import replace
from typing import Any

from sketch2photo.errors import UsageError
from sketch2photo.folder.survey import Entry, Survey
from sketch2photo.method_specs import FALLBACK
from sketch2photo.methods.request import Request
from sketch2photo.options import Options
from sketch2photo.output.like import EarlierRun, options_like
from sketch2photo.translator import Translator


class Requests:
    def __init__(self, translator: Translator, found: Survey, options: Options) -> None:
        self._translator, self._found = translator, found
        self.earlier = options.start_from if isinstance(options.start_from, EarlierRun) else None
        scene = next((entry for entry in found.entries if entry.own_options), None)
        if options.method == "auto" and (scene or self.earlier):
            options = replace(options, method=FALLBACK.name)
        if scene and not scene.own_options.keys() <= options.spec.options.keys():
            raise UsageError(f"the labels give a setting or objects, which need --method {FALLBACK.name}")
        self.shared = translator.resolve(replace(options, start_from=None, redo=None), found.class_names)

    def of(self, entry: Entry) -> tuple[Entry, Request]:
        """The entry with the class and seed that it runs with, and its request. Most get `shared` itself."""
        try:
            if self.earlier:
                return self._going_on(entry, self.earlier)
            if entry.own_options:
                return entry, replace(self.shared, options=replace(self.shared.options, **entry.own_options))
        except UsageError as error:
            raise UsageError(entry.fault(error)) from None
        return entry, self.shared

    def run_record(self, entry: Entry) -> dict[str, Any]:
        """What `--like` needs to repeat the run, and not this sketch's own part of it."""
        shared = self.shared.settings("", None, self.shared.options.seed)
        return {name: shared.get(name) for name in ("seed", *entry.own_options)} | {
            "classes_from": self._found.classes_from
        }

    def _going_on(self, entry: Entry, earlier: EarlierRun) -> tuple[Entry, Request]:
        changes = earlier.changes | entry.own_options
        if "seed" in changes:
            changes["seed"] = entry.seed(changes["seed"])
        start = earlier.folder / entry.result
        options = options_like(None, **changes | {"class_name": entry.class_name, "start_from": start})
        return replace(entry, class_name=options.class_name, own_seed=options.seed), self._translator.resolve(options)
