"""Who should give each rating."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray, IntArray

NOBODY = -1
# Teams are linked by this many texts that both have rated, as newcomers are to the panel.
LINKS = 20
# At most this share of the ratings goes to newcomers for their own sake.
_FOR_NEWCOMERS = 0.2

PLAIN, BRIDGE, VOICE, NEWCOMER = range(4)


@dataclass(frozen=True, eq=False)
class Lacks:
    """What a design lacks, and the choice of a rater can mend at no cost.

    Attributes:
        teams, text_teams: The team of each person and text, from 0 for the largest. No text has
            raters of two. A text without any rating has `NOBODY`.
        factions: Each person's, or `NOBODY`.
        voices: For each text, the faction whose voice it lacks though it is divided, or `NOBODY`.
        wanted: How many more ratings each newcomer needs before they can be checked.
    """

    teams: IntArray
    text_teams: IntArray
    factions: IntArray
    voices: IntArray
    wanted: IntArray


@dataclass(eq=False)
class _Desk:
    """Deals texts out, so that everyone's share of the work follows their weight.

    Attributes:
        weights: Each person's. Nobody with 0 is asked.
        rated: The pairs that exist, as text × people + person.
    """

    weights: FloatArray
    rated: set[int]
    loads: dict[int, int] = field(default_factory=dict)

    def queue(self, among: BoolArray) -> list[tuple[float, int]]:
        """A heap of these people, by when each is next due."""
        return sorted(
            (self._due(who), who) for who in np.flatnonzero(among & (self.weights > 0)).tolist()
        )

    def deal(
        self,
        text: int,
        queue: list[tuple[float, int]],
        stays: Callable[[int], bool] = lambda _: True,
    ) -> int:
        """Give a text to the first in a queue who has not rated it, and return them or `NOBODY`.

        Whoever no longer `stays` leaves the queue.
        """
        passed, chosen = [], NOBODY
        while queue and chosen == NOBODY:
            due, who = heapq.heappop(queue)
            if not stays(who):
                continue
            # Another queue may have given them work since.
            if due < self._due(who):
                heapq.heappush(queue, (self._due(who), who))
                continue
            passed.append(who)
            if text * len(self.weights) + who not in self.rated:
                chosen = who
                self.rated.add(text * len(self.weights) + who)
                self.loads[who] = self.loads.get(who, 0) + 1
        for who in passed:
            heapq.heappush(queue, (self._due(who), who))
        return chosen

    def _due(self, who: int) -> float:
        return (self.loads.get(who, 0) + 1) / float(self.weights[who])


def assign(
    texts: IntArray, weights: FloatArray, rated: Iterable[int], lacks: Lacks
) -> tuple[IntArray, IntArray]:
    """Choose a rater for each of these texts in turn. Someone must be left for each.

    Args:
        texts: The texts to buy ratings of, the most useful first.
        weights: Each person's share of the work, up to a factor. Nobody with 0 is asked.
        rated: The pairs that exist, as text × people + person.
        lacks: What the choice should mend.

    Returns:
        The raters, and why each was chosen: `PLAIN`, `BRIDGE`, `VOICE` or `NEWCOMER`.
    """
    desk = _Desk(weights, {*rated})
    everyone, newcomers = desk.queue(weights > 0), desk.queue(lacks.wanted > 0)
    # Every other team is linked to the largest, in whichever direction the texts allow.
    largest, smaller = desk.queue(lacks.teams == 0), desk.queue(lacks.teams > 0)
    links = np.where(np.arange(lacks.teams.max() + 1) > 0, LINKS, 0)
    factions = [desk.queue(lacks.factions == each) for each in range(lacks.factions.max() + 1)]
    voices, wanted = lacks.voices.copy(), lacks.wanted.copy()
    alone = np.arange(len(weights))
    spare = int(np.ceil(_FOR_NEWCOMERS * len(texts)))
    raters, reasons = np.full(len(texts), NOBODY), np.full(len(texts), PLAIN)
    for row, text in enumerate(texts.tolist()):
        team, who = lacks.text_teams[text], NOBODY
        if team == 0:
            who = _deal_to_needy(desk, text, smaller, links, lacks.teams)
        elif team > 0 and links[team] > 0:
            who = desk.deal(text, largest)
            links[team] -= who != NOBODY
        reason = BRIDGE
        if who == NOBODY and voices[text] != NOBODY:
            who, reason = desk.deal(text, factions[voices[text]]), VOICE
            voices[text] = NOBODY
        if who == NOBODY and spare and team != NOBODY:
            who, reason = _deal_to_needy(desk, text, newcomers, wanted, alone), NEWCOMER
            spare -= who != NOBODY
        if who == NOBODY:
            who, reason = desk.deal(text, everyone), PLAIN
        raters[row], reasons[row] = who, reason
    return raters, reasons


def _deal_to_needy(
    desk: _Desk, text: int, queue: list[tuple[float, int]], needs: IntArray, groups: IntArray
) -> int:
    """Deal a text to the next in a queue whose group still needs one, and count it."""
    who = desk.deal(text, queue, lambda each: needs[groups[each]] > 0)
    if who != NOBODY:
        needs[groups[who]] -= 1
    return who
