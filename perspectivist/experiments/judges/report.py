"""The figures and tables of the report on judges."""

import json
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from perspectivist.errors import quote
from perspectivist.experiments.judges import portraits, tables
from perspectivist.experiments.judges.findings import answers
from perspectivist.experiments.judges.results import Results, results_of, with_interval
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    COUNT,
    P_VALUE,
    SHARE,
    Block,
    Plot,
    Quote,
    Quotes,
    Roster,
    Section,
    Table,
    section,
)
from perspectivist.reporting.charts import Forest
from perspectivist.study.result import Run

_JUDGE = {"judge": ("Judge", "")}
_MEASURES = {
    "accuracy": "Matches a rating",
    "majority": "Matches the others' majority",
    "decided": "Matches where neither says tie",
    "kappa": "Cohen's κ with a rating",
    "correlation": "Correlation with the others' mean",
    "rmse": "RMSE against a rating",
}
_YES_NO = {True: "yes", False: "no"}
_MOST_QUOTED, _MOST_STRAYS, _MOST_UNFOLDED = 8, 10, 12


def sections(run: Run) -> Iterator[Section]:
    """The figures and tables behind the findings."""
    every = results_of(run)
    for number, found in enumerate(every, 1):
        parts = {
            "test": ("The alternative annotator test", _test(found)),
            "judge-agreement": ("Agreement with the humans", _agreement(found)),
            "served": ("Whom the judges serve", _served(found)),
            "habits": ("The judges' habits", _habits(found)),
        }
        if len(every) == 1:
            for key, (title, blocks) in parts.items():
                yield from section(key, title, blocks)
            continue
        shown = (
            _numbered(b, number)
            for _, some in parts.values()
            for b in some
            if not isinstance(b, Plot)
        )
        yield from section(f"question-{number}", found.about["question"], [*answers(found), *shown])


def _numbered(block: Block, number: int) -> Block:
    """A block whose exported file does not replace that of another question."""
    if isinstance(block, Roster):
        return replace(block, table=replace(block.table, name=f"{block.table.name}-{number}"))
    return (
        replace(block, name=f"{block.name}-{number}")
        if isinstance(block, Table | Quotes)
        else block
    )


def _test(found: Results) -> Iterator[Block]:
    judges = found.tables[tables.JUDGES]
    columns = _JUDGE | {
        "verdict": ("Passes", ""),
        "winning_rate": ("Winning rate", ".2f"),
        "advantage": ("Advantage probability", ""),
    }
    if judges["missing"].any():
        columns |= {"strict_winning_rate": ("Winning rate*", ".2f"), "strict": ("Advantage*", "")}
    columns |= {
        n: (n.capitalize().replace("_", " "), COUNT) for n in ("answered", "missing", "off_scale")
    }
    shown = judges.assign(
        verdict=judges["passes"].map(_YES_NO),
        advantage=[with_interval(each, "advantage_probability") for each in found.judges],
        strict=[with_interval(each, "strict_advantage_probability") for each in found.judges],
    )
    caption = (
        "The winning rate is the share of annotators whom the judge may replace; it passes at 0.5. "
        "The advantage probability is how often it does at least as well as an annotator."
    ) + " *With missing answers counted as lost." * bool(judges["missing"].any())
    yield Table.picked("judges", caption, shown, columns)
    if len(rates := found.tables[tables.ALLOWANCES]):
        wide = rates.pivot(index="judge", columns="epsilon", values="winning_rate")
        yield Table.picked(
            "epsilon",
            "The winning rate at each allowance ε for the judge's lower cost. The test's authors "
            "suggest 0.1 against crowd workers, 0.15 against skilled annotators and 0.2 against "
            "experts. Choose by your raters, not by the result.",
            wide.loc[rates["judge"].unique()].rename(columns=str).reset_index(),
            _JUDGE | {str(each): (f"ε = {each:g}", ".2f") for each in wide},
        )
    yield Table.of(
        "judge-pairs",
        "Differences in advantage probability, with missing answers as lost. P is Holm-adjusted.",
        {"Judge": "", "Against": "", "Lead": "", "p": P_VALUE},
        (
            (e["first"], e["second"], with_interval(e, "difference", ".3f"), e["p"])
            for e in found.rows(tables.PAIRS)
        ),
        "Each pair of judges",
    )


def _agreement(found: Results) -> Iterator[Block]:
    every = found.tables[tables.AGREEMENT]
    own = every[every["measure"] == found.measure].dropna(subset="difference")
    is_alone = bool(every["human"].isna().all())
    if len(own):
        axis = f"{'κ' if found.is_exact else 'Correlation'}, less a human's"
        chart = Forest(
            [*own["judge"]], {axis: own[["difference", "difference_low", "difference_high"]]}
        )
        caption = "Right of the line, a judge agrees with the humans more than one of them does."
        yield Plot("judge-agreement", caption, chart)
    yield Table.of(
        "judge-agreement",
        "Each judge beside a human, on the same ratings, with 95% intervals over the texts."
        + " Too few texts have two raters: a judge is compared with single ratings." * is_alone,
        dict.fromkeys(["Judge", "Measure", "Its score", "A human's", "Difference"], ""),
        (
            (
                row["judge"],
                title,
                *(with_interval(row, n) for n in ("score", "human", "difference")),
            )
            for name, title in _MEASURES.items()
            for row in found.rows(tables.AGREEMENT, measure=name)
        ),
        "Every measure of agreement" * (len(every) > _MOST_UNFOLDED),
    )


def _compared(
    found: Results, name: str, caption: str, rows: pd.DataFrame, columns: dict[str, tuple[str, str]]
) -> Table:
    """A table whose last columns set the judge's closeness beside the humans'."""
    what, spec = ("matches", SHARE) if found.is_exact else ("RMSE", ".2f")
    closeness = {"judge_loss": f"Judge: {what}", "human_loss": f"Humans: {what}"}
    shown = rows.assign(**{each: found.closeness(rows[each]) for each in closeness if each in rows})
    return Table.picked(
        name, caption, shown, columns | {k: (v, spec) for k, v in closeness.items()}
    )


def _served(found: Results) -> Iterator[Block]:
    if rows := found.rows(tables.GROUPS):
        groups = found.tables[tables.GROUPS].assign(
            group=[*map(portraits.group_name, rows)],
            near=[with_interval(each, "nearness", "+.3f") for each in rows],
        )
        columns = {"group": ("Group", "")} | _JUDGE | {"annotators": ("Annotators", COUNT)}
        columns |= {"near": ("Nearness", ""), "p": ("p", P_VALUE)}
        caption = (
            "Nearness is how much lower the judge's loss is for a group than for the other groups, "
            "on the same texts and with each group's own noise taken off. P is adjusted, and small "
            "only if a group's greater care cannot explain the difference."
        )
        yield _compared(found, "judge-groups", caption, groups, columns)
    people = (
        found.tables[tables.PEOPLE].dropna(subset="gap").sort_values("gap_low", ascending=False)
    )
    if len(people):
        columns = {"annotator": (ANNOTATOR, "")} | _JUDGE | {"items": ("Texts", COUNT)}
        columns |= {"advantage": ("Judge's advantage", ".2f"), "wins": ("May replace", "")}
        caption = (
            "How close the judge is to each annotator, beside the other raters of their texts. "
            "Those whom it most clearly serves worse come first."
        )
        shown = people.assign(wins=people["wins"].map(_YES_NO))
        yield Roster(_compared(found, "judge-annotators", caption, shown, columns))


def _habits(found: Results) -> Iterator[Block]:
    judges = found.tables[tables.JUDGES]
    columns = _JUDGE | {"united": ("United texts", COUNT), "overruled": ("Overruled", COUNT)}
    caption = "Of the texts that unite the panel, how many each judge overrules."
    if judges["leaning"].notna().any() and not found.is_exact:
        judges = judges.assign(above=[with_interval(e, "leaning", "+.2f") for e in found.judges])
        columns["above"] = ("Rates above the humans by", "")
    yield Table.picked("judge-habits", caption, judges, columns)
    yield _compared(
        found,
        "contested",
        "The judge and each human in turn against the other raters, where those are united or not.",
        found.tables[tables.CONSENSUS],
        _JUDGE | {"kind": ("The others", ""), "texts": ("Texts", COUNT)},
    )
    yield Table.picked(
        "judge-answers",
        "How often each answer was given, on the texts that the judge answered.",
        found.tables[tables.SHARES],
        _JUDGE
        | {
            "answer": ("Answer", ""),
            "share": ("By the judge", SHARE),
            "human_share": ("By the humans", SHARE),
        },
        "The answers that each judge gives",
    )
    if len(strays := found.tables[tables.STRAYS]):
        columns = _JUDGE | {"answer": ("Answer", ""), "times": ("Times", COUNT)}
        caption = "The commonest answers that are unreadable or off the humans' scale."
        yield Table.picked(
            "off-scale", caption, strays.groupby("judge").head(_MOST_STRAYS), columns
        )
    for number, judge in enumerate(found.judges, 1):
        name, rows = judge["judge"], found.tables[tables.OVERRULED]
        rows = rows[rows["judge"] == name].head(_MOST_QUOTED) if len(rows) else rows
        quotes = [
            Quote(
                row["text"],
                {"The humans": json.loads(row["votes"])},
                f"{name} answered {quote(row['answer'])}."
                + f" Item {row['item']}." * (row["item"].split("\n")[0] not in row["text"]),
            )
            for row in rows.to_dict("records")
        ]
        caption = (
            f"Where {name} overrules a united panel: the starkest {len(quotes)} of "
            f"{judge['overruled']:,}. {tables.OVERRULED}.parquet has them all."
        )
        yield Quotes(
            f"overruled-{number}",
            caption,
            quotes,
            f"Where {name} overrules a united panel" * (number > 1),
        )
