"""The options of `translate`."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sketch2photo.cli.terminal import (
    FOLDERS,
    MACHINE,
    ClassFromFolder,
    Crop,
    Device,
    Json,
    Labels,
    Overwrite,
    PrecisionOption,
    Raw,
    allow_large_images,
    numbers,
)
from sketch2photo.errors import UsageError
from sketch2photo.method_specs import METHODS, Preset
from sketch2photo.options import Options, check_backend, check_variants

STYLES, MASKSKETCH = "Styles (the CLIP methods)", "MaskSketch"
DEFAULT_SIZES = ", ".join(f"{spec.default_size} for {name}" for name, spec in METHODS.items())


def _option(metavar: str, text: str, *flags: str, panel: str | None = None, default: Any = False) -> Any:
    return Option(*flags, metavar=metavar, help=text, rich_help_panel=panel, show_default=default and str(default))


def translate(
    source: Annotated[Path, Argument(metavar="INPUT", help="A sketch, or a folder of them.")],
    class_name: Annotated[
        str | None, _option("NAME", "What the sketch shows. Left out, it is guessed.", "--class")
    ] = None,
    output: Annotated[
        Path | None, _option("PATH", "A .png, .jpg or .webp file, or a folder.", "-o", "--output")
    ] = None,
    method: Annotated[str | None, _option("M", f"auto, {', '.join(METHODS)}.", default="auto")] = None,
    preset: Annotated[Preset | None, _option("P", "draft, standard or paper.", default="standard")] = None,
    fidelity: Annotated[float | None, _option("0..1", "0 looks real, 1 follows your lines.", default=0.5)] = None,
    size: Annotated[int | None, _option("PX", f"The longer side: {DEFAULT_SIZES}.")] = None,
    variants: Annotated[int, _option("N", "Make N pictures, and a contact sheet.", "-n", "--variants")] = 1,
    seed: Annotated[int | None, _option("N", "The same seed gives the same picture.", default="0")] = None,
    steps: Annotated[int | None, _option("N", "In place of the preset's number.")] = None,
    raw: Raw = None,
    crop: Crop = None,
    like: Annotated[Path | None, _option("RESULT", "Start from the settings stored in an earlier result.")] = None,
    progress_gif: Annotated[Path | None, _option("OUT.gif", "Also save the picture forming.")] = None,
    overwrite: Overwrite = False,
    json: Json = False,
    style: Annotated[str | None, _option("TEXT", 'Other than a photo: "oil painting".', panel=STYLES)] = None,
    style_from: Annotated[Path | None, _option("FOLDER", "The style of these images.", panel=STYLES)] = None,
    sketch_style_from: Annotated[
        Path | None, _option("FOLDER", "Your own drawings, if unlike pen on white.", panel=STYLES)
    ] = None,
    layers: Annotated[str | None, _option("I,J", "Attention layers to match, from 0.", panel=MASKSKETCH)] = None,
    structure_share: Annotated[
        float | None, _option("0..1", "The share of masking decided by structure.", "--lambda", panel=MASKSKETCH)
    ] = None,
    guidance: Annotated[str | None, _option("G,G", "Class guidance, one scale a trial.", panel=MASKSKETCH)] = None,
    mask_rates: Annotated[str | None, _option("A,B", "At the first step and the last.", panel=MASKSKETCH)] = None,
    mask_temperature: Annotated[float | None, _option("T", "Noise on the choice of masks.", panel=MASKSKETCH)] = None,
    trials: Annotated[int | None, _option("N", "Make N pictures and let CLIP keep one.", panel=MASKSKETCH)] = None,
    labels: Labels = None,
    class_from_folder: ClassFromFolder = False,
    batch_size: Annotated[int | None, _option("N", "Pictures made at once.", panel=FOLDERS)] = None,
    device: Device = "auto",
    precision: PrecisionOption = "auto",
    compile: Annotated[
        bool, Option("--compile", help="Use torch.compile, for long GPU runs.", rich_help_panel=MACHINE)
    ] = False,
) -> None:
    """Turn a sketch, or a folder of sketches, into photos."""
    given: dict[str, Any] = {
        "class_name": class_name,
        "method": method,
        "preset": preset,
        "fidelity": fidelity,
        "size": size,
        "seed": seed,
        "steps": steps,
        "raw": raw,
        "crop": crop,
        "style": style,
        "style_from": style_from,
        "sketch_style_from": sketch_style_from,
        "layers": numbers("--layers", layers, int),
        "structure_share": structure_share,
        "guidance": numbers("--guidance", guidance, float),
        "mask_rates": numbers("--mask-rates", mask_rates, float),
        "mask_temperature": mask_temperature,
        "trials": trials,
    }
    given = {name: value for name, value in given.items() if value is not None}
    options = Options(**given)
    check_backend(device, precision)
    check_variants(variants, batch_size)
    is_folder = os.path.isdir(source)  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
    if is_folder and (output is None or progress_gif):
        raise UsageError("a folder needs -o, the folder for its results, and takes no --progress-gif")
    if not is_folder and os.path.exists(source) and (labels or class_from_folder):  # noqa: PTH110
        raise UsageError("--labels and --class-from-folder are for folders; for one sketch, use --class")

    from sketch2photo.cli.running import Run
    from sketch2photo.output.like import folder_options_like, options_like

    allow_large_images()
    if like and is_folder:
        options = folder_options_like(like, own_classes=bool(labels or class_from_folder), **given)
    elif like:
        options = options_like(like, **given)
    run = Run(options, variants, overwrite, json, (device, precision, compile))
    if is_folder and output:
        run.folder(source, output, labels, class_from_folder, batch_size)
    else:
        run.file(source, output, progress_gif)
