"""How deeply a player reasons about the others."""
