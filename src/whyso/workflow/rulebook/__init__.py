"""Between models and written rules: distil the one, score the other, and let rules override."""
