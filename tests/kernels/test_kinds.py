"""What each kind of kernel computes, and what can be said of a Python function."""

import math
import pickle

import numpy as np
import pytest
from flint import ctx
from sklearn.base import clone
from sklearn.gaussian_process import kernels as gp
from sklearn.metrics.pairwise import sigmoid_kernel
from sklearn.svm import SVC

from foldproof.constructions import build
from foldproof.errors import InputError
from foldproof.kernels import check, kernel
from foldproof.kernels.refutation.point_search import PointSearch

X = np.random.default_rng(0).uniform(0.1, 1, (6, 3))
norm = np.linalg.norm


@pytest.mark.parametrize(
    ("text", "k"),
    [
        ("gaussian:0.5", lambda x, y: math.exp(-2 * norm(x - y) ** 2)),
        ("laplacian:2", lambda x, y: math.exp(-norm(x - y) / 2)),
        ("wendland:3", lambda x, y: (1 - norm(x - y) / 3) ** 4 * (4 * norm(x - y) / 3 + 1)),
        ("polynomial:3", lambda x, y: (1 + x @ y) ** 3),
        ("min", lambda x, y: np.minimum(x, y).prod()),
        ("2*x*y/3 - dot(y, y)", lambda x, y: 2 * x @ y / 3 - y @ y),
        ("-(x-y)^2/2 + abs(y-x)^3", lambda x, y: -(norm(x - y) ** 2) / 2 + norm(x - y) ** 3),
        ("norm((x-y)/-4) + norm(-pi*(x-y))", lambda x, y: (0.25 + math.pi) * norm(x - y)),
        ("(x - 2*y)^4 + abs(x+y)", lambda x, y: norm(x - 2 * y) ** 4 + norm(x + y)),
        ("(x/norm(x))*(y/norm(y))", lambda x, y: x @ y / norm(x) / norm(y)),
        ("x*y*x*y + x^2*y^2", lambda x, y: (x @ y) ** 2 + (x @ x) * (y @ y)),
        ("sum(abs(x-y)) + x3*y1 + r", lambda x, y: norm(x - y, 1) + x[2] * y[0] + norm(x - y)),
    ],
)
def test_what_a_formula_means(text, k):
    expected = np.array([[k(x, y) for y in X] for x in X])
    with ctx.workprec(100):
        balls = np.array(kernel(text).enclose(X), dtype=float)
    assert kernel(text)(X[:2], X) == pytest.approx(expected[:2])
    assert balls == pytest.approx(expected)


def test_on_the_line_x_and_y_are_numbers():
    value = kernel("sin(x - y) + (y - x)^3 + x/y + exp(2*y - x) + dot(x, 3)")([[2]], [[5]])
    assert value[0, 0] == pytest.approx(math.sin(-3) + 27 + 0.4 + math.exp(8) + 6)


@pytest.mark.parametrize(
    ("theirs", "verdict"),
    [
        (3 * gp.RBF(0.7) + gp.WhiteKernel(0.1), "proved"),
        (gp.RBF([1, 2, 3]), "proved"),
        (2 * gp.Matern([1, 2, 3], nu=1.5) + gp.Matern([0.3, 1, 7], nu=2.5), "proved"),
        (gp.Matern(0.3, nu=0.5) * gp.Matern(2, nu=1.5) + gp.Matern(0.7, nu=2.5), "proved"),
        (gp.Matern([1, 2, 3], nu=0.8), "proved"),
        (gp.Matern(2, nu=np.inf) * gp.RationalQuadratic(2, 0.3), "proved"),
        (gp.DotProduct(0.5) ** 3, "proved"),
        (gp.ExpSineSquared(0.8, 3), "refuted"),
        (gp.PairwiseKernel(metric="sigmoid"), "refuted"),
    ],
    ids=repr,
)
def test_scikit_learn_kernels(theirs, verdict):
    assert kernel(theirs)(X) == pytest.approx(theirs(X))
    found = check(theirs, 3)
    assert found.verdict == verdict
    if verdict == "refuted":
        assert found.coefficients @ theirs(found.points) @ found.coefficients < 0


def test_a_subclass_is_not_taken_for_its_parent():
    class RBF(gp.RBF):
        def __call__(self, X, Y=None):
            return -super().__call__(X, Y)

    assert check(RBF()).verdict == "refuted"


def inner(x, y):
    return (1 + x @ y) ** 2


@pytest.mark.parametrize(
    "source",
    ["polynomial", "gaussian", "laplacian", "wendland:4", "(x*y)^2", gp.RBF(), inner, None],
)
def test_each_kind_trains_an_svm(source):
    source = source or build("radial", d=2, radius=4, delta=0.1, profile="wendland")
    points, labels = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]]), [0, 0, 1, 1]
    svm = pickle.loads(pickle.dumps(clone(SVC(kernel=kernel(source), C=100)).fit(points, labels)))
    assert svm.predict(0.9 * points).tolist() == labels


@pytest.mark.parametrize(
    ("function", "d"),
    [
        (sigmoid_kernel, 2),
        (lambda x, y: np.linalg.norm(x - y), 3),
        (lambda x, y: math.tanh(x * y + 1), 1),
        (lambda x, y: math.sqrt(1 + x * y), 1),
        (lambda r: math.exp(-(r**3)), 2),
        (lambda r: r < 1, 1),
        (lambda X, Y: np.tanh(X @ Y.T + 1).astype(np.float32), 1),
    ],
)
def test_a_plainly_invalid_function_is_refuted_on_an_assumption(function, d):
    found = check(function, d)
    assert found.verdict == "refuted" and "within" in found.assumption
    assert found.coefficients @ kernel(function)(found.points) @ found.coefficients < -1e-4


@pytest.mark.parametrize(
    ("function", "profile"),
    [(lambda r, scale=2.0: np.exp(-r / scale), "exp(-r/2)"), (np.cos, "cos(r)")],
)
def test_a_function_of_the_distance_is_given_no_second_point(function, profile):
    assert kernel(function)(X[:, :1]) == pytest.approx(kernel(profile)(X[:, :1]))


@pytest.mark.parametrize(
    ("square", "proved"),
    [
        ("(x1 - y1)^2/4", True),
        ("(x1^3 - y1^3)^2", True),
        ("(x1 - y1)^2/4 + (x2 - y2)^2", False),  # the triangle fails in the plane
        ("(x1 + y1)^2", False),
        ("(x1 - y1)^4", False),
    ],
)
def test_a_rescaled_distance_keeps_its_dimension(square, proved, proof_alone):
    found = check(f"max(1 - sqrt({square}), 0)", 2)
    assert (found.verdict == "proved") == proved


@pytest.mark.parametrize(
    ("text", "valid", "wider"),
    [
        ("sqrt(x + 100)*sqrt(y + 100)", "-100,inf", "-100.001,inf"),
        ("exp(-(log(x + 9) - log(y + 9))^2)", "-8,8", "-9,8"),
        ("1/((2 + cos(x))*(2 + cos(y))*(3 - x)*(3 - y))", "-inf,2", "-inf,3"),
        ("sqrt(x*(1 - x))*sqrt(y*(1 - y))", "0,1", "0,1.0001"),
    ],
)
def test_a_kernel_is_proved_only_where_it_has_a_value(text, valid, wider, monkeypatch):
    # It is slow, and finds nothing here.
    monkeypatch.setattr(PointSearch, "optimised", lambda _: None)
    assert check(text, domain=valid).verdict == "proved"
    with pytest.raises(InputError, match=r"is (nan|inf) at"):
        check(text, domain=wider, time_limit=3600)


def test_a_hole_that_no_float_hits_is_not_proved_away(proof_alone):
    found = check("exp(-r)*(r - 7.3)/(r - 7.3)")
    assert found.verdict == "undecided" and "to have a value everywhere" in found.reason


def careless_laplacian(dtype, rate):
    def k(X, Y):
        X, Y = X.astype(dtype), Y.astype(dtype)
        squares = (X * X).sum(1)[:, None] + (Y * Y).sum(1) - 2 * X @ Y.T
        return np.exp(-rate * np.sqrt(np.maximum(squares, 0)).astype(float))

    return k


@pytest.mark.parametrize(
    ("function", "d"),
    [
        (careless_laplacian(np.float32, 1), 2),
        (careless_laplacian(np.float64, 1000), 2),
        (lambda X, Y: 1e6 * (np.cosh(X @ Y.T / 1e3) - 1), 1),
        pytest.param(lambda X, Y: 1e12 * (np.cosh(X @ Y.T / 1e6) - 1), 1, marks=pytest.mark.slow),
        pytest.param(lambda X, Y: 1e10 * (np.cosh(X @ Y.T / 1e5) - 1), 1, marks=pytest.mark.slow),
        (lambda X, Y: np.exp(X @ Y.T) - 1 - X @ Y.T, 1),
        (lambda X, Y: (1 + X @ Y.T).astype(np.float32) ** 3, 1),
        (lambda X, Y: np.exp(-((X - Y.T) ** 2)).round(6), 1),
    ],
)
def test_rounding_refutes_no_valid_function(function, d):
    assert check(function, d).verdict == "undecided"


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda X, Y: X @ Y.T * np.nan, "is nan at"),
        (lambda x, y: "one", "it returned"),
        (lambda x, y: {}["scale"], "KeyError"),
        (lambda x, y: x - y, "to one real number"),
    ],
)
def test_a_broken_function_is_named(function, cause):
    with pytest.raises(InputError, match=cause):
        check(function, 2)
