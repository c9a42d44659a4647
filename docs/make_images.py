"""Make the example results and the pictures in the docs: `python docs/make_images.py STYLE_FOLDER`."""

import csv
import sys
from pathlib import Path

from PIL import Image

from sketch2photo import Translator, prepare
from sketch2photo.output.sheets import contact_sheet

EXAMPLES, IMAGES = Path(__file__).parents[1] / "examples", Path(__file__).parent / "images"
DRAWINGS = Path(__file__).parent / "drawings"
SETTINGS = ("savanna at sunset", "a snowy forest", "a sandy beach", "plain white background")
STYLES = ("oil painting", "watercolour", "stained glass", "bronze sculpture")


def in_rows(rows: list[list[Image.Image]], height: int = 300) -> Image.Image:
    """Each row's images side by side, at one height."""
    rows = [[image.resize((image.width * height // image.height, height)) for image in row] for row in rows]
    sheet = Image.new(
        "RGB", (max(sum(image.width + 6 for image in row) for row in rows), len(rows) * (height + 6)), "white"
    )
    for number, row in enumerate(rows):
        for index, image in enumerate(row):
            sheet.paste(image, (sum(before.width + 6 for before in row[:index]), number * (height + 6)))
    return sheet


def main(style_folder: Path) -> None:
    translator = Translator()

    def picture(name: str, **options: object) -> Image.Image:
        return translator.translate(EXAMPLES / f"{name}.png", class_name=name, **options).image

    results = []
    for row in csv.DictReader((EXAMPLES / "labels.csv").read_text().splitlines()):
        results.append(translator.translate(EXAMPLES / row["file"], class_name=row["class"]))
        results[-1].save((EXAMPLES / "results" / row["file"]).with_suffix(".jpg"), overwrite=True)
    styled = [*(picture("songbird", style=style) for style in STYLES), picture("songbird", style_from=style_folder)]
    by_fidelity = {f"--fidelity {fidelity}": picture("zebra", fidelity=fidelity) for fidelity in (0, 0.5, 1)}
    scenes = [
        translator.translate(DRAWINGS / row["file"], class_name=row["class_name"], size=768)
        for row in csv.DictReader((DRAWINGS / "labels.csv").read_text().splitlines())
    ]
    lenders = [result.image for result in results if result.settings["class_name"] in ("zebra", "mushroom")]
    lent = [image for lender in lenders for image in (lender, picture("teapot", reference=lender))]
    sheets = {
        "scenes": in_rows([[result.sketch, result.image] for result in scenes], 400),
        "settings": contact_sheet([picture("zebra", setting=setting) for setting in SETTINGS], SETTINGS),
        "references": in_rows([[prepare(EXAMPLES / "teapot.png"), *lent]]),
        "examples": in_rows([[image for r in results[i : i + 3] for image in (r.sketch, r.image)] for i in (0, 3)]),
        "styles": contact_sheet(styled, [*STYLES, "a folder of underwater photos"]),
        "fidelity": contact_sheet(list(by_fidelity.values()), list(by_fidelity)),
        "variants": contact_sheet(
            [r.image for r in translator.variants(EXAMPLES / "teapot.png", 4, class_name="teapot")]
        ),
    }
    for name, sheet in sheets.items():
        sheet.save(IMAGES / f"{name}.jpg", quality=88)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
