"""How to search."""

from dataclasses import dataclass, fields
from typing import Any, Self

from whyso.core.errors import OptionError, chosen, suggest

# In the order in which the engine numbers them.
PROPAGATIONS = ("none", "assignments", "neighbours", "singletons", "reduced", "everything")
ORDERS = ("given", "most-constrained", "weighted")
VALUE_ORDERS = ("lowest", "rotating", "random")
METHODS = ("depth-first", "min-conflicts", "cpsat")
_CHOICES = {"method": METHODS, "propagation": PROPAGATIONS, "order": ORDERS, "values": VALUE_ORDERS}
_SPELLINGS = {"neighbors": "neighbours", "cp-sat": "cpsat"}


@dataclass(frozen=True)
class Strategy:
    method: str = "depth-first"
    propagation: str = "reduced"
    order: str = "weighted"  # Few values left, for the dead ends that a variable was part of.
    values: str = "lowest"
    restarts: bool = True
    seed: int = 0

    @classmethod
    def of(cls, **options: Any) -> Self:
        """From keywords, of which None is the default. Only "weighted" restarts unasked."""
        given = {name: value for name, value in options.items() if value is not None}
        for name, value in given.items():
            if name in _CHOICES:
                word = str(value).strip().lower().replace("_", "-").replace(" ", "-")
                given[name] = chosen(
                    _SPELLINGS.get(word, word), _CHOICES[name], f"choice of {name}"
                )
            elif name not in (known := [one.name for one in fields(cls)]):
                raise OptionError(f"There is no option {name!r}. {suggest(name, known)}")
        seed = given.get("seed", 0)
        if not hasattr(seed, "__index__") or not 0 <= seed < 2**31:
            raise OptionError(f"The seed is {seed!r}. Give a whole number from 0 to 2 billion.")
        given.setdefault("restarts", given.get("order", cls.order) == "weighted")
        return cls(**given)
