"""The searches, written once for every game."""
