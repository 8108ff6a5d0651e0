"""Finding the judges in a table, and what each one answered about which text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perspectivist.errors import InputError, listing
from perspectivist.readers.cells import Cells, column, folded, tidy_ids
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_called, key, matching
from perspectivist.readers.columns.roles import find_annotator, stated_columns
from perspectivist.readers.gathering import sheets_of
from perspectivist.readers.judges import headings
from perspectivist.readers.judges.criteria import UNREAD, may_tell_apart, telling_columns
from perspectivist.readers.judges.headings import is_reference, may_hold_answers, names_a_model
from perspectivist.readers.judges.identity import Humans, texts_of
from perspectivist.readers.layouts.lists import from_lists
from perspectivist.readers.layouts.pairwise import column_pairs, is_by_side
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.sheet import Sheet, filtered
from perspectivist.readers.table import FILE, FOLDER, KEY, Table
from perspectivist.readers.values.categories import spelling


@dataclass(frozen=True)
class _Layout:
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


def answers_of_judges(
    sheets: Sequence[Sheet], humans: Humans, patterns: Sequence[str], ledger: Ledger
) -> pd.DataFrame:
    """A row for each answer: `judge`, `question`, `answer`, and the columns of `texts_of`.

    Columns that may tell a judge's rows apart follow, under the prefix `UNREAD`.
    """
    files = [sheet.table[FILE].iloc[0] for sheet in sheets]
    by_file = FILE if len({*files}) == len(files) else FOLDER
    parts = [
        part
        for sheet in sheets
        for part in _answers(_long(sheet, humans), humans, patterns, by_file, ledger)
        if len(part)
    ]
    if not parts:
        asked = f"fits --judges {listing(patterns)}" if patterns else "holds a judge's answers"
        raise InputError(
            f"No column or annotator of {sheets[0].table.title} {asked}. Its columns are "
            f"{listing(sheets[0].table.headings)}. Name the judges with --judges."
        )
    return pd.concat(parts, ignore_index=True)


def judge_columns(table: Table, patterns: Sequence[str]) -> list[str]:
    """The columns that the patterns name, without a judge's reasons unless named in full."""
    stated = stated_columns(Sheet(table, ReadOptions(), Ledger()), patterns)
    found = [name for name in table.named(patterns) if name[0] != "@"]
    return [name for name in found if name in stated or not headings.is_aside(name)]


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
    return kept.with_options(where=about_texts)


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
    sheet: Sheet, humans: Humans, patterns: Sequence[str], by_file: str, ledger: Ledger
) -> Iterator[pd.DataFrame]:
    table = sheet.table
    layout = _named_layout(sheet, humans, patterns)
    about, used = texts_of(sheet, humans, layout.taken)
    ignored = table.named(humans.options.ignore)
    free = [name for name in table.headings if name not in (*used, *layout.taken, *ignored)]
    asked = [*filter(None, map(table.find, humans.roles.get("question", [])))]
    asked += called([name for name in free if name not in humans.headings], names.QUESTION)
    about["question"] = tidy_ids(table[asked[0]] if asked else table.get())
    if not layout.columns:
        known = {*humans.headings, *asked, *table.named(map(column_of, sheet.options.where))}
        own = [name for name in free if name not in known]
        layout = _with_other_columns(layout, table, about, own, humans)
    layout = _without_references(layout, sheet, patterns)
    for name in free:
        if name not in layout.taken and may_tell_apart(table, name):
            about[UNREAD + name] = tidy_ids(table[name])
    questions = [each.name or each.every.origin.question for each in humans.reading.questions]
    pairs = _named_sides(table, humans, layout)
    for name in layout.columns:
        judge, question = _judge_and_question(name, questions, layout.columns)
        answer = _by_side(table, name, pairs)
        yield about.assign(judge=judge, answer=answer, question=question or about["question"])
    judges = _one_spelling(tidy_ids(table[layout.who or by_file]))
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


def _named_layout(sheet: Sheet, humans: Humans, patterns: Sequence[str]) -> _Layout:
    """The columns that `--judges`, the humans' headings or the usual names point to."""
    table = sheet.table
    columns = judge_columns(table, patterns)
    if columns:
        return _Layout(columns)
    annotators, ratings = (
        [*filter(None, map(table.find, humans.roles.get(role, [])))]
        for role in ("annotator", "rating")
    )
    who = _who(sheet, annotators, [name for name in table.headings if name not in humans.headings])
    usual = called(table.headings, *names.RATING, headings.VERDICT)
    if not (ratings or sheet.ratings or who) and len({n.rpartition(".")[0] for n in usual}) > 1:
        return _Layout(usual)  # Nested records, such as `gpt.score` and `claude.score`.
    return _Layout(rated=ratings or [*sheet.ratings] or usual[:1], who=who)


def _with_other_columns(
    layout: _Layout, table: Table, about: pd.DataFrame, own: Sequence[str], humans: Humans
) -> _Layout:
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
        return _Layout(others, references=references)
    if tidy_ids(table[layout.who]).isin(humans.annotators).all():
        # The humans' own rows, with a judge's answer beside each.
        return _Layout(others, references=[*references, layout.who])
    return _Layout(rated=others, who=layout.who, references=references)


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


def _without_references(layout: _Layout, sheet: Sheet, patterns: Sequence[str]) -> _Layout:
    stated = stated_columns(sheet, patterns)
    answers = [*layout.columns, *layout.rated] if len(layout.rated) > 1 else layout.columns
    references = [name for name in answers if is_reference(name) and name not in stated]
    return replace(
        layout,
        columns=[name for name in layout.columns if name not in references],
        rated=[name for name in layout.rated if name not in references],
        references=[*layout.references, *references],
    )


def _one_spelling(judges: Cells) -> Cells:
    """Each name in its commonest spelling: `GPT` and `gpt` are one judge."""
    distinct = pd.Series(judges.value_counts().index, dtype="str")
    commonest = distinct.groupby(spelling(distinct)).transform("first")
    return judges.map(dict(zip(distinct, commonest, strict=True))).astype("str")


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


def _who(sheet: Sheet, shared: Sequence[str], own: Sequence[str]) -> str | None:
    """The column of the judges' names. `model` in both files is what wrote the text."""
    if sheet.annotator or sheet.options.annotator:
        return find_annotator(sheet)
    # Numbers there are a lone judge's answers.
    named = [n for n in called(own, headings.JUDGE) if not "".join(sheet.table.sample(n)).isdigit()]
    usual = [name for name in called(own, *names.ANNOTATOR) if not is_called(name, headings.JUDGE)]
    return next(iter([*(shared if len(shared) == 1 else ()), *named, *usual]), None)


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


def _named_sides(table: Table, humans: Humans, layout: _Layout) -> list[list[str]]:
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
