"""Draws scenes and records."""

import os

# Standard output is for results, and pygame greets there on import.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
