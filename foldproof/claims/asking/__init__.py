"""Which claims are asked for, by name or in a file, and at which values."""
