"""The methods `zero-one` and `cases`, for networks of maxima and minima."""
