"""Proofs that a formula is a kernel.

`finder` searches for a chain of steps, and is not trusted. `rules` checks the chain, with the
algebra of `setting` and the Fourier transforms of `bochner`. Only a checked chain is `proved`.
"""
