"""The reason for an answer: an immutable tree of claims, built only as far as it is read."""

from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType, ModuleType
from typing import Any


class Why:
    """One claim, the figures behind it, and the claims that it rests on.

    `claim` is a whole sentence in the user's names and units, `kind` names its type for
    programs, and `data` holds JSON values. `because` is the children, or a function that builds
    them when first asked. A child object used in several places is shown once.
    """

    __slots__ = ("_because", "_claim", "_data", "_kind")

    def __init__(
        self,
        claim: str,
        kind: str,
        data: Mapping[str, Any] | None = None,
        because: "Iterable[Why] | Callable[[], Iterable[Why]]" = (),
    ) -> None:
        self._claim = claim
        self._kind = kind
        self._data = dict(data or {})
        self._because = because if callable(because) else tuple(because)

    @property
    def claim(self) -> str:
        return self._claim

    @property
    def kind(self) -> str:
        return self._kind

    @property
    def data(self) -> Mapping[str, Any]:
        return MappingProxyType(self._data)

    @property
    def because(self) -> "tuple[Why, ...]":
        if callable(self._because):
            self._because = tuple(self._because())
        return self._because

    def to_text(self, **limits: int) -> str:
        """A tree for a terminal. `limits` are `max_depth`, `max_claims` and `max_children`."""
        return str(_renderers().as_text(self, **limits))

    def to_dict(self, **limits: int) -> dict[str, Any]:
        """The tree as JSON values."""
        return dict(_renderers().as_dict(self, **limits))

    def to_json(self, **limits: int) -> str:
        return str(_renderers().as_json(self, **limits))

    def to_html(self, **limits: int) -> str:
        """A fragment that folds and unfolds with no script."""
        return str(_renderers().as_html(self, **limits))

    def _repr_html_(self) -> str:
        return str(_renderers().for_notebook(self))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"Why({self._claim!r}, kind={self._kind!r})"


def _renderers() -> ModuleType:
    import whyso.display.why

    return whyso.display.why
