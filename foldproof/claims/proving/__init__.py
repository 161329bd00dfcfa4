"""Settle a claim for all values of its parameters at once."""
