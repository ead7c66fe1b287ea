"""What an actor takes the rules to be, and how far ahead it looks."""
