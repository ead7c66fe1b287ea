"""Inverse models: from behaviour to a mind."""
