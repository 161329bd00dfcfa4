"""The kernels. `values` is K[centre, row], and `forward` adds a way back to its gradients.

`training` says that the way back will be taken. It changes only the time.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from foldproof.drkn.model import fold_tree, pair_loops, sector_tables
from foldproof.drkn.model.distances import distances
from foldproof.network import Layer, Network
from foldproof.network.core import Floats

Gradients = dict[str, Floats]
Backward = Callable[[Floats], Gradients]
Mapper = Callable[..., Iterable[Any]]
"""`map`, or a thread pool's."""

MAX_FOLDS, MAX_KNOTS = 14, 2**16
MAX_LANES = 8
MEMO_BYTES = 16 * 2**20


@dataclass(frozen=True, eq=False)
class ExactKernel:
    """exp(−e^log_gamma·Σ|v − x|^power). An SVM has log_gamma = 0; the RBF network trains it."""

    log_gamma: Floats
    name: ClassVar[str]
    power: ClassVar[int]

    def fits(self, d: int) -> bool:
        return np.shape(self.log_gamma) == ()

    def values(self, x: Floats, centres: Floats, mapper: Mapper = map) -> Floats:
        return np.exp(-np.exp(self.log_gamma) * distances(centres, x, self.power))


class LaplacianKernel(ExactKernel):
    name, power = "laplacian", 1


class GaussianKernel(ExactKernel):
    name, power = "gaussian", 2

    def forward(
        self, x: Floats, centres: Floats, mapper: Mapper = map, *, training: bool = False
    ) -> tuple[Floats, Backward]:
        gamma = np.exp(self.log_gamma)
        exponent = -gamma * distances(centres, x, 2)
        kernel = np.exp(exponent)

        def backward(d_kernel: Floats) -> Gradients:
            d_exponent = d_kernel * kernel
            pull = d_exponent @ x - d_exponent.sum(axis=1, keepdims=True) * centres
            return {"log_gamma": (d_exponent * exponent).sum(), "centres": 2 * gamma * pull}

        return kernel, backward


@dataclass(frozen=True, eq=False)
class FoldKernel:
    """h(g(v − x)), with g the fold tree of `up` and `down`.

    h joins the values in `profile`, evenly spaced on [0, support], and is constant on either side.
    """

    up: Floats
    down: Floats
    profile: Floats
    support: float
    name: ClassVar[str] = "fold"

    @property
    def spacing(self) -> float:
        return float(self.support) / (len(self.profile) - 1)

    def fits(self, d: int) -> bool:
        """Whether the arrays are those of a kernel on d inputs."""
        tree = fold_tree.depth(d), self.up.size // (8 * fold_tree.depth(d))
        return (
            (self.up.shape, self.down.shape) == ((*tree, 4, 2), (*tree, 2, 4))
            and 2 <= tree[1] <= MAX_FOLDS
            and self.profile.ndim == 1
            and 1 <= len(self.profile) - 1 <= MAX_KNOTS
            and np.shape(self.support) == ()
            and self.support > 0
        )

    def values(self, x: Floats, centres: Floats, mapper: Mapper = map) -> Floats:
        if not self._is_sum:
            return self.forward(x, centres, mapper)[0]
        # An untrained Laplacian tree is ‖·‖₁, which needs no tables.
        knots = len(self.profile) - 1
        places = np.minimum(distances(centres, x, 1) / self.spacing, knots)
        knot = places.astype(np.intp)
        rises = np.diff(self.profile, append=self.profile[-1])
        return self.profile[knot] + (places - knot) * rises[knot]

    @cached_property
    def _is_sum(self) -> bool:
        up, down = fold_tree.sum_weights(2, self.up.shape[1])
        return bool((self.up == up).all() and (self.down == down).all())

    def forward(
        self, x: Floats, centres: Floats, mapper: Mapper = map, *, training: bool = False
    ) -> tuple[Floats, Backward]:
        # Plain writable arrays give the compiled loops one signature, and so one compilation.
        d = x.shape[1]
        levels = list(mapper(sector_tables.split, self.up.copy(), self.down))
        tables, ends = pair_loops.join(levels)
        points, centres = (np.array(fold_tree.padded(p), float, order="C") for p in (x, centres))
        fixed = (
            fold_tree.tree(d).astype(np.uint32),
            tables,
            self.profile.copy(),
            self.spacing,
            points,
        )
        # The learned norm is not ‖·‖, but no level shrinks a length by more than its least stretch.
        shrink = np.clip([level.least_stretch for level in levels], 0, 1).prod()
        reach = 1.000001 * float(self.support) / shrink if shrink > 1e-3 else math.inf
        kernel, lanes = np.full((len(centres), len(x)), self.profile[-1]), _lanes(len(centres), d)

        def ahead(s: slice) -> tuple[Any, ...]:
            near = pair_loops.near(points, centres[s], reach)
            memo = _memo(len(near), points.shape[1], training * MEMO_BYTES // len(lanes))
            given = *fixed, centres[s], near, memo, np.empty(len(near))
            pair_loops.forward(*given, kernel[s])
            return given

        kept = list(mapper(ahead, lanes))

        def backward(d_kernel: Floats) -> Gradients:
            d_centres = np.zeros(centres.shape)

            def back(s: slice, given: tuple[Any, ...]) -> tuple[Floats, Floats]:
                sums = np.zeros((ends[-1], 2)), np.zeros(len(self.profile))
                pair_loops.backward(*given, d_kernel[s], d_centres[s], *sums)
                return sums

            by_lane = zip(*mapper(back, lanes, kept), strict=True)
            d_rows, d_profile = (reduce(np.add, each) for each in by_lane)
            d_profile[-1] += d_kernel.sum() - d_profile.sum()  # the pairs that are out of reach
            by_level = mapper(
                sector_tables.gradients, levels, self.up, self.down, np.split(d_rows, ends)
            )
            d_up, d_down = map(np.array, zip(*by_level, strict=True))
            return {"up": d_up, "down": d_down, "profile": d_profile, "centres": d_centres[:, :d]}

        return kernel, backward

    def network(self, d: int) -> Network:
        """The same function of v − x, as ReLU layers."""
        return Network([*fold_tree.layers(self.up, self.down, d), *self.profile_layers()])

    def profile_layers(self) -> list[Layer]:
        """h alone."""
        slopes = np.diff(self.profile) / self.spacing
        # On a common grid the changes of slope are exact and sum to zero, so h ends exactly flat.
        grid = np.spacing(4 * np.abs(slopes).max())
        bends = np.diff(np.round(slopes / grid) * grid, prepend=0, append=0)
        knots = self.spacing * np.arange(len(bends))
        return [
            Layer.of(np.ones((len(knots), 1)), -knots),
            Layer.of([bends], self.profile[:1], relu=False),
        ]


Kernel = ExactKernel | FoldKernel
EXACT = {kind.power: kind for kind in (LaplacianKernel, GaussianKernel)}


def _memo(count: int, d: int, room: int) -> pair_loops.Indices:
    """Space for the sectors that the first of `count` pairs meet, within `room` bytes."""
    tiles = min(math.ceil(count / pair_loops.TILE), room // (4 * (d - 1) * pair_loops.TILE))
    return np.empty((tiles, d - 1, pair_loops.TILE), np.uint32)


def _lanes(centres: int, d: int) -> list[slice]:
    """Shares of the centres. The sizes alone decide them, so threads never change a sum."""
    count = min(MAX_LANES, 1 + centres * d // 4096)
    return [slice(*ends) for ends in pairwise(centres * i // count for i in range(count + 1))]
