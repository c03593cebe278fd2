"""Quantities to minimize: each gives a value and its gradient over the skin."""
