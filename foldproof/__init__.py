"""Settle whether a bound on a ReLU approximation network is true, and how loose it is.

The names of the core packages are available here too. They load on first use, so that the command
line starts quickly. `foldproof.kernels`, `drkn`, `report` and `teach` keep their own.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from foldproof.errors import InputError, MissingExtraError, TooLargeError
from foldproof.verdict import Verdict

__version__ = "0.1.0"

_CORE = (
    "network",
    "network.calculus",
    "targets",
    "certificates",
    "constructions",
    "claims",
    "properties",
)

if TYPE_CHECKING:
    from foldproof.certificates import *  # noqa: F403
    from foldproof.claims import *  # noqa: F403
    from foldproof.constructions import *  # noqa: F403
    from foldproof.network import *  # noqa: F403
    from foldproof.network.calculus import *  # noqa: F403
    from foldproof.properties import *  # noqa: F403
    from foldproof.targets import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name == "__all__":
        own = [InputError, MissingExtraError, TooLargeError, Verdict]
        core = [import_module(f"{__name__}.{package}").__all__ for package in _CORE]
        return sorted([kind.__name__ for kind in own] + [name for names in core for name in names])
    if find_spec(f"{__name__}.{name}"):
        return import_module(f"{__name__}.{name}")
    if not name.startswith("_"):
        for package in _CORE:
            module = import_module(f"{__name__}.{package}")
            if name in module.__all__:
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __getattr__("__all__")
