"""Where ratings differ: the analyses of Agis Lerner et al. that need no classifier."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.attributes import Groups
from perspectivist.measures.groups import unalikeability
from perspectivist.measures.groups.logistic import even_cut
from perspectivist.measures.groups.odds import Outcomes, adjusted
from perspectivist.measures.responses import Responses
from perspectivist.measures.texts.controversy import controversy
from perspectivist.reporting.blocks import COUNT, P_VALUE, SHARE, Block, Section, Table, section
from perspectivist.reporting.provenance import with_titles
from perspectivist.reporting.rounding import GroupColumns
from perspectivist.runs.tables import groups as schemas
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.outputs import Note, Output, Rows
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Need, Topic
from perspectivist.topics import odds
from perspectivist.topics.group_tables import COMPARED_COLUMNS, GROUP_COLUMNS, as_stored

_MOST_VALUES = 30

_LOPSIDED = 0.95

_UNORDERED = (
    "The categories have no order, so each gets odds of its own. The classifiers, shares of "
    "positive ratings and batches' majorities were left out: they need yes or no. To get them, "
    "give one category a 1 and the others a 0 with --labels."
)
_MEDIANS = {
    **COMPARED_COLUMNS,
    "first_median": ("First median", ".3f"),
    "second_median": ("Second median", ".3f"),
    "ks": ("KS", ".2f"),
    "p": ("p", P_VALUE),
}


@dataclass(frozen=True)
class Differences(Topic):
    """Unalikeability within groups, and between kinds of text and batches. Options as in `Odds`."""

    name = "differences"
    needs = (Need.ANNOTATIONS,)
    tables = (
        schemas.UNALIKEABILITY,
        schemas.GROUPS,
        schemas.COINCIDENCE,
        schemas.CATEGORIES,
        schemas.CATEGORY_ODDS,
        schemas.BATCHES,
        schemas.BATCH_LABELS,
    )
    compares_datasets = True

    threshold: float | None = None
    references: Mapping[str, str] = field(default_factory=dict)

    def measure_all(self, subjects: Sequence[Subject]) -> Iterator[Output]:
        yield from super().measure_all(subjects)
        if len(subjects) != 2:
            yield Note(
                "Coincidence was left out. It needs exactly two questions, such as one's own "
                "answer and the one expected of others: give --rating twice."
            )
            return
        # Two questions may number the same categories differently.
        first, second = (
            rows.assign(rating=rows.get("label", rows["rating"]))
            for rows in (self._responses(subject).decided for subject in subjects)
        )
        same = unalikeability.coincidence(first, second, subjects[0].groups)
        yield Rows(schemas.COINCIDENCE, same)

    def measure(self, subject: Subject) -> Iterator[Output]:
        answers = self._responses(subject)
        yield from map(Note, _on_threshold(answers))
        texts = controversy(answers.decided)[["raters", "unalikeability"]]
        yield Rows(schemas.UNALIKEABILITY, texts.reset_index())
        yield Rows(schemas.GROUPS, _within_groups(answers, subject.groups))
        categories, notes = _rows_with(answers, "category")
        yield from notes
        if categories is not None:
            yield Rows(schemas.CATEGORIES, unalikeability.between_categories(categories))
            terms = categories.set_index(["annotator", "item"])[["category"]].sort_index()
            outcomes = Outcomes.of(answers.ratings, answers.threshold)
            ratios, problems = outcomes.odds(categories, terms, self.references)
            yield Rows(schemas.CATEGORY_ODDS, ratios)
            yield from map(Note, problems)
        batches, notes = _rows_with(answers, "batch")
        yield from notes
        if batches is not None:
            yield Rows(schemas.BATCHES, unalikeability.between_batches(batches))
            if answers.scale.has_order:
                yield Rows(schemas.BATCH_LABELS, unalikeability.batch_labels(batches))

    def sections(self, run: Run) -> Iterator[Section]:
        yield from section("groups", "Within each group", _groups(run))
        yield from section("texts", "Where ratings differ", _texts(run))

    def _responses(self, subject: Subject) -> Responses:
        if self.threshold is None:
            return subject.responses(even_cut(subject.ratings.values))
        return subject.responses(self.threshold)


def _rows_with(answers: Responses, column: str) -> tuple[pd.DataFrame | None, list[Note]]:
    """The ratings with a value in a carried column, if they can be compared by it; and notes."""
    if column not in answers.decided:
        return None, [Note(f"No comparison by {column} was made. Name its column with --{column}.")]
    rows, notes = answers.decided[answers.decided[column] != ""], []
    blank, values = len(answers.decided) - len(rows), rows[column].nunique()
    if blank:
        left_out = counted(blank, "rating")
        notes.append(Note(f"The comparison by {column} leaves out {left_out} without one."))
    if not 2 <= values <= _MOST_VALUES:
        needs = f"A comparison by {column} needs 2 to {_MOST_VALUES} of them, not {values:,}."
        return None, [*notes, Note(needs)]
    return rows, notes


def _on_threshold(answers: Responses) -> list[str]:
    if not answers.scale.has_order:
        return [_UNORDERED]
    share, notes = answers.decided["positive"].mean(), []
    if answers.decided["rating"].nunique() > 2:
        above = answers.scale.with_word(answers.threshold)
        notes.append(f"Ratings above {above} count as positive. --threshold moves that.")
    if max(share, 1 - share) > _LOPSIDED:
        notes.append(
            "Over 95% of the ratings lie on one side of the threshold, so groups can hardly differ."
        )
    return notes


def _within_groups(answers: Responses, groups: Groups) -> pd.DataFrame:
    if answers.scale.has_order:
        return unalikeability.within_groups(answers.decided, groups)
    rows = answers.decided.assign(positive=answers.decided["rating"])
    return unalikeability.within_groups(rows, groups).assign(positive_share=float("nan"))


def _groups(run: Run) -> Iterator[Block]:
    disclosure, groups = Disclosure.of(run), table_of(run, schemas.GROUPS)
    means = GroupColumns(plain=("positive_share", "unalikeability", "raters"))
    yield as_stored(
        schemas.GROUPS,
        disclosure.groups(groups, means),
        "How each group rates. Unalikeability is taken on texts that two members rated, and grows "
        f"with the number of raters.{disclosure.caption()}",
        {
            **GROUP_COLUMNS,
            "annotators": ("Annotators", COUNT),
            "positive_share": ("Positive", SHARE),
            "unalikeability": ("Unalikeability", ".2f"),
            "raters": ("Raters per text", ".1f"),
        },
    )
    sizes = groups.groupby([*GROUP_COLUMNS])["annotators"].min().reset_index()
    same = table_of(run, schemas.COINCIDENCE).merge(sizes, "left", [*GROUP_COLUMNS])
    yield as_stored(
        schemas.COINCIDENCE,
        disclosure.groups(same, GroupColumns(plain=("rows", "coincidence"))),
        f"How often a group's answers to the two questions are the same.{disclosure.caption()}",
        {**GROUP_COLUMNS, "rows": ("Ratings", COUNT), "coincidence": ("The same", SHARE)},
    )


def _texts(run: Run) -> Iterator[Block]:
    texts = with_titles(table_of(run, schemas.UNALIKEABILITY), manifest_of(run))
    yield Table.picked(
        "unalikeability",
        "The chance that two ratings of a text differ: the median over texts with several.",
        texts[texts["raters"] > 1].groupby("question")["unalikeability"].median().reset_index(),
        {"question": ("Question", ""), "unalikeability": ("Unalikeability", ".3f")},
    )
    caption = "The unalikeability of each two categories' texts."
    yield as_stored(schemas.CATEGORIES, table_of(run, schemas.CATEGORIES), caption, _MEDIANS)
    ratios = table_of(run, schemas.CATEGORY_ODDS)
    if len(ratios):
        # These are about texts, so they hold whatever the ratings say of their annotators.
        ratios = adjusted(ratios, pd.Series(True, ratios.index))
        yield odds.numbers("category-odds-ratios", ratios, "")
    yield as_stored(
        schemas.BATCHES,
        table_of(run, schemas.BATCHES),
        "The unalikeability in each two batches, among texts with equally many raters.",
        {"raters": ("Raters", COUNT), **_MEDIANS},
    )
    yield as_stored(
        schemas.BATCH_LABELS,
        table_of(run, schemas.BATCH_LABELS),
        "Each batch's ratings, and how many texts' majority changes without the batch.",
        {
            "batch": ("Batch", ""),
            "rating": ("Rating", "g"),
            "share": ("Share", SHARE),
            "majorities_changed": ("Majorities changed", COUNT),
        },
    )
