"""Work the page in Chromium by keyboard, mouse and touch, on screens large and small."""

import math
import re
from functools import partial
from itertools import pairwise

import pytest

STEPS = range(1, 9)
ANY_NAME = re.compile(r"\S")
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


slow = partial(pytest.param, marks=pytest.mark.slow)
SETTINGS = [
    *(f"step={step}&guess{step}={1 + (step == 6)}" for step in STEPS),
    *(f"step=3&guess3=1&folds={folds}" for folds in (1, 2, 3, 6, 8)),
    *(f"step=4&guess4=1&d={d}&direction=random" for d in (3, 8)),
    "step=5&guess5=1&profile=ring&creases=6",
    "step=6&guess6=2&inputs=2&error=0.1",
    *(f"step=7&guess7=1&model={model}" for model in ("svm", "trained")),
    *(f"step=8&guess8=1&layers={m}&at=0.15" for m in (1, 6)),
]


def polar(radius, degrees):
    return radius * math.cos(math.radians(degrees)), radius * math.sin(math.radians(degrees))


def test_the_line_and_the_point_are_dragged_even_side_by_side(tab):
    tab.open("step=2&guess2=4&angle=0&px=1&py=0")
    tab.drag("line", (-0.8, -0.8), 1.3)
    assert [tab.shown()[name] for name in ("angle", "point0", "point1")] == [225, 1, 0]
    tab.drag(polar(0.6, 225), polar(0.7, 200), 1.3)  # the line itself
    assert tab.shown()["angle"] == 200
    tab.drag(polar(0.6, 20), polar(0.6, 50), 1.3)  # its other half
    assert tab.shown()["angle"] == 230
    tab.drag(polar(0.6, 140), polar(0.6, 100), 1.3)  # nothing is there
    tab.drag("point", (0.9, 1.2), 1.3)
    assert [tab.shown()[name] for name in ("angle", "point0", "point1")] == [230, 0.6, 0.8]


def test_a_picture_with_a_handle_says_so(tab):
    tab.open()
    captions = tab.page.locator("figure:has([data-handle]) figcaption").all_text_contents()
    assert len(captions) == 2 and all("drag" in caption.lower() for caption in captions)


@pytest.mark.parametrize("step", [1, 7])
def test_a_second_press_undoes_nothing(tab, step):
    def twice_by_key(name):
        tab.step.get_by_text(name).focus()
        tab.press("Enter", "Enter")

    def twice_by_mouse(name):
        tab.step.get_by_text(name).dblclick()

    for twice in (twice_by_key, twice_by_mouse):
        tab.open(f"step={step}")
        twice("Just show me")
        assert tab.step.locator(".answer").inner_text().startswith("The answer is")
        twice("Ask again")
        assert not tab.step.locator(".answer").is_visible()
        twice("Next")
        assert tab.page.locator('[aria-current="true"]').get_attribute("value") == str(step + 1)
        assert not tab.step.locator(".answer").is_visible()


def test_the_url_restores_the_state_and_back_loses_nothing(tab, new_tab):
    def go(move, section):
        move()
        tab.page.locator(f"#{section} h2:focus").wait_for()
        return tab.shown()

    tab.open("step=3")
    tab.step.get_by_text("by 8").click()
    tab.page.get_by_label("Folds n").fill("3")  # the default, but not where the answer put it
    tab.drag("point", (0.3, -0.2), 1.22)
    tab.page.wait_for_url("**/*qy=-0.2*")
    wedge, other = tab.shown(), new_tab()
    other.page.goto(tab.page.url)
    assert other.shown() == wedge

    go(tab.step.get_by_text("Next").click, "tree")
    tab.step.get_by_text("60%").click()
    tab.pick(d=16)
    tree = tab.shown()
    assert go(tab.page.go_back, "wedge") == wedge
    assert go(tab.page.go_forward, "tree") == tree
    assert go(tab.page.go_back, "wedge") == wedge
    tab.page.reload()
    assert go(tab.step.get_by_text("Next").click, "tree") == tree


def test_back_from_a_link_returns_to_the_link_before_it(tab):
    tab.open("step=3&folds=2")
    tab.page.evaluate("location.hash = 'step=3&folds=7'")
    tab.step.get_by_text("128", exact=True).wait_for()
    tab.page.go_back()
    tab.page.wait_for_url("**/*folds=2")
    assert tab.shown()["folds"] == 2


@pytest.mark.parametrize(
    ("state", "section"),
    [
        ("%", "relu"),
        ("step=&x=NaN&guess1=-3", "relu"),
        ("step=99&model=none&layers=0", "square"),
        ("step=2.4&angle=1e9&px=Infinity&py=7&guess2=12", "fold"),
        ("step=3&folds=0&qx=1&qy=1&__proto__=1&length=2", "wedge"),
        ("step=4&d=7&direction=<b>&d=%E0%A4%A", "tree"),
        ("step=5&step=6&&&=&inputs=&error=0.5", "race"),
    ],
)
def test_a_malformed_url_still_shows_a_step(tab, state, section):
    tab.open(state)
    assert tab.step.get_attribute("id") == section
    markup = tab.step.inner_html()
    assert "<polygon" in markup or "<polyline" in markup
    assert "NaN" not in markup and "undefined" not in markup


def test_the_keyboard_alone_works_a_step(new_tab):
    tab = new_tab()
    tab.open()
    tab.press("PageDown")
    assert tab.shown()["mark"] == "The answer is “|x|”."
    tab.press("PageDown", "Tab", "Tab", "Enter")
    assert tab.shown()["mark"] == "Right. The answer is “two”."
    tab.press("Tab", "Tab", "ArrowRight", "Tab", "ArrowUp", "Tab", "ArrowLeft", "ArrowDown")
    shown = tab.shown()
    assert (shown["angle"], shown["point0"], shown["point1"]) == (36, 0.15, 0.75)
    tab.press("PageUp")
    assert tab.step.get_attribute("id") == "relu"


def test_a_finger_drags_the_point_and_not_the_page(new_tab):
    tab = new_tab(**PHONE)
    tab.open("step=2")
    tab.step.get_by_role("button", name="two").tap()
    tab.step.locator("svg").first.evaluate("svg => svg.scrollIntoView({ block: 'center' })")
    scrolled, finger = tab.page.evaluate("scrollY"), tab.page.context.new_cdp_session(tab.page)

    def swipe(*points):
        for i, point in enumerate(points):
            x, y = tab.on_screen(point, 1.3)
            touch = {"type": "touchMove" if i else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            finger.send("Input.dispatchTouchEvent", touch)
        finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe((0.2, 0.8), (0, 0), (-0.4, -0.5))
    swipe(polar(0.7, 30), polar(0.7, 60), polar(0.7, 90))
    tab.page.wait_for_url("**/*angle=90&px=-0.4&py=-0.5*")
    assert tab.page.evaluate("scrollY") == scrolled
    swipe((0.8, -0.9), (0.8, -0.3), (0.8, 0.3))  # beside them, it does scroll
    tab.page.wait_for_function("before => scrollY > before", arg=scrolled)


# The last three are 1024 × 768, 1280 × 720 and a window on 1920 × 1080, at 200% zoom.
@pytest.mark.parametrize(
    ("width", "height"),
    [(320, 568), (800, 600), (512, 384), slow(640, 360), slow(960, 472)],
)
def test_page_down_alone_shows_every_answer_and_picture_whole(new_tab, page_down, width, height):
    tab = new_tab(viewport={"width": width, "height": height})
    tab.open()
    page_down(tab.page.evaluate, lambda: tab.press("PageDown"))
    tab.press("PageUp")
    assert tab.step.get_attribute("id") == "square"  # it scrolls back first


@pytest.mark.parametrize(
    ("width", "height"),
    [(1024, 768), (1280, 720), slow(1000, 600), slow(1366, 600), slow(1920, 944)],
)
def test_every_step_fits_a_projector_in_legible_type(new_tab, width, height):
    tab = new_tab(viewport={"width": width, "height": height})
    for state in SETTINGS:
        tab.open(state)
        bottom, smallest = tab.step.evaluate(
            """(section) => [
                section.querySelector(".onward").getBoundingClientRect().bottom,
                Math.min(...[...section.querySelectorAll("svg text")].map((text) =>
                    parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)),
            ]"""
        )
        assert tab.page.evaluate("document.documentElement.scrollWidth") == width
        assert bottom <= height, state
        assert bottom > 0.85 * height or height > 768, state  # a large screen leaves room to zoom
        assert smallest >= 15 or height < 720, state


def test_each_step_of_zoom_enlarges_the_text(new_tab):
    tab, sizes = new_tab(), []
    tab.open()
    for zoom in (1, 1.1, 1.25, 1.5, 1.75, 2):
        tab.page.set_viewport_size({"width": int(1920 / zoom), "height": int(1080 / zoom)})
        sizes.append(zoom * tab.step.evaluate("e => parseFloat(getComputedStyle(e).fontSize)"))
    assert all(after > 1.03 * before for before, after in pairwise(sizes))
    assert sizes[0] >= 20 and sizes[-1] > 1.6 * sizes[0]


def test_no_line_runs_through_a_label(tab):
    """But for step 2's hairlines: its labels go wherever the point is dragged, and mask them."""
    crossed = {}
    for state in SETTINGS:
        tab.open(state)
        crossed[state] = tab.step.locator("svg text:not(.inside)").evaluate_all(
            """(texts) => texts.filter((text) => {
                const box = text.getBoundingClientRect(), margin = box.height / 4;
                const within = ({ x, y }) => box.left + 2 < x && x < box.right - 2
                    && box.top + margin < y && y < box.bottom - margin;
                const drawn = ":is(polyline, polygon):not(.flap, #fold .axis)";
                return [...text.ownerSVGElement.querySelectorAll(drawn)].some((line) => {
                    if (!parseFloat(getComputedStyle(line).strokeWidth)) return false;
                    const toScreen = line.getScreenCTM();
                    const ends = [...line.points].map((p) => p.matrixTransform(toScreen));
                    return ends.slice(1).some((b, i) => {
                        const a = ends[i], count = Math.hypot(b.x - a.x, b.y - a.y);
                        for (let t = 0; t <= 1; t += 1 / count)
                            if (within({ x: a.x + t * (b.x - a.x), y: a.y + t * (b.y - a.y) }))
                                return true;
                    });
                });
            }).map((text) => text.textContent)"""
        )
    assert {state: labels for state, labels in crossed.items() if labels} == {}


def test_no_label_is_cut_off(tab):
    rim = [(a, *polar(1, a + turn)) for a in range(0, 360, 90) for turn in (3, 90)]
    states = [f"step=2&guess2=4&angle={a}&px={x}&py={y}" for a, x, y in rim]
    states += [f"step={step}&guess{step}=4" for step in STEPS]
    for state in [*states, "step=3&folds=1&qx=-1&qy=0", "step=7&guess7=4&model=trained"]:
        tab.open(state)
        cut = tab.step.locator("svg text").evaluate_all(
            """(texts) => texts.filter((text) => {
                const [a, b] = [text, text.ownerSVGElement].map((e) => e.getBoundingClientRect());
                return b.left - a.left > 2 || a.right - b.right > 2
                    || b.top - a.top > 2 || a.bottom - b.bottom > 2;
            }).map((text) => text.textContent)"""
        )
        assert cut == [], state


def test_every_control_and_picture_has_a_name(tab):
    for step in STEPS:
        tab.open(f"step={step}&guess{step}=4")
        for role in ("button", "slider", "radio", "radiogroup", "img", "application", "table"):
            every = tab.step.get_by_role(role)
            assert every.count() == tab.step.get_by_role(role, name=ANY_NAME).count()


def test_without_the_extra_the_page_says_what_is_left_out(new_tab, plain_install):
    tab = new_tab(plain_install.folder / "lesson.html")
    tab.open("step=7")
    assert tab.step.get_attribute("id") == "square"
    assert tab.page.locator("nav button").count() == 7
    assert "needs the 'drkn' extra" in tab.page.locator(".note").inner_text()
