"""Which columns of a table hold judges' answers, and which hold people's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from perspectivist.readers.cells import folded, tidy_ids
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_called, key
from perspectivist.readers.columns.roles import find_annotator, stated_columns
from perspectivist.readers.judges import headings
from perspectivist.readers.judges.criteria import telling_columns
from perspectivist.readers.judges.headings import is_reference, may_hold_answers, names_a_model
from perspectivist.readers.judges.identity import Humans
from perspectivist.readers.layouts.pairwise import column_pairs
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table


@dataclass(frozen=True)
class Layout:
    """Where a table has its answers.

    Attributes:
        columns: Each is headed by its judge.
        rated: Each holds the answers of the judge in `who`, or else of the file's one judge.
        references: They hold people's answers.
    """

    columns: Sequence[str] = ()
    rated: Sequence[str] = ()
    who: str | None = None
    references: Sequence[str] = ()

    @property
    def taken(self) -> list[str]:
        return [*self.columns, *self.rated, *self.references, *filter(None, [self.who])]


def judge_columns(table: Table, patterns: Sequence[str]) -> list[str]:
    """The columns that the patterns name, without a judge's reasons unless named in full."""
    stated = stated_columns(Sheet(table, ReadOptions(), Ledger()), patterns)
    found = [name for name in table.named(patterns) if name[0] != "@"]
    return [name for name in found if name in stated or not headings.is_aside(name)]


def named_layout(sheet: Sheet, humans: Humans, patterns: Sequence[str]) -> Layout:
    """The columns that `--judges`, the humans' headings or the usual names point to."""
    table = sheet.table
    columns = judge_columns(table, patterns)
    if columns:
        return Layout(columns)
    annotators, ratings = (
        [*filter(None, map(table.find, humans.roles.get(role, [])))]
        for role in ("annotator", "rating")
    )
    who = _who(sheet, annotators, [name for name in table.headings if name not in humans.headings])
    usual = called(table.headings, *names.RATING, headings.VERDICT)
    if not (ratings or sheet.ratings or who) and len({n.rpartition(".")[0] for n in usual}) > 1:
        return Layout(usual)  # Nested records, such as `gpt.score` and `claude.score`.
    return Layout(rated=ratings or [*sheet.ratings] or usual[:1], who=who)


def with_other_columns(
    layout: Layout, table: Table, about: pd.DataFrame, own: Sequence[str], humans: Humans
) -> Layout:
    """The layout, once the columns that only the judges' table has are looked at."""
    text = about["wording"].where(about["wording"] != "", about["item"])
    keys = pd.DataFrame({"text": text, "question": about["question"]})
    if layout.who:
        keys["who"] = table[layout.who]
    references = [name for name in own if is_reference(name)]
    own = [name for name in own if may_hold_answers(name) and name not in references]
    telling = telling_columns(table, keys, own)
    others = [name for name in own if name not in telling or len(own) == 1]
    if layout.rated:
        others = _beside_a_reference(table, layout.rated, others)
        if not others:
            return replace(layout, references=references)
    references += layout.rated
    if not layout.who:
        return Layout(others, references=references)
    if tidy_ids(table[layout.who]).isin(humans.annotators).all():
        # The humans' own rows, with a judge's answer beside each.
        return Layout(others, references=[*references, layout.who])
    return Layout(rated=others, who=layout.who, references=references)


def _beside_a_reference(table: Table, rated: Sequence[str], others: Sequence[str]) -> list[str]:
    """The models' columns, if the one plain `label` or `rating` is the answer they were to find."""
    if len(rated) > 1 or names_a_model(rated[0]):
        return []
    alike = [name for name in others if _are_alike(table, name, rated[0])]
    if any(map(names_a_model, alike)):
        return alike
    if alike and is_called(rated[0], "labels?"):
        doubt = "a reference or a judge's answers may be in any of these columns"
        raise table.ambiguous(doubt, "--judges", [*alike, *rated])
    return []


def _are_alike(table: Table, name: str, rated: str) -> bool:
    """Whether a column may hold the same kind of answers: most of them, or a model's own words."""
    if is_called(name, headings.JUDGE):
        return False
    cells = folded(table[name])
    if cells[cells != ""].isin(folded(table[rated]).unique()).mean() > 0.5:
        return True
    is_side = any(name in pair for pair in column_pairs(table.names)) and is_called(name, "model.")
    is_raw = re.search("output|response|raw|completion|text|prompt|name", key(name))
    return names_a_model(name) and not is_raw and not is_side


def without_references(layout: Layout, sheet: Sheet, patterns: Sequence[str]) -> Layout:
    """The layout, with people's columns set aside unless a pattern names them in full."""
    stated = stated_columns(sheet, patterns)
    answers = [*layout.columns, *layout.rated] if len(layout.rated) > 1 else layout.columns
    references = [name for name in answers if is_reference(name) and name not in stated]
    return replace(
        layout,
        columns=[name for name in layout.columns if name not in references],
        rated=[name for name in layout.rated if name not in references],
        references=[*layout.references, *references],
    )


def _who(sheet: Sheet, shared: Sequence[str], own: Sequence[str]) -> str | None:
    """The column of the judges' names. `model` in both files is what wrote the text."""
    if sheet.annotator or sheet.options.annotator:
        return find_annotator(sheet)
    # Numbers there are a lone judge's answers.
    named = [n for n in called(own, headings.JUDGE) if not "".join(sheet.table.sample(n)).isdigit()]
    usual = [name for name in called(own, *names.ANNOTATOR) if not is_called(name, headings.JUDGE)]
    return next(iter([*(shared if len(shared) == 1 else ()), *named, *usual]), None)
