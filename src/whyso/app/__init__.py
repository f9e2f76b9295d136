"""The fronts: they parse, call and print, and hold no logic."""
