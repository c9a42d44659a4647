import io
import struct
import subprocess
import sys
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pillow_heif
import pytest
from drawings import house, likeness, photographed
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

from sketch2photo.errors import SketchError
from sketch2photo.sketch import SUFFIXES, formats, prepare

pytestmark = pytest.mark.filterwarnings("error")

# What a camera stores for each EXIF orientation.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    if kind == "HEIF":
        pillow_heif.from_bytes(image.mode, image.size, image.tobytes()).save(buffer, **options)
    else:
        image.save(buffer, kind, **options)
    return buffer.getvalue()


def orientation(value):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = value
    return exif.tobytes()


def png_claiming(width, height):
    """A PNG whose header gives this size, with one pixel behind it."""
    data = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def zipped(name, data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "image/openraster")
        archive.writestr(name, data)
    return buffer.getvalue()


def psd(image, bits=8):
    """A Photoshop document with no layers, only the merged picture."""
    header = struct.pack(">4sH6xHIIHH12xH", b"8BPS", 1, 3, image.height, image.width, bits, 3, 0)
    return header + b"".join(band.tobytes() for band in image.split())


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("decode") / "草图 é [1].png"

    def holding(data):
        path.write_bytes(data)
        return path

    return holding


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "HEIF", "PDF"])
def test_format_is_decided_by_content(file, kind):
    assert likeness(prepare(file(encoded(house(), kind)))) > 0.99


def test_suffixes_cover_the_usual_files():
    assert {".png", ".jpg", ".jpeg", ".heic", ".svg", ".tif", ".webp", ".pdf", ".psd", ".kra", ".ora"} <= SUFFIXES
    assert ".eps" not in SUFFIXES


@pytest.mark.parametrize(("kind", "value"), [*(("JPEG", value) for value in STORED), ("PNG", 6), ("WEBP", 8)])
def test_exif_orientation_is_applied_once(file, kind, value):
    result = prepare(file(encoded(house().transpose(STORED[value]), kind, exif=orientation(value))))
    assert likeness(result) > 0.99
    assert not result.info


@pytest.mark.parametrize("kind", ["HEIF", "AVIF", "TIFF"])
def test_formats_that_turn_themselves_are_not_turned_again(file, kind):
    assert likeness(prepare(file(encoded(house().transpose(STORED[6]), kind, exif=orientation(6))))) > 0.99


def test_the_merged_picture_of_a_layered_document_is_read(file):
    assert prepare(file(psd(house()))) == house()
    assert prepare(file(zipped("mergedimage.png", encoded(house(), "PNG")))) == house()


@pytest.mark.parametrize("data", [zipped("mergedimage.png", bytes(10**6)), b"%PDF" + bytes(10**6)], ids=["zip", "pdf"])
def test_a_document_past_the_limit_is_refused_unread(file, monkeypatch, data):
    monkeypatch.setattr(formats, "MAX_DOCUMENT_BYTES", 10**6 - 1)
    with pytest.raises(SketchError, match=r"of over \d+ MB"):
        prepare(file(data))


def test_a_huge_pdf_page_is_drawn_small(file):
    assert likeness(prepare(file(encoded(house(), "PDF", resolution=0.1)))) > 0.99  # 160 m wide


def test_a_pdf_of_too_many_pixels_is_refused(file):
    data = encoded(house(), "PDF").replace(b"/Width 640\n/Height 480", b"/Width 64000/Height 4800")
    with pytest.raises(SketchError, match="over 250 megapixels"):
        prepare(file(data))


@pytest.mark.parametrize("compressed", [False, True])
def test_a_long_edit_history_is_passed_over(file, compressed):
    history = PngImagePlugin.PngInfo()
    history.add_itxt("XML:com.adobe.xmp", "<li>edit</li>" * 200_000, zip=compressed)
    assert prepare(file(encoded(house(), "PNG", pnginfo=history))) == house()


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_needs_every_pixel_but_no_end_marker(file, progressive):
    data = encoded(photographed(house()), "JPEG", progressive=progressive)
    assert prepare(file(data[:-2]), raw=True) == prepare(file(data), raw=True)
    with pytest.raises(SketchError, match="truncated"):
        prepare(file(data[:-300]))


@pytest.mark.parametrize("kind", ["TIFF", "PNG", "JPEG", "BMP"])
def test_oblong_pixels_are_made_square(file, kind):
    assert likeness(prepare(file(encoded(house().resize((640, 240)), kind, dpi=(200, 100)))), house()) > 0.99


@pytest.mark.parametrize("kind", ["TIFF", "JPEG"])
def test_oblong_pixels_turn_with_the_picture(file, kind):
    stored = house().resize((640, 240)).transpose(STORED[6])
    assert likeness(prepare(file(encoded(stored, kind, dpi=(100, 200), exif=orientation(6)))), house()) > 0.99


def test_damaged_metadata_does_not_refuse_good_pixels(file):
    assert likeness(prepare(file(encoded(house(), "PNG", exif=b"Exif\0\0junk", icc_profile=b"junk")))) > 0.99


@pytest.mark.parametrize(
    "mode", ["1", "L", "LA", "La", "P", "PA", "RGBA", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV", "LAB"]
)
def test_every_mode_is_read(mode):
    via = {"La": "LA", "RGBa": "RGBA", "PA": "P"}.get(mode, "RGB")
    assert likeness(prepare(house().convert(via).convert(mode))) > 0.99


@pytest.mark.parametrize(
    ("dtype", "white"), [("<u2", 65535), (">u2", 65535), ("<u2", 4095), ("i4", 65535), ("f4", 1), ("f4", 255)]
)
def test_deep_greys_keep_their_tones(file, dtype, white):
    ramp = np.tile(np.arange(256), (64, 1))
    path = file(encoded(Image.fromarray((ramp * white / 255).astype(dtype)), "TIFF"))
    assert np.array_equal(np.asarray(prepare(path, raw=True))[..., 0], ramp)


@pytest.mark.parametrize(("mode", "ground", "ink"), [("L", 7, 0), ("RGB", (7, 7, 7), 0), ("P", 1, 0), ("I;16", 7, 0)])
def test_a_transparent_colour_is_paper(file, mode, ground, ink):
    image = house(ink, ground, mode=mode)
    if mode == "P":
        image.putpalette([0, 0, 0, 7, 7, 7])
    assert prepare(file(encoded(image, "PNG", transparency=ground)), raw=True) == house()


def test_a_colour_profile_is_applied(file):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    path = file(encoded(Image.new("RGBA", (8, 8), "red"), "PNG", icc_profile=swapped))
    assert prepare(path, raw=True).getpixel((0, 0)) == pytest.approx((0, 0, 255), abs=2)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF", "PDF"])
def test_the_first_frame_or_page_is_read(file, kind):
    assert likeness(prepare(file(encoded(house(), kind, save_all=True, append_images=[ImageOps.flip(house())])))) > 0.99


@pytest.mark.parametrize(
    ("size", "expected"), [((3000, 2000), (1024, 683)), ((300, 2400), (128, 1024)), ((90, 60),) * 2]
)
def test_only_large_pictures_are_resized(file, size, expected):
    assert prepare(file(encoded(house(size=size), "JPEG"))).size == expected


def test_raw_cleans_nothing_and_accepts_a_blank():
    photo = photographed(house())
    assert prepare(photo, raw=True) == photo
    assert prepare(Image.new("RGBA", (9, 9)), raw=True) == Image.new("RGB", (9, 9), "white")


@pytest.mark.parametrize("raw", [False, True])
def test_the_callers_image_is_left_alone(raw):
    data = encoded(house(size=(2400, 1800)), "JPEG", exif=orientation(6))
    mine = Image.open(io.BytesIO(data))
    assert prepare(mine, raw=raw).size == (768, 1024)
    assert mine == Image.open(io.BytesIO(data))
    assert mine.getexif()[ExifTags.Base.Orientation] == 6


def test_threads_get_the_same_pixels(file):
    path = file(encoded(photographed(house(size=(320, 240))), "JPEG"))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(prepare, [path] * 8)) == [prepare(path)] * 8


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"a shopping list", "is not an image"),
        (b"%PDF-1.7\n", "is a PDF that cannot be drawn"),
        (psd(house(size=(8, 6)), bits=16), "is a Photoshop document"),
        (b"gimp xcf v011", "is a GIMP document"),
        (zipped("Document.archive", b""), "without a merged picture"),
        (zipped("mergedimage.png", png_claiming(16_000, 16_000)), "over 250 megapixels"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "is PostScript"),
        (b"<!DOCTYPE html><html><body><br>404", "is a web page"),
        (b"\x89PNG\r\n\x1a\n", "truncated"),
        (png_claiming(4000, 100), "32 times as long"),
        (png_claiming(12_000, 12_000), "truncated"),  # Pillow warns at this size
        (png_claiming(14_000, 14_000), "set PIL.Image.MAX_IMAGE_PIXELS"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_one_line_with_name_and_cause(file, monkeypatch, data, cause):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 89_478_485)
    path = file(data)
    with pytest.raises(SketchError, match=cause) as refusal:
        prepare(path)
    assert str(refusal.value).startswith(f"{path} ")
    assert "\n" not in str(refusal.value)


def test_too_many_pixels_are_refused_from_the_header(file, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None)
    with pytest.raises(SketchError, match="16000 x 16000 px, over 250 megapixels"):
        prepare(file(png_claiming(16_000, 16_000)))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone.png", "does not exist"), (".", "is a folder"), ("a\nb", r"a\\nb"), ("x" * 300, "too long")],
)
def test_bad_paths_are_explained(tmp_path, name, cause):
    with pytest.raises(SketchError, match=cause):
        prepare(tmp_path / name)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_half_a_file_is_refused(file, kind):
    data = encoded(photographed(house(size=(160, 120))), kind)
    with pytest.raises(SketchError, match="truncated or damaged"):
        prepare(file(data[: len(data) // 2]))


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(kind=st.sampled_from(["PNG", "JPEG", "GIF", "WEBP"]), at=st.integers(0, 200), byte=st.integers(0, 255))
def test_a_damaged_file_gives_a_picture_or_one_line(file, kind, at, byte):
    data = bytearray(encoded(house(size=(64, 48), width=1), kind))
    data[at % len(data)] = byte
    try:
        outcome = prepare(file(data), raw=True).mode
    except SketchError as error:
        outcome = len(str(error).splitlines())
    assert outcome in ("RGB", 1)


def test_the_library_leaves_pillow_as_it_was_and_imports_little(file):
    script = """
import sys
from PIL import Image
limit = Image.MAX_IMAGE_PIXELS
from sketch2photo.sketch import prepare
assert not {"torch", "scipy.ndimage", "cv2", "pillow_heif", "pypdfium2"} & set(sys.modules)
prepare(sys.argv[1])
print(Image.MAX_IMAGE_PIXELS == limit, "HEIF" in Image.OPEN)
"""
    command = [sys.executable, "-c", script, file(encoded(house(), "HEIF"))]
    assert subprocess.check_output(command, text=True).split() == ["True", "False"]
