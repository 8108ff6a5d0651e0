"""Finding the judges in a table, and what each one answered about which text."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from perspectivist.errors import InputError, listing
from perspectivist.readers.cells import Cells, column, folded, tidy_ids
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, key, matching
from perspectivist.readers.gathering import sheets_of
from perspectivist.readers.judges.criteria import UNREAD, may_tell_apart
from perspectivist.readers.judges.headings import is_reference
from perspectivist.readers.judges.identity import Humans, texts_of, with_humans_headings
from perspectivist.readers.judges.layout import (
    Layout,
    named_layout,
    with_other_columns,
    without_references,
)
from perspectivist.readers.layouts.lists import from_lists
from perspectivist.readers.layouts.pairwise import column_pairs, is_by_side
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.sheet import CARRIED, Sheet, filtered
from perspectivist.readers.table import FILE, FOLDER, KEY, Table
from perspectivist.readers.values.categories import in_one_spelling


def answers_of_judges(
    sheets: Sequence[Sheet],
    humans: Humans,
    patterns: Sequence[str],
    ledger: Ledger,
    carried: Sequence[str] = (),
) -> pd.DataFrame:
    """A row for each answer: `judge`, `question`, `answer`, and the columns of `texts_of`.

    Columns that may tell a judge's rows apart follow, under the prefix `UNREAD`, and those that
    are `carried`, under `CARRIED`.
    """
    files = [sheet.table[FILE].iloc[0] for sheet in sheets]
    by_file = FILE if len({*files}) == len(files) else FOLDER
    parts = [
        part
        for sheet in sheets
        for part in _answers(_long(sheet, humans), humans, patterns, by_file, ledger, carried)
        if len(part)
    ]
    if not parts:
        asked = f"fits --judges {listing(patterns)}" if patterns else "holds a judge's answers"
        raise InputError(
            f"No column or annotator of {sheets[0].table.title} {asked}. Its columns are "
            f"{listing(sheets[0].table.headings)}. Name the judges with --judges."
        )
    return pd.concat(parts, ignore_index=True)


def column_of(condition: str) -> str:
    """The column that a condition of `--where` is about."""
    return re.split("!?=", condition)[0].strip()


def _long(sheet: Sheet, humans: Humans) -> Sheet:
    """The sheet after its platform and its lists, with the rows that `--where` keeps."""
    if not sheet.options.format:
        ((_, sheet),) = sheets_of([_by_item(sheet.table)], sheet.options, sheet.ledger)
        sheet = from_lists(sheet) or sheet
    who = tuple(map(key, humans.roles.get("annotator", [])))
    about_texts = tuple(each for each in sheet.options.where if not key(each).startswith(who))
    kept = filtered(sheet.with_options(where=about_texts), is_last=False)
    # The conditions stay, since the columns that chose the rows hold no judge's answers.
    return with_humans_headings(kept.with_options(where=about_texts), humans)


def _by_item(table: Table) -> Table:
    """A row for each answer of `{judge: {item: {"score": 4}}}`, which loads as one a judge."""
    items = [name for name in table.headings if name.rpartition(".")[0] not in table.columns]
    if KEY not in table.columns or len(items) <= len(table):
        return table
    answers = table.stacked(items)
    if answers.str.startswith("{").mean() <= 0.5:
        return table
    rows = table.with_columns({}, table.headings).take(np.tile(np.arange(len(table)), len(items)))
    item = column(np.repeat(items, len(table)))
    return rows.with_columns({"judge": rows[KEY], KEY: item, "answer": answers})


def _answers(
    sheet: Sheet,
    humans: Humans,
    patterns: Sequence[str],
    by_file: str,
    ledger: Ledger,
    carried: Sequence[str],
) -> Iterator[pd.DataFrame]:
    table = sheet.table
    layout = named_layout(sheet, humans, patterns)
    about, used = texts_of(sheet, humans, layout.taken)
    ignored = table.named(humans.options.ignore)
    free = [name for name in table.headings if name not in (*used, *layout.taken, *ignored)]
    asked = [*filter(None, map(table.find, humans.roles.get("question", [])))]
    asked += called([name for name in free if name not in humans.headings], names.QUESTION)
    about["question"] = tidy_ids(table[asked[0]] if asked else table.get())
    if not layout.columns:
        known = {*humans.headings, *asked, *table.named(map(column_of, sheet.options.where))}
        known |= {*filter(None, map(table.find, carried))}
        own = [name for name in free if name not in known]
        layout = with_other_columns(layout, table, about, own, humans)
    layout = without_references(layout, sheet, patterns)
    for name in free:
        if name not in layout.taken and may_tell_apart(table, name):
            about[UNREAD + name] = tidy_ids(table[name])
    for name in filter(table.has, carried):
        about[CARRIED + name] = tidy_ids(table.get(name))
    questions = [each.name or each.every.origin.question for each in humans.reading.questions]
    pairs = _named_sides(table, humans, layout)
    for name in layout.columns:
        judge, question = _judge_and_question(name, questions, layout.columns)
        answer = _by_side(table, name, pairs)
        yield about.assign(judge=judge, answer=answer, question=question or about["question"])
    judges = in_one_spelling(tidy_ids(table[layout.who or by_file]))
    wanted, people = _judges_among([*judges.unique()], patterns, humans if layout.who else None)
    for name in layout.rated:
        rows = about.assign(judge=judges, answer=_by_side(table, name, pairs))
        rows = rows.assign(question=name) if name in questions else rows
        yield rows[judges.isin(wanted)]
    people = [*layout.references, *people]
    if people:
        ledger.note(
            f"Left out as people's answers, and no judge's: {listing(people)}. "
            "A name that --judges gives in full counts as a judge."
        )


def _judges_among(
    distinct: Sequence[str], patterns: Sequence[str], humans: Humans | None
) -> tuple[list[str], list[str]]:
    """The judges among some names, and those that stand for people. Without `humans`, none does."""
    named = [name for name in distinct if name]
    if patterns:
        named = [name for pattern in patterns for name in matching(pattern, named, {})]
    if humans is None:
        return named, []
    unstated = [name for name in named if name not in patterns]
    raters = [name for name in unstated if name in humans.annotators]
    people = [name for name in unstated if is_reference(name) and name not in raters]
    judges = [name for name in named if name not in (*people, *raters)]
    # A note may be passed on, so it names no rater.
    return judges, [*people, "(the raters)"] if raters else people


def _judge_and_question(
    heading: str, questions: Sequence[str], columns: Sequence[str]
) -> tuple[str, str]:
    """Part a heading such as `gpt_fluency`, if it or a sibling, `gpt_overall`, names a question."""
    for question in sorted(filter(None, questions), key=len, reverse=True):
        pattern = re.compile(re.escape(question), re.IGNORECASE)
        if pattern.search(heading):
            return pattern.sub("", heading).strip(" _-.:") or heading, question
    for question in filter(None, questions):
        for sibling in columns:
            start = sibling[: -len(question)]
            is_named = sibling.lower().endswith(question.lower()) and start[-1:] in [*"_.: "]
            if is_named and heading.startswith(start):
                return start.strip(" _-.:"), heading.removeprefix(start)
    return heading, ""


def _named_sides(table: Table, humans: Humans, layout: Layout) -> list[list[str]]:
    """The pairs of columns whose cells an answer may name in place of a side."""
    words = [word for each in humans.reading.questions for _, word in each.every.scale.words]
    if "sides" not in humans.roles or not is_by_side(words):
        return []
    # Columns of answers, such as rater1 and rater2, are no sides.
    theirs = (name for role in ("annotator", "rating") for name in humans.roles.get(role, []))
    answered = {*layout.taken, *map(table.find, theirs)}
    return column_pairs([name for name in table.names if name not in answered])


def _by_side(table: Table, name: str, pairs: Sequence[Sequence[str]]) -> Cells:
    """The answers, with `first` or `second` where they name the system on that side."""
    answers = table[name]
    for pair in pairs:
        said = folded(answers)
        first, second = (said == folded(table[side]) for side in pair)
        is_name = (first != second) & ~said.str.fullmatch(r"[\d.]*")
        answers = answers.mask(is_name & first, "first").mask(is_name & second, "second")
    return answers
