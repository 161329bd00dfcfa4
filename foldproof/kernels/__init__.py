"""Mercer's theorem: whether a kernel is admissible, its expansion, its features, and XOR."""

from foldproof.kernels.admissibility import Admissibility
from foldproof.kernels.checking import check
from foldproof.kernels.descriptions import kernel
from foldproof.kernels.evaluation import Kernel
from foldproof.kernels.expansion import Expansion, expand
from foldproof.kernels.lifting import FeatureMap, features
from foldproof.kernels.refutation.fourier import fourier_transform
from foldproof.kernels.refutation.witness import eigenvalue_ceiling
from foldproof.kernels.separation import (
    CoverCurve,
    Xor,
    cover,
    hard_margin,
    separable_labellings,
    solve_xor,
    xor,
)
from foldproof.kernels.wendland import best_support

__all__ = [
    "Admissibility", "CoverCurve", "Expansion", "FeatureMap", "Kernel", "Xor",
    "best_support", "check", "cover", "eigenvalue_ceiling", "expand", "features",
    "fourier_transform", "hard_margin", "kernel", "separable_labellings", "solve_xor", "xor",
]  # fmt: skip
