"""From a program's text to checked rules in layers. Nothing here runs them."""
