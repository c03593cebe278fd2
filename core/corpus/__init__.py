"""The simulations that the aerodynamic models learn from."""
