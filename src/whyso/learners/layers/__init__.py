"""Multilayer perceptrons: the form, and its fitting."""
