"""Scores, computed from records."""
