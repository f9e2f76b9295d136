"""Nearest neighbours: the search, and the form."""
