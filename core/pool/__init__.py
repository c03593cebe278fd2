"""Calling a function many times, side by side, on this machine or on a Dask cluster."""
