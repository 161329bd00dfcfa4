"""The sheet's answers, against the same exercises solved with pen and paper."""

import html
import math
import re

import pytest
from pytest import approx

EDGE = math.sqrt(2 + math.sqrt(2)) / 2, math.sqrt(2 - math.sqrt(2)) / 2  # at the angle π/8
KNEE = math.sqrt(7 / 12)  # where r³ has the slope 7/4


def loss(folds, levels=1):
    return 1 - math.cos(math.pi / 2 ** (folds - 1)) ** levels


@pytest.fixture(scope="module")
def sheets(plain_install):
    names = plain_install.json["exercises"]
    return [(plain_install.folder / name).read_text(encoding="utf-8") for name in names]


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (1, [5, 1.5, 4]),
        (2, [-math.sqrt(2), math.sqrt(8), 0, math.sqrt(2), math.sqrt(8), 0, 3, 1]),
        (3, [6, 24, 1, loss(6), loss(6), loss(5), loss(5)]),
        (4, [loss(5), 8, *EDGE, EDGE[0], 1, loss(4), loss(4), *EDGE[::-1], 8]),
        (5, [8, 4, 2, 1, 15, 20, 300, 4, 16, 1, 4, loss(5, 4), loss(5, 4)]),
        (6, [1, 1 / 4, 3 / 2, 3, round(KNEE, 2), *[1 / 8 + 7 / 4 * (KNEE - 0.5) - KNEE**3] * 2]),
        (7, [4, 1, 2, -515 / 1024]),
        (8, [4, 4, 2, 4, 1, 4, 1, 9, 27, 1, 4**10, 2**9]),
    ],
)
def test_the_answers_are_right(sheets, number, expected):
    answer = html.unescape(re.findall(r'<p class="answer">(.*?)</p>', sheets[1])[number - 1])
    numbers = [float(x) for x in re.findall(r"-?\d+(?:\.\d+)?", answer.replace("−", "-"))]
    assert numbers[: len(expected)] == approx(expected, rel=1.5e-3)
    assert ("is refuted" in answer) == (number in (4, 7))


def test_the_handout_has_the_questions_and_no_answer(sheets):
    handout, answers = sheets
    assert handout.count("<li>") == 8 and 'class="answer"' not in handout
    assert all(question in answers for question in re.findall("<li>.*", handout))


def test_no_formula_is_broken_or_runs_off_a_narrow_page(new_tab, plain_install):
    tab = new_tab(plain_install.folder / plain_install.json["exercises"][1])
    tab.open()
    tab.page.emulate_media(media="print")
    for width in (320, 640):
        tab.page.set_viewport_size({"width": width, "height": 800})
        heights = tab.page.locator(".formula").evaluate_all("all => all.map(e => e.offsetHeight)")
        assert len(heights) > 50 and max(heights) < 1.5 * min(heights)
        assert tab.page.evaluate("document.documentElement.scrollWidth") == width
    assert not re.search(r"[$^_]|\bl\b", tab.page.inner_text("body"))
