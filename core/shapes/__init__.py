"""Seeded generators of made things, for training, examples and tests."""
