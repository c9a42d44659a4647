import base64
import gzip

import pytest
from drawings import STROKES, house, likeness
from PIL import Image, ImageChops

from sketch2photo.errors import SketchError
from sketch2photo.sketch import child, prepare, svg
from sketch2photo.sketch import read as read_sketch

NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
FULL = 'width="640" height="480"'
SIZED = f'{NAMESPACES} {FULL} viewBox="0 0 640 480"'


def document(body="", root=f'{NAMESPACES} viewBox="0 0 640 480"'):
    return f"<svg {root}>{body}</svg>"


def strokes(colour="black", width=3, scale=1):
    points = (" ".join(f"{640 * x * scale},{480 * y * scale}" for x, y in stroke) for stroke in STROKES)
    return "".join(f'<polyline points="{p}" fill="none" stroke="{colour}" stroke-width="{width}"/>' for p in points)


def data_link(kind, data):
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


@pytest.fixture
def read(tmp_path):
    def prepared(markup, **options):
        path = tmp_path / "drawing.svg"
        path.write_bytes(markup.encode() if isinstance(markup, str) else markup)
        return prepare(path, **options)

    return prepared


DRAWINGS = {
    "white strokes": document(strokes("white")),
    "hairlines": document(strokes(width=0.1)),
    "millimetres": document(strokes(), f'{NAMESPACES} width="64mm" height="48mm" viewBox="0 0 640 480"'),
    "percentages": document(strokes(), f'{NAMESPACES} width="100%" height="100%" viewBox="0 0 640 480"'),
    "huge": document(strokes(), f'{NAMESPACES} width="640000" height="480000" viewBox="0 0 640 480"'),
    "tiny": document(f'<g transform="scale(0.0025)">{strokes()}</g>', f'{NAMESPACES} viewBox="0 0 1.6 1.2"'),
    "no namespace or view box": document(strokes(), FULL),
    "entity, style sheet and use": '<!DOCTYPE svg [<!ENTITY ink "black">]>'
    + document(
        f'<style>polyline {{stroke: &ink;}}</style><defs><g id="a">{strokes("none")}</g></defs><use href="#a"/>'
    ),
    "gzipped utf-16": gzip.compress(document(strokes()).encode("utf-16")),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_drawings_are_rendered_at_1024(read, name):
    assert likeness(read(DRAWINGS[name]), house(size=(1024, 768))) > 0.98


BLUE = "#2040c0"
STYLED = {
    "light-dark": strokes(f"light-dark({BLUE}, white)"),
    "draw.io": f"<style>polyline {{stroke: light-dark(var(--ink, rgb(32, 64, 192)), #fff)}}</style>{strokes('red')}",
    "inherited variable": f'<g style="--ink: {BLUE}">{strokes("var(--ink, red)")}</g>',
    "dark theme": f"<style>:root {{--ink: {BLUE}}} @media (prefers-color-scheme: dark) {{:root {{--ink: red}}}}</style>"
    + strokes("var(--ink)"),
    "spaces in rgb": strokes("rgb(32 64 192 / 100%)"),
    "important": f"<style>* {{stroke: {BLUE} !important}} svg > polyline {{stroke: red}}</style>{strokes()}",
    "non-scaling stroke": "<style>polyline {vector-effect: non-scaling-stroke}</style>"
    + f'<g transform="scale(20)">{strokes(BLUE, scale=1 / 20)}</g>',
}


@pytest.mark.parametrize("name", STYLED)
def test_todays_css_draws_what_plain_attributes_do(read, name):
    difference = ImageChops.difference(read(document(STYLED[name], SIZED)), read(document(strokes(BLUE), SIZED)))
    assert difference.convert("L").getextrema()[1] < 24


def test_an_embedded_picture_is_drawn_within_a_limit(read, tmp_path, monkeypatch):
    house().save(tmp_path / "house.png")
    markup = document(f'<image {FULL} xlink:href="{data_link("image/png", (tmp_path / "house.png").read_bytes())}"/>')
    assert likeness(read(markup)) > 0.98
    monkeypatch.setattr(svg, "MAX_EMBEDDED_PIXELS", 1000)
    with pytest.raises(SketchError, match="embeds pictures"):
        read(markup)


def test_nothing_is_loaded_from_outside(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    png, other, css = (tmp_path / name for name in ("red.png", "red.svg", "red.css"))
    Image.new("RGB", (64, 48), "red").save(png)
    other.write_text(document(f'<rect id="r" {FULL} fill="red"/>'))
    css.write_text("rect {fill: red !important}")
    nested = document(f'<image {FULL} href="{png}"/>').encode()
    links = [png, png.name, png.as_uri(), other, data_link("image/svg+xml", nested)]
    body = "".join(
        f'<image {FULL} href="{link}"/><image {FULL} xlink:href="{link}"/><image {FULL} style="href: {link}"/>'
        f'<filter id="f{n}"><feImage href="{link}"/></filter>'
        f'<rect width="99" height="99" fill="white" filter="url(#f{n})"/>'
        for n, link in enumerate(links)
    )
    body += f'<use href="{other}#r"/><style>@import url({css});</style><rect width="9" height="9" fill="white"/>'
    result = read(f'<?xml-stylesheet href="{css}"?>{document(body)}', raw=True)
    assert result == Image.new("RGB", (1024, 768), "white")


@pytest.mark.parametrize(("body", "note"), [("<text>Home</text>", "has text"), ('<image href="a.png"/>', "has linked")])
def test_what_is_left_out_is_mentioned(tmp_path, body, note):
    (path := tmp_path / "drawing.svg").write_text(document(strokes() + body))
    assert [note in line for line in read_sketch(path).notes] == [True]
    path.write_text(document(body))
    with pytest.raises(SketchError, match=f"is blank.*{note}"):
        prepare(path)


def test_an_external_entity_is_not_read(read, tmp_path):
    (tmp_path / "strokes.xml").write_text(strokes())
    with pytest.raises(SketchError, match="entity"):
        read(f'<!DOCTYPE svg [<!ENTITY lines SYSTEM "{tmp_path / "strokes.xml"}">]>' + document("&lines;"))


REFUSALS = {
    "is blank": document(),
    "truncated": document(strokes())[:-40],
    "is XML, not an image": "<feed/>",
    "over 20 MB": gzip.compress(document(" " * 20_000_000).encode(), 1),
    "over 200,000 elements": document("<g/>" * 200_000),
    "nested": document("<g>" * 5000 + "</g>" * 5000),
    "times as long": document(strokes(), f'{NAMESPACES} viewBox="0 0 64000 480"'),
    "uses oklch": document(strokes("oklch(0.5 0.1 200)")),
    r"uses var\(--ink\)": document(strokes("var(--ink)")),
    "uses a mesh gradient": document('<meshgradient id="m"/>' + strokes("url(#m)")),
    "uses vector-effect": document('<path transform="scale(9 1)" vector-effect="non-scaling-stroke" d="M0 0L9 9"/>'),
    "cannot be drawn": document(strokes(), f'{NAMESPACES} width="0" height="0"'),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_documents_are_refused(read, cause):
    with pytest.raises(SketchError, match=cause):
        read(REFUSALS[cause])


def test_a_document_that_overflows_the_renderers_stack_is_refused(read):
    chain = "".join(f'<mask id="m{n}" mask="url(#m{n + 1})"><rect {FULL}/></mask>' for n in range(20_000))
    with pytest.raises(SketchError, match="cannot be drawn"):
        read(document(f'{chain}<rect {FULL} mask="url(#m0)"/>'))


def test_a_slow_document_is_stopped(read, monkeypatch):
    monkeypatch.setattr(child, "MAX_SECONDS", 0)
    with pytest.raises(SketchError, match="takes over 0 s"):
        read(document(strokes()))
