"""Compare what the page shows in Chromium with Python and with closed forms.

The fixtures fail a test on any console message, script error or request beyond the file itself.
"""

import math

import numpy as np
import pytest
from pytest import approx

import foldproof as fp
from foldproof.teach import classifier


def reflected(point, degrees):
    """The fold in polar form, with no neurons."""
    line = math.radians(degrees)
    turn = math.remainder(math.atan2(point[1], point[0]) - line, math.tau)
    return math.hypot(*point) * np.array([math.cos(line - abs(turn)), math.sin(line - abs(turn))])


def encloses(text, value):
    lower, upper = map(float, text.split(" to "))
    return lower - 1e-12 <= value <= upper + 1e-12 and upper - lower <= 2e-3 * value


@pytest.mark.parametrize(
    ("step", "right"),
    list(enumerate(["|x|", "two", "by 4", "30%", "almost none", "deep", "it does not", "by 4"], 1)),
)
def test_the_answer_waits_for_a_prediction(tab, step, right):
    tab.open(f"step={step}")
    hidden = tab.step.locator(".answer:visible, .spoiler:visible, .proof:visible")
    assert hidden.count() == 0
    wrong = tab.step.locator(".guesses button:not(.right)").first
    wrong.click()
    assert tab.shown()["mark"] == f"You chose “{wrong.inner_text()}”. The answer is “{right}”."
    assert hidden.count() >= 2
    tab.step.get_by_role("button", name=right, exact=True).click()
    assert tab.shown()["mark"] == f"Right. The answer is “{right}”."
    tab.step.get_by_text("Ask again").click()
    assert hidden.count() == 0


@pytest.mark.parametrize(
    ("step", "elsewhere", "reading", "words"),
    [
        (2, "angle=0&py=0", "neuron1", "Two are lit"),
        (3, "folds=2", "gain", "divided by {}."),
        (4, "d=8", "share", "find {:.0f}%."),
        (5, "creases=6", "series", "from {0[0]} to {0[2]}:"),
        (6, "inputs=2&error=0.1", "ratio", "has {} times"),
        (7, "model=svm", "verdict", "4 points marked"),
        (8, "layers=1", "worst", "to {}."),
    ],
)
def test_an_answer_quotes_only_the_picture_beside_it(tab, step, elsewhere, reading, words):
    tab.open(f"step={step}&{elsewhere}")
    before = tab.shown()[reading]
    tab.press("PageDown")
    value, answer = tab.shown()[reading], tab.step.locator(".answer")
    quoted = words.format(value.split(", ") if reading == "series" else value)
    assert value != before and quoted in answer.inner_text()

    tab.open(f"step={step}&guess{step}=1&{elsewhere}")
    assert tab.shown()[reading] == before
    assert quoted not in answer.inner_text() and "another case" in answer.inner_text()
    place = tab.step.locator(".controls").bounding_box()
    answer.get_by_role("button").click()
    assert tab.step.locator(".controls").bounding_box() == place
    assert tab.shown()[reading] == value and quoted in answer.inner_text()
    assert tab.step.locator('.guesses [aria-pressed="true"]').get_attribute("value") == "1"

    tab.open(f"step={step}&guess{step}=4")  # as a slide would link to it
    assert tab.shown()[reading] == value


@pytest.mark.parametrize(("step", "choice"), [(4, {"direction": "random"}), (5, {"knots": 4})])
def test_the_questions_own_case_is_no_other_case(tab, step, choice):
    tab.open(f"step={step}")
    tab.press("PageDown")
    tab.pick(**choice)
    assert tab.step.locator(".evidence").is_visible()
    assert "another case" not in tab.step.locator(".answer").inner_text()


def test_the_broken_line_runs_left_to_right_with_dots_only_where_it_bends(tab):
    tab.open("step=5&profile=ring&knots=4")  # sin²(πr) is 0, ½, 1, ½, 0: straight through ¼ and ¾
    scene = tab.step.locator('[data-scene="profile"]')
    line = scene.locator("polyline.curve.blue").evaluate("e => [...e.points].map(p => p.x)")
    dots = scene.locator("circle").evaluate_all("all => all.map(e => e.cx.baseVal.value)")
    assert (np.array([*line, *sorted(dots)]) - 30) * 1.25 / 365 == approx(
        [0, 0.25, 0.5, 0.75, 1, 1.25, 0.5, 1], abs=1e-3
    )


def test_two_relus_give_the_absolute_value(tab):
    tab.open("guess1=4")
    for x in (-2, -0.3, 0, 1.7):
        tab.step.get_by_label("Input x").fill(str(x))
        shown = tab.shown()
        assert [shown[name] for name in ("first", "second", "sum")] == [
            max(x, 0),
            max(-x, 0),
            abs(x),
        ]


@pytest.mark.parametrize(
    ("degrees", "point"),
    [(0, (0.3, 0.5)), (30, (-0.6, 0.1)), (137, (0.5, 0.4)), (359, (-0.2, -0.7))],
)
def test_the_fold_shows_the_librarys_matrices(tab, degrees, point):
    tab.open("step=2&guess2=4")
    tab.page.get_by_label("Angle of the line").fill(str(degrees))
    tab.drag("point", point, 1.3)
    shown, network = tab.shown(), fp.build("fold", angle=degrees)
    for name, layer in zip(("in", "out"), network.layers, strict=True):
        for (i, j), weight in np.ndenumerate(layer.weights.toarray()):
            assert shown[f"{name}{i}{j}"] == approx(weight, abs=0.0051)
    neurons = next(network.activations(point))
    assert (shown["point0"], shown["point1"]) == point
    assert [shown[f"neuron{i}"] for i in range(4)] == approx(neurons, abs=0.0051)
    assert [shown["folded0"], shown["folded1"]] == approx(reflected(point, degrees), abs=0.0051)
    lit = tab.step.locator(".lit").evaluate_all("nodes => nodes.map(node => node.classList[0])")
    assert lit == list(np.array(["blue", "red", "green", "purple"])[neurons > 0])


@pytest.mark.parametrize("folds", [1, 2, 3, 5, 8])
def test_the_wedge_shows_the_certified_error_beside_both_formulas(tab, folds):
    point = (0.62, -0.41)
    tab.open("step=3&guess3=4")
    tab.page.get_by_label("Folds n").fill(str(folds))
    tab.drag("point", point, 1.22)
    shown, network = tab.shown(), fp.build("norm", d=2, folds=folds)
    assert shown["output"] == approx(network(point), abs=5.1e-5)
    assert shown["error"] == approx(math.hypot(*point) - network(point), rel=0.05)
    true = 1 - math.cos(math.tau / 2**folds)
    assert encloses(shown["certified"], true)
    assert shown["true"] == approx(true, rel=1e-3)
    assert shown["error"] == approx(shown["length"] - shown["output"], rel=0.11)
    assert shown["printed"] == approx(1 - math.cos(math.pi / 2**folds), rel=1e-3)

    def plane(pixels):
        return (np.reshape(pixels, (-1, 2)) - 200) * [1.22 / 200, -1.22 / 200]

    scene = tab.step.locator('[data-scene="original"]')
    dots = scene.locator("circle").evaluate_all(
        "nodes => nodes.map(node => [node.cx.baseVal.value, node.cy.baseVal.value])"
    )
    assert shown["preimages"] == len(np.unique(np.round(dots, 2), axis=0)) == 2**folds
    assert network(plane(dots)) == approx(float(network(point)), abs=1e-5)
    assert np.hypot(*plane(dots).T) == approx(math.hypot(*point), abs=1e-5)
    outline = scene.locator("polyline.blue").evaluate_all(
        "nodes => nodes.flatMap(node => [...node.points].map(({ x, y }) => [x, y]))"
    )
    assert network(plane(outline)) == approx(np.ones(2 * 2**folds), abs=1e-4)


def test_a_point_on_a_crease_has_fewer_preimages(tab):
    for state, count in [("qx=0.5&qy=0.5", 4), ("qx=0&qy=0", 1)]:
        tab.open(f"step=3&{state}")
        assert tab.shown()["preimages"] == count


@pytest.mark.parametrize("d", [2, 3, 8, 1024])
def test_the_tree_reaches_its_certified_error_and_samples_do_not(tab, d):
    network = fp.build("norm", d=d, folds=5)
    worst = fp.certify(network).lower if d == 3 else 1 - math.cos(math.pi / 16) ** math.log2(d)
    tab.open("step=4&guess4=4")
    tab.pick(d=d, direction="worst")
    shown = tab.shown()
    assert shown["neurons"] == network.size.neurons
    assert shown["error"] == approx(worst, abs=5.1e-5)
    assert encloses(shown["certified"], worst)
    assert shown["share"] == approx(100 * shown["sampled"] / worst, abs=0.6)
    assert shown["sampled"] == approx(fp.sampled_error(network, samples=500), rel=0.25)
    tab.pick(direction="random")
    x = np.random.default_rng(0).normal(size=d)
    assert tab.shown()["output"] == approx(network(x) / np.linalg.norm(x), abs=5.1e-5)


@pytest.mark.parametrize(
    ("name", "rule", "folds", "knots"), [("bell", "gaussian", 3, 4), ("ring", "sin(pi*r)^2", 5, 8)]
)
def test_the_error_map_is_the_networks_error(tab, name, rule, folds, knots):
    tab.open("step=5&guess5=4")
    tab.pick(profile=name, creases=folds, knots=knots)
    network = fp.build("radial", d=2, profile=rule, folds=folds, units=knots)
    r, turn = np.meshgrid(np.linspace(0, 1.5, 1501), np.linspace(0, math.pi / 4, 17))
    grid = np.column_stack([(r * np.cos(turn)).ravel(), (r * np.sin(turn)).ravel()])
    worst, shown = np.abs(network(grid) - fp.profile(rule)(r.ravel())).max(), tab.shown()
    assert shown["neurons"] == 4 * folds + knots
    assert list(map(float, shown["certified"].split(" to "))) == approx([worst] * 2, rel=3e-3)
    assert tab.step.locator(".facet").count() == 2 ** (folds - 1) * knots
    # Red too high, blue too low: read the colours back along one row of the canvas.
    red, _, blue = tab.colours(0, 130)
    painted = np.where(red > blue, (255 - blue) / 255, (red - 255) / 255)
    side = 1.3 * ((np.arange(320) + 0.5) / 160 - 1)
    points = np.column_stack([side, np.full(320, -side[130])])
    errors = network(points) - fp.profile(rule)(np.hypot(*points.T))
    assert painted == approx(errors / worst, abs=0.08)
    key = tab.step.locator('[data-scene="map"] text')
    assert key.and_(tab.step.locator(".red")).text_content() == "too high"
    assert key.and_(tab.step.locator(".blue")).text_content() == "too low"


def test_the_race_shows_the_planned_sizes(tab):
    tab.open("step=6&guess6=4")
    tab.pick(inputs=4, error="0.1")
    chart = tab.step.locator('[data-scene="bars"]').text_content()
    for name, kind, design, verdict in [
        ("Shallow", "shallow", "paper", "counted"),
        ("Deep", "radial", "tight", "certified"),
        ("Shallow", "shallow", "lean", "certified"),
        ("Deep", "radial", "lean", "certified"),
    ]:
        size = fp.plan(kind, d=4, error=0.1, profile="gaussian", design=design).size
        assert f"{name}, {design}: {size.neurons:,}{verdict}" in chart
    assert tab.shown()["deep"] == f"{size.neurons} neurons, {size.layers} layers"


def test_the_classifiers_show_their_errors_and_mercers_verdicts(tab, example):
    x, labels = classifier.moons(4000, seed=1)
    tab.open("step=7&guess7=4")
    errors = []
    for name, model, verdict in [
        ("svm", example.svm_, "proved"),
        ("start", example.start_, "refuted"),
        ("trained", example, "refuted"),
    ]:
        tab.pick(model=name)
        shown = tab.shown()
        errors.append(shown["error"])
        assert shown["error"] == approx(100 * np.mean(model.predict(x) != labels), abs=0.051)
        assert (shown["verdict"], shown["centres"]) == (verdict, len(example.svm_model_.centres))
    assert errors[2] < errors[0] / 2  # the step's story


def kernel_marks(tab, selector):
    """The points at which the kernel's picture has these circles."""
    reach = tab.page.evaluate(
        "JSON.parse(data.textContent).drkn.stages[document.forms[0].model.value].kernel_reach"
    )
    pixels = tab.step.locator(f".marks {selector}").evaluate_all(
        "nodes => nodes.map(node => [node.cx.baseVal.value, node.cy.baseVal.value])"
    )
    return (np.array(pixels) - 200) * [reach / 200, -reach / 200], reach


def test_the_marked_points_break_mercers_condition(tab, example):
    tab.open("step=7&guess7=4")
    points, _ = kernel_marks(tab, 'circle[r="3"]')
    labels = tab.step.locator(".marks text.inside").all_text_contents()
    c = np.array([float(label.replace("−", "-")) for label in labels])
    k = example.start_.kernel_network()
    value = sum(c[i] * c[j] * k(points[i] - points[j]) for i, j in np.ndindex(len(c), len(c)))
    assert value < 0 and f"−{-value:.3g}" in tab.shown()["reason"]


def test_the_trained_kernel_shows_its_sign_and_the_two_values_that_differ(tab, example):
    tab.open("step=7&guess7=4&model=trained")
    k, (points, reach) = example.model_.kernel_network(), kernel_marks(tab, "circle")
    labels = tab.step.locator(".marks text").all_text_contents()
    values = [float(label.split(" = ")[1].replace("−", "-")) for label in labels]
    assert points[0] == approx(-points[1], abs=1e-5)
    assert values == approx(k(points), abs=0.0051) and values[0] != values[1]
    assert "not even symmetric" in tab.shown()["reason"]

    side, signs = reach * ((np.arange(320) + 0.5) / 160 - 1), set()
    for row in (40, 160, 280):
        red, _, blue = tab.colours(1, row)
        true = k(np.column_stack([side, np.full(320, -side[row])]))
        clear = np.abs(true) > 0.04
        assert np.all(((red - blue) * np.sign(true))[clear] > 15)
        signs |= set(np.sign(true[clear]))
    assert signs == {-1, 1}
    assert "negative" in tab.step.locator('[data-scene="kernel"]').text_content()


@pytest.mark.parametrize(("m", "x"), [(1, 0.25), (3, 0.37), (6, 0.91)])
def test_the_tents_give_the_chords_of_the_parabola(tab, m, x):
    tab.open(f"step=8&guess8=4&layers={m}&at={x}")
    shown, knots = tab.shown(), np.linspace(0, 1, 2**m + 1)
    t = 2 * abs(math.remainder(2 ** (m - 1) * x, 1))
    assert shown["output"] == approx(np.interp(x, knots, knots**2), abs=5.1e-7)
    assert shown["tent"] == approx(t, abs=5.1e-5)
    assert shown["scaled"] == shown["arch"] == approx(t * (1 - t), abs=5.1e-5)
    assert (shown["worst"], shown["gain"], shown["neurons"]) == (f"1/{4 ** (m + 1)}", 4, 3 * m)


def test_the_squares_proof_is_shown_with_its_invariant(tab):
    tab.open("step=8&guess8=4")
    assert tab.step.locator(".proof h3").inner_text().endswith("for every m: proved")
    assert "Bi = 4i·u2 + Ai − Ai2" in tab.step.locator(".proof").inner_text()
    assert not set("*^_") & set(tab.step.locator(".proof").inner_text())
