"""The mistakes on the page: their counts by kind, and the texts themselves."""

import json
from collections.abc import Iterator, Sequence

import pandas as pd

from perspectivist.measures.judges.mistakes import Kind
from perspectivist.reporting.blocks import COUNT, SHARE, Block, Cases, Roster, Table, Text
from perspectivist.runs.tables.judges import OVERRULED
from perspectivist.runs.tables.mistakes import MISTAKEN_TEXTS, MISTAKES
from perspectivist.study.result import Run, rows_if_any, table_of
from perspectivist.topics.mistakes.tallies import Tally, judges_by_question, tallies_of
from perspectivist.topics.mistakes.wording import name_of, summary

_MOST_UNPAGED = 15
_STARKEST = "The starkest come first."
_MIRRORED = "If a judge saw a pair in the other order, its answer is mirrored, but not its words."
_EARLIER = (
    "An earlier release stored only the texts on which a judge overrules a united panel. Run "
    "`perspectivist judge` again for all its mistakes."
)


def blocks(run: Run) -> Iterator[Block]:
    """For each question, the kinds of mistake and then every case."""
    ranked, every = judges_by_question(run), tallies_of(run)
    mistakes, texts = rows_if_any(run, MISTAKES), rows_if_any(run, MISTAKEN_TEXTS)
    for number, (dataset, tallies) in enumerate(every.items(), 1):
        suffix = f"-{number}" if len(every) > 1 else ""
        if tallies:
            own, wordings = (table[table["dataset"] == dataset] for table in (mistakes, texts))
            shown = [*_of_question(tallies, own, wordings, suffix)]
        else:
            shown = [*_of_earlier_release(run, dataset, ranked[dataset], suffix)]
        if suffix and shown:
            yield Text(dataset, "heading")
        yield from shown


def _of_question(
    tallies: Sequence[Tally], mistakes: pd.DataFrame, texts: pd.DataFrame, suffix: str
) -> Iterator[Block]:
    yield Text(summary(tallies[0]), "lead")
    kinds = _kinds(tallies[0], f"judge-mistake-kinds{suffix}")
    yield Roster(kinds) if len(kinds.frame) > _MOST_UNPAGED else kinds
    if len(tallies) > 1:
        yield _side_by_side(tallies, f"judge-mistakes-compared{suffix}")
    if len(mistakes):
        caption = f"{_STARKEST} {_MIRRORED}" if texts["side"].any() else _STARKEST
        judges = [tally.judge for tally in tallies]
        yield _cases(f"judge-mistakes{suffix}", caption, judges, mistakes, texts)


def _kinds(tally: Tally, name: str) -> Table:
    kinds = tally.kinds
    columns = {"name": ("People → judge", ""), "texts": ("Texts", COUNT)}
    columns["share"] = ("Share", SHARE)
    caption = (
        f"The mistakes of {tally.judge} by kind. People's answer is the commonest among the raters "
        "without a flag, as in the confusion matrix. A share is of the texts with that answer to "
        "which the judge gave one on the scale."
    )
    if kinds["panel"].hasnans:
        caption += " For a kind without an arrow, it is of all texts."
    if tally.overruled:
        columns["overruled"] = ("Against a united panel", COUNT)
    if tally.close:
        columns["close"] = ("Close to their mean", COUNT)
        caption += " Close is under half a step, or half a band of a long scale."
    totals = kinds["panel"].map(tally.by_panel).astype(float).fillna(tally.texts)
    rows = kinds.assign(name=_names(kinds), share=kinds["texts"] / totals)
    return Table.picked(name, caption, rows, columns)


def _side_by_side(tallies: Sequence[Tally], name: str) -> Table:
    counts = {
        f"By {tally.judge}": tally.kinds["texts"].groupby(_names(tally.kinds), sort=False).sum()
        for tally in tallies
    }
    rows = pd.concat(counts, axis=1, sort=False).fillna(0).astype(int)
    return Table(
        name,
        "Each judge's mistakes by kind, on the same texts.",
        rows.reset_index(names="People → judge"),
        dict.fromkeys(counts, COUNT),
        "The kinds of mistake of every judge",
    )


def _names(rows: pd.DataFrame) -> "pd.Series[str]":
    """The name of each row's kind."""
    keys = rows[["kind", "panel", "answer"]].fillna("")
    names = [name_of(*key) for key in keys.drop_duplicates().itertuples(index=False)]
    codes = keys.groupby([*keys], sort=False).ngroup().to_numpy()
    return pd.Series(pd.array(names, dtype="str")[codes], rows.index)


def _cases(
    name: str, caption: str, judges: Sequence[str], mistakes: pd.DataFrame, texts: pd.DataFrame
) -> Cases:
    places = {judge: place for place, judge in enumerate(judges)}
    mistakes = mistakes.sort_values("judge", key=lambda names: names.map(places), kind="stable")
    votes = {each: _votes_in_words(each) for each in mistakes["votes"].unique()}
    rows = {
        "Judge": mistakes["judge"],
        "Kind": _names(mistakes),
        "Item": mistakes["id"],
        "Votes": mistakes["votes"].map(votes),
        "Answer": mistakes["answer"].fillna(""),
        "As written": mistakes["written"].fillna(""),
        "Against a united panel": mistakes["overruled"],
    }
    fields = {
        str(field): own.set_index("item")["words"].reindex(mistakes["item"]).fillna("").array
        for field, own in texts.groupby("field", sort=False)
    }
    sides = texts[texts["side"] > 0].sort_values("side")["field"].unique()
    table = Table(name, caption, pd.DataFrame(rows).reset_index(drop=True))
    return Cases(table, pd.DataFrame(fields, table.frame.index), tuple(sides))


def _votes_in_words(votes: str) -> str:
    counts: dict[str, int] = json.loads(votes)
    if sum(counts.values()) == 1:
        return next(iter(counts))
    commonest = sorted(counts.items(), key=lambda pair: -pair[1])
    return ", ".join(f"{word} ×{count:,}" for word, count in commonest)


def _of_earlier_release(
    run: Run, dataset: str, judges: Sequence[str], suffix: str
) -> Iterator[Block]:
    rows = table_of(run, OVERRULED)
    rows = rows[rows["dataset"] == dataset]
    if rows.empty:
        return
    votes = rows["votes"].map(json.loads)
    mistakes = rows.assign(
        kind=Kind.DIFFERS.value,
        panel=votes.map(lambda counts: max(counts, key=counts.get)),
        # A text without an id has its wording for an item.
        id=[
            "" if i.split("\n")[0] in t else i
            for i, t in zip(rows["item"], rows["text"], strict=True)
        ],
        written="",
        overruled=True,
    )
    texts = rows.drop_duplicates("item").assign(field="text", side=0, words=lambda t: t["text"])
    yield Text(_EARLIER, "notice")
    yield _cases(f"judge-mistakes{suffix}", _STARKEST, judges, mistakes, texts)
