"""A drawing, and the things that happen to drawings on their way into a file."""

import itertools

import cv2
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps
from scipy import ndimage

SIZE = (640, 480)
SKY, GRASS, DOOR = (135, 195, 235), (90, 165, 70), (110, 60, 30)
# A lopsided house on a horizon, in units of the picture: a flip or a turn shows, and it is full of straight lines.
STROKES = [
    [(0.2, 0.8), (0.2, 0.42), (0.38, 0.15), (0.6, 0.42), (0.6, 0.8), (0.2, 0.8)],
    [(0.2, 0.42), (0.6, 0.42)],
    [(0.26, 0.8), (0.26, 0.55), (0.35, 0.55), (0.35, 0.8)],
    [(0.02, 0.68), (0.2, 0.68)],
    [(0.6, 0.68), (0.98, 0.68)],
    [(0.8 + 0.06 * np.cos(turn), 0.22 + 0.08 * np.sin(turn)) for turn in np.linspace(0, 2 * np.pi, 24)],
]


def house(ink="black", paper="white", *, size=SIZE, width=4, mode="RGB"):
    image = Image.new(mode, size, paper)
    for stroke in STROKES:
        ImageDraw.Draw(image).line([(x * size[0], y * size[1]) for x, y in stroke], ink, width, "curve")
    return image


def box(image, left, top, right, bottom):
    """A box in units of the picture, in pixels."""
    return (left * image.width, top * image.height, right * image.width, bottom * image.height)


def filled(image, colour, *where):
    image = image.copy()
    ImageDraw.Draw(image).rectangle(box(image, *where), colour)
    return image


def ruled(page, *, squared=False, colour="#a9c4e4", spacing=26, tilt=0.0):
    """The page printed with rules and a red margin, or with squares."""
    side = 2 * max(page.size)
    sheet = Image.new("RGB", (2 * side, 2 * side), "white")
    draw = ImageDraw.Draw(sheet)
    for at in range(0, 2 * side, 2 * spacing):
        draw.line([(0, at), (2 * side, at)], colour, 3)
        if squared:
            draw.line([(at, 0), (at, 2 * side)], colour, 3)
    if not squared:
        draw.line([(side - 0.8 * page.width, 0), (side - 0.8 * page.width, 2 * side)], "#f0a0a8", 3)
    sheet = sheet.reduce(2).rotate(tilt, Image.Resampling.BICUBIC)
    return ImageChops.multiply(page, ImageOps.crop(sheet, ((side - page.width) // 2, (side - page.height) // 2)))


def photographed(page, *, shadow=1.0, light=0.9, noise=3.0, seed=0):
    """The page as a phone sees it: warm, lit from one side, grainy, and `shadow` times as bright past a hard edge."""
    pixels = np.asarray(page.filter(ImageFilter.GaussianBlur(0.6)), dtype=np.float32)
    y, x = np.mgrid[0 : 1 : page.height * 1j, 0 : 1 : page.width * 1j]
    lamp = light * (1 - 0.3 * (x - 0.2) ** 2 - 0.2 * y)
    lamp *= shadow + (1 - shadow) * np.clip((0.75 - x - 0.45 * y) * 200, 0, 1)
    grain = np.random.default_rng(seed).normal(0, noise, (*lamp.shape, 1))
    return Image.fromarray((pixels * lamp[..., None] * (1, 0.96, 0.88) + grain).clip(0, 255).astype(np.uint8))


def likeness(result, expected=None):
    """The lesser of the shares of each picture's dark pixels that lie within 2 px of the other's."""
    expected = expected or house(size=result.size)
    assert result.size == expected.size
    greys = [image.convert("L") for image in (result, expected)]
    dark = [np.asarray(grey) < 150 for grey in greys]
    near = [ndimage.minimum_filter(np.asarray(grey), 5) < 150 for grey in greys]
    return min((dark[one] & near[1 - one]).sum() / max(dark[one].sum(), 1) for one in (0, 1))


def dirt(result, expected=None):
    """The share of the paper, away from the expected marks, that is not pure white."""
    expected = expected or house(size=result.size)
    bare = ndimage.minimum_filter(np.asarray(expected.convert("L")), 9) == 255
    return np.mean(np.asarray(result).min(axis=2)[bare] < 255)


def colour_in(image, *where):
    return np.asarray(image.crop(box(image, *where))).mean(axis=(0, 1))


def landscape(size=SIZE):
    """The house coloured in, under a sky and on grass that reach the edges."""
    image = filled(Image.new("RGB", size, SKY), GRASS, 0, 0.68, 1, 1)
    ImageDraw.Draw(image).polygon([(x * size[0], y * size[1]) for x, y in STROKES[0]], "white")
    return ImageChops.multiply(filled(image, DOOR, 0.26, 0.55, 0.35, 0.8), house(size=size))


def in_crayon(image, seed=0):
    """Wax misses the paper's pits."""
    pits = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=image.size[::-1]), (0.6, 2))
    cover = (0.85 + 0.2 * pits / pits.std()).clip(0.2, 1)[..., None]
    return Image.fromarray((255 - (255 - np.asarray(image)) * cover).astype(np.uint8))


def laid_on(ground, page, corners=((0.2, 0.14), (0.83, 0.18), (0.88, 0.86), (0.12, 0.8))):
    """The page seen at an angle, with its corners, clockwise from the top left, in units of the ground."""
    own = np.float32([(0, 0), (page.width, 0), page.size, (0, page.height)])
    homography = cv2.getPerspectiveTransform(np.float32(corners) * np.float32(ground.size), own)
    seen = page.convert("RGBA").transform(
        ground.size, Image.Transform.PERSPECTIVE, homography.ravel()[:8], Image.Resampling.BILINEAR
    )
    return Image.composite(seen.convert("RGB"), ground, seen.getchannel("A"))


def wood(dark, light):
    grain = np.random.default_rng(0).integers(0, 255, (90, 5), np.uint8)
    return ImageOps.colorize(Image.fromarray(grain).resize(SIZE), dark, light)


def checked_cloth():
    y, x = np.mgrid[: SIZE[1], : SIZE[0]] // 28 % 2
    return Image.fromarray((250 - (x + y)[..., None] * np.array([25, 95, 95])).astype(np.uint8))


def cluttered_desk():
    desk = Image.new("RGB", SIZE, "#262624")
    draw = ImageDraw.Draw(desk)
    draw.line([(600, 120), (615, 330)], "#bebec3", 8)  # a pen
    for x in range(0, 300, 30):  # a keyboard
        draw.rectangle([x, 6, x + 22, 28], outline="#b4b4b9", width=3)
    return desk


def dotted(page, colour="#999", spacing=20):
    dots = Image.new("RGB", page.size, "white")
    for x, y in itertools.product(*(range(spacing // 2, side, spacing) for side in page.size)):
        ImageDraw.Draw(dots).circle((x, y), 1.3, colour)
    return ImageChops.multiply(page, dots)


def spiral_bound(page):
    """With rings along the top."""
    page = page.copy()
    for x in range(20, page.width, 34):
        ImageDraw.Draw(page).rectangle((x - 2, 26, x + 12, 38), "#333")
        for wire in (x, x + 9):
            ImageDraw.Draw(page).line([(wire + 4, 0), (wire, 32)], "#111", 3)
    return page


def curled(page, rise=9):
    y, x = np.mgrid[: page.height, : page.width].astype(np.float32)
    lift = rise * (2 * x / page.width - 1) ** 2 * (y / page.height + 0.3)
    return Image.fromarray(cv2.remap(np.asarray(page), x, y - lift, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
