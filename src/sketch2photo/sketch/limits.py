"""How large a sketch may be."""

from sketch2photo.errors import SketchError

LONGEST = 1024  # px, of a prepared sketch
MAX_PIXELS = 250_000_000
MAX_ASPECT = 32
MAX_DOCUMENT_BYTES = 256_000_000  # of a PDF, or of the picture inside an archive


def check_size(width: int, height: int) -> None:
    if not width or not height:
        raise SketchError("is empty")
    if width * height > MAX_PIXELS:
        raise SketchError(f"is {width} x {height} px, over {MAX_PIXELS // 10**6} megapixels; save a smaller copy")
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise SketchError(f"is {width} x {height} px, over {MAX_ASPECT} times as long as it is wide; crop it")
