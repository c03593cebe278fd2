"""Mesh files: reading them into parts, and writing the optimized parts with all that they carried."""
