"""Opening a file by its content. Messages continue a sentence that starts with the file's name."""

import io
import os
import zipfile
from typing import IO

from PIL import Image, UnidentifiedImageError

from sketch2photo.errors import SketchError
from sketch2photo.sketch import child, svg
from sketch2photo.sketch.limits import LONGEST, MAX_DOCUMENT_BYTES, check_size

# The only Pillow decoders that a file can reach. Some others, such as EPS, would run a program on it.
_PILLOW_FORMATS = {
    "PNG": ".png .apng",
    "JPEG": ".jpg .jpeg .jpe .jfif",
    "GIF": ".gif",
    "BMP": ".bmp",
    "PPM": ".pbm .pgm .ppm .pnm",
    "WEBP": ".webp",
    "TIFF": ".tif .tiff",
    "AVIF": ".avif",
    "PSD": ".psd",
}
_OTHER_FORMATS = {"HEIC": ".heic .heif .hif", "SVG": ".svg .svgz", "PDF": ".pdf", "Krita": ".kra", "OpenRaster": ".ora"}
_FORMATS = _PILLOW_FORMATS | _OTHER_FORMATS
SUFFIXES = frozenset(" ".join(_FORMATS.values()).split())
DOCUMENT_SUFFIXES = frozenset({".pdf", ".psd", ".kra", ".ora"})  # often saved beside their own export
_UNREAD = ".afdesign .ai .cdr .clip .dng .drawio .eps .excalidraw .jxl .krz .pdn .procreate .psb .tga .tldr .xcf"
UNREAD_SUFFIXES = frozenset(_UNREAD.split())  # of drawings that need exporting first

_PNG, _JPEG, _ZIP = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"PK\3\4"
_JPEG_SCAN, _JPEG_END = b"\xff\xda", b"\xff\xd9"
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_DAMAGED_STARTS = (b"\x89PNG", _JPEG, b"GIF8", b"II*\0", b"MM\0*")
_UNREAD_DOCUMENTS = {
    b"%!PS": "PostScript",
    b"8BPS": "a Photoshop document that is damaged, in the large format or over 8 bits a channel",
    b"gimp": "a GIMP document",
    b"CSFC": "a Clip Studio document",
}


def open_image(file: IO[bytes], longest: int) -> tuple[Image.Image, list[str]]:
    """The picture, and what it leaves out. Vectors are drawn at `longest` px; a raster's pixels are not read yet."""
    head = file.read(1024)
    file.seek(0)
    if not head:
        raise SketchError("is empty")
    if svg.may_start_with(head):
        return svg.render(file, longest)
    if head.lstrip().startswith(b"%PDF"):
        _check_length(file.seek(0, os.SEEK_END), "is a PDF")
        file.seek(0)
        return child.render("sketch2photo.sketch.pdf", file.read(), longest, "a PDF"), []
    if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS and b"avif" not in head[:32]:
        from pillow_heif import HeifImageFile  # used directly: registering it would change the caller's Pillow

        return HeifImageFile(file), []
    return _open_raster(_merged_picture(file) if head.startswith(_ZIP) else file), []


def _open_raster(file: IO[bytes]) -> Image.Image:
    head = file.read(16)
    file.seek(0)
    try:
        if head.startswith(_PNG):
            file = _without_text(file)
        elif head.startswith(_JPEG):
            file = _with_end_marker(file)
        return Image.open(file, formats=list(_PILLOW_FORMATS))
    except UnidentifiedImageError as error:
        if head.startswith(_DAMAGED_STARTS) or head[8:12] in (b"WEBP", b"avif"):
            raise SketchError("is truncated or damaged: its header cannot be read") from error
        if document := _UNREAD_DOCUMENTS.get(head[:4]):
            raise SketchError(f"is {document}; export it as PNG") from error
        raise SketchError(f"is not an image in a known format ({', '.join(_FORMATS)})") from error


def _merged_picture(file: IO[bytes]) -> IO[bytes]:
    """The PNG of all layers that Krita and OpenRaster files hold."""
    archive = zipfile.ZipFile(file)
    if "mergedimage.png" not in archive.namelist():
        raise SketchError("is an archive or a document without a merged picture; export the drawing as PNG")
    member = archive.getinfo("mergedimage.png")
    _check_length(member.file_size, "holds a picture")  # zipfile reads no further than this stated size
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # it inflates others without bound
        raise SketchError("is compressed in a way that OpenRaster forbids; export the drawing as PNG")
    return archive.open(member)


def _check_length(length: int, subject: str) -> None:
    if length > MAX_DOCUMENT_BYTES:
        raise SketchError(f"{subject} of over {MAX_DOCUMENT_BYTES // 10**6} MB; export a smaller PNG")


def _without_text(png: IO[bytes]) -> IO[bytes]:
    """Editors keep their history in text chunks, and Pillow refuses a file when one inflates past 1 MB."""
    kept = io.BytesIO()
    kept.write(png.read(len(_PNG)))
    while (header := png.read(8))[4:].isalpha():
        length, kind = int.from_bytes(header[:4]), header[4:]
        body = png.read(length + 4)  # with its checksum
        if kind not in (b"tEXt", b"zTXt", b"iTXt") or body.startswith(b"Raw profile type exif"):
            kept.writelines([header, body])
        if kind == b"IHDR":
            check_size(int.from_bytes(body[:4]), int.from_bytes(body[4:8]))
    return kept


def _with_end_marker(jpeg: IO[bytes]) -> IO[bytes]:
    """Supply a missing end marker, unless pixels are missing too: then they depend on what is put before it."""
    check_size(*Image.open(jpeg, formats=["JPEG"]).size)
    jpeg.seek(0)
    data = jpeg.read()
    if data.rfind(_JPEG_END) > data.rfind(_JPEG_SCAN):
        return io.BytesIO(data)
    one, other = (Image.open(io.BytesIO(data + 64 * filler + _JPEG_END)) for filler in (b"\x00", b"\xa5"))
    for image in (one, other):
        image.draft(None, (LONGEST, LONGEST))
    if one.tobytes() != other.tobytes():
        raise SketchError("is truncated or damaged: part of the picture is missing")
    return io.BytesIO(data + _JPEG_END)
