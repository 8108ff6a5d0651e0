"""Finding the judges in a table, and what each one answered about which text."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

import pandas as pd

from perspectivist.errors import InputError, listing
from perspectivist.readers.cells import Cells, folded, tidy_ids, tidy_texts
from perspectivist.readers.columns import names
from perspectivist.readers.columns.joins import joined_fields
from perspectivist.readers.columns.names import called, is_called, is_metadata, key, matching
from perspectivist.readers.columns.roles import find_annotator, find_texts, stated_columns
from perspectivist.readers.gathering import sheets_of
from perspectivist.readers.layouts.lists import from_lists
from perspectivist.readers.layouts.pairwise import column_pairs, is_by_side
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import Reading
from perspectivist.readers.sheet import Sheet, filtered
from perspectivist.readers.table import FILE, FOLDER, KEY, Table

_JUDGE = "(llm|judge|evaluator|grader)(model|name|id)?|model(name|id)?"
_VERDICT = "verdict|prediction|pred|output|result|decision"
_ASIDE = re.compile(rf"(^|.)({names.REMARK}|reasoning|confidence|tokens|cost|latency|logprobs?)$")


def answers_of_judges(
    sheets: Sequence[Sheet],
    humans: Reading,
    options: ReadOptions,
    patterns: Sequence[str],
    headings: Collection[str],
) -> pd.DataFrame:
    """A row for each answer: `judge`, `question`, `answer`, `item`, `wording` and `mirrored`.

    `headings` are the columns of the humans' tables. A judges' table that repeats one of them
    describes the texts with it.
    """
    files = [sheet.table[FILE].iloc[0] for sheet in sheets]
    by_file = FILE if len({*files}) == len(files) else FOLDER
    parts = [
        part
        for sheet in sheets
        for part in _answers(_long(sheet, options, humans), humans, patterns, headings, by_file)
    ]
    if not parts:
        asked = f"fits --judges {listing(patterns)}" if patterns else "holds a judge's answers"
        raise InputError(
            f"No column or annotator of {sheets[0].table.title} {asked}. Its columns are "
            f"{listing(sheets[0].table.headings)}. Name the judges with --judges."
        )
    answers = pd.concat(parts, ignore_index=True)
    if len(humans.questions) > 1 and (answers["question"] == "").any():
        raise InputError(
            f"The humans answered several questions: {listing(q.name for q in humans.questions)}. "
            "Name the judges' columns after them, or choose one with --rating or --where."
        )
    return answers


def judge_columns(table: Table, patterns: Sequence[str]) -> list[str]:
    """The columns that the patterns name, without a judge's reasons unless named in full."""
    stated = stated_columns(Sheet(table, ReadOptions(), Ledger()), patterns)
    found = [name for name in table.named(patterns) if name[0] != "@"]
    return [name for name in found if name in stated or not _ASIDE.search(key(name))]


def _long(sheet: Sheet, options: ReadOptions, humans: Reading) -> Sheet:
    """The sheet after its platform and its lists, with the rows that `--where` keeps."""
    if not sheet.options.format:
        ((_, sheet),) = sheets_of([sheet.table], sheet.options, sheet.ledger)
        sheet = from_lists(sheet) or sheet
    who = tuple(map(key, humans.ledger.columns.get("annotator", [])))
    about_texts = tuple(each for each in options.where if not key(each).startswith(who))
    return filtered(sheet.with_options(where=about_texts), is_last=False)


def _answers(
    sheet: Sheet, humans: Reading, patterns: Sequence[str], headings: Collection[str], by_file: str
) -> Iterator[pd.DataFrame]:
    table, roles = sheet.table, humans.ledger.columns
    own = [name for name in table.headings if name not in headings]
    same = {role: [*filter(None, map(table.find, some))] for role, some in roles.items()}
    columns = judge_columns(table, patterns)
    who = None if columns else _who(sheet, same.get("annotator", []), own)
    rated = [] if columns else same.get("rating") or [*sheet.ratings]
    rated = rated or ([] if columns else called(table.headings, *names.RATING, _VERDICT)[:1])
    about, used = _texts(sheet, roles, [*columns, *rated, *filter(None, [who])])
    asked = [*same.get("question", []), *called([n for n in own if n not in used], names.QUESTION)]
    about["question"] = tidy_ids(table[asked[0]] if asked else table.get())
    if not (columns or rated):
        rest = (name for name in own if name not in (*used, *asked, who))
        columns = [n for n in rest if not (is_metadata(n) or _ASIDE.search(key(n)))]
        columns, rated = ([], columns) if who else (columns, [])
    questions = [each.name for each in humans.questions if each.name]
    words = [word for each in humans.questions for _, word in each.every.scale.words]
    by_side = "sides" in roles and is_by_side(words)
    # Columns of answers, such as rater1 and rater2, are no sides.
    answered = {*columns, *rated, *same.get("annotator", []), *same.get("rating", [])}
    pairs = column_pairs([n for n in table.names if n not in answered]) if by_side else []
    for name in columns:
        judge, question = _judge_and_question(name, questions)
        answer = _by_side(table, name, pairs)
        yield about.assign(judge=judge, answer=answer, question=question or about["question"])
    judges = tidy_ids(table[who or by_file])
    distinct = judges.unique()
    wanted = [one for each in patterns for one in matching(each, distinct, {})]
    for name in rated if wanted or not patterns else []:
        rows = about.assign(judge=judges, answer=_by_side(table, name, pairs))
        rows = rows.assign(question=name) if name in questions else rows
        yield rows[judges.isin(wanted)] if patterns else rows[judges != ""]


def _who(sheet: Sheet, shared: Sequence[str], own: Sequence[str]) -> str | None:
    """The column of the judges' names. `model` in both files is what wrote the text."""
    if sheet.annotator or sheet.options.annotator:
        return find_annotator(sheet)
    # Numbers there are a lone judge's answers.
    named = [
        name for name in called(own, _JUDGE) if not "".join(sheet.table.sample(name)).isdigit()
    ]
    usual = [name for name in called(own, *names.ANNOTATOR) if not is_called(name, _JUDGE)]
    return next(iter([*(shared if len(shared) == 1 else ()), *named, *usual]), None)


def _texts(
    sheet: Sheet, roles: Mapping[str, list[str]], taken: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Each row's `item`, `wording`, and wording with its sides exchanged; and their columns."""
    table, free = sheet.table, [name for name in sheet.table.names if name not in taken]
    ids = [sheet.options.item, *map(table.find, roles.get("item", [])), sheet.item]
    item = next(filter(None, [*ids, *called(free, *names.ITEM), table.find(KEY)]), None)
    fields = [name for each in roles.get("text", []) if (name := table.find(each))]
    if not fields or len(fields) < len(roles.get("text", [])):
        fields = table.named(sheet.options.text) or called(free, *names.TEXT)[:1]
    if not (fields or item):
        with suppress(InputError):
            fields = find_texts(sheet, taken)
    sides = [name for each in roles.get("sides", []) if (name := table.find(each)) in fields]
    other = dict(zip(sides, reversed(sides), strict=True)) if len(sides) == 2 else {}
    orders = {"wording": fields, "mirrored": [other.get(n, n) for n in fields if other]}
    about = {
        role: tidy_texts(joined_fields(table, order)) if order else table.get()
        for role, order in orders.items()
    }
    items = tidy_ids(table[item]) if item else table.get()
    return pd.DataFrame({"item": items, **about}), [*fields, *filter(None, [item])]


def _judge_and_question(column: str, questions: Sequence[str]) -> tuple[str, str]:
    """Part a heading such as `gpt_fluency`, if one of the questions is named in it."""
    for question in sorted(questions, key=len, reverse=True):
        judge = re.sub(re.escape(question), "", column, flags=re.IGNORECASE)
        if judge != column:
            return judge.strip(" _-.:") or column, question
    return column, ""


def _by_side(table: Table, name: str, pairs: Sequence[Sequence[str]]) -> Cells:
    """The answers, with `first` or `second` where they name the system on that side."""
    answers = table[name]
    for pair in pairs:
        said = folded(answers)
        first, second = (said == folded(table[side]) for side in pair)
        is_name = (first != second) & ~said.str.fullmatch(r"[\d.]*")
        answers = answers.mask(is_name & first, "first").mask(is_name & second, "second")
    return answers
