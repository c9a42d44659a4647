"""Everything a user can ask of a picture, checked on creation. Imports nothing heavy."""

import difflib
import math
import re
from dataclasses import dataclass, fields, replace
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, get_args

from sketch2photo.errors import UsageError
from sketch2photo.job import Attachment
from sketch2photo.method_specs import MAX_SIZE, METHOD_OPTIONS, METHODS, MIN_SIZE, MethodSpec, Preset
from sketch2photo.places import BOX, NamedObject, check_place, named_objects, numbers_in, spelled

Precision = Literal["auto", "fp32", "bf16", "int8"]

MAX_STEPS = 10_000
MAX_SEED = 2**63 - 1
MAX_TRIALS = 16
MAX_VARIANTS = 32
MAX_BATCH = 256
MAX_TEXT = 1000  # characters; CLIP's own limit of 77 tokens is checked when the text is encoded
MAX_OBJECTS = 64
MASKGIT_LAYERS = 24
TRANSPARENT = "transparent"
PLAIN_BACKGROUND = f"{TRANSPARENT}|#[0-9a-f]{{6}}"  # a pattern for those that cannot be a file's name


@dataclass(frozen=True, kw_only=True)
class Options:
    """The settings of one picture. `None` leaves a value to its default, or to the method and its preset."""

    class_name: str | None = None
    method: str = "auto"  # or a key of `METHODS`
    preset: Preset = "standard"
    fidelity: float = 0.5  # 0 looks real, 1 follows the lines
    size: int | None = None  # the longer side, in pixels
    seed: int = 0
    steps: int | None = None
    raw: bool = False  # take the input as it is, without cleaning it into a sketch
    crop: bool = False  # frame the page, straightened, or else the drawing

    # The CLIP methods
    style: str | None = None
    style_from: Path | None = None
    sketch_style_from: Path | None = None

    # clip-layers. A picture is given as a sketch is, or as a `Result`; once read, it is a `job.Attachment`.
    objects: tuple[NamedObject, ...] | None = None  # or whatever `places.named_objects` takes
    setting: str | None = None  # the surroundings, light and weather
    background: Any = None  # "transparent", a colour or a picture
    reference: Any = None  # a picture, whose colours and materials the subject takes
    start_from: Any = None  # an earlier result, to enlarge or to redo in part
    redo: Any = None  # a box, or a picture that marks the part

    # MaskSketch
    layers: tuple[int, ...] | None = None  # counted from 0
    structure_share: float | None = None  # the paper's lambda
    guidance: tuple[float, ...] | None = None  # one scale a trial, repeated if there are more trials
    mask_rates: tuple[float, float] | None = None  # first step, last step
    mask_temperature: float | None = None  # Gumbel noise on the choice of tokens to mask
    trials: int | None = None

    def __post_init__(self) -> None:
        self._normalise()
        self._check_values()
        self._check_method()

    def resolved(self, method: str) -> "Options":
        """These options for a concrete method, with its preset's size and steps filled in."""
        chosen = replace(self, method=method)
        return replace(chosen, size=chosen.longer_side, steps=chosen.step_count)

    @property
    def spec(self) -> MethodSpec:
        """The record of the method, once `auto` is resolved."""
        return METHODS[self.method]

    @property
    def longer_side(self) -> int:
        return self.size or self.spec.default_size

    @property
    def styled(self) -> bool:
        """Whether a style other than a photo's is asked for."""
        return bool(self.style or self.style_from)

    @property
    def transparent(self) -> bool:
        """Whether the result has an alpha channel. That of `start_from` counts once the picture is read."""
        if isinstance(self.start_from, Attachment):
            return self.start_from.image.mode == "RGBA"
        return isinstance(self.background, str) and self.background == TRANSPARENT

    @property
    def photo_paths(self) -> tuple[Path, ...]:
        """The user's own files among the pictures that are read. No result may replace them."""
        given = (self.background, self.reference, self.redo)
        return tuple(one.path for one in given if isinstance(one, Attachment) and one.path)

    def by_fidelity(self, loose: float, default: float, faithful: float) -> float:
        """A setting at this fidelity, given its values at 0, 0.5 and 1."""
        end = loose if self.fidelity < 0.5 else faithful
        return default + (end - default) * abs(2 * self.fidelity - 1)

    @property
    def step_count(self) -> int:
        return self.steps or self.spec.steps[self.preset]

    @property
    def trial_count(self) -> int:
        return self.trials or len(self.guidance or ()) or self.spec.trials.get(self.preset, 1)

    def refused_by(self, spec: MethodSpec) -> str | None:
        """The first option that is set and that this method does not take."""
        return next((n for n in METHOD_OPTIONS if n not in spec.options and getattr(self, n) is not None), None)

    def _normalise(self) -> None:
        """Let equal requests compare equal, however a caller or a JSON record spelled them."""
        converters: dict[str, Any] = {
            "class_name": tidy,
            "style": tidy,
            "style_from": Path,
            "sketch_style_from": Path,
            "objects": _objects,
            "setting": tidy,
            "background": _background,
            "reference": _picture,
            "start_from": _picture,
            "redo": _region,
            "layers": tuple,
            "guidance": tuple,
            "mask_rates": tuple,
        }
        for field in fields(self):
            value, convert = getattr(self, field.name), converters.get(field.name, _builtin)
            try:
                object.__setattr__(self, field.name, field.default if value is None else convert(value))
            except TypeError:
                raise UsageError(f"{METHOD_OPTIONS[field.name]} cannot be {value!r}") from None

    def _check_values(self) -> None:
        check_choice("--method", self.method, ("auto", *METHODS))
        check_choice("--preset", self.preset, get_args(Preset))
        _check_range("--fidelity", self.fidelity, 0.0, 1.0)
        _check_range("--size", self.size, MIN_SIZE, MAX_SIZE)
        _check_range("--seed", self.seed, 0, MAX_SEED)
        _check_range("--steps", self.steps, 1, MAX_STEPS)
        _check_range("--lambda", self.structure_share, 0.0, 1.0)
        _check_range("--mask-temperature", self.mask_temperature, 0.0, 100.0)
        _check_range("--trials", self.trials, 1, MAX_TRIALS)
        for flag, values, low, high in (
            ("--layers", self.layers, 0, MASKGIT_LAYERS - 1),
            ("--guidance", self.guidance, 0.0, 100.0),
            ("--mask-rates", self.mask_rates, 0.0, 1.0),
        ):
            if values == ():
                raise UsageError(f"{flag} needs at least one value")
            for value in values or ():
                _check_range(flag, value, low, high)
        if self.mask_rates and (len(self.mask_rates) != 2 or self.mask_rates[0] < self.mask_rates[1]):
            raise UsageError("--mask-rates takes a first rate and a lower last rate, such as 0.95,0.35")
        if len(self.objects or ()) > MAX_OBJECTS:
            raise UsageError(f"--object names {len(self.objects or ())} things; the limit is {MAX_OBJECTS}")
        if self.redo is not None and self.start_from is None:
            raise UsageError("--redo needs --from RESULT, the picture to change")
        names = (("--object", named.name) for named in self.objects or ())
        for flag, text in (("--class", self.class_name), ("--style", self.style), ("--setting", self.setting), *names):
            if text and len(text) > MAX_TEXT:
                raise UsageError(f"{flag} is {len(text)} characters long; the limit is {MAX_TEXT}")

    def _check_method(self) -> None:
        if self.style and self.style_from:
            raise UsageError("give --style or --style-from, not both")
        if self.method == "auto":
            return
        if name := self.refused_by(self.spec):
            takers = " or ".join(spec.name for spec in METHODS.values() if name in spec.options)
            raise UsageError(f"{METHOD_OPTIONS[name]} needs --method {takers}")
        if self.longer_side not in self.spec.sizes:
            raise UsageError(f"{self.method} needs --size {self.spec.sizes_in_words}")
        if self.preset not in self.spec.steps:
            raise UsageError(f"{self.method} has no {self.preset} preset; use standard, or name another --method")


def given_options(keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords that are set. Each must be a field of `Options`."""
    given = {name: value for name, value in keywords.items() if value is not None}
    if "prompt" in given:
        raise UsageError("there is no --prompt; --class takes any English text, and --style says how it should look")
    known = [field.name for field in fields(Options)]
    if unknown := next((name for name in keywords if name not in (*known, "prompt")), None):
        close = difflib.get_close_matches(unknown, known, n=1)
        raise UsageError(f"there is no option `{unknown}`" + (f"; did you mean `{close[0]}`?" if close else ""))
    return given


def check_backend(device: str, precision: str) -> None:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]{1,3})?", str(device)):
        raise UsageError(f"--device must be auto, cpu, mps, cuda or cuda:N, not {device!r}")
    check_choice("--precision", precision, get_args(Precision))


def check_variants(count: int, batch_size: int | None = None) -> None:
    _check_range("-n", count, 1, MAX_VARIANTS)
    _check_range("--batch-size", batch_size, 1, MAX_BATCH)


def tidy(text: object) -> str | None:
    """Text with single spaces and no stray bytes, or None if it is blank."""
    return " ".join(str(text).encode(errors="replace").decode().replace("\0", " ").split()) or None


def _objects(given: Any) -> tuple[NamedObject, ...] | None:
    return tuple(replace(named, name=tidy(named.name) or "") for named in named_objects(given)) or None


def _picture(given: Any) -> Any:
    """An empty name takes back what `--like` gave."""
    return None if isinstance(given, str) and not given.strip() else given


def _background(given: Any) -> Any:
    if isinstance(given, tuple | list):
        return f"rgb({', '.join(map(str, given))})"
    return TRANSPARENT if isinstance(given, str) and given.strip().lower() == TRANSPARENT else _picture(given)


def _region(given: Any) -> Any:
    """A box as a tuple, or else a mask as it was given."""
    box = numbers_in(given) if isinstance(given, str | tuple | list) else None
    if box is None and not isinstance(given, tuple | list):
        return given
    if box is None or len(box) != BOX:
        raise UsageError(f"--redo takes a box X0,Y0,X1,Y1 or a mask, not {given!r}")
    check_place(box, f"--redo {spelled(box)}")
    return box


def _builtin(value: object) -> object:
    """NumPy's integers, as a loop over `arange` gives, are not `int`s, and JSON cannot store them."""
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


def check_choice(flag: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UsageError(f"{flag} must be one of {', '.join(choices)}, not {value!r}")


def _check_range(flag: str, value: float | None, low: float, high: float) -> None:
    """Integer bounds ask for a whole number."""
    whole = isinstance(low, int)
    if value is not None and not (isinstance(value, int if whole else int | float) and low <= value <= high):
        kind = "a whole number" if whole else "a number"
        raise UsageError(f"{flag} must be {kind} from {math.trunc(low)} to {math.trunc(high)}, not {value!r}")
