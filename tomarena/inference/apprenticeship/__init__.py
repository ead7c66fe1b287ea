"""Methods that match or beat a demonstrator's feature expectations."""
