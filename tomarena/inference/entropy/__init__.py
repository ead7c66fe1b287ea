"""Maximum entropy methods."""
