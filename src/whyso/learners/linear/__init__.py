"""Linear models: the form, and its fitting."""
