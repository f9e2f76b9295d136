"""The shortest round trip through a set of places."""
