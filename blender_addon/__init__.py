"""The Blender add-on: panel, operators, scene in and out, colours and rendering."""

from .registration import register, unregister

__all__ = ["register", "unregister"]
