"""Posteriors over minds."""
