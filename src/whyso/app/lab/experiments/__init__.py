"""A module for each experiment, and `patterns` and `plane`, which several share."""
