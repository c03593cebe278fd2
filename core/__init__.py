"""Geometry, priors, objectives and optimizers: everything that needs neither Blender nor HTTP."""
