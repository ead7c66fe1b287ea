"""Observers, sensors, scenarios, the match loop, records and the registry."""
