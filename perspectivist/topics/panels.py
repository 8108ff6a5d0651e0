"""What the topics about a panel share: its stored rows, and how an answer covers many panels."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from perspectivist.data.collection import Collection
from perspectivist.data.scale import Scale
from perspectivist.measures.annotators.association import FEWEST_SHARED
from perspectivist.measures.annotators.flags import FLAGS
from perspectivist.measures.screening import Silence
from perspectivist.reporting.blocks import Block, Text
from perspectivist.reporting.provenance import titles
from perspectivist.runs.tables.panel import (
    ALPHA,
    FACTION_TRAITS,
    PANELS,
    PROFILES,
    SCREENING,
    TEXT_VOTES,
)
from perspectivist.study.result import Run, manifest_of, once_per_run, rows_if_any, table_of
from perspectivist.study.trials import silences_in

# With more datasets than this, an answer sums them up.
MOST_SPELT_OUT = 3
MOST_IN_AN_ACTION = 3
TOO_LITTLE = "too few ratings to tell"
UNKNOWN = f"there are {TOO_LITTLE}."
QUESTION_COLUMN = {"title": ("Question", "")}


@dataclass(frozen=True, eq=False)
class Panel:
    """What was measured on one dataset.

    Attributes:
        title: What sentences call it.
        row: Its row of `PANELS`, from which each topic reads its own result.
        people, votes, traits, alphas: Its rows of `PROFILES`, `TEXT_VOTES`, `FACTION_TRAITS` and
            `ALPHA`.
        has_people: Whether its annotators are people, and not positions in a row.
        order_is_assumed: Whether the ratings are bare whole numbers that nobody called a scale.
        source: Panels of one source have the same person under the same id.
    """

    title: str
    scale: Scale
    row: Mapping[Any, Any]
    people: pd.DataFrame
    votes: pd.DataFrame
    traits: pd.DataFrame
    alphas: pd.DataFrame
    collection: Collection = Collection.ORDINARY
    has_people: bool = True
    order_is_assumed: bool = False
    source: str = ""

    @cached_property
    def flagged(self) -> pd.DataFrame:
        """The flagged annotators, those who gave most ratings first."""
        flagged = self.people[self.people["flag"].isin(FLAGS)]
        return flagged.sort_values("ratings", ascending=False, kind="stable")

    @cached_property
    def factions(self) -> "pd.Series[int]":
        """The size of each faction, by its number."""
        return self.people["faction"].value_counts().sort_index()


def panels_of(run: Run) -> list[Panel]:
    """The datasets whose ratings alone have something to tell, if only of their texts."""
    return [*_read_panels(run)]


# Every topic of a report asks for them, and they come from six files.
@once_per_run
def _read_panels(run: Run) -> list[Panel]:
    manifest = manifest_of(run)
    names, datasets = titles(manifest), {dataset.name: dataset for dataset in manifest.datasets}
    screening = table_of(run, SCREENING)
    silences = silences_in(screening)
    collections = dict(zip(screening["dataset"], screening["collection"], strict=True))
    # Ties decide who is named first, and must not give away the order of the real ids.
    tables = [table_of(run, PROFILES).sort_values("pseudonym", kind="stable")]
    tables += [rows_if_any(run, schema) for schema in (TEXT_VOTES, FACTION_TRAITS, ALPHA)]
    by_dataset = [dict([*table.groupby("dataset")]) for table in tables]
    panels = []
    for row in table_of(run, PANELS).to_dict("records"):
        dataset = datasets[row["dataset"]]
        if silences[dataset.name] not in (None, Silence.POSITIONS):
            continue
        people, votes, traits, alphas = (
            own.get(dataset.name, table[:0]) for own, table in zip(by_dataset, tables, strict=True)
        )
        is_known = dataset.in_catalogue or dataset.simulated
        panels.append(
            Panel(
                names[dataset.name],
                dataset.rating_scale(),
                row,
                people,
                votes,
                traits,
                alphas,
                Collection(collections[dataset.name]),
                has_people=silences[dataset.name] is None,
                order_is_assumed=dataset.order_is_assumed and not is_known,
                source=dataset.population,
            )
        )
    return panels


def with_people(panels: Iterable[Panel]) -> list[Panel]:
    """The panels of which anything may be said about a person."""
    return [panel for panel in panels if panel.has_people]


def answer_over(
    question: str,
    panels: Sequence[Panel],
    of_one: Callable[[Panel], str],
    of_many: Callable[[Sequence[Panel]], str],
    *,
    named: bool,
) -> Iterator[Block]:
    """A question with an answer for each panel or, if they are many, one for all."""
    if not panels:
        return
    if len(panels) > MOST_SPELT_OUT:
        answers = [of_many(panels)]
    elif named:
        answers = [f"On “{panel.title}”, {of_one(panel)}" for panel in panels]
    else:
        answers = [of_one(panel) for panel in panels]
    yield Text(question, "heading")
    yield from (Text(sentence(answer), "lead") for answer in answers)


def why_unknown(people: pd.DataFrame, otherwise: str = UNKNOWN) -> str:
    """Why nothing is said of the people in these profiles."""
    if people["ratings"].median() < FEWEST_SHARED:
        return "there are too few ratings per person to tell."
    return otherwise


def first_few(names: Sequence[str], most: int) -> str:
    """Some names, and the number of the rest."""
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return ", ".join(names)


def not_drawn(panels: int, where: str) -> Text:
    """What stands in place of a figure for each of many questions."""
    return Text(f"With {panels} questions, there is no figure for each. {where}", "muted")


def sentence(words: str) -> str:
    """The words with a capital to begin with."""
    return words[:1].upper() + words[1:]
