"""The tabular project, from a table to a model with its score, reasons and report."""
