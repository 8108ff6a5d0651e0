"""Whose work should be reviewed first? Is anyone much faster than the rest?"""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.annotators.association import FEWEST_SHARED
from perspectivist.measures.annotators.reliability import ACCURACY, COLUMNS, FOLLOWING
from perspectivist.reporting.blocks import Block, Plot, Section, answered, person, section
from perspectivist.reporting.charts import TO_REVIEW, Forest, Scatter
from perspectivist.runs.tables.panel import PROFILES
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, table_of
from perspectivist.study.topic import Method, Topic
from perspectivist.topics.panels import MOST_SPELT_OUT, Panel, not_drawn, panels_of, with_people

_MEANINGS = {
    ACCURACY: (
        "the estimated share of their answers that are right. That takes each text to have one "
        "right answer: if people may differ, pass --target panel to `annotators`"
    ),
    FOLLOWING: (
        "the correlation of their answers with what their own faction, or else the panel, makes of "
        "the texts. A leaning costs nothing"
    ),
}
_IN_SHORT = {
    ACCURACY: "their estimated accuracy, if each text has one right answer",
    FOLLOWING: "how closely they follow the panel or their faction, whatever their leaning",
}
_MOST_DRAWN, _MOST_NAMED = 15, 3
# A rater is hurried if their median time is under this share of a typical rater's.
_HURRIED = 1 / 3


class Reliability(Topic):
    """The ranking of annotators for review, and their pace. `Flags` stores both."""

    name = "reliability"

    def answer(self, run: Run) -> Iterator[Block]:
        return answered({"Is anyone much faster than the rest?": pace(table_of(run, PROFILES))})

    def picture(self, run: Run) -> Plot | None:
        panels, disclosure = _ranked(run), Disclosure.of(run)
        if len(panels) != 1 or disclosure.revealed:
            return None
        return panel_map(panels[0], disclosure.people.flagged)

    def sections(self, run: Run) -> Iterator[Section]:
        return section("reliability", "Whose work to review first", figures(_ranked(run)))

    def method(self, run: Run) -> Method | None:
        kinds = {panel.people["reliability_of"].iloc[0] for panel in _ranked(run)}
        said = {
            ACCURACY: "Accuracy was estimated by Dawid and Skene's model, held to any gold.",
            FOLLOWING: (
                "How well someone follows their faction is their correlation with its other "
                "members' ratings, corrected for the noise in those."
            ),
        }
        return Method(" ".join(said[kind] for kind in sorted(kinds))) if kinds else None


def _ranked(run: Run) -> list[Panel]:
    return [p for p in with_people(panels_of(run)) if p.people["reliability"].notna().any()]


def panel_map(panel: Panel, to_review: Collection[str]) -> Plot:
    """Each annotator by their reliability and their leaning or, without one, their ratings."""
    people = panel.people.dropna(subset="reliability")
    across, title = people["ratings"], "Ratings given"
    if people["leaning"].count() > len(people) / 2:
        people = people.dropna(subset="leaning")
        across, title = people["leaning"], "Leaning: lower or higher than others"
        if panel.scale.words:
            title = f"Leaning towards “{panel.scale.word(panel.scale.high)}”"
    kinds = people["faction"].map("Faction {:.0f}".format, na_action="ignore").astype("str")
    kinds = kinds.mask(people["annotator"].isin(to_review), TO_REVIEW)
    meaning = _IN_SHORT[people["reliability_of"].iloc[0]]
    caption = f"Where {counted(len(people), 'annotator')} stand. Reliability is {meaning}."
    chart = Scatter(across, people["reliability"], (title, "Reliability"), kinds)
    return Plot("overview", caption, chart)


def figures(panels: Sequence[Panel]) -> Iterator[Block]:
    """For each of a few panels, those who are most surely unreliable."""
    if len(panels) > MOST_SPELT_OUT:
        yield not_drawn(len(panels), "Sort the table of annotators by their reliability.")
        return
    for number, panel in enumerate(panels):
        people = panel.people.sort_values("reliability_high", kind="stable")
        drawn = people.head(_MOST_DRAWN).sort_values("reliability", kind="stable")
        chart = Forest(
            [*map(person, drawn["annotator"])],
            {"Reliability": drawn[COLUMNS]},
            mark=people["reliability"].median(),
        )
        caption = (
            f"“{panel.title}”: each one's reliability with its 95% interval, and the median as a "
            f"line. It is {_MEANINGS[people['reliability_of'].iloc[0]]}."
        )
        if len(people) > len(drawn):
            caption += f" These are the {len(drawn)} of {len(people):,} who are most surely low."
        yield Plot(f"reliability-{number + 1}", caption, chart)


def pace(profiles: pd.DataFrame) -> str:
    """The typical time for a rating, and who takes far less. Empty without times."""
    timed = profiles[profiles["median_seconds"].notna() & (profiles["ratings"] >= FEWEST_SHARED)]
    timed = timed.sort_values("pseudonym", kind="stable")
    seconds = timed.groupby("annotator", sort=False)["median_seconds"].median()
    if len(seconds) < 3:
        return ""
    said = f"A typical annotator takes {seconds.median():.3g} seconds for a rating."
    hurried = seconds[seconds < _HURRIED * seconds.median()].sort_values(kind="stable")
    if hurried.empty:
        return f"{said} Nobody with {FEWEST_SHARED} ratings takes under a third of that."
    named = (f"{person(str(who))} ({each:.2g} s)" for who, each in hurried[:_MOST_NAMED].items())
    return (
        f"{said} Under a third of that: {len(hurried):,} of {counted(len(seconds), 'annotator')}, "
        f"fastest {', '.join(named)}. Speed alone is no fault, and counts toward no flag."
    )
