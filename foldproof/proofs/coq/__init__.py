"""Writes a checked proof for Coq. Nothing here is trusted: Coq checks the file that comes out."""
