"""Subgoals, and episodes that serve several intentions."""
