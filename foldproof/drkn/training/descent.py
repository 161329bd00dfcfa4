"""Minibatch descent on the rows' loss, keeping the last good model."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import numpy as np

from foldproof.drkn.data.splits import Places
from foldproof.drkn.data.target_rows import TargetRows
from foldproof.drkn.model.kernel_sum import Model, gradients, logits, threads
from foldproof.drkn.model.radial_kernels import FoldKernel, Gradients, Mapper
from foldproof.errors import TooLargeError
from foldproof.network.core import Floats

Status = Literal["trained", "interrupted", "diverged"]
SVM, START, REFIT, TRAINED = "kept the SVM", "kept the start", "kept the refit", "trained"
"""Each is a status, and names the model that it keeps."""
Rule = Callable[[Gradients, int], Gradients]
"""From the gradient at a step, counted from 1, to the direction to move against."""

BUMPS = 8
PROBE_ROWS = 512
"""The loss is watched on this many training rows."""
ADAM_RATE = 1e-3
SGD_RATES = (1e-1, 1e-2, 1e-3, 1e-4)
"""A rate of 1 can win a short trial and later throw every row out of the kernel's support."""
SGD_TRIAL_STEPS = 30


@dataclass(frozen=True)
class TrainingRun:
    """How training ended. `model` is the one after `epochs` epochs; `losses[0]` is the start's."""

    model: Model
    epochs: int
    losses: tuple[float, ...]
    status: Status


@dataclass(frozen=True, eq=False)
class Trainer:
    """One training job. `paper` selects plain SGD with no intercept, in the place of Adam."""

    start: Model
    rows: TargetRows
    epochs: int
    epoch_rows: int
    batch_size: int
    learning_rate: float
    paper: bool
    n_jobs: int | None

    def run(
        self,
        rng: np.random.RandomState,
        on_step: Callable[[int, int], None],
        on_epoch: Callable[[int, Model, float], None],
    ) -> TrainingRun:
        """Train. A good model's loss is at most 10% + 0.05 above the start's, its error 10 points.

        For numbers, a point is 1% of their spread. The loss alone would miss a collapse under
        Eq. 4's tanh, where it has little room to rise.
        """
        probe = rng.permutation(len(self.rows))[:PROBE_ROWS]
        if self.epoch_rows < len(self.rows):
            probe = probe[: max(64, self.epoch_rows // 4)]
        per_epoch = math.ceil(self.epoch_rows / self.batch_size)
        losses: list[float] = []
        best, kept, interrupted = self.start, 0, False
        try:
            with threads(self.n_jobs) as mapper, np.errstate(all="ignore"):
                first_loss, first_error = self._assess(self.start, probe)
                losses.append(first_loss)
                on_epoch(0, self.start, first_loss)
                rate = self._sgd_rate(probe, mapper) if self.paper and self.epochs else ADAM_RATE
                steps = self._descend(
                    rng, self.epochs * per_epoch, rate * self.learning_rate, mapper
                )
                for step, model in enumerate(steps, start=1):
                    on_step(step, self.epochs * per_epoch)
                    if step % per_epoch == 0:
                        loss, error = self._assess(model, probe)
                        losses.append(loss)
                        if loss <= 1.1 * first_loss + 0.05 and error <= first_error + 0.1:
                            best, kept = model, step // per_epoch
                        on_epoch(step // per_epoch, model, loss)
        except KeyboardInterrupt:
            interrupted = True
        if kept == self.epochs and not interrupted:
            return TrainingRun(best, kept, tuple(losses), "trained")
        return TrainingRun(best, kept, tuple(losses), "interrupted" if interrupted else "diverged")

    def _batches(self, rng: np.random.RandomState) -> Iterator[Places]:
        while True:
            order = rng.permutation(len(self.rows))
            yield from np.split(order, range(self.batch_size, len(order), self.batch_size))

    def _assess(self, model: Model, probe: Places) -> tuple[float, float]:
        rows = self.rows[probe]
        try:
            scores = model.scores(rows.X, n_jobs=self.n_jobs)
        except TooLargeError:
            return math.inf, 1.0
        return rows.loss(logits(model, scores)), rows.error(scores) / rows.spread

    def _sgd_rate(self, probe: Places, mapper: Mapper) -> float:
        """The paper gives no rate. Take the one whose first steps lower the training loss most."""

        def loss_after(rate: float) -> float:
            steps = self._descend(np.random.RandomState(0), SGD_TRIAL_STEPS, rate, mapper)
            (model,) = deque(steps, maxlen=1) or [self.start]
            return np.nan_to_num(self._assess(model, probe)[0], nan=math.inf)

        return min(SGD_RATES, key=loss_after)

    def _descend(
        self, rng: np.random.RandomState, steps: int, rate: float, mapper: Mapper
    ) -> Iterator[Model]:
        """The model after each batch. It ends early if the weights overflow."""
        model = self.start
        rule = self._sgd() if self.paper else self._adam()
        bumps = _bumps(len(model.kernel.profile)) if isinstance(model.kernel, FoldKernel) else None
        for step, rows in enumerate(islice(self._batches(rng), steps), start=1):
            try:
                gradient = gradients(model, self.rows[rows], mapper)
            except TooLargeError:
                return
            if bumps is not None:
                gradient["profile"] = bumps @ gradient["profile"]
            size = rate * _schedule(step, steps)
            moves = {name: -size * way for name, way in rule(gradient, step).items()}
            if bumps is not None:
                moves["profile"] = moves["profile"] @ bumps
            if not all(np.isfinite(move).all() for move in moves.values()):
                return
            model = _moved(model, moves)
            yield model

    def _sgd(self) -> Rule:
        # Eq. 4 has no intercept, and a class has no weight on another's centres.
        free = {"intercept": 0, "coefficients": self.start.coefficients != 0}
        return lambda gradient, step: {name: free.get(name, 1) * g for name, g in gradient.items()}

    def _adam(self) -> Rule:
        """Adam (Kingma and Ba, 2015), with each group's rate scaled to the size of its weights."""
        alphas = np.abs(self.start.coefficients)
        scales = {
            "centres": 1 / math.sqrt(self.start.features),
            "coefficients": alphas.sum() / max(np.count_nonzero(alphas), 1),
            "intercept": self.rows.spread,
            "profile": 3,
        }
        # Their gradients shrink as the targets grow, and must stay above the guard against 0/0.
        guards = dict.fromkeys(("coefficients", "intercept"), 1e-9 / self.rows.spread)
        if isinstance(kernel := self.start.kernel, FoldKernel):
            # The folds act in series, so their moves compound. At the full rate a deep tree soon
            # stretches every distance, until a row sees no centre but its own copy.
            scales |= dict.fromkeys(("up", "down"), min(1, 4 / math.prod(kernel.up.shape[:2])))
        means: Gradients = {}
        squares: Gradients = {}

        def rule(gradient: Gradients, step: int) -> Gradients:
            unbias, ways = math.sqrt(1 - 0.999**step) / (1 - 0.9**step), {}
            for name, g in gradient.items():
                means[name] = 0.9 * means.get(name, 0) + 0.1 * g
                squares[name] = 0.999 * squares.get(name, 0) + 0.001 * g * g
                ways[name] = unbias * scales.get(name, 1) * means[name]
                ways[name] /= np.sqrt(squares[name]) + guards.get(name, 1e-9)
            return ways

        return rule


def _schedule(step: int, steps: int) -> float:
    """5% warm-up and cosine decay. At a constant rate, SGD's last epoch is a matter of luck."""
    return min(1, step / (0.05 * steps)) * (1 + math.cos(math.pi * (step - 1) / steps)) / 2


def _bumps(knots: int) -> Floats:
    """The profile moves only by sums of these rows, which are zero at its far end.

    The bumps overlap widely, since narrow ones did worse on validation rows of most sets. The
    last row has a cusp at 0, like the Laplacian kernel, which no sum of the others can make.
    """
    t = np.linspace(0, 1, knots)
    distance = (BUMPS - 1) * t - np.arange(BUMPS)[:, None]
    rows = np.vstack([np.exp(-(distance**2) / 2), np.exp(-10 * t)])
    return rows - rows[:, -1:]


def _moved(model: Model, moves: Gradients) -> Model:
    def fields(owner: object) -> dict:
        return {k: getattr(owner, k) + move for k, move in moves.items() if hasattr(owner, k)}

    return replace(model, kernel=replace(model.kernel, **fields(model.kernel)), **fields(model))
