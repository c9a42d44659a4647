"""The options of `translate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from sketch2photo.cli.inputs import FolderInput, check_options, plan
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
    Quiet,
    Raw,
    allow_large_images,
    note,
    numbers,
)
from sketch2photo.method_specs import METHODS, Preset
from sketch2photo.options import Options, check_backend, check_variants, given_options

SCENES, STYLES, MASKSKETCH = "Scenes (clip-layers)", "Styles (the CLIP methods)", "MaskSketch"
DEFAULT_SIZES = ", ".join(f"{spec.default_size} for {name}" for name, spec in METHODS.items())
CLASS_HELP = (
    'What the sketch shows, in any English text: "a red fox". masksketch takes only ImageNet\'s classes. '
    "Left out, it is guessed."
)
OBJECT_HELP = (
    "One thing in the drawing; repeat it for each. PLACE is a point X,Y or a box X0,Y0,X1,Y1, "
    "in fractions of the sketch from its top left: dog@0.2,0.6."
)


def _option(metavar: str, text: str, *flags: str, panel: str | None = None, default: Any = False) -> Any:
    return Option(*flags, metavar=metavar, help=text, rich_help_panel=panel, show_default=default and str(default))


def translate(
    sources: Annotated[list[str], Argument(metavar="INPUT...", help="Sketches, or folders of them; - is stdin.")],
    class_name: Annotated[str | None, _option("TEXT", CLASS_HELP, "--class")] = None,
    prompt: Annotated[str | None, Option(hidden=True)] = None,  # only to point to --class
    output: Annotated[
        str | None, _option("PATH", "A .png, .jpg or .webp file, or a folder; - is stdout.", "-o", "--output")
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
    quiet: Quiet = False,
    objects: Annotated[list[str] | None, _option("NAME[@PLACE]", OBJECT_HELP, "--object", panel=SCENES)] = None,
    setting: Annotated[
        str | None, _option("TEXT", 'The surroundings and the light: "a snowy forest at night".', panel=SCENES)
    ] = None,
    background: Annotated[
        str | None, _option("B", "transparent, a colour or a photo, instead of painted surroundings.", panel=SCENES)
    ] = None,
    reference: Annotated[
        str | None, _option("PHOTO", "The subject takes this photo's colours and materials.", panel=SCENES)
    ] = None,
    start_from: Annotated[
        Path | None, _option("RESULT", "Go on from this picture: a larger --size, or --redo.", "--from", panel=SCENES)
    ] = None,
    redo: Annotated[
        str | None, _option("BOX|MASK", "The part to paint again: X0,Y0,X1,Y1, or a mask's white.", panel=SCENES)
    ] = None,
    style: Annotated[str | None, _option("TEXT", 'Other than a photo: "oil painting".', panel=STYLES)] = None,
    style_from: Annotated[Path | None, _option("PATH", "The style of a picture, or a folder.", panel=STYLES)] = None,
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
    """Turn sketches, or folders of them, into photos."""
    given: dict[str, Any] = {
        "class_name": class_name,
        "prompt": prompt,
        "method": method,
        "preset": preset,
        "fidelity": fidelity,
        "size": size,
        "seed": seed,
        "steps": steps,
        "raw": raw,
        "crop": crop,
        "objects": objects or None,
        "setting": setting,
        "background": background,
        "reference": reference,
        "start_from": start_from,
        "redo": redo,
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
    given = given_options(given)
    Options(**given)  # checks them, before anything heavy is imported
    check_backend(device, precision)
    check_variants(variants, batch_size)
    inputs, own_classes = plan(sources, output), bool(labels or class_from_folder)
    check_options(
        inputs, own_classes=own_classes, gif=progress_gif, goes_on=bool(start_from), stdout_taken=json or variants > 1
    )

    from sketch2photo.cli.running import Run
    from sketch2photo.output.like import folder_options_like, has_earlier_recipe, options_like

    allow_large_images()
    options = folder_options = Options()
    if not all(isinstance(item, FolderInput) for item in inputs):
        options = options_like(like, **given)
    if any(isinstance(item, FolderInput) for item in inputs):
        folder_options = folder_options_like(like, own_classes=own_classes, **given)
    if like and has_earlier_recipe(like):
        note(f"{like} was made by an earlier recipe. Its settings are kept, but the picture will differ.")
    run = Run(
        options=options,
        folder_options=folder_options,
        variants=variants,
        overwrite=overwrite,
        as_json=json,
        gif=progress_gif,
        labels=labels,
        class_from_folder=class_from_folder,
        batch_size=batch_size,
        backend=(device, precision, compile),
    )
    if not run.all(inputs):
        raise Exit(1)
