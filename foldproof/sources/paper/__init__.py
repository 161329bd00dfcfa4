"""The audit of McCane and Szymanski, "Deep Radial Kernel Networks".

Their statements come first. Then come the findings, in the order of the results they concern.
"""

from foldproof.claims import Citation, Source
from foldproof.sources.paper import (
    classifier,
    deep,
    folding,
    networks,
    shallow,
    statements,
    steps,
    tree,
)

_MAIN = (
    statements.LEMMA_1, statements.COROLLARY_1, folding.LEMMA_2, statements.LEMMA_3,
    statements.LEMMA_4, statements.LEMMA_5, statements.THEOREM_1, statements.COROLLARY_2,
)  # fmt: skip
_FINDINGS = (
    *steps.LEMMA_1, *networks.LEMMA_1, shallow.SQUARES,
    steps.LEMMA_3_COARSE, *networks.LEMMA_3, *folding.FINDINGS,
    steps.LEMMA_4_AT_ONE, *networks.LEMMA_4, *tree.LEMMA_4, *steps.LEMMA_4,
    statements.FEWER_UNITS,
    *steps.THEOREM_1, *deep.FINDINGS, *networks.THEOREM_1,
    *classifier.FINDINGS,
)  # fmt: skip

SOURCE = Source(
    "paper",
    Citation(
        ["McCane, Brendan", "Szymanski, Lech"],
        "Deep Radial Kernel Networks",
        published="Department of Computer Science, University of Otago",
    ),
    (*_MAIN, *_FINDINGS),
    main=tuple(claim.id for claim in _MAIN),
    default=True,
)
