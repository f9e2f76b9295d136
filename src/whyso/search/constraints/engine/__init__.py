"""The compiled search. It reads any model from one array, so nothing is compiled for a model."""
