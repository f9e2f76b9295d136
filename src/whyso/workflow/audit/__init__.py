"""The audit: what in a table would make a score too good, or a model unfit to share."""
