"""The lesson in Firefox, through Selenium. It needs Firefox and geckodriver on the PATH."""

import math
import shutil

import pytest
from pytest import approx

pytestmark = pytest.mark.slow

QUIET = {
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}
TOUCH = {"dom.w3c_touch_events.enabled": 1, "ui.prefersReducedMotion": 1}


@pytest.fixture(scope="module")
def driver():
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (program and shutil.which("geckodriver")):
        pytest.skip("install Firefox and geckodriver")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    for name, value in (QUIET | TOUCH).items():
        options.set_preference(name, value)
    # Given the driver's path, Selenium does not look for one online.
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as fox:
        yield fox


class Fox:
    def __init__(self, driver, url):
        self.driver, self.url = driver, url

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def open(self, state, width=1280, height=720):
        from selenium.webdriver.support.wait import WebDriverWait

        def sized(driver):
            """Only the window can be sized, and its bars come and go in their own time."""
            frame = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
            driver.set_window_size(width + frame[0], height + frame[1])
            return self.evaluate("[innerWidth, innerHeight]") == [width, height]

        for address in ("about:blank", f"{self.url}#{state}"):
            self.driver.get(address)
            WebDriverWait(self.driver, 10).until(sized)
        self.evaluate("(window.errors = [], onerror = (message) => { errors.push(message) }, 0)")

    def find(self, selector):
        return self.driver.find_element("css selector", f"section:not([hidden]) {selector}")

    def shown(self, *names):
        return [self.find(f'[data-show="{name}"]').text.replace("−", "-") for name in names]

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.driver, duration=0)

    def drag(self, kind, *points):
        """Along points of step 2's plane, by "mouse" or "touch"."""
        from selenium.webdriver.common.actions.action_builder import ActionBuilder
        from selenium.webdriver.common.actions.pointer_input import PointerInput

        svg = self.find("svg")
        builder = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=50)
        unit = svg.rect["width"] / 2.6
        for i, (x, y) in enumerate(points):
            builder.pointer_action.move_to(svg, round(unit * x), round(-unit * y))
            if not i:
                builder.pointer_action.pointer_down()
        builder.pointer_action.pointer_up()
        builder.perform()


@pytest.fixture
def fox(driver, lesson):
    tab = Fox(driver, lesson.as_uri())
    yield tab
    assert tab.evaluate("errors") == []


@pytest.mark.parametrize(("width", "height"), [(1024, 768), (800, 600), (640, 360)])
def test_page_down_alone_shows_everything(fox, page_down, width, height):
    from selenium.webdriver import Keys

    fox.open("", width, height)
    page_down(fox.evaluate, lambda: fox.actions().send_keys(Keys.PAGE_DOWN).perform())


@pytest.mark.parametrize("kind", ["mouse", "touch"])
def test_the_point_and_the_line_are_dragged(fox, kind):
    fox.open("step=2&guess2=4", 500, 700)
    fox.evaluate("document.querySelector('#fold svg').scrollIntoView({ block: 'center' })")
    fox.evaluate("addEventListener('pointerdown', (event) => { window.kind = event.pointerType })")
    scrolled = fox.evaluate("scrollY")
    fox.drag(kind, (0.2, 0.8), (0, 0), (-0.4, -0.5))
    fox.drag(kind, (0.7 * math.cos(math.pi / 6), 0.35), (0.4, 0.6), (0, 0.8))
    assert list(map(float, fox.shown("point0", "point1"))) == approx([-0.4, -0.5], abs=0.015)
    assert float(fox.shown("angle")[0].rstrip("°")) == approx(90, abs=1)
    assert fox.evaluate("[window.kind, scrollY]") == [kind, scrolled]


def test_a_double_click_and_back_lose_nothing(fox):
    fox.open("step=3")
    fox.find(".next").click()
    fox.actions().double_click(fox.find(".reveal")).perform()
    fox.find('[name="d"][value="16"]').click()
    before = fox.shown("mark", "d", "error")
    assert before == ["The answer is “30%”.", "16", f"{1 - math.cos(math.pi / 16) ** 4:.4f}"]
    fox.driver.back()
    assert fox.evaluate("document.activeElement.id") == "title-3"
    fox.find(".next").click()
    assert fox.shown("mark", "d", "error") == before
