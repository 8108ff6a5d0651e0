"""Making blocks fit to pass on: no real id, no spare digit, and no order that follows the ids."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from dashboards.roster import sorted_by
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    Answers,
    Block,
    Cases,
    Plot,
    Points,
    Roster,
    Table,
    Text,
    mentioned,
    person,
    renamed,
)
from perspectivist.reporting.charts import Forest, Heatmap, Scatter
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.people import People

# A table with one of these headings is about people.
_OF_PEOPLE = {ANNOTATOR, "Attribute", "Group", "Trait"}
# What a table of annotators keeps when their own figures are withheld.
_OF_WORK = {ANNOTATOR, "Dataset", "Question", "Judge", "Ratings", "Ratings tested", "Texts"}
_EVIDENCE, _ITEM = "Evidence", "Item"
_OF_FLAGS = {"Sign of carelessness", "Answers look", _EVIDENCE}
_SOMEBODY = "(an annotator)"
_WITHHELD = "(name withheld)"
_SEVERAL_WITHHELD = re.compile(rf"({re.escape(_WITHHELD)}, )+{re.escape(_WITHHELD)}")
_QUOTED = re.compile(r"(?<!\w)'[^'\n]+'(?!\w)")
_PRECISION = re.compile(r"\.(\d+)([f%g])")
# Five rows follow the ids by chance once in 120 times.
_TELLING_RUN = 5
# A point or a bar is placed to this share of its axis.
_RESOLUTION = 0.01


def redacted(blocks: Iterable[Block], disclosure: Disclosure) -> Iterator[Block]:
    """The blocks of a pseudonymous report, before their mentions get names."""
    for block in blocks:
        if isinstance(block, Text | Points):
            block = _notes_without_ids(block, disclosure.people)
        block = items_without_ids(block, disclosure.people)
        if not disclosure.revealed:
            yield block
        elif mentioned(block):
            yield from _without_figures(block, disclosure.still_named)
        elif not (isinstance(block, Points) and block.is_legend):
            yield block


def as_printed(block: Block, names: Mapping[str, str]) -> Block:
    """A block whose files hold no more than the page shows, with ties in the order of the names."""
    if isinstance(block, Plot):
        return _coarse_plot(block)
    if not isinstance(block, Table | Roster):
        return block
    table = block if isinstance(block, Table) else block.table
    if _OF_PEOPLE.isdisjoint(table.frame):
        return block
    order = np.arange(len(table.frame))
    if ANNOTATOR in table.frame:
        order = _neutral_order(table, names)
    frame = table.frame.iloc[order].reset_index(drop=True)
    for heading, spec in table.formats.items():
        frame[heading] = _as_formatted(frame[heading], spec)
    table = replace(table, frame=frame)
    return table if isinstance(block, Table) else Roster(table)


def without_ids(words: str, ids: Iterable[str]) -> str:
    """A note without these annotators' ids, which may be in the name of a file or of a column.

    An id that could be a word or a number of ours is looked for only between quotation marks, and
    one of a single letter or of up to three digits not at all: it is more likely a rating.
    """
    for who in sorted((each for each in ids if each in words), key=len, reverse=True):
        if len(who) < 2 or (who.isdigit() and len(who) < 4):
            continue
        alone = _alone(who)
        is_wordlike = who.isdigit() or who.replace(" ", "").replace("-", "").isalpha()
        for span in set(_QUOTED.findall(words)) if is_wordlike else {words}:
            words = words.replace(span, alone.sub(_SOMEBODY, span))
    return words


def items_without_ids(block: Block, people: People) -> Block:
    """A table of answers whose items, such as `alice-017`, name nobody. Numbers are left alone."""
    if not isinstance(block, Answers | Roster | Cases) or _ITEM not in block.table.frame:
        return block
    items, masked = block.table.frame[_ITEM], {}
    for item in items.dropna().unique():
        masked[item] = item
        for who in sorted(people.ids_in(item), key=len, reverse=True):
            if len(who) > 2 and not who.isdigit():
                masked[item] = _alone(who).sub(_SOMEBODY, masked[item])
    frame = block.table.frame.assign(**{_ITEM: items.map(masked)})
    return replace(block, table=replace(block.table, frame=frame))


def _alone(who: str) -> re.Pattern[str]:
    """An id that is no part of a longer word or number."""
    return re.compile(rf"(?<![^\W_]){re.escape(who)}(?![^\W_])")


def _notes_without_ids(block: Text | Points, people: People) -> Text | Points:
    if isinstance(block, Points):
        points = [without_ids(point, people.ids_in(point)) for point in block.points]
        return replace(block, points=points)
    if block.tone != "plain":  # Headings and answers are in our own words.
        return block
    return replace(block, words=without_ids(block.words, people.ids_in(block.words)))


def _without_figures(block: Block, still_named: Collection[str]) -> Iterator[Block]:
    """A block that mentions annotators, with nothing left that ties a name to a figure."""
    if isinstance(block, Plot | Answers):
        return
    table = block.table if isinstance(block, Roster) else block
    if isinstance(table, Table) and ANNOTATOR in table.frame:
        if still_named and (_OF_WORK | _OF_FLAGS).issuperset(table.frame):
            yield block
        elif still_named:
            yield _bare(table, _OF_WORK | _OF_FLAGS, is_roster=isinstance(block, Roster))
        elif _EVIDENCE not in table.frame:  # To be in that table is to be flagged.
            yield _bare(table, _OF_WORK, is_roster=isinstance(block, Roster))
        return
    names = {who: person(who) if who in still_named else _WITHHELD for who in mentioned(block)}
    block = renamed(block, names)
    if isinstance(block, Points):
        points = [_SEVERAL_WITHHELD.sub("(names withheld)", each) for each in block.points]
        block = replace(block, points=points)
    yield block


def _bare(table: Table, kept: Collection[str], *, is_roster: bool) -> Block:
    frame = table.frame[[heading for heading in table.frame if heading in kept]]
    formats = {heading: spec for heading, spec in table.formats.items() if heading in kept}
    # The order of the ids is one that `as_printed` turns into that of the pseudonyms.
    frame = frame.sort_values(ANNOTATOR, kind="stable", ignore_index=True)
    bare = Table(table.name, "Every annotator. Their own figures are withheld.", frame, formats)
    return Roster(bare) if is_roster else bare


def _neutral_order(table: Table, names: Mapping[str, str]) -> IntArray:
    """The rows' positions, with those that only their ids put in order sorted by name instead."""
    ids = table.frame[ANNOTATOR].to_numpy(object)
    follows = np.r_[False, ids[1:] >= ids[:-1]]
    run = (~follows).cumsum()
    if run.max(initial=0) <= 1:
        tied = follows
    elif ranking := sorted_by(table):
        values = table.frame.iloc[:, ranking[0]].to_numpy(float, na_value=np.nan)
        same = (values[1:] == values[:-1]) | (np.isnan(values[1:]) & np.isnan(values[:-1]))
        tied = np.r_[False, same]
    else:
        tied = follows & (np.bincount(run)[run] >= _TELLING_RUN)
    return np.lexsort((np.array([names[who] for who in ids], str), (~tied).cumsum()))


def _as_formatted(values: pd.Series, spec: str) -> pd.Series:
    precision = _PRECISION.search(spec)
    if not precision or not pd.api.types.is_float_dtype(values):
        return values
    digits, kind = int(precision[1]), precision[2]
    if kind == "g":
        return values.map(lambda each: float(f"{each:.{digits}g}"), na_action="ignore")
    return values.round(digits + 2 if kind == "%" else digits) + 0.0


def _coarse_plot(plot: Plot) -> Plot:
    """SVG and PDF place each mark to many more digits than an eye can read."""
    chart = plot.chart
    if isinstance(chart, Scatter):
        # The points are drawn in order, which was that of the ids.
        points = pd.DataFrame({"x": _coarse(chart.x), "y": _coarse(chart.y)})
        points = points.sort_values(["x", "y"])
        kinds = None if chart.kinds is None else chart.kinds.iloc[points.index]
        return replace(plot, chart=replace(chart, x=points["x"], y=points["y"], kinds=kinds))
    if isinstance(chart, Forest) and mentioned(plot):
        panels = {title: _coarse(values) for title, values in chart.panels.items()}
        return replace(plot, chart=replace(chart, panels=panels))
    if isinstance(chart, Heatmap):
        return replace(plot, chart=replace(chart, values=chart.values.round(2)))
    return plot


def _coarse(values: object) -> FloatArray:
    numbers = np.array(values, float)
    finite = numbers[np.isfinite(numbers)]
    if not finite.size or not np.ptp(finite):
        return numbers
    return numbers.round(-int(np.floor(np.log10(_RESOLUTION * np.ptp(finite)))))
