"""The tables and the figure behind the estimates."""

from collections.abc import Iterator, Sequence

import pandas as pd

from perspectivist.measures.estimates.question import ALL, GROUP, Status
from perspectivist.reporting.blocks import COUNT, Block, Plot, Points, Table, Text
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.numbers import in_cell
from perspectivist.topics.estimates import findings
from perspectivist.topics.estimates.results import Results, Row, called, estimate_in, humans_in

_MOST_DRAWN = 30
_FIGURES = {"Judge alone": "", "Humans alone": "", "Corrected": "", "Worth, in rated texts": COUNT}
_BRACKETS = "Brackets hold 95% intervals."


def blocks(results: Sequence[Results]) -> Iterator[Block]:
    """Each question's tables. Of several questions, also the details that the answer left out."""
    for place, found in enumerate(results, 1):
        if len(results) > 1:
            yield Text(found.title, "heading")
            yield Points([*findings.details(found)])
        if found.status not in (Status.SOUND, Status.ALL_RATED):
            yield Text(f"Do not publish these figures. {findings.obstacle(found)}", "notice")
        yield _by_quantity(found, f"estimates-{place}")
        if len(found.judges) > 1:
            yield _by_judge(found, f"estimates-by-judge-{place}")
        yield from _by_slice(found, f"estimates-by-slice-{place}")
        yield _by_group(found, f"estimates-by-group-{place}")


def _by_quantity(found: Results, name: str) -> Table:
    rows = found.overall[found.overall["judge"] == ALL].to_dict("records")
    caption = (
        f"What the panel would say of all {found.lead['texts']:,} texts, from the "
        f"{found.lead['rated']:,} that it rated and every judge's answers. {_BRACKETS}"
    )
    cells = [(called(row["quantity"]), *_figures(found, row)) for row in rows]
    return Table.of(name, caption, {"Quantity": "", **_FIGURES}, cells)


def _by_judge(found: Results, name: str) -> Table:
    rows = found.overall[found.overall["quantity"] == found.about["quantity"]]
    ranked = rows.sort_values("worth", ascending=False, kind="stable").to_dict("records")
    caption = (
        f"The {called(found.about['quantity'])}, with the help of each judge and of all. Use the "
        f"row “{ALL}”: picking the narrowest interval would overstate the precision. {_BRACKETS}"
    )
    cells = [(row["judge"], *_figures(found, row)) for row in ranked]
    return Table.of(name, caption, {"Judge": "", **_FIGURES}, cells)


def _by_slice(found: Results, name: str) -> Iterator[Block]:
    rows = found.slices[found.slices["slice_of"] != GROUP]
    what = called(found.about["quantity"])
    drawn = rows[rows["status"] == Status.SOUND]
    if 1 < len(drawn) <= _MOST_DRAWN:
        chart = Forest([*drawn["slice"]], {what: _intervals(drawn)}, mark=found.lead["estimate"])
        caption = f"The {what} in each slice, with 95% intervals. The line marks the overall one."
        yield Plot(f"{name}-figure", caption, chart)
    caption = (
        f"The {what} in each slice. A faction's is what its members would say of all the texts. "
        f"Rely only on rows that are sound or all rated. {_BRACKETS}"
    )
    columns = {"Slice": "", "Texts": COUNT, "Rated": COUNT, **_FIGURES, "Status": ""}
    cells = [
        (row["slice"], row["texts"], row["rated"], *_figures(found, row), row["status"])
        for row in rows.to_dict("records")
    ]
    yield Table.of(name, caption, columns, cells)


def _by_group(found: Results, name: str) -> Table:
    rows = found.slices[found.slices["slice_of"] == GROUP].to_dict("records")
    caption = (
        f"The {called(found.about['quantity'])} that each group's members would give all the "
        f"texts. It speaks for them, and not for others like them. {_BRACKETS}{found.rounding}"
    )
    columns = {"Group": "", "Annotators": COUNT, "Corrected": "", "Status": ""}
    cells = [
        (row["slice"], row["annotators"], _cells(found, row)[1], row["status"]) for row in rows
    ]
    return Table.of(name, caption, columns, cells)


def _figures(found: Results, row: Row) -> tuple[str, str, str, float]:
    return found.shown(row, "judge_only"), *_cells(found, row), row["worth"]


def _cells(found: Results, row: Row) -> tuple[str, str]:
    """The humans' figure and the corrected one. They are exact if every text is rated."""
    if row["status"] == Status.ALL_RATED:
        return found.shown(row, "humans_only"), found.shown(row, "estimate")
    spec = found.spec(row["quantity"])
    return in_cell(humans_in(row), spec), in_cell(estimate_in(row), spec)


def _intervals(rows: pd.DataFrame) -> list[list[float]]:
    return [[*estimate_in(row)] for row in rows.to_dict("records")]
