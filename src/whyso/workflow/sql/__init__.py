"""A model as SQL, to predict inside a database."""
