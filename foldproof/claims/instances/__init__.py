"""Check a claim at particular values of its parameters, and choose those values."""
