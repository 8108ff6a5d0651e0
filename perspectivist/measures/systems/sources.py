"""Those who rank the systems: all the humans, each judge, each faction and each group."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from perspectivist.measures.systems.outcomes import Outcomes
from perspectivist.measures.systems.scores import Scores, score_systems
from perspectivist.readers.systems import HUMANS, Contest

JUDGE, FACTION, GROUP = "judge", "faction", "group"


@dataclass(frozen=True, eq=False)
class Source:
    """Some answers under one name.

    Attributes:
        kind: `HUMANS`, `JUDGE`, `FACTION` or `GROUP`.
        reference: Whom it is compared with, if with anyone.
        attribute, level: Those of a group.
    """

    name: str
    kind: str
    outcomes: Outcomes
    reference: "Source | None" = None
    attribute: str | None = None
    level: str | None = None

    @cached_property
    def scores(self) -> list[Scores]:
        return score_systems(self.outcomes)


def humans_and_judges(contest: Contest) -> list[Source]:
    """The humans, and then each judge with a usable answer, which is compared with them."""
    answers = contest.answers
    is_human = answers["source"] == HUMANS
    humans = Source(HUMANS, HUMANS, _outcomes(answers[is_human]))
    judges = answers[~is_human].groupby("source")
    return [humans, *(Source(str(name), JUDGE, _outcomes(rows), humans) for name, rows in judges)]


def parts_of(humans: Outcomes, levels: pd.Series, attribute: str | None = None) -> Iterator[Source]:
    """A source for each level, which is compared with the other levels together.

    Of two levels only the second has a reference, since they make one comparison.

    Args:
        humans: All their answers.
        levels: Each rater's level, in the order of their codes; missing if they have none.
        attribute: What the levels are of. Without one they are factions.
    """
    codes, names = pd.factorize(levels, sort=True)
    of_row, kind = codes[humans.raters], GROUP if attribute else FACTION
    present = [code for code in range(len(names)) if (of_row == code).any()]
    previous = None
    for code in present:
        reference = previous
        if len(present) > 2:
            others = humans.take((of_row >= 0) & (of_row != code))
            reference = Source(f"the other {kind}s", kind, others)
        level = str(names[code])
        name = f"{attribute} = {level}" if attribute else f"{FACTION} {level}"
        own = humans.take(of_row == code)
        previous = Source(name, kind, own, reference, attribute, level if attribute else None)
        yield previous


def _outcomes(rows: pd.DataFrame) -> Outcomes:
    return Outcomes(
        systems=rows.filter(like="system_").to_numpy(int),
        values=rows["value"].to_numpy(float),
        texts=rows["text"].to_numpy(int),
        clusters=rows["cluster"].to_numpy(int),
        raters=rows["rater"].to_numpy(int),
        lengths=rows.filter(like="length_").to_numpy(float),
    )
