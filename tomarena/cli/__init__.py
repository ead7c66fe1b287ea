"""The `tomarena` command."""
