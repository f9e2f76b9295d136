"""Compare new rows with those that a model learned from, and name what has changed."""
