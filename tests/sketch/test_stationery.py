import numpy as np
import pytest
from drawings import SIZE, curled, dirt, dotted, house, likeness, photographed, ruled, spiral_bound
from PIL import Image, ImageChops, ImageDraw

from sketch2photo.sketch import prepare

pytestmark = pytest.mark.filterwarnings("error")


def marked(page, lines, colour, width):
    marks = Image.new("RGB", SIZE, "white")
    for line in lines:
        ImageDraw.Draw(marks).line(line, colour, width)
    return ImageChops.multiply(page, marks)


def with_broken_rules(page):
    """As a scanner's black-and-white mode leaves them."""
    rng = np.random.default_rng(0)
    dashes = [[(x, y), (x + 9, y)] for y in range(20, 480, 30) for x in range(30, 610, 10) if rng.random() < 0.7]
    return marked(page, dashes, "black", 1)


def punched(page):
    for y in (70, 240, 410):
        ImageDraw.Draw(page).circle((24, y), 9, "#444")
    return page


PAPERS = {
    "faint grid": lambda: photographed(ruled(house("#999"), squared=True, colour="#e4ecf0", spacing=14), noise=1.5),
    "steeply tilted rules": lambda: photographed(ruled(house("#555"), tilt=17)),
    "dark, broken rules": lambda: photographed(with_broken_rules(house())),
    "rules with holes": lambda: photographed(punched(ruled(house("#555")))),
    "dots": lambda: photographed(dotted(house("#555"))),
    "dots on a tablet": lambda: dotted(house(), "#bbb"),
    "spiral binding": lambda: photographed(spiral_bound(house("#777"))),
    "creases": lambda: photographed(marked(house("#555"), [[(0, 236), (640, 246)], [(324, 0), (318, 480)]], "#ddd", 2)),
}


@pytest.mark.parametrize("name", PAPERS)
def test_the_papers_own_marks_go(name):
    result = prepare(PAPERS[name]())
    assert likeness(result) > 0.95
    assert dirt(result) < 0.003


def test_the_rules_of_a_curled_page_go():
    result = prepare(photographed(curled(ruled(house("#555")))))
    assert likeness(result, curled(house())) > 0.95
    assert dirt(result, curled(house())) < 0.003


def test_marks_that_stay_are_not_darkened_with_the_strokes():
    scraps = [[(400, y), (600, y)] for y in range(200, 345, 9)]  # too few to be known as ruling
    result = prepare(photographed(marked(house("#aaa"), scraps, "#eee", 2), noise=1))
    assert likeness(result) > 0.95
    assert np.quantile(np.asarray(result)[195:315, 420:580], 0.01) > 0xEE - 6


def stippled():
    page = house()
    for x, y in np.random.default_rng(0).uniform((60, 60), (580, 420), (400, 2)):
        ImageDraw.Draw(page).circle((x, y), 2, "black")
    return page


DRAWN = {
    "stippling": stippled,
    "a fence": lambda: marked(house(), [[(x, 380), (x, 440)] for x in range(380, 620, 20)], "black", 3),
    "columns": lambda: marked(house(), [[(x, 200), (x, 440)] for x in range(40, 620, 48)], "black", 4),
    "a horizon": lambda: marked(house(), [[(0, 420), (640, 420)]], "black", 3),
    "stairs": lambda: marked(house(), [[(420, y), (600, y)] for y in range(180, 440, 20)], "black", 3),
}


@pytest.mark.parametrize("name", DRAWN)
def test_what_was_drawn_in_rows_stays(name):
    assert likeness(prepare(photographed(DRAWN[name]())), DRAWN[name]()) > 0.98
