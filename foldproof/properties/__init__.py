"""Settle a VNN-LIB property of a network. docs/verify.md is the manual.

`vnnlib` reads it as linear `conditions`, and the `verifier` gives each box of inputs a `race`
between bounds on ever smaller boxes (`excess`), random `climbs` towards a witness, and exact
arithmetic for the `ties` that floats cannot break. A `witness` is checked without rounding.
"""

from foldproof.properties.answers import Verification
from foldproof.properties.instance_lists import InstanceResult, verify_instances
from foldproof.properties.verifier import verify

__all__ = ["InstanceResult", "Verification", "verify", "verify_instances"]
