"""The one view that a panel would share if it had no factions and nobody were careless."""

from dataclasses import dataclass, replace

from perspectivist.data.ratings import Ratings
from perspectivist.measures.screening import Silence, screen
from perspectivist.models.partial_credit import PartialCredit


@dataclass(frozen=True, eq=False)
class Consensus(PartialCredit):
    """The fitted model of a panel.

    Attributes:
        is_random: Whether plain means cannot tell the ratings from random ones.
    """

    is_random: bool = False


def consensus_of(ratings: Ratings) -> Consensus | None:
    """Fit the panel, unless nobody shares a text or nobody differs."""
    silence = screen(ratings)
    if silence not in (None, Silence.AT_RANDOM):
        return None
    return replace(Consensus.fit(ratings), is_random=silence is Silence.AT_RANDOM)
