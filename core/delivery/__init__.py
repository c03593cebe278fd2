"""How a change of field reaches the user's mesh."""
