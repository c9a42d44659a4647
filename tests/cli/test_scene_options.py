"""The way of the scene options, from the user to the job and into the record. Nothing is painted."""

import io
import json
import shlex

import numpy as np
import pytest
from drawings import cluttered_desk, filled, house, laid_on, photographed
from PIL import ExifTags, Image, ImageOps

from sketch2photo import Options, SketchError, UsageError
from sketch2photo.job import NamedObject
from sketch2photo.options import MAX_OBJECTS
from sketch2photo.output.like import options_like
from sketch2photo.output.result import describe, is_result_of, read_record, save_image
from sketch2photo.sketch.jobs import read_job


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", (90, 60), "teal").save(path := tmp_path / "private-photo.png")
    return path


@pytest.mark.parametrize(
    "objects",
    [
        "red dog@0.2,0.5",
        [" red  dog @ (0.2, 0.5)"],
        ("red dog", (0.2, 0.5)),
        [["red dog", np.array([0.2, 0.5])]],
        {"red dog": "0.2,0.5"},
        NamedObject("red dog", (0.2, 0.5)),
    ],
)
def test_every_way_to_name_an_object_is_the_same(objects):
    assert Options(objects=objects).objects == (NamedObject("red dog", (0.2, 0.5)),)


def test_two_names_are_not_a_name_and_its_place():
    assert Options(objects=("dog", "cat")).objects == (NamedObject("dog"), NamedObject("cat"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--object", "dog@120,80"], "outside the picture"),
        (["--object", "dog@nan,0.5"], "outside the picture"),
        (["--object", "dog@0.5"], "NAME@X,Y"),
        (["--object", "@0.5,0.5"], "NAME@X,Y"),
        (["--object", "dog@0.5,0.5,0.2,0.9"], "empty box"),
        (["--object", "dog"] * (MAX_OBJECTS + 1), f"the limit is {MAX_OBJECTS}"),
        (["--setting", "snow " * 300], "characters long"),
        (["--setting", "snow", "--method", "masksketch"], "--setting needs --method clip-layers"),
        (["--background", "a beach"], "use --setting"),
        (["--background", "beach.jpg"], "--background: beach.jpg does not exist"),
        (["--background", "transparent", "-o", "out.jpg"], "JPEG cannot hold"),
        (["--reference", __file__], "is not an image"),
        (["--reference", "private-photo.png", "-o", "private-photo.png", "--overwrite"], "private-photo.png"),
        (["--redo", "0,0,1,1"], "needs --from"),
        (["--from", "private-photo.png"], "not our result"),
        (["--from", "r.png", "--redo", "0,0,2,2"], "outside the picture"),
        (["--from", "r.png", "--redo", "0.5,0.5"], "X0,Y0,X1,Y1"),
    ],
)
def test_a_mistake_gets_one_line_before_any_model_loads(cli, zebra, photo, no_models, monkeypatch, arguments, message):
    monkeypatch.chdir(zebra.parent)
    run = cli("translate", zebra, *arguments)
    assert run.status
    assert message in run.err
    assert run.err.count("\n") == 1


@pytest.mark.parametrize("colour", ["#D3D3D3", "d3d3d3", "Light Grey", "rgb(211, 211, 211)", (211, 211, 211)])
def test_every_way_to_give_a_colour_is_the_same(zebra, colour):
    options = options_like(None, background=colour)
    assert options.background == "#d3d3d3"
    assert read_job(zebra, options).background.tobytes() == bytes([211] * 3)


def test_a_background_is_upright_and_keeps_enough_pixels(zebra):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("CMYK", (4400, 4100), (255, 0, 0, 0)).save(file := io.BytesIO(), "JPEG", exif=exif)
    background = read_job(zebra, Options(background=file, size=4096)).background
    assert (background.size, background.getpixel((0, 0))) == ((4100, 4400), (0, 255, 255))


def test_the_record_holds_no_path_and_like_asks_for_the_photo_again(cli, zebra, photo, painted):
    out = zebra.with_name("out.png")
    scene = ("--object", "zebra@0.5,0.5", "--setting", "snow", "--background", "white")
    assert cli("translate", zebra, *scene, "--reference", photo, "-o", out).status == 0
    assert b"private" not in out.read_bytes()
    assert read_record(out)["format"] == 2
    assert "give the photo again" in cli("translate", zebra, "--like", out).err
    assert cli("translate", zebra, "--like", out, "--reference", photo).status == 0
    assert painted[0] == painted[1]
    assert (painted[0].reference.size, painted[0].setting) == ((90, 60), "snow")
    bare = options_like(out, reference="", setting="", objects=[])
    assert (bare.reference, bare.setting, bare.objects, bare.background) == (None, None, None, "#ffffff")


def test_the_matching_can_be_pasted_back_and_does_not_decide_the_picture(cli, zebra, painted):
    run = cli("translate", zebra, "--object", "zebra's foal", "--json")
    pasted = shlex.split(run.err.partition("Matched:")[2])
    assert pasted == ["--object", "zebra's foal@0.12,0.2,0.51,1"]
    (record,) = json.loads(run.out)["results"]
    assert record["matched"] == pasted[1:]
    assert is_result_of(record, record | {"matched": []})
    assert "Matched" not in cli("translate", zebra, *pasted).err


def test_variants_keep_their_alpha_and_their_sheet_and_gif_show_it(cli, zebra, painted):
    gif = zebra.with_name("forming.gif")
    out = cli("translate", zebra, "--background", "transparent", "-n", 2, "--size", 64, "--progress-gif", gif).out
    first, second, sheet, animation = map(Image.open, out.splitlines())
    assert first.mode == second.mode == "RGBA"
    animation.seek(animation.n_frames - 1)
    for shown in (sheet.crop((sheet.width - 40, 10, sheet.width - 10, 40)), animation):
        assert {colour for _, colour in shown.convert("RGB").getcolors()} == {(255,) * 3, (221,) * 3}


def test_from_takes_the_settings_and_the_picture_of_a_result_in_any_form(translator, zebra, photo, painted):
    result = translator.translate(zebra, class_name="zebra", setting="snow", reference=photo, size=64, seed=5)
    path = result.save(zebra.with_name("first.png"))
    for start in (result, path, io.BytesIO(path.read_bytes())):
        larger = translator.translate(zebra, start_from=start, size=128)
        assert (painted[-1].seed, painted[-1].setting, painted[-1].start_from.size) == (5, "snow", result.image.size)
    with pytest.raises(UsageError, match="give the photo again"):  # only now is the reference needed
        translator.translate(zebra, start_from=larger, redo=(0, 0, 0.5, 0.5))
    with pytest.raises(UsageError, match="needs `redo`"):
        translator.translate(zebra, start_from=result, setting="rain")
    with pytest.raises(SketchError, match="another shape"):
        translator.translate(Image.open(zebra).resize((300, 100)), start_from=result)
    assert options_like(larger, reference=photo).start_from is None


def test_from_a_jpeg_of_another_method_goes_on_with_clip_layers(translator, zebra, painted):
    record = describe(Options(method="masksketch", preset="paper", class_name="340", trials=2).resolved("masksketch"))
    path = save_image(Image.open(zebra).convert("RGB"), zebra.with_name("earlier.jpg"), record, overwrite=False)
    settings = translator.translate(zebra, start_from=path, size=1000).settings
    assert (settings["method"], settings["class_name"], settings["size"]) == ("clip-layers", "340", 1000)
    with pytest.raises(UsageError, match="transparent or opaque"):
        translator.translate(zebra, start_from=path, background="transparent", redo=(0, 0, 1, 1))


def test_a_box_a_white_mask_and_a_painted_layer_mark_the_same_pixels(zebra):
    sketch, start = Image.open(zebra).resize((200, 100)), Image.new("RGB", (100, 50))
    white, layer = Image.new("L", (200, 100)), Image.new("RGBA", (100, 50))
    white.paste(255, (20, 20, 100, 60))
    layer.paste((200, 0, 0, 90), (10, 10, 50, 30))
    for redo in ("0.1,0.2,0.5,0.6", white, layer):
        assert read_job(sketch, options_like(None, start_from=start, redo=redo)).redo.getbbox() == (10, 10, 50, 30)
    with pytest.raises(SketchError, match="marks nothing"):
        options_like(None, start_from=start, redo=start)


def test_a_preview_is_never_taken_for_a_finished_result(translator, zebra):
    preview = translator.preview(zebra, class_name="zebra")
    finished = translator.resolve(Options(class_name="zebra")).settings(preview.settings["sketch_sha256"], "zebra", 0)
    assert preview.settings == finished | {"preview": True}
    assert not is_result_of(preview.settings, finished)


@pytest.mark.parametrize("framing", ["page", "drawing"])
def test_a_place_follows_its_mark_through_a_crop_and_back(translator, painted, framing):
    page = filled(house("#555"), "#d00", 0.3, 0.55, 0.38, 0.65)
    whole = photographed(laid_on(cluttered_desk(), page)) if framing == "page" else ImageOps.expand(page, 500, "white")

    def red_centre(image):
        red, green, _ = np.moveaxis(np.asarray(image, int), 2, 0)
        return tuple(np.median(np.argwhere((red > 140) & (green < 50)), axis=0)[::-1] / image.size)

    result = translator.translate(whole, crop=True, objects=[("door", red_centre(whole)), "roof"])
    assert painted[0].objects[0].place == pytest.approx(red_centre(result.sketch), abs=0.01)
    assert painted[0].objects[0].place != pytest.approx(red_centre(whole), abs=0.01)
    translator.translate(whole, crop=True, objects=result.settings["matched"])
    assert painted[1].objects[0].place == pytest.approx((0.123, 0.2, 0.501, 1), abs=0.09)
    with pytest.raises(SketchError, match="lies outside the part"):
        translator.translate(whole, crop=True, objects="pen@0.01,0.01")


def test_a_style_may_be_a_single_picture(translator, photo):
    alone, in_a_folder = (translator.resolve(Options(style_from=path)) for path in (photo, photo.parent))
    assert alone.folder_hashes == in_a_folder.folder_hashes


@pytest.mark.parametrize("options", [{"setting": "снежный лес"}, {"objects": ["dog", "собака@0.5,0.5"]}])
def test_the_new_texts_must_be_english(translator, zebra, options):
    with pytest.raises(UsageError, match="plain English"):
        translator.translate(zebra, **options)
