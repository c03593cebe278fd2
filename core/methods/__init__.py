"""Ways to search a prior's latent space."""
