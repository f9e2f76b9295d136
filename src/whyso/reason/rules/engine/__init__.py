"""Facts as integers in one array, and joins over them."""
