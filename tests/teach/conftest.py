import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from foldproof.teach import classifier, write_lesson

QUIET = [
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-quic", "--no-first-run",
]  # fmt: skip


@pytest.fixture(scope="session")
def lesson(tmp_path_factory):
    path = tmp_path_factory.mktemp("teach") / "my lesson.html"
    write_lesson(path)
    return path


@pytest.fixture(scope="session")
def example():
    return classifier.fitted()


@pytest.fixture(scope="session")
def plain_install(tmp_path_factory):
    """`foldproof teach` with every option, in a Python that cannot import any extra."""
    folder = tmp_path_factory.mktemp("plain")
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['sklearn', 'numba', 'onnx'])); "
        "from foldproof.cli import main; main()"
    )
    options = ["--figures", "slides", "--exercises", "sheet", "--jobs", "1", "--json"]
    command = [sys.executable, "-c", program, "teach", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(folder=folder, json=json.loads(done.stdout), err=done.stderr)


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium")
    if executable is None:
        pytest.skip("no browser: install Debian's package chromium")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=executable, args=QUIET)
        yield chromium
        chromium.close()


class Tab:
    """A browser tab on the lesson. It records every complaint and every request."""

    def __init__(self, browser, file, **options):
        self.page, self.url = browser.new_page(reduced_motion="reduce", **options), file.as_uri()
        self.complaints, self.requests = [], []
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.step = self.page.locator("section:visible")

    def open(self, state=""):
        """Change the URL, and wait until the page has seen the change."""
        if self.page.url == "about:blank":
            self.page.goto(f"{self.url}#{state}")
        else:
            self.page.evaluate(
                """(state) => new Promise((done) => {
                    history.replaceState(null, "", "#elsewhere");
                    addEventListener("hashchange", () => done(), { once: true });
                    location.hash = state;
                })""",
                state,
            )

    def shown(self):
        """The step's texts by name, as floats where they are numbers."""
        pairs = self.step.locator("[data-show]").evaluate_all(
            "nodes => nodes.map(node => [node.dataset.show, node.textContent])"
        )
        return {name: _number(text) for name, text in pairs}

    def pick(self, **choices):
        for name, value in choices.items():
            self.step.locator(f'[name="{name}"][value="{value}"]').check(force=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def on_screen(self, point, reach):
        """Where a point of the step's first picture is."""
        box = self.step.locator("svg").first.bounding_box()
        x, y = (1 + point[0] / reach) / 2, (1 - point[1] / reach) / 2
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def drag(self, start, end, reach):
        """By mouse, from a handle's name or a point."""
        if isinstance(start, str):
            self.step.locator(f'[data-handle="{start}"]').hover(force=True)
        else:
            self.page.mouse.move(*self.on_screen(start, reach))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(end, reach), steps=2)
        self.page.mouse.up()

    def colours(self, canvas, row):
        """The red, green and blue of each pixel in one row of a shaded picture."""
        values = (
            self.step.locator("canvas")
            .nth(canvas)
            .evaluate(
                """(canvas, row) => {
                const copy = new OffscreenCanvas(320, 320).getContext("2d");
                copy.drawImage(canvas, 0, 0);
                return [...copy.getImageData(0, row, 320, 1).data];
            }""",
                row,
            )
        )
        return np.reshape(values, (320, 4)).T[:3]

    def assert_clean(self):
        complaints, requests = self.complaints, self.requests
        self.complaints, self.requests = [], []
        assert complaints == []
        assert {url.partition("#")[0] for url in requests} <= {self.url}


def _number(text):
    try:
        return float(text.replace("−", "-").replace(",", "").rstrip("°%"))
    except ValueError:
        return text


@pytest.fixture(scope="module")
def _desktop(browser, lesson):
    return Tab(browser, lesson, viewport={"width": 1280, "height": 720})


@pytest.fixture
def tab(_desktop):
    yield _desktop
    _desktop.assert_clean()


@pytest.fixture
def new_tab(browser, lesson):
    opened = []

    def make(file=lesson, **options):
        opened.append(Tab(browser, file, **options))
        return opened[-1]

    yield make
    for each in opened:
        each.assert_clean()
        each.page.close()


_ON_SCREEN = """(() => {
    const section = document.querySelector("section:not([hidden])");
    const controls = section.querySelector(".controls");
    const wanted = ".setting, .question, .answer, .control, figure, dd, .matrix, .facts p, "
        + ".proof :is(h3, p, li)";
    const all = [...document.querySelectorAll(wanted)];
    const whole = (node) => {
        const [box, bar] = [node, controls].map((each) => each.getBoundingClientRect());
        const stuck = getComputedStyle(controls).position === "sticky" && bar.top < 1;
        const top = stuck && !controls.contains(node) ? bar.bottom : 0;
        return box.height && box.top >= top - 1
            && box.bottom <= innerHeight + 1 && getComputedStyle(node).visibility === "visible"
            && (node.matches(".setting, .question") || section.matches(".revealed.evident"));
    };
    const names = all.map((node, i) => `${node.closest("section").id} ${node.localName} ${i}`);
    const { scrollWidth, clientWidth } = document.documentElement;
    return {
        place: [section.id, section.className, scrollY],
        sideways: scrollWidth > clientWidth,
        all: names,
        seen: names.filter((_, i) => whole(all[i])),
    };
})()"""


@pytest.fixture
def page_down():
    """Press until nothing moves. Every question must have been on the screen, and so must every
    answer, picture and reading, uncut and at the settings that the answer speaks of."""

    def walk(evaluate, press):
        seen, last = set(), None
        while (now := evaluate(_ON_SCREEN))["place"] != last:
            assert not now["sideways"], now["place"]
            seen, last = seen | set(now["seen"]), now["place"]
            press()
        assert len(now["all"]) > 50
        assert [name for name in now["all"] if name not in seen] == []

    return walk
