"""Examples for path search."""

from whyso.examples.example import Example

EXAMPLES: dict[str, Example] = {}
