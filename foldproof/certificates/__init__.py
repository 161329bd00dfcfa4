"""Enclose a network's worst error from its weights alone. docs/methods.md has the methods."""

from foldproof.certificates.certificate import Certificate
from foldproof.certificates.certifier import certify
from foldproof.certificates.counting import count_pieces
from foldproof.certificates.methods.radial.ratio import Ratio
from foldproof.certificates.probes import error_at, norm_ratio, sampled_error, search_error

__all__ = [
    "Certificate", "Ratio", "certify", "count_pieces", "error_at", "norm_ratio", "sampled_error",
    "search_error",
]  # fmt: skip
