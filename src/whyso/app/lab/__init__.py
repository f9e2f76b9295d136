"""`whyso lab`: the product in a browser."""
