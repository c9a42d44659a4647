"""The child process that draws the first page of a PDF. PDFium is built without JavaScript and opens no other file."""

import io

import pypdfium2 as pdfium

from sketch2photo.sketch.child import serve
from sketch2photo.sketch.limits import MAX_PIXELS


def draw(document: bytes, longest: int) -> bytes:
    page = pdfium.PdfDocument(document)[0]
    sizes = (picture.get_px_size() for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    if sum(width * height for width, height in sizes) > MAX_PIXELS:
        raise ValueError(f"its pictures have over {MAX_PIXELS // 10**6} megapixels")
    scale = (longest - 0.01) / max(page.get_size())  # PDFium rounds sizes up
    page.render(scale=scale).to_pil().save(png := io.BytesIO(), "PNG", compress_level=0)
    return png.getvalue()


if __name__ == "__main__":
    serve(draw)
