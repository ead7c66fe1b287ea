"""Forward models: from a mind to its behaviour."""
