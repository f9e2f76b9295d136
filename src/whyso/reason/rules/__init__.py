"""The rule engine: `language` reads a program, `engine` runs it, and the rest explain it."""
