"""Examples for evolution."""

from whyso.examples.example import Example

EXAMPLES: dict[str, Example] = {}
