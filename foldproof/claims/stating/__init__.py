"""What a user writes: claims, their parameters, bounds and measures, and their sources."""
