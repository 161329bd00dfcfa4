"""The method `telescope`, for deep networks of squares and products, and the algebra it needs."""
