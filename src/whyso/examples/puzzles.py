"""Examples for constraints."""

from whyso.examples.example import Example

EXAMPLES: dict[str, Example] = {}
