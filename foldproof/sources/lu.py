"""After Lu, Shen, Yang and Zhang: squares and products that trade depth for width."""

from typing import Any

import sympy

import foldproof as fp
from foldproof.claims import Citation
from foldproof.numbers.symbolic import log2
from foldproof.sources._pieces import EVERY, HALF, UNIT, after, beside, chain, entry

N, L, k = sympy.symbols("N L k", integer=True, positive=True)
a, b = sympy.symbols("a b", real=True)


def square(k: int, L: Any) -> Any:
    """x² on [0, 1] in L layers, each of which cuts every cell into 2^k."""
    n = 2**k
    units = fp.relu([[1, 0]] * n + [[0, 1]], [-j / n for j in range(n)] + [0])
    saw = [n] + [2 * n * (-1) ** j for j in range(1, n)]
    arch = [n - 1] + [-2] * (n - 1)  # n·(t − t²), interpolated

    def stage(i: Any) -> Any:
        height = HALF**k / 4 ** (k * i)
        return chain(units, fp.affine([[*saw, 0], [*(-height * c for c in arch), 1]]))

    return chain(fp.affine([[1], [1]]), fp.repeat(stage, L), fp.affine([[0, 1]]))


def product(k: int, L: Any, a: Any = 0, b: Any = 1) -> Any:
    """xy on [a, b]², from three squares of the inputs u and v after they are moved to [0, 1]."""
    side = sympy.S(b - a)
    moved = fp.affine([[1 / side, 0], [0, 1 / side]], [-a / side] * 2)
    halves = fp.affine([[0.5, 0.5], [0.5, 0], [0, 0.5]])
    sums = fp.affine([[2 * side**2, -2 * side**2, -2 * side**2]])
    scaled = chain(halves, fp.parallel(square(k, L), copies=3), sums)
    # xy = (b − a)²·uv + a(b − a)(u + v) + a², and u + v passes each layer in one neuron.
    carried = chain(fp.total(2), fp.repeat(fp.relu(), L))
    rest = chain(carried, fp.affine([[a * side]], [a**2]))
    return chain(moved, fp.add(scaled, rest) if a else scaled)


_K = {k: sympy.Max(1, sympy.ceiling(log2(N) / 2))}
_SHAPES = {N: [1, *(4**j + 1 for j in range(1, 12))], L: range(1, 200)}  # the least N for each k

SOURCE = after(
    "lu",
    Citation(["Lu, Jianfeng", "Shen, Zuowei", "Yang, Haizhao", "Zhang, Shijun"],
             "Deep network approximation for smooth functions", 2021,
             "SIAM Journal on Mathematical Analysis 53"),
    entry(
        "lu-2021-square", "x² on [0, 1] in width 3N and depth L, with the least k for 4^k ≥ N",
        parameters={N: [4, 16], L: EVERY}, derived=_K, build=square,
        target="x^2", domain=UNIT,
        **beside(4 ** (-k * L - 1), quoted=N**-L, layers=L, width=3 * N),
    ),
    entry(
        "lu-2021-product", "xy on [a, b]² in width 9N + 1 and depth L, with the same k",
        parameters={N: [1, 16], L: EVERY, a: [0, -1], b: [1]}, derived=_K, build=product,
        target="x*y", domain=lambda a, b: fp.Box((a, b), (a, b)),
        **beside((b - a) ** 2 / 4 ** (k * L), quoted=6 * (b - a) ** 2 / N**L, layers=L,
                 width=9 * N + 1),
    ),
    tables={"square": fp.Design("lu-2021-square", _SHAPES),
            "product": fp.Design("lu-2021-product", _SHAPES | {a: [0, -1], b: [1]})},
)  # fmt: skip
