"""The shipped weights and their file format."""
