"""Inverse planning for actors who are unsure of the state."""
