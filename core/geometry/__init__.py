"""From any mesh to a closed solid, its skin and its distance field."""
