"""Which columns make a text, given those that name the systems.

Two systems may give one output, and one system many. So a text is its prompt, its outputs and
their systems together.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.cells import column
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_called
from perspectivist.readers.gathering import load_parts, sheets_of
from perspectivist.readers.judges.clusters import FEWEST_CLUSTERS, NO_CLUSTERS
from perspectivist.readers.judges.texts import require_columns
from perspectivist.readers.layouts.pairwise import column_pairs, is_by_side
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions, option
from perspectivist.readers.sheet import merge
from perspectivist.readers.system_winners import (
    WINNER,
    Winners,
    is_sorted_by_outcome,
    winners_of,
    with_winner_column,
)
from perspectivist.readers.table import Table

_SHARED = (
    "(source|input|user)?(doc|document|article|conversation|dialog|dialogue|prompt|query|qid"
    "|instruction|context|passage)(id|idx|no|number|name|title|text)?",
    "question(id)?|input|source",
)
_OUTPUT = "(model|system)?(response|answer|output|completion|summary|translation|generation)(text)?"
_ROW = "row number"
# So few of a rater's rows may be about a pair that they did rate again.
_MOST_REPEATS = 0.05


@dataclass(frozen=True)
class SystemColumns:
    """Columns by their headings.

    Attributes:
        systems: One, or those of the first and the second side.
        lengths: For each of `systems`, the output or its length. Empty if they are not known.
        are_lengths_stated: Whether the user named them. An output may be a number too.
        shared: What several outputs respond to, such as a prompt; the likeliest first.
        source: The user's, or its table with numbered rows if nothing else tells them apart.
        options: The user's, with the text and the sides that follow.
        is_high_first: Whether the top of the scale is a win of a pair's first side.
        is_sorted: Whether the systems' columns are the winner's and the loser's.
        notes: The choices made.
    """

    systems: Sequence[str]
    lengths: Sequence[str]
    are_lengths_stated: bool
    shared: Sequence[str]
    source: Any
    options: ReadOptions
    is_high_first: bool = False
    is_sorted: bool = False
    notes: Sequence[str] = ()


def system_columns(
    source: Any,
    options: ReadOptions,
    systems: Sequence[str],
    lengths: Sequence[str],
    cluster: str | None,
    high_wins: str | None = None,
) -> SystemColumns:
    """Settle the columns of the humans' source.

    Raises:
        InputError: If a column is absent, or the options do not fit together.
    """
    _require_counts(systems, lengths, high_wins)
    ledger = Ledger()
    tables = [t for part in load_parts(source, options, ledger).values() for t in part.tables]
    platforms, sheets = zip(*sheets_of(tables, options, Ledger()), strict=True)
    table = merge([*sheets]).table
    require_columns([*systems, *lengths], [table])
    systems, lengths = ([table.find(name) or name for name in some] for some in (systems, lengths))
    stated = table.find(cluster) if cluster not in (None, NO_CLUSTERS) else None
    if len({*systems, stated}) <= len(systems):
        raise InputError(
            f"The column {quote(stated if stated in systems else systems[0])} is named twice. Give "
            "--system each side's column once, and --cluster what several outputs respond to."
        )
    notes, loaded, winners = [], table, Winners(options)
    is_sorted = not any(platforms) and is_sorted_by_outcome(table, systems, options)
    if len(systems) == 2:
        rewritten = None if any(platforms) else with_winner_column(table, systems, options)
        if rewritten is not None:
            table, options = rewritten, options.model_copy(update={"rating": (WINNER,)})
            notes.append("No one column holds the answers, so the headings say which side won.")
        winners = winners_of(table, systems, options, high_wins)
        options = winners.options
    shared, outputs = _few_prompts(table, systems), list[str]()
    # Else the platform or the file of texts says what a text is.
    if not (any(platforms) or options.texts):
        responded_to, outputs, fields = _fields(table, systems, stated, options)
        shared = [*dict.fromkeys([*responded_to, *shared])]
        sides = (outputs or systems) if len(systems) == 2 else []
        if sides:
            _require_readable_winners(table, systems, options)
            _require_side_labels(table, fields, sides, systems, options)
            if not (options.sides or is_sorted or (winners.is_by_column and not outputs)):
                _require_order_of_file(table, systems, sides)
        is_bare = {*fields} == {*systems} or (is_sorted and not _raters(table, options))
        # The numbered table would hide from the receipt any row that loading dropped.
        if is_bare and not ledger.dropped and _lacks_ids(table, systems, options):
            table = table.with_columns({_ROW: column(map(str, range(1, len(table) + 1)))})
            fields = [_ROW, *fields]
            notes.append(
                "No column tells a system's outputs apart, so each row is taken for another."
            )
        options = options.model_copy(update={"text": tuple(fields), "sides": tuple(sides)})
    if table is not loaded:
        source = table.frame(table.headings)
        options = options.model_copy(update={"sheet": None, "encoding": None})
        notes += [f"Rows left out: {rows:,} ({why})." for why, rows in ledger.dropped.items()]
    return SystemColumns(
        systems,
        lengths or outputs,
        bool(lengths),
        shared,
        source,
        options,
        winners.is_high_first,
        is_sorted,
        notes,
    )


def _few_prompts(table: Table, systems: Sequence[str]) -> list[str]:
    """Columns of prompts with too few values for reading to take them for clusters."""
    prompts = [n for n in table.headings if n not in systems and is_called(n, _SHARED[0])]
    return [name for name in prompts if 1 < len(table.sample(name)) < FEWEST_CLUSTERS]


def _fields(
    table: Table, systems: Sequence[str], cluster: str | None, options: ReadOptions
) -> tuple[list[str], list[str], list[str]]:
    """The columns that outputs share, those of the outputs, and all that make a text."""
    texts = table.select(options.text, "--text")
    taken = [*options.annotator, *options.rating, *options.ignore, *options.judges]
    taken = table.named([*taken, *filter(None, [options.question, options.item])])
    free = [name for name in texts or table.names if name not in (*taken, *systems)]
    shared = [name for name in free if is_called(name, _SHARED[0])] or called(free, _SHARED[1])
    outputs = _outputs(table, [name for name in free if name not in shared], systems, options)
    ids = [name for name in called(free, *names.ITEM) if name not in (*shared, *outputs)][:1]
    if ids and not shared and _has_several(table, ids[0], systems):
        shared = ids
    fields = [*(texts or shared), *filter(None, [cluster]), *outputs]
    item = table.named(filter(None, [options.item])) or ids
    if not fields:
        # Else a judge's answer about another output of a system would pass for one about this.
        fields = item
    if len(outputs) < 2 or _share_outputs(table, [*fields, *item], outputs, systems):
        fields = [*fields, *systems]
    return shared, outputs, [*dict.fromkeys(fields)]


def _share_outputs(
    table: Table, fields: Sequence[str], outputs: Sequence[str], systems: Sequence[str]
) -> bool:
    """Whether different systems gave the very same pair of outputs, in either order."""
    fields = [*dict.fromkeys(fields)]
    shown = table.frame([*fields, *systems]).drop_duplicates()
    other = {a: b for pair in (outputs, systems) for a, b in zip(pair, pair[::-1], strict=True)}
    turned = shown[shown[outputs[0]] != shown[outputs[1]]].rename(columns=other)
    return bool(pd.concat([shown, turned]).drop_duplicates().duplicated(fields).any())


def _raters(table: Table, options: ReadOptions) -> list[str]:
    return table.named(options.annotator) or called(table.names, *names.ANNOTATOR)


def _lacks_ids(table: Table, systems: Sequence[str], options: ReadOptions) -> bool:
    """Whether the systems' names stand for several outputs. Ranked arguments, say, have one."""
    if len(systems) == 1:
        return True
    raters = _raters(table, options)
    questions = table.named(filter(None, [options.question]))
    is_repeat = table.frame([*systems, *raters[:1], *questions]).duplicated()
    return bool(is_repeat.mean() > (_MOST_REPEATS if raters else 0))


def _require_counts(systems: Sequence[str], lengths: Sequence[str], high_wins: str | None) -> None:
    if len(systems) not in (1, 2):
        raise InputError(
            f"--system was given {len(systems)} times. Give it once for ratings of single outputs, "
            "or twice for pairs: the first side's column, and then the second's."
        )
    if lengths and len(lengths) != len(systems):
        raise InputError("Give --length once for each --system, in the same order.")
    if high_wins and len(systems) == 1:
        raise InputError("--high-wins is for pairs. If a low rating is best, pass --lowest-first.")


def _outputs(
    table: Table, free: Sequence[str], systems: Sequence[str], options: ReadOptions
) -> list[str]:
    """The column with each system's output, if the file has any."""

    def holds_sentences(name: str) -> bool:
        return bool(column(table.sample(name)).str.contains(r"[^\W\d] ").mean() > 0.5)

    if len(systems) == 1:
        if options.text:
            return called(free, _OUTPUT)[:1] or [*free[-1:]]
        worded = [
            name for name in free if not is_called(name, *names.RATING) or holds_sentences(name)
        ]
        return (called(worded, _OUTPUT) or called(worded, *names.TEXT))[:1]
    pairs = column_pairs(free)
    if not options.text:
        pairs = [pair for pair in pairs if holds_sentences(pair[0]) and not _is_remark(pair[0])]
    outputs = table.select(options.sides, "--sides") or next(iter(pairs), [])
    if [*reversed(systems)] in (outputs, *column_pairs(systems)):
        raise InputError(
            f"--system names the second side first. Give --system {quote(systems[1])} before "
            f"{quote(systems[0])}, or every win would go to the loser."
        )
    return [] if outputs == [*systems] else outputs


def _is_remark(name: str) -> bool:
    return bool(re.search(names.REMARK, names.key(name)))


def _require_order_of_file(table: Table, systems: Sequence[str], sides: Sequence[str]) -> None:
    """Where no heading says which side is the first, --system must agree with the file."""
    if column_pairs(systems) or table.names.index(systems[0]) < table.names.index(systems[1]):
        return
    raise InputError(
        f"The file has {quote(systems[1])} before {quote(systems[0])}, and --system the reverse, "
        "so every win might go to the loser. Give --system in the file's order. Or, if "
        f"{quote(systems[0])} is the first side, confirm it with {option('--sides', *sides)}"
    )


def _has_several(table: Table, ids: str, systems: Sequence[str]) -> bool:
    """Whether most ids come with several systems, or pairs of them, as a prompt's would."""
    first, last = table[systems[0]], table[systems[-1]]
    is_turned = first > last
    rows = pd.DataFrame(
        {"id": table[ids], "low": first.mask(is_turned, last), "high": last.mask(is_turned, first)}
    )
    return bool((rows.drop_duplicates()["id"].value_counts() > 1).mean() > 0.5)


def _require_readable_winners(table: Table, systems: Sequence[str], options: ReadOptions) -> None:
    """A winner's name is read as a side only beside two columns that are headed as a pair."""
    if column_pairs(systems):
        return
    for name in table.named(options.rating) or called(table.names, *names.RATING):
        if ((table[name] == table[systems[0]]) & (table[name] != "")).any():
            raise InputError(
                f"{quote(name)} names the winning system. For that, head {listing(systems)} as a "
                "pair, such as model_a and model_b. Or write first, tie and second."
            )


def _require_side_labels(
    table: Table,
    fields: Sequence[str],
    sides: Sequence[str],
    systems: Sequence[str],
    options: ReadOptions,
) -> None:
    """Labels that name no side are taken for names of systems, and are not turned with a pair."""
    if is_by_side(options.labels):
        return
    if table[systems[0]].isin(options.labels).any():
        raise InputError("Answers that name the winning system need no --labels. Drop it.")
    shown = table.frame(fields).drop_duplicates()
    shown = shown[shown[sides[0]] != shown[sides[1]]]
    if len(shown.merge(shown.rename(columns=dict(zip(sides, reversed(sides), strict=True))))):
        raise InputError(
            f"Some pairs were shown in both orders, and {listing(options.labels)} do not say which "
            "side won. Write the answers as first, tie and second, or as left, tie and right."
        )
