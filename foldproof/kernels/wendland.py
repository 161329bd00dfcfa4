"""How near Wendland's function, stretched to a support s, can come to the Gaussian with σ = 1."""

from fractions import Fraction

import numpy as np
import scipy
from flint import ctx

from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import BITS, round_down
from foldproof.numbers.interval import Interval
from foldproof.numbers.maximise import maximise, mean_value
from foldproof.targets import Formula, parse

Range = tuple[float, float]

_GAP = parse("max(1 - r/s, 0)^4 * (4*r/s + 1) - exp(-r^2/2)", ("r", "s"))


def best_support(width: float = 2e-7) -> tuple[Range, Range] | None:
    """Enclose the support that makes sup |W(r/s) − exp(−r²/2)| least, and that least gap.

    W falls, since W′ = −20·r·(1 − r)³, so W(r/s) rises with s. Where it is too high, every larger
    support is worse; where it is too low, every smaller one is.
    """
    radii = np.linspace(0, 5, 50_001)
    s = scipy.optimize.brentq(
        lambda s: (gap := _GAP(r=radii, s=s)).max() + gap.min(), 3, 5, xtol=1e-11
    )
    gaps = _GAP(r=radii, s=s)
    high, low = float(radii[gaps.argmax()]), float(radii[gaps.argmin()])

    def least(above: float, below: float) -> float:
        """A gap that no support from `above` upward, or from `below` downward, can beat."""
        with ctx.workprec(BITS):
            return round_down(_GAP.ball(r=high, s=above).min(-_GAP.ball(r=low, s=below)))

    # Past the support, the gap is a falling Gaussian.
    gap = _GAP.substitute(s=Formula.number(Fraction(s)))
    span = Interval(np.zeros((1, 1)), np.full((1, 1), s))
    estimate = mean_value(lambda r, _: gap.jet(r=r[0]))
    upper = float(maximise(estimate, span, Budget(), enough=lambda best: best + 1e-12).upper[0])
    if least(s + width, s - width) <= upper:
        return None
    return (s - width, s + width), (least(s, s), upper)
