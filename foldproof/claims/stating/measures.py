"""Notice when a claim's own function evaluates a network at points.

Such a measure has seen finitely many inputs, so it certifies nothing. It refutes nothing either,
since a mean over a few points may lie above the true value. Only a maximum cannot.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, wraps
from types import CodeType, FrameType
from typing import Any
from weakref import WeakSet

_EVALUATORS = {
    "foldproof": {
        "Network.__call__", "Network.activations", "Network.evaluate_exact", "Network.evaluate_mp",
        "Layer.apply", "error_at", "sampled_error", "search_error",
    },
    "onnxruntime": {"Session.run"},
    "onnx": {"ReferenceEvaluator.run"},
    "torch": {"Module._call_impl"},
    # Work that is handed to another thread or process cannot be watched.
    "threading": {"Thread.start"},
    "concurrent": {"ThreadPoolExecutor.submit", "ProcessPoolExecutor.submit"},
    "multiprocessing": {"Pool._check_running", "BaseProcess.start"},
    "joblib": {"Parallel.__call__"},
    "subprocess": {"Popen.__init__"},
}  # fmt: skip
_RIGOROUS = {"certify", "count_pieces", "norm_ratio"}
"""These evaluate at points too, but what they return holds at every input."""

_SAMPLERS: WeakSet[Callable[..., Any]] = WeakSet()
"""A function that has sampled once may answer from a cache the next time."""


def sampled_max(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a measure as the largest of some sampled values, so that the true value is no smaller.

    It can then refute an upper bound, though never certify one.
    """

    @wraps(function)
    def measure(**values: Any) -> Any:
        return function(**values)

    vars(measure)["is_sampled_max"] = True
    return measure


def is_sampled_max(function: Any) -> bool:
    return getattr(function, "is_sampled_max", False)


def watched(function: Callable[..., Any], values: dict[str, Any]) -> tuple[Any, bool]:
    """What the function returns, and whether it has ever evaluated a network at a point."""
    sampled, rigorous = False, None

    def watch(frame: FrameType, event: str, _: Any) -> None:
        nonlocal sampled, rigorous
        if event == "return" and frame is rigorous:
            rigorous = None
        elif event == "call" and rigorous is None:
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            name = frame.f_code.co_qualname
            if package == "foldproof" and name in _RIGOROUS:
                rigorous = frame
            elif name in _EVALUATORS.get(package, ()) or _is_forward_pass(frame.f_code):
                sampled = True

    profiler: Any = sys.getprofile()
    sys.setprofile(watch)
    try:
        result = function(**values)
    finally:
        sys.setprofile(profiler if callable(profiler) else None)
    with suppress(TypeError):  # not every callable can be held in a weak set
        if sampled:
            _SAMPLERS.add(function)
        sampled = function in _SAMPLERS
    return result, sampled


@lru_cache(maxsize=4096)
def _is_forward_pass(code: CodeType) -> bool:
    """Whether code runs layers by hand: it reads biases, multiplies matrices and rectifies."""
    if "bias" not in code.co_names:
        return False
    words = {*code.co_names, *(step.argrepr for step in dis.get_instructions(code))}
    products = {"@", "dot", "matmul", "einsum"}
    return bool(words & products and words & {"maximum", "fmax", "clip", "where", "relu"})
