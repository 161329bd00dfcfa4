"""What the user asked for, read exactly and checked once for `plan`, `build` and `count`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypedDict, Unpack

from foldproof import targets
from foldproof.arguments import Real, one_of, positive, rational, read_radius, whole
from foldproof.errors import InputError, TooLargeError
from foldproof.targets import Profile, ProfileLike

KINDS = ("fold", "norm", "profile", "radial", "shallow")
DESIGNS = ("paper", "tight", "lean")
OBJECTIVES = ("neurons", "weights", "depth")
BLOCKS = ("folding", "turning")
KNOTS = ("repaired", "literal")
DEFAULT_PROFILE = "tent"


class Options(TypedDict, total=False):
    """The keyword options of `plan`, `build` and `count`. None is the same as leaving one out."""

    d: Real | None
    """The number of inputs."""
    radius: Real | None
    """R. It is 1 unless given, but stays a symbol in `count`."""
    delta: Real | None
    """The paper's δ. For `radial` and `shallow` the total error is δ + L√δ."""
    error: Real | None
    """The total error, in place of δ."""
    profile: ProfileLike | None
    """f: a name, a formula in r or a callable. The default is the tent."""
    lipschitz: Real | None
    """L, where it is not to be worked out."""
    design: str | None
    """`paper` (the default), `tight` or `lean`."""
    block: str | None
    """For a `tight` norm: the paper's `folding`, or `turning`, which meets Lemmas 3 and 4."""
    folds: Real | None
    """The folds in a block, chosen directly."""
    units: Real | None
    """The units that approximate f, chosen directly."""
    knots: str | None
    """`literal` spaces the knots of Lemma 1 evenly in ‖x‖², which breaks its bound."""
    angle: Real | None
    """The line of a single fold, in degrees. The default is 45."""
    line: Sequence[Real] | None
    """The line of a single fold, as a vector along it."""
    minimise: str | None
    """What `lean` makes small: `neurons` (the default), `weights` or `depth`."""
    max_depth: Real | None
    """The most layers that `lean` may use."""


_WITH_PROFILE = ("profile", "radial", "shallow")
_SCOPE = {  # the kinds and designs to which an option applies
    "profile": (_WITH_PROFILE, DESIGNS),
    "lipschitz": (_WITH_PROFILE, DESIGNS),
    "block": (("norm",), ("tight",)),
    "folds": (("fold", "norm", "radial"), ("paper", "tight")),
    "units": (_WITH_PROFILE, ("paper", "tight")),
    "knots": (("shallow",), ("paper", "tight")),
    "angle": (("fold",), DESIGNS),
    "line": (("fold",), DESIGNS),
    "minimise": (KINDS, ("lean",)),
    "max_depth": (KINDS, ("lean",)),
}


@dataclass(frozen=True)
class Request:
    """The options as exact values. What was left out is None."""

    kind: str
    design: str
    d: int | None
    radius: Fraction | None
    delta: Fraction | None
    error: Fraction | None
    profile: ProfileLike | None
    lipschitz: Fraction | None
    turning: bool
    folds: int | None
    units: int | None
    literal: bool
    angle: Fraction
    line: tuple[Fraction, ...] | None
    minimise: str
    max_depth: int | None

    @property
    def has_profile(self) -> bool:
        return self.kind in _WITH_PROFILE

    @property
    def is_sized(self) -> bool:
        """Whether anything says how accurate the network must be."""
        return bool(self.kind == "fold" or self.delta or self.error or self.folds or self.units)

    def target(self) -> Profile:
        """The profile on its interval."""
        rule = DEFAULT_PROFILE if self.profile is None else self.profile
        signed = self.kind == "profile"
        return targets.profile(rule, self.radius or 1, lipschitz=self.lipschitz, signed=signed)

    def completed(self) -> Request:
        """The request with the defaults of `build`, or a refusal that says what is missing."""
        if self.d is None:
            raise InputError(f"{self.kind} needs the number of inputs; give d (--d)")
        if not self.is_sized:
            raise InputError(
                f"{self.kind} needs an accuracy; give delta or error (--delta, --error)"
            )
        return replace(self, radius=self.radius or Fraction(1))


def read(kind: str, **options: Unpack[Options]) -> Request:
    """Check the options. One that would have no effect is refused rather than dropped."""
    given: dict[str, Any] = {
        name: value for name, value in dict(options).items() if value is not None
    }
    one_of("kind", kind, KINDS)
    design = one_of("design", options.get("design") or "paper", DESIGNS)
    for name in given:
        one_of("option", name, Options.__annotations__)
        kinds, designs = _SCOPE.get(name, (KINDS, DESIGNS))
        if kind not in kinds:
            raise InputError(f"{name} is for {', '.join(kinds)}, not for {kind}; leave it out")
        if design not in designs:
            raise InputError(
                f"{name} is for design {' or '.join(designs)}, not for {design}; "
                "leave it out or change the design"
            )
    direct = {"norm": ("folds",), "profile": ("units",)}.get(kind, ())
    for rivals in (("delta", "error", *direct), ("angle", "line")):
        if len(both := [name for name in rivals if name in given]) > 1:
            raise InputError(f"{both[0]} and {both[1]} set the same thing; give only one")

    def number(name: str) -> Fraction | None:
        return positive(given[name], name) if name in given else None

    def counted(name: str, least: int = 1) -> int | None:
        return whole(given[name], name, least) if name in given else None

    profile, lipschitz, line = map(options.get, ("profile", "lipschitz", "line"))
    radius = number("radius") or getattr(profile, "radius", None)
    request = Request(
        kind,
        design,
        d=counted("d") or {"fold": 2, "profile": 1}.get(kind),
        radius=radius,
        delta=number("delta"),
        error=number("error"),
        profile=options.get("profile"),
        lipschitz=None if lipschitz is None else rational(given["lipschitz"], "lipschitz"),
        turning=one_of("block", options.get("block") or "folding", BLOCKS) == "turning",
        folds=counted("folds", 2 if kind == "radial" else 1),
        units=counted("units", 2 if kind == "profile" else 1),
        literal=one_of("knots", options.get("knots") or "repaired", KNOTS) == "literal",
        angle=rational(given.get("angle", 45), "angle"),
        line=None if line is None else _line(line),
        minimise=one_of("objective", options.get("minimise") or "neurons", OBJECTIVES),
        max_depth=counted("max_depth"),
    )
    _check(request)
    return request


def check_profile(text: str, lipschitz: Fraction | None) -> None:
    """Refuse a profile that is wrong whatever its radius: unreadable, or wrong close to r = 0."""
    name = text.strip().partition(":")[0]
    if name.isidentifier():
        targets.profile(text)
    elif "R" not in targets.parse(text, ("r", "R")).variables:
        _ = targets.profile(text, "1e-9", lipschitz=lipschitz).lipschitz


def _line(line: Any) -> tuple[Fraction, ...]:
    try:
        vector = tuple(rational(x, "line") for x in line)
    except TypeError:
        vector = ()
    if len(vector) != 2 or not any(vector):
        raise InputError("a line is two numbers, not both zero; write it like 3,4")
    return vector


def _check(request: Request) -> None:
    kind, inputs = request.kind, {"fold": 2, "profile": 1}.get(request.kind)
    if inputs and request.d != inputs:
        other = "norm" if kind == "fold" else "radial"
        raise InputError(f"{kind} has d = {inputs}, not {request.d}; leave d out, or use {other}")
    if kind == "fold" and request.folds not in (None, 1):
        raise InputError(f"fold is a single fold; for {request.folds} of them use norm with d = 2")
    if request.turning and request.folds:
        raise InputError("folds is for the block folding; give delta or error for turning")
    if request.d and request.d > 10**18:
        raise TooLargeError("d is above 1e18; use a smaller one, or leave it a symbol in count")
    if request.radius:
        read_radius(request.radius)
    if request.lipschitz and request.lipschitz < 0:
        raise InputError(f"lipschitz={request.lipschitz} is negative; give 0 or more")
    if (
        request.units
        and kind != "profile"
        and not (request.delta or request.error or request.folds)
    ):
        raise InputError("units sets only the last layer; give delta or error for the others")
