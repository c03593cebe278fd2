"""The wind tunnel: steady RANS solutions of any body, from OpenFOAM."""
