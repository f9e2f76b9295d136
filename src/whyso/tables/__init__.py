"""A file as people save it, to a typed frame, to splits, to features."""
