"""Boosting over rows that no one process holds, by summing their integer histograms."""
