"""Make a kernel from a name, a formula, a network, a scikit-learn object or a function."""

from __future__ import annotations

import math
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import sympy

from foldproof.arguments import Real, one_of, positive, rational, whole
from foldproof.errors import InputError
from foldproof.files import AnyPath
from foldproof.kernels import special_functions, vectors
from foldproof.kernels.domains import LINE
from foldproof.kernels.evaluation import CallableKernel, FormulaKernel, Kernel, NetworkKernel
from foldproof.kernels.proof.bochner import pieces_of, r
from foldproof.network import Network, load
from foldproof.targets import Box, Formula
from foldproof.targets.parser import MAX_POWER, balanced

KernelLike = Kernel | AnyPath | Network | Callable[..., Any]

_ANGLE = "acos(x*y/(norm(x)*norm(y)))"
_ARC_COSINE = (
    "1 - t/pi",
    "norm(x)*norm(y)*(sin(t) + (pi - t)*cos(t))/pi",
    "x^2*y^2*(3*sin(t)*cos(t) + (pi - t)*(1 + 2*cos(t)^2))/pi",
)

NAMED = {
    "linear": ("x*y", None),
    "polynomial": ("(1 + x*y)^a", 2),
    "gaussian": ("exp(-((r/a)^2/2))", 1),
    "laplacian": ("exp(-(r/a))", 1),
    "matern": ("matern(a, sqrt(2*a)*r)", 1.5),
    "rq": ("(1 + r^2/(2*a))^-a", 1),
    "periodic": ("exp(-2*sin(pi*r/a)^2)", 1),
    "sinc": ("sinc(r/a)", 1),
    "wendland": ("max(1 - r/a, 0)^4 * (4*r/a + 1)", 1),
    "spherical": ("max(1 - r/a, 0)^2 * (1 + r/(2*a))", 1),
    "brownian": ("(norm(x) + norm(y) - r)/2", None),
    "fbm": ("(norm(x)^(2*a) + norm(y)^(2*a) - r^(2*a))/2", 0.75),
    "min": ("prod(min(x, y))", None),
    "bridge": ("prod(min(x, y) - x*y)", None),
    "integrated-brownian": ("prod(min(x, y)^2*(3*max(x, y) - min(x, y))/6)", None),
    "tanh": ("tanh(x*y + 1)", None),
    "arcsine": ("2/pi*asin(2*a*(1 + x*y)/sqrt((1 + 2*a*(1 + x*x))*(1 + 2*a*(1 + y*y))))", 1),
}
"""Each formula, and the default of its parameter a. `gaussian:0.5` sets it."""
_ALIASES = {
    "rbf": "gaussian", "poly": "polynomial", "sigmoid": "tanh", "matérn": "matern",
    "arc-cosine": "arccosine", "arccos": "arccosine", "arcsin": "arcsine",
    "brownian-bridge": "bridge",
}  # fmt: skip

MAX_DIMENSION = 4096


def kernel(source: KernelLike, *, d: Real | None = None) -> Kernel:
    """A kernel from any of its descriptions.

    `source` is a name, a formula in r or in x and y, a network (or its .npz or .onnx file) that is
    applied to x − y, a scikit-learn kernel object, or a Python function. Only `fold` needs `d`.

    >>> kernel("(1 + x*y)^2")([[1, 1], [1, -1]])
    array([[9., 1.],
           [1., 9.]])
    """
    if isinstance(source, Kernel):
        return source
    if isinstance(source, Network):
        return _from_network(source, "network(x - y)")
    if isinstance(source, PathLike) or (
        isinstance(source, str) and source.lower().endswith((".npz", ".onnx"))
    ):
        return _from_network(load(source), f"{Path(source).name}(x - y)", str(source))
    if isinstance(source, str):
        return _from_text(source.strip(), d)
    if not callable(source) or isinstance(source, type):
        raise InputError(
            f"{source!r} is no kernel; give a name, a formula, a network or a function"
        )
    if _sklearn_class(source):
        return _from_sklearn(source)
    return CallableKernel(getattr(source, "__name__", type(source).__name__), source)


def dimension(value: Real) -> int:
    return whole(value, "d", most=MAX_DIMENSION)


def citation(kernel: Kernel, d: int) -> str | None:
    """A published result that covers the kernel. It is shown beside `undecided`, and no more."""
    f = kernel.radial(d)
    parts = pieces_of(f) if f is not None and special_functions.is_elementary(f) else None
    if parts and len(parts) == 2 and parts[1][1] == 0:
        base, power = parts[0][1].subs(r, parts[1][0] * r).as_base_exp()
        if base == 1 - r and power.is_number and power >= sympy.Rational(d + 1, 2):
            return (
                "(1 − r)₊^ν is positive definite in dimension d for ν ≥ (d + 1)/2 "
                "(Askey, Radial characteristic functions, 1973)"
            )
    return None


def _from_network(network: Network, name: str, path: str | None = None) -> Kernel:
    if network.outputs != 1:
        raise InputError(f"the network has {network.outputs} outputs; a kernel needs one")
    return NetworkKernel(name, network, d=network.inputs, source=path)


def _from_text(text: str, d: Real | None) -> Kernel:
    name, colon, given = (part.strip() for part in text.partition(":"))
    name = _ALIASES.get(name, name)
    if name == "fold":
        return _fold(whole(given if colon else 3, "the number of folds"), dimension(d or 2))
    if name == "arccosine":
        order = whole(given if colon else 1, "the order of arccosine", least=0, most=2)
        formula = _fill(_ARC_COSINE[order], t=vectors.read(_ANGLE))
    elif name in NAMED or (name.isalpha() and len(name) > 2):
        template, default = NAMED[one_of("kernel", name, [*NAMED, "arccosine", "fold"])]
        if default is None and colon:
            raise InputError(f"{name} takes no parameter; write a formula such as {template!r}")
        a = positive(given if colon else default or 1, f"the parameter of {name}")
        if name in ("polynomial", "rq", "fbm") and a > MAX_POWER:
            raise InputError(f"the power {given} is above {MAX_POWER}; use a smaller one")
        formula = _fill(template, a=a)
    else:
        formula = vectors.read(text)
    # min(x, y) is a kernel only on x ≥ 0, and nobody who writes it means anything else.
    side = (0, 1 if name == "bridge" else math.inf) if _has_min(formula) else LINE
    return FormulaKernel(text, formula, domain=Box(side), source=text)


def _has_min(formula: Formula) -> bool:
    mins = (
        {str(arg)[0] for arg in p.args if not arg.args} for p in formula.parts() if p.op == "min"
    )
    return {"x", "y"} in mins


def _fill(template: str, **values: Any) -> Formula:
    return vectors.read(template, *values).substitute(
        **{
            name: value if isinstance(value, Formula) else Formula.number(rational(value, name))
            for name, value in values.items()
        }
    )


def _fold(folds: int, d: int) -> Kernel:
    """W(g(x − y)): Wendland's function of the paper's norm network, with `folds` folds a block."""
    from foldproof.constructions import build

    norm = build("norm", d=d, radius=1, folds=folds)
    name = f"fold:{folds}"
    return NetworkKernel(name, norm, _fill(NAMED["wendland"][0], a=1), d=d, source=name)


def _sklearn_class(source: Any) -> str | None:
    """The name of its class, if that is scikit-learn's own: a subclass may compute anything."""
    kind = type(source)
    return kind.__name__ if kind.__module__ == "sklearn.gaussian_process.kernels" else None


def _from_sklearn(source: Any) -> Kernel:
    """As a formula where there is one, so that it can be proved and enclosed."""
    formula = _translate(source)
    if formula is None:
        return CallableKernel(repr(source), source, d=_sklearn_dimension(source))
    return FormulaKernel(repr(source), formula, d=_sklearn_dimension(source))


def _sklearn_dimension(source: Any) -> int | None:
    scales = (v for k, v in source.get_params().items() if k.endswith("length_scale"))
    return next((int(np.size(scale)) for scale in scales if np.size(scale) > 1), None)


def _translate(k: Any) -> Formula | None:
    match _sklearn_class(k):
        case "Sum" | "Product" as kind:
            a, b = _translate(k.k1), _translate(k.k2)
            return a and b and Formula("+" if kind == "Sum" else "*", (a, b))
        case "Exponentiation" if abs(k.exponent) <= MAX_POWER:
            base = _translate(k.kernel)
            return base and _fill("k^p", k=base, p=k.exponent)
        case "ConstantKernel":
            return _fill("c", c=k.constant_value)
        case "WhiteKernel":
            return _fill("c * 0^r", c=k.noise_level)
        case "DotProduct":
            return _fill("s^2 + x*y", s=k.sigma_0)
        case "RBF":
            return _fill("exp(-t^2/2)", t=_scaled_distance(k))
        case "Matern" if k.nu == np.inf:
            return _fill("exp(-t^2/2)", t=_scaled_distance(k))
        case "Matern" if k.nu <= special_functions.MAX_ORDER:
            return _fill("matern(n, sqrt(2*n)*t)", n=k.nu, t=_scaled_distance(k))
        case "RationalQuadratic" if np.size(k.length_scale) == 1:
            return _fill("(1 + t^2/(2*a))^-a", t=_scaled_distance(k), a=k.alpha)
        case "ExpSineSquared" if np.size(k.length_scale) == 1:
            scale = np.ravel(k.length_scale)[0]
            return _fill("exp(-2*sin(pi*r/p)^2/s^2)", p=k.periodicity, s=scale)
    return None


def _scaled_distance(k: Any) -> Formula:
    scales = [positive(scale, "length_scale") for scale in np.ravel(k.length_scale).tolist()]
    if len(scales) == 1:
        return _fill("r/s", s=scales[0])
    terms = [
        _fill("(u - v)^2/s^2", u=Formula.variable(f"x{i}"), v=Formula.variable(f"y{i}"), s=scale)
        for i, scale in enumerate(scales, start=1)
    ]
    return Formula("sqrt", (balanced("+", terms),))
