"""What `verify` found, in words, as JSON, and as a result file of the VNN-COMP competition."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

from foldproof.files import AnyPath, write_text
from foldproof.numbers.exact import decimal, decimal_up, json_up
from foldproof.properties.conditions import Property
from foldproof.verdict import Verdict

Answer = Literal["unsat", "sat", "unknown"]

_SHOWN = 12
_IN_FLOATS = {
    True: "\nIt also holds when the file is run in its own floats.",
    False: "\nIt does not hold when the file is run in its own floats.",
    None: "",
}


@dataclass(frozen=True)
class Verification:
    """Whether some input meets all the assertions of a property, in exact arithmetic."""

    answer: Answer
    """unsat: no input does. sat: `witness` does."""
    witness: tuple[Fraction, ...] | None
    """The inputs, flattened in the network's order."""
    outputs: tuple[Fraction, ...] | None
    """The outputs at the witness. They are rounded if the network is smooth or not rational."""
    holds_in_floats: bool | None
    """Whether the witness still is one when an ONNX file is run on it in its own floats."""
    margin: tuple[float, float] | None
    """If unknown: the highest excess that was seen, and a bound on it. A witness needs 0."""
    boxes: int
    seconds: float
    _property: Property = field(repr=False, compare=False)

    @property
    def verdict(self) -> Verdict:
        """On the claim that no input meets the property."""
        settled = {"unsat": Verdict.CERTIFIED, "sat": Verdict.REFUTED}
        return settled.get(self.answer, Verdict.UNDECIDED)

    def as_dict(self) -> dict[str, Any]:
        seen, bound = self.margin or (-math.inf, math.inf)
        return {
            "answer": self.answer,
            "witness": self.witness and [*map(float, self.witness)],
            "exact_witness": self.witness and [*map(str, self.witness)],
            "outputs": self.outputs
            and [float(y) if abs(y) < 1e308 else None for y in self.outputs],
            "holds_in_floats": self.holds_in_floats,
            "margin": self.margin
            and {"seen": seen if math.isfinite(seen) else None, "bound": json_up(bound)},
            "boxes": self.boxes,
            "seconds": round(self.seconds, 3),
        }

    def save(self, path: AnyPath) -> None:
        """Write `as_result()` to a file."""
        write_text(path, self.as_result())

    def as_result(self) -> str:
        """The answer and any witness, as VNN-COMP has them for the property's version."""
        lines: list[str] = [self.answer]
        if self.witness and self.outputs:
            values = [*map(_written, self.witness), *(plain(decimal(y, 17)) for y in self.outputs)]
            tensors = self._property.tensors
            if self._property.version == 1:
                pairs = (
                    f"({t.name} {values[t.first]})" for t in sorted(tensors, key=lambda t: t.first)
                )
                lines.append("(" + "\n ".join(pairs) + ")")
            else:
                for t in tensors:
                    lines.append(f"{t.name} {t.dtype} [{','.join(map(str, t.shape))}]")
                    lines += (values[i] for i in t.variables)
        return "".join(f"{line}\n" for line in lines)

    def __str__(self) -> str:
        if self.witness and self.outputs:
            return (
                "sat: this input meets the property, checked without rounding.\n"
                f"  input   {_listed(self.witness)}\n  output  {_listed(self.outputs)}"
                f"{_IN_FLOATS[self.holds_in_floats]}"
            )
        if self.margin:
            return (
                "unknown: no witness was found, and none is ruled out. A witness has an excess of "
                f"0 or more.\nThe highest seen is {decimal(self.margin[0], 6)}, and none is above "
                f"{decimal_up(self.margin[1])}. If time ran out, a longer limit may settle it."
            )
        return "unsat: no input meets the property, with the weights as exact numbers."


def _listed(values: tuple[Fraction, ...]) -> str:
    more = f", and {len(values) - _SHOWN:,} more" if len(values) > _SHOWN else ""
    return ", ".join(decimal(x, 9) for x in values[:_SHOWN]) + more


def _written(x: Fraction) -> str:
    """All its digits, if they come to an end."""
    return plain(decimal(x, 20 + x.numerator.bit_length() + x.denominator.bit_length()))


def plain(number: float | str) -> str:
    """The exact value with a point and no exponent, which is all that some parsers read."""
    text = format(Decimal(number), "f")
    return text if "." in text else f"{text}.0"
