"""Draws scenes and records."""
