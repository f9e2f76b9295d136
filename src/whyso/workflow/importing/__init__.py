"""Bring in a model that another library fitted."""
