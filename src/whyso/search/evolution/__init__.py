"""Search by evolution, over real vectors, bits and permutations."""

from typing import TYPE_CHECKING

from whyso.core.exports import lazy_exports

if TYPE_CHECKING:
    from whyso.search.evolution.outcome import Evolved as Evolved
    from whyso.search.evolution.solving import evolve as evolve
    from whyso.search.evolution.spaces import Bits as Bits
    from whyso.search.evolution.spaces import Permutation as Permutation
    from whyso.search.evolution.spaces import Reals as Reals
    from whyso.search.evolution.tours.solving import shortest_tour as shortest_tour

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    evolve="solving",
    Evolved="outcome",
    shortest_tour="tours.solving",
    **dict.fromkeys(["Bits", "Permutation", "Reals"], "spaces"),
)
