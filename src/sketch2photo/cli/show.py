"""Commands that show what the models see and know: `prepare`, `classes` and `attention`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sketch2photo.cli.streams import file_behind, input_at, output_at
from sketch2photo.cli.terminal import (
    Crop,
    Device,
    Overwrite,
    Quiet,
    Raw,
    allow_large_images,
    note,
    numbers,
    show_path,
    translator_on,
)
from sketch2photo.errors import Sketch2PhotoError
from sketch2photo.method_specs import MASKSKETCH
from sketch2photo.options import Options, check_backend


def prepare(
    source: Annotated[str, Argument(metavar="INPUT", help="A sketch; - is stdin.")],
    output: Annotated[str, Option("-o", "--output", metavar="OUT.png", help="The picture to write; - is stdout.")],
    raw: Raw = None,
    crop: Crop = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
) -> None:
    """Write the sketch as the models will see it. Needs no model."""
    from sketch2photo import sketch
    from sketch2photo.output.result import encode_image, save_image
    from sketch2photo.runtime.files import write_stream

    allow_large_images()
    origin, target = input_at(source), output_at(output)
    reading = sketch.read(origin, raw=bool(raw), crop=bool(crop))
    for line in reading.notes:
        note(line)
    if isinstance(target, Path):
        show_path(save_image(reading.image, target, None, overwrite=overwrite, protect=[file_behind(origin)]))
    else:
        write_stream(target, encode_image(reading.image, "PNG"))


def classes(query: Annotated[list[str] | None, Argument(help="A word, an index or a WordNet id.")] = None) -> None:
    """Search the ImageNet classes that masksketch knows."""
    from sketch2photo import imagenet

    text = " ".join(query or [])
    found = imagenet.search(text)
    if not found:
        close = imagenet.suggest(text)
        raise Sketch2PhotoError(
            f"no class matches {text!r}" + (f"; did you mean {' or '.join(close)}?" if close else "")
        )
    for c in found:
        print(f"{c.index:3}  {c.wnid}  {', '.join(c.synonyms)}")


def attention(
    source: Annotated[Path, Argument(metavar="INPUT", help="A sketch.")],
    output: Annotated[Path, Option("-o", "--output", metavar="OUT.png", help="The picture to write.")],
    class_name: Annotated[str | None, Option("--class", metavar="NAME", help="Left out, it is guessed.")] = None,
    layers: Annotated[str, Option(metavar="I,J", help="The layers to draw, from 0.")] = "1,2,3,16,18,20,21,22",
    size: Annotated[int, Option(metavar="PX", help="The model to use: 256 or 512.")] = 256,
    raw: Raw = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Draw the principal components of MaskGIT's attention maps, by layer."""
    chosen_layers = numbers("--layers", layers, int)
    options = Options(method=MASKSKETCH.name, class_name=class_name, layers=chosen_layers, size=size, raw=bool(raw))
    check_backend(device, "auto")

    from sketch2photo.methods.request import check_classes
    from sketch2photo.output.result import image_format, save_image
    from sketch2photo.output.sheets import contact_sheet
    from sketch2photo.runtime.files import check_writable
    from sketch2photo.sketch.jobs import read_job

    allow_large_images()
    image_format(output)
    check_classes(options, [options.class_name])
    job = read_job(source, options)
    check_writable(output, overwrite=overwrite, protect=[source])

    from sketch2photo.methods.masksketch.attention_maps import attention_pictures
    from sketch2photo.methods.masksketch.method import class_of, load

    translator = translator_on(device)
    with translator.backend.running():
        models = load(translator.model_cache, translator.resolve(options), [options.class_name])
        chosen = class_of(job, models.clip)
        note(f"Class: {chosen}.")
        pictures = attention_pictures(
            models.tokenizer, models.transformer, job.sketch, chosen.index, chosen_layers or ()
        )
    sheet = contact_sheet([job.sketch, *pictures.values()], ["input", *(f"layer {layer}" for layer in pictures)])
    show_path(save_image(sheet, output, {}, overwrite=overwrite, protect=[source]))
