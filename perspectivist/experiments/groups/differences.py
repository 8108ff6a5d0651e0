"""How groups of annotators rate: the analyses of Agis Lerner et al. that need no classifier."""

from collections.abc import Mapping, Sequence

import pandas as pd

from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.experiments.groups.odds import Outcomes, by_attribute
from perspectivist.inference.signal import why_nothing_to_tell
from perspectivist.people import unalikeability
from perspectivist.people.attributes import Groups
from perspectivist.people.controversy import controversy
from perspectivist.people.responses import Responses
from perspectivist.reporting.provenance import worded
from perspectivist.study.analysis import NOTES, Tables

TABLES = (
    *("odds_ratios", "category_odds_ratios", "unalikeability", "groups", "coincidence"),
    *("categories", "batches", "batch_labels", "questions", NOTES),
)

_MOST_VALUES = 30
_LOPSIDED = 0.95
_UNORDERED = (
    "The categories have no order, so each gets odds of its own. The classifiers, shares of "
    "positive ratings and batches' majorities were left out: they need yes or no. To get them, "
    "give one category a 1 and the others a 0 with --labels."
)


def differences(
    questions: Sequence[Responses], groups: Mapping[str, Groups], references: Mapping[str, str]
) -> Tables:
    """Compare the groups on each question. `groups` is keyed by the question's name."""
    _require_known(references, questions, groups)
    tables = Tables(len(questions))
    for answers in questions:
        name, rows, own = answers.name, answers.decided, groups[answers.name]
        tables.add(
            "questions",
            pd.DataFrame({"nothing_to_tell": [why_nothing_to_tell(answers.ratings)]}),
            name,
        )
        tables.note(own.notes, name)
        tables.note(_on_threshold(answers), name)
        tables.add(
            "unalikeability", controversy(rows)[["raters", "unalikeability"]].reset_index(), name
        )
        tables.add("groups", _within_groups(answers, own), name)
        outcomes = Outcomes.of(answers.ratings, answers.threshold)
        if not own.levels.empty:
            found, notes = by_attribute(answers.ratings, own, outcomes, references)
            tables.add("odds_ratios", found, name)
            tables.note(notes, name)
        _by_column(answers, outcomes, references, tables)
    if len(questions) == 2:
        # Two questions may number the same categories differently.
        first, second = (
            rows.assign(rating=rows.get("label", rows["rating"]))
            for rows in (each.decided for each in questions)
        )
        tables.add(
            "coincidence", unalikeability.coincidence(first, second, groups[questions[0].name])
        )
    else:
        tables.note(
            "Coincidence was left out. It needs exactly two questions, such as one's own answer "
            "and the one expected of others: give --rating twice."
        )
    return tables


def _on_threshold(answers: Responses) -> list[str]:
    if not answers.scale.has_order:
        return [_UNORDERED]
    share, notes = answers.decided["positive"].mean(), []
    if answers.decided["rating"].nunique() > 2:
        above = worded(answers.scale, answers.threshold)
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


def _by_column(
    answers: Responses, outcomes: Outcomes, references: Mapping[str, str], tables: Tables
) -> None:
    name = answers.name
    for column in ("category", "batch"):
        if column not in answers.decided:
            tables.note(f"No comparison by {column} was made. Name its column with --{column}.")
            continue
        rows = answers.decided[answers.decided[column] != ""]
        if blank := len(answers.decided) - len(rows):
            tables.note(
                f"The comparison by {column} leaves out {counted(blank, 'rating')} without one.",
                name,
            )
        if not 2 <= (values := rows[column].nunique()) <= _MOST_VALUES:
            tables.note(
                f"A comparison by {column} needs 2 to {_MOST_VALUES} of them, not {values:,}.", name
            )
        elif column == "batch":
            tables.add("batches", unalikeability.between_batches(rows), name)
            if answers.scale.has_order:
                tables.add("batch_labels", unalikeability.batch_labels(rows), name)
        else:
            tables.add("categories", unalikeability.between_categories(rows), name)
            terms = rows.set_index(["annotator", "item"])[[column]].sort_index()
            found, notes = outcomes.odds(rows, terms, references)
            tables.add("category_odds_ratios", found, name)
            tables.note(notes, name)


def _require_known(
    references: Mapping[str, str], questions: Sequence[Responses], groups: Mapping[str, Groups]
) -> None:
    known = {
        level for each in groups.values() for level in each.members() if level[0] not in each.traits
    }
    known |= {("category", c) for each in questions for c in set(each.decided.get("category", ()))}
    for unknown in sorted(references.items() - known):
        raise InputError(
            f"--reference {quote('='.join(unknown))} is no level that is compared. These are: "
            f"{listing(sorted('='.join(each) for each in known))}."
        )
