"""Learned models of what made surfaces look like."""
