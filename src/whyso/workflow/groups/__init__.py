"""`whyso cluster`: groups in a table that has no labels."""
