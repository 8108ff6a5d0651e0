"""Which columns make a text, given those that name the systems.

Two systems may give one output, and one system many. So a text is its prompt, its outputs and
their systems together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.cells import column
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_called
from perspectivist.readers.gathering import load_parts, sheets_of
from perspectivist.readers.judges.clusters import NO_CLUSTERS
from perspectivist.readers.judges.texts import require_columns
from perspectivist.readers.layouts.pairwise import column_pairs, is_by_side
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.sheet import merge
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
        notes: The choices made.
    """

    systems: Sequence[str]
    lengths: Sequence[str]
    are_lengths_stated: bool
    shared: Sequence[str]
    source: Any
    options: ReadOptions
    notes: Sequence[str] = ()


def system_columns(
    source: Any,
    options: ReadOptions,
    systems: Sequence[str],
    lengths: Sequence[str],
    cluster: str | None,
) -> SystemColumns:
    """Settle the columns of the humans' source.

    Raises:
        InputError: If a column is absent, or the options do not fit together.
    """
    _require_counts(systems, lengths)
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
    if any(platforms) or options.texts:
        # The platform or the file of texts says what a text is.
        return SystemColumns(systems, lengths, True, (), source, options)
    shared, outputs, fields = _fields(table, systems, stated, options)
    sides = (outputs or systems) if len(systems) == 2 else []
    notes = []
    # The numbered table would hide from the receipt any row that loading dropped.
    if {*fields} == {*systems} and not ledger.dropped and _lacks_ids(table, systems, options):
        source = table.frame(table.headings).assign(**{_ROW: range(1, len(table) + 1)})
        options = options.model_copy(update={"sheet": None, "encoding": None})
        fields = [_ROW, *fields]
        notes.append("No column tells a system's outputs apart, so each row is taken for another.")
    if sides:
        _require_readable_winners(table, systems, options)
        _require_side_labels(table, [n for n in fields if n != _ROW], sides, systems, options)
    options = options.model_copy(update={"text": tuple(fields), "sides": tuple(sides)})
    return SystemColumns(systems, lengths or outputs, bool(lengths), shared, source, options, notes)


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
    if not fields:
        # Else a judge's answer about another output of a system would pass for one about this.
        fields = table.named(filter(None, [options.item])) or ids
    if len(outputs) < 2:
        fields = [*fields, *systems]
    return shared, outputs, [*dict.fromkeys(fields)]


def _lacks_ids(table: Table, systems: Sequence[str], options: ReadOptions) -> bool:
    """Whether the systems' names stand for several outputs. Ranked arguments, say, have one."""
    if len(systems) == 1:
        return True
    raters = table.named(options.annotator) or called(table.names, *names.ANNOTATOR)
    questions = table.named(filter(None, [options.question]))
    is_repeat = table.frame([*systems, *raters[:1], *questions]).duplicated()
    return bool(is_repeat.mean() > (_MOST_REPEATS if raters else 0))


def _require_counts(systems: Sequence[str], lengths: Sequence[str]) -> None:
    if len(systems) not in (1, 2):
        raise InputError(
            f"--system was given {len(systems)} times. Give it once for ratings of single outputs, "
            "or twice for pairs: the first side's column, and then the second's."
        )
    if lengths and len(lengths) != len(systems):
        raise InputError("Give --length once for each --system, in the same order.")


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
    pairs = [pair for pair in column_pairs(free) if options.text or holds_sentences(pair[0])]
    outputs = table.select(options.sides, "--sides") or next(iter(pairs), [])
    if [*reversed(systems)] in (outputs, *column_pairs(systems)):
        raise InputError(
            f"--system names the second side first. Give --system {quote(systems[1])} before "
            f"{quote(systems[0])}, or every win would go to the loser."
        )
    return [] if outputs == [*systems] else outputs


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
