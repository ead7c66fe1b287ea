"""Every player's desires at once."""
