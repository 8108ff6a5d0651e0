"""Is anyone careless?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.annotators.flags import FALSE_SHARE, FLAGS, NONE, REVERSED, TOO_FEW
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    Block,
    Points,
    Roster,
    Section,
    Table,
    Text,
    person,
    section,
)
from perspectivist.runs.tables.panel import PROFILES
from perspectivist.runs.tables.project import DETAILS
from perspectivist.study.details import details_table
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Topic
from perspectivist.topics.panels import (
    QUESTION_COLUMN,
    TOO_LITTLE,
    Panel,
    answer_over,
    first_few,
    panels_of,
    sentence,
    why_unknown,
    with_people,
)
from perspectivist.topics.profiles import evidence, profiles_in

_MOST_NAMED = 5


@dataclass(frozen=True)
class Flags(Topic):
    """Each annotator's profile, and whose answers look constant, random, reversed or copied.

    Attributes:
        target: `truth` or `panel`, if the user said whether each text has one right answer.
    """

    name = "flags"
    tables = (PROFILES, DETAILS)

    target: str | None = None

    def measure(self, subject: Subject) -> Iterator[Output]:
        yield Rows(PROFILES, subject.profiles(self.target))
        if subject.details:
            yield Rows(DETAILS, details_table(subject.ratings, subject.details))

    def answer(self, run: Run) -> Iterator[Block]:
        every = panels_of(run)
        panels = with_people(every)
        yield from answer_over("Is anyone careless?", panels, of_one, of_many, named=len(every) > 1)
        yield from flagged(panels)
        yield from with_company(panels)

    def sections(self, run: Run) -> Iterator[Section]:
        return section("flags", "Whose work is worth a look", _table(with_people(panels_of(run))))

    def method(self, run: Run) -> Method | None:
        if not with_people(panels_of(run)):
            return None
        return Method(
            "We fitted a partial credit model, in which everyone sees the texts alike, each with "
            "their own habits and closeness to the panel. An annotator was flagged as random or "
            "reversed if that explained their answers better than honest rating, with at most "
            f"{FALSE_SHARE:.0%} of flags expected to be wrong, and if they shared no view with "
            "others; and as constant if they kept to one answer on texts that called for another. "
            "Annotators who hardly ever differed, errors included, were flagged as copies and "
            "counted once."
        )


def _flag_counts(people: pd.DataFrame) -> str:
    counts = people["flag"].value_counts()
    unknown = counts.get(TOO_FEW, 0)
    judged = len(people) - unknown
    if not judged:
        return why_unknown(people)
    flags = {flag: counts[flag] for flag in FLAGS if flag in counts}
    if flags:
        kinds = ", ".join(f"{count:,} {flag}" for flag, count in flags.items())
        said = [
            f"the work of {sum(flags.values()):,} of {counted(judged, 'annotator')} is worth a "
            f"look ({kinds}). That is no proof: read their answers before you act."
        ]
    elif judged == 1:
        said = [
            "only one annotator can be checked, and shows no sign of constant, random, reversed "
            "or copied answers."
        ]
    else:
        said = [
            f"none of {counted(judged, 'annotator')} shows constant, random, reversed or copied "
            "answers."
        ]
    if people["changed"].notna().any():
        said.append("That is over all the batches together, and some work changed between them.")
    if flags.get(REVERSED, 0) > 1:
        said.append("Several reversed raters could also share a view.")
    if unknown:
        said.append(f"For another {unknown:,} there are {TOO_LITTLE}.")
    return " ".join(said)


def of_one(panel: Panel) -> str:
    """How many of one panel's annotators are flagged."""
    return _flag_counts(panel.people)


def of_many(panels: Sequence[Panel]) -> str:
    """How many are flagged over many panels. Each person counts once, by their commonest flag."""
    columns = ["annotator", "flag", "ratings", "changed"]
    rows = pd.concat(panel.people[columns].assign(source=panel.source) for panel in panels)
    rows["weight"] = rows.groupby(["source", "annotator", "flag"]).transform("size")
    rows["rank"] = rows["flag"].map({NONE: 1, TOO_FEW: 0}).fillna(2)
    rows = rows.sort_values(["rank", "weight"], ascending=False, kind="stable")
    people = rows.groupby(["source", "annotator"]).first()
    return f"Over {len(panels)} questions, {_flag_counts(people)}"


def flagged(panels: Sequence[Panel]) -> Iterator[Block]:
    """The flagged annotators who gave most ratings, each with the evidence."""
    named = [(panel, who) for panel in panels for who in profiles_in(panel.flagged[:_MOST_NAMED])]
    named.sort(key=lambda pair: -pair[1].ratings)
    points = []
    for panel, who in named[:_MOST_NAMED]:
        subject = person(who.annotator)
        if len(panels) > 1:
            subject += f", on “{panel.title}”,"
        points.append(f"{subject} {evidence(panel, who)}.")
    rest = sum(len(panel.flagged) for panel in panels) - len(points)
    if rest:
        points.append(f"{rest:,} more are in the report.")
    if points:
        yield Points(points)


def with_company(panels: Sequence[Panel]) -> Iterator[Block]:
    """Those who would be flagged if they were alone, and whom no faction accounts for."""
    names: dict[str, None] = {}
    for panel in panels:
        people = panel.people.sort_values("ratings", ascending=False, kind="stable")
        is_spared = people["has_company"].fillna(False) & (people["flag"] == NONE)
        names |= dict.fromkeys(
            map(person, people["annotator"][is_spared & people["faction"].isna()])
        )
    if names:
        yield Text(
            "Not flagged, although they do not follow the panel, since their answers go with "
            f"someone else's: {first_few([*names], _MOST_NAMED)}. That may be a view, or a mistake "
            "that they share.",
            "lead",
        )


def _table(panels: Sequence[Panel]) -> Iterator[Block]:
    rows = [
        {"annotator": who.annotator, "title": panel.title, "flag": who.flag}
        | {"evidence": sentence(evidence(panel, who))}
        for panel in panels
        for who in profiles_in(panel.flagged)
    ]
    if rows:
        columns = {"annotator": (ANNOTATOR, "")}
        if len(panels) > 1:
            columns |= QUESTION_COLUMN
        columns |= {"flag": ("Answers look", ""), "evidence": ("Evidence", "")}
        caption = (
            f"Reasons to look, not proof: up to {FALSE_SHARE:.0%} of flags are expected to be "
            "wrong. Someone alone in their view can look random, and a misread scale looks "
            "reversed."
        )
        yield Roster(Table.picked("flagged", caption, pd.DataFrame(rows), columns))
