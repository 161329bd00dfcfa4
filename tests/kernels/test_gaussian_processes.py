"""The covariance functions of Gaussian processes: what they compute, and where they are valid."""

import math

import mpmath as mp
import numpy as np
import pytest
from flint import ctx
from scipy import integrate
from sklearn.gaussian_process import kernels as gp

from foldproof.kernels import check, kernel

ANGLE = "acos(dot(x, y)/(norm(x)*norm(y)))"
X = np.random.default_rng(0).uniform(0.1, 1, (4, 2))


@pytest.mark.parametrize(
    ("text", "d", "domain"),
    [
        ("brownian", 1, "ℝ"), ("brownian", 54, "ℝ^54"),
        ("(x + y - abs(x - y))/2 + min(x, y)", 1, "[0, ∞)"),
        ("fbm:0.01", 3, "ℝ^3"), ("fbm:1", 2, "ℝ^2"),
        ("0.5*(abs(x)^1.4 + abs(y)^1.4 - abs(x-y)^1.4)", 1, "ℝ"),
        ("bridge", 2, "[0, 1]^2"), ("integrated-brownian", 2, "[0, ∞)^2"),
        ("min(x,y)^3/3 + abs(x-y)*min(x,y)^2/2", 1, "[0, ∞)"), ("min(norm(x), norm(y))", 3, "ℝ^3"),
        ("matern:0.01", 2, "ℝ^2"), ("matern:400.5", 9, "ℝ^9"), ("rq:0.3", 5, "ℝ^5"),
        ("periodic:3", 1, "ℝ"),
        ("exp(-2*sum(sin(pi*(x - y))^2))", 3, "ℝ^3"), ("spherical:2", 3, "ℝ^3"),
        ("arcsine:5", 3, "ℝ^3"),
        ("sin(pi*r)/(pi*r)", 3, "ℝ^3"), ("sin(x - y)/(x - y)", 1, "ℝ"), ("sin(r)^2/r^2", 2, "ℝ^2"),
        ("arccosine:0", 1, "ℝ without the origin"), ("arccosine", 3, "ℝ^3 without the origin"),
        ("arccosine:2", 2, "ℝ^2 without the origin"),
        (f"sqrt(x^2*y^2 - (x*y)^2) + (pi - {ANGLE})*dot(x, y)", 2, "ℝ^2 without the origin"),
        ("1 - acos((1 + x*y)/sqrt((1 + x*x)*(1 + y*y)))/pi", 4, "ℝ^4"),
    ],
)  # fmt: skip
def test_proved(text, d, domain):
    found = check(text, d)
    assert (found.verdict, found.domain) == ("proved", domain)


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("min(x,y)*(1 - max(x,y))", "0,1"), ("min(x,y) - x*y/5", "1,4"), ("min(x,y) + 1", "-1,inf"),
        ("min(x,y)^2*(3*max(x,y) - min(x,y))/6 - x^2*y^2/4", "0,1"),
        ("x^1.4 + y^1.4 - abs(x - y)^1.4", "0,inf"),
    ],
)  # fmt: skip
def test_proved_on_a_range(text, domain):
    assert check(text, domain=domain).verdict == "proved"


@pytest.mark.parametrize(
    ("text", "d", "domain"),
    [
        ("sin(r)/r", 4, None), ("fbm:1.01", 1, None), ("fbm:1.5", 3, None), ("periodic", 2, None),
        ("spherical", 4, None), ("bridge", 1, "0,1.01"), ("integrated-brownian", 1, "-1,1"),
        ("matern(2, r^1.5)", 1, None), (f"1 - {ANGLE}", 2, None),
    ],
)  # fmt: skip
def test_refuted_past_its_range(text, d, domain):
    found = check(text, d, domain=domain, time_limit=3600)
    assert found.verdict == "refuted"
    if found.points is not None:
        assert found.coefficients @ kernel(text)(found.points) @ found.coefficients < 0


def test_a_proof_names_the_theorems_that_it_cites():
    found = check("fbm", 2)
    (name,) = (name for name in found.theorems if "Schoenberg" in name)
    assert name in str(found).splitlines()[-1] and name in found.as_dict()["assumption"]
    assert name in found.as_dict()["proof"]["assumptions"]
    assert check("bridge").assumption is None  # its features are written out


@pytest.mark.parametrize(
    ("text", "theirs"),
    [
        ("matern:0.3", gp.Matern(nu=0.3)), ("matern", gp.Matern(nu=1.5)),
        ("matern:7.2", gp.Matern(nu=7.2)), ("matern:3", gp.Matern(nu=3)),
        ("rq:0.4", gp.RationalQuadratic(alpha=0.4)), ("periodic:3", gp.ExpSineSquared(1, 3)),
    ],
)  # fmt: skip
def test_names_agree_with_scikit_learn(text, theirs):
    with ctx.workprec(100):
        assert np.array(kernel(text).enclose(X), float) == pytest.approx(theirs(X))
    assert kernel(text)(X) == pytest.approx(theirs(X))


def test_matern_of_a_high_order_does_not_overflow():
    t = mp.sqrt(600) * 0.01
    expected = 2 * (t / 2) ** 300 * mp.besselk(300, t) / mp.gamma(300)
    assert kernel("matern:300")([[0]], [[0.01]])[0, 0] == pytest.approx(float(expected), rel=1e-12)


@pytest.mark.parametrize("n", [0, 1, 2])
def test_arccosine_is_the_kernel_of_a_wide_layer(n):
    # 2·E[σ(w·x)^n·σ(w·y)^n] for a standard normal w, in polar coordinates.
    def along(angle):
        products = X[:2] @ [math.cos(angle), math.sin(angle)]
        return products.prod() ** n * (products > 0).all()

    kinks = [math.atan2(b, a) + s * math.pi / 2 for a, b in X[:2] for s in (-1, 1)]
    mean = integrate.quad(along, -math.pi, math.pi, points=kinks)[0] / (2 * math.pi)
    assert kernel(f"arccosine:{n}")(X)[0, 1] == pytest.approx(2 * mean * 2**n * math.factorial(n))


def test_the_brownian_covariances():
    s, t, points = 0.3, 0.8, [[0.3], [0.8]]
    twice = integrate.quad(lambda u: (s - u) * (t - u), 0, s)[0]
    expected = {"brownian": s, "fbm:0.5": s, "bridge": s * (1 - t), "integrated-brownian": twice}
    assert {name: kernel(name)(points)[0, 1] for name in expected} == pytest.approx(expected)
