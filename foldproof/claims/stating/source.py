"""A source is data: a citation, and what it claims."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any
from unicodedata import normalize

import sympy

from foldproof.claims.stating.claim import About, Claim, Statement
from foldproof.claims.stating.parameters import Parameter
from foldproof.display.escapes import joined, latex
from foldproof.errors import InputError
from foldproof.proofs import Proof, RejectedError, Step, written
from foldproof.proofs.printing import failed, sentence
from foldproof.proofs.samples import candidates
from foldproof.proofs.trusted.checker import check
from foldproof.proofs.trusted.meaning import is_about_a_network
from foldproof.proofs.trusted.statements import is_met
from foldproof.verdict import Verdict

OWN_FUNCTION = "by the claim's own function"
"""The caveat on the verdict of every Argument."""


@dataclass(frozen=True)
class Evidence:
    """What running an Argument found."""

    verdict: Verdict
    summary: str | Sequence[Any]
    """One line with the computed numbers, or its pieces, of which formulas are typeset."""
    _: KW_ONLY
    notes: Sequence[str] = ()
    witness: Mapping[str, Any] | None = None
    """For a refutation: the data that break the claim, fit for JSON."""
    caveats: Sequence[str] = ()
    """What the verdict takes on trust."""
    proof: Proof | None = None
    """The checked steps behind `proved`."""


@dataclass(frozen=True, eq=False)
class Argument(Statement):
    """A claim about no family of networks, which the function `run` settles.

    The arguments of `run` are optional texts, such as a folder, which `--set` may give.
    """

    _: KW_ONLY
    run: Callable[..., Evidence]
    about: About = "statement"

    @property
    def axes(self) -> tuple[Parameter, ...]:
        names = inspect.signature(self.run).parameters
        return tuple(Parameter(sympy.Symbol(name), ("",)) for name in names)


@dataclass(frozen=True, eq=False)
class Theorem(Argument):
    """A claim on formulas, with a proof by hand. `steps` returns the last steps, which are it.

    Its summary prints those steps' own formulas, so it can say no more than was checked.
    """

    _: KW_ONLY
    steps: Callable[[], Sequence[Step]]
    example: Mapping[Any, Any] = field(default_factory=dict)
    """Values of some symbols that meet the hypotheses, if the program finds none."""
    run: Callable[..., Evidence] = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "run", self._checked)

    def _checked(self) -> Evidence:
        return self.evidence(write=True)

    def evidence(self, *, write: bool) -> Evidence:
        """Check every step. With `write`, the evidence also has the claim and its proof as text."""
        try:
            steps = tuple(self.steps())
            why = next(filter(None, map(self._fault, steps)), None) if steps else "it has no step"
        except RejectedError as failure:
            why = failed(failure)
        if why:
            return Evidence(Verdict.UNDECIDED, joined(["no proof: ", why]))
        if not write:
            return Evidence(Verdict.PROVED, "every step is checked")
        return Evidence(Verdict.PROVED, sentence(*steps), proof=written(*steps, title=self.title))

    def _fault(self, step: Step) -> str | None:
        if any(map(is_about_a_network, (*step.given, *step.says))):
            return "it is about a network; state that as a Claim, with these steps as its proof"
        for symbol in (s for s in step.symbols if s.is_real is False):
            return f"{symbol} is declared not to be real, and every letter of a proof is"
        check(step)
        if not any(is_met(step.given, x) for x in candidates(step.given, self.example)):
            unmet = sentence(Step((), step.given))
            return joined(["no values were found that meet these; give an example: ", unmet])
        return None


@dataclass(frozen=True)
class Citation:
    """Where a source is published. Authors are written "Family, Given".

    >>> print(Citation(["Doe, Jane", "Roe, Ann"], "On Folds", 2020))
    Doe and Roe, On Folds
    """

    authors: Sequence[str]
    title: str
    year: int | None = None
    published: str = ""
    """A journal, a course or a preprint number."""

    @property
    def names(self) -> list[str]:
        """The authors' family names."""
        return [author.partition(",")[0] for author in self.authors]

    @property
    def key(self) -> str:
        """What LaTeX cites it by: the first author and the year."""
        letters = normalize("NFKD", self.names[0].lower())
        return "".join(c for c in letters if c.isascii() and c.isalpha()) + str(self.year or "")

    def bibtex(self) -> str:
        """A BibTeX entry."""
        fields = {
            "author": latex(" and ".join(self.authors)),
            "title": f"{{{latex(self.title)}}}",
            "year": self.year,
            "howpublished": latex(self.published),
        }
        lines = "".join(f"  {name} = {{{x}}},\n" for name, x in fields.items() if x)
        return f"@misc{{{self.key},\n{lines}}}"

    def __str__(self) -> str:
        *others, last = self.names
        return f"{', '.join(others)}{' and ' * bool(others)}{last}, {self.title}"


@dataclass(frozen=True)
class Design:
    """A source's row in a table: the smallest network of one of its claims that meets an error."""

    claim: str
    """The claim's id."""
    parameters: Mapping[Any, Any] = field(default_factory=dict)
    """Values to search in place of the claim's own, from the smallest network up."""


@dataclass(frozen=True)
class Source:
    """A paper and its claims. `foldproof check ID` checks them all."""

    id: str
    citation: Citation
    claims: Sequence[Claim | Argument]
    _: KW_ONLY
    main: Sequence[str] = ()
    """The ids of its own theorems. Every other claim is a finding on it."""
    default: bool = False
    """Whether `foldproof check` includes it without `--all`."""
    after: bool = False
    """Whether its claims are about our own constructions, after the paper's ideas."""
    tables: Mapping[str, Design] = field(default_factory=dict)
    """Its row in each kind of `foldproof table` in which it has one, such as "square"."""

    def __post_init__(self) -> None:
        by_id([self, *self.claims])
        named = {*self.main, *(design.claim for design in self.tables.values())}
        for stray in named - {claim.id for claim in self.claims}:
            raise InputError(
                f"the source {self.id} has no claim {stray}; take it out of main or tables"
            )


def by_id(items: Iterable[Any], where: str = "there are") -> dict[str, Any]:
    """Claims or sources by their ids. Two that differ may not share one."""
    found: dict[str, Any] = {}
    for item in items:
        if found.setdefault(item.id, item) is not item:
            raise InputError(f"{where} two claims called {item.id}; rename one")
    return found
