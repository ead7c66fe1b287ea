"""Actors, observers and responders."""
