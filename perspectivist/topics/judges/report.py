"""The figures and tables of the report on judges."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from perspectivist.reporting.blocks import (
    ANNOTATOR,
    COUNT,
    P_VALUE,
    SHARE,
    Block,
    Plot,
    Roster,
    Section,
    Table,
    section,
)
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.numbers import in_cell
from perspectivist.runs.tables import judges as tables
from perspectivist.stats.estimate import Estimate
from perspectivist.study.result import Run
from perspectivist.topics.judges import portraits
from perspectivist.topics.judges.findings import answers
from perspectivist.topics.judges.results import Results, Row, cell, results_of
from perspectivist.topics.judges.verdicts import word_of

_JUDGE = {"judge": ("Judge", "")}
_MEASURES = {
    "accuracy": "Matches a rating",
    "majority": "Matches the others' majority",
    "decided": "Matches where neither says tie",
    "kappa": "Cohen's κ with a rating",
    "correlation": "Correlation with the other raters",
    "rmse": "RMSE against a rating",
}
_WON = {True: "won", False: "not won"}
_MOST_CONFUSED = 12
_MOST_STRAYS, _MOST_UNFOLDED = 10, 12


def sections(run: Run) -> Iterator[Section]:
    """The figures and tables behind the findings."""
    every = results_of(run)
    for number, found in enumerate(every, 1):
        parts = {
            "test": ("The verdict on each judge", _test(found)),
            "recall": ("The answers that a judge finds", _recall(found)),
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
    return replace(block, name=f"{block.name}-{number}") if isinstance(block, Table) else block


def _test(found: Results) -> Iterator[Block]:
    judges = found.tables[tables.JUDGES]
    columns = _JUDGE | {"verdict": ("Verdict", ""), "reason": ("Reason", "")}
    caption = "The judges, the best first."
    if judges["loss"].notna().any():
        columns["closeness"] = ("Matches" if found.is_exact else "RMSE", "")
        caption += " A missing or unreadable answer counts as the worst. Intervals are 95%."
    if not found.is_single:
        columns |= {
            "winning_rate": ("Winning rate", ".2f"),
            "advantage": ("Advantage probability", ""),
        }
        caption += (
            " The winning rate is the share of annotators against whom the judge holds its own in "
            "the published test. A yes needs 0.5, and more besides. The advantage probability is "
            "how often it does at least as well as an annotator."
        )
        if judges["missing"].any():
            caption += " *With missing answers counted as lost."
            columns |= {
                "strict_winning_rate": ("Winning rate*", ".2f"),
                "strict": ("Advantage*", ""),
            }
    columns |= {
        n: (n.capitalize().replace("_", " "), COUNT) for n in ("answered", "missing", "off_scale")
    }
    shown = judges.assign(
        verdict=[*map(word_of, found.judges)],
        closeness=[_closeness(found, each) for each in found.judges],
        advantage=[cell(each, "advantage_probability") for each in found.judges],
        strict=[cell(each, "strict_advantage_probability") for each in found.judges],
    )
    yield Table.picked("judges", caption, shown, columns)
    if len(found.tables[tables.ALLOWANCES]):
        yield _allowances(found.tables[tables.ALLOWANCES])
    yield _pairs(found)


def _closeness(found: Results, judge: Row) -> str:
    loss = Estimate.in_row(judge, "loss")
    if found.is_exact:
        return in_cell(loss.scaled(-1, offset=1), ".1%")
    return in_cell(Estimate(*np.sqrt(loss)))


def _pairs(found: Results) -> Table:
    pairs, rows = found.tables[tables.PAIRS], found.rows(tables.PAIRS)
    lead, measure = "lead", "the share of matches" if found.is_exact else "mean squared error"
    if pairs["lead"].isna().all():
        lead, measure = "difference", "advantage probability"  # An earlier release's test.
    caption = f"Leads in {measure}. Intervals are 95%, and P is Holm-adjusted."
    columns = {"first": ("Judge", ""), "second": ("Against", ""), "shown": ("Lead", "")}
    columns["p"] = ("p", P_VALUE)
    if pairs["mcnemar_p"].notna().any():
        columns["only_first"] = ("Only the judge is right", COUNT)
        columns["only_second"] = ("Only the other is", COUNT)
        columns["mcnemar_p"] = ("McNemar's p", P_VALUE)
        caption += " McNemar's is not adjusted, and takes the texts for independent."
    shown = pairs.assign(shown=[cell(row, lead, ".3f") for row in rows])
    folded = "Each pair of judges" if len(pairs) > _MOST_UNFOLDED else ""
    return Table.picked("judge-pairs", caption, shown, columns, folded)


def _allowances(rates: pd.DataFrame) -> Table:
    cells = rates["winning_rate"].map("{:.2f}".format)
    if rates["verdict"].notna().all():
        cells += ": " + rates["verdict"]
    wide = rates.assign(cell=cells).pivot(index="judge", columns="epsilon", values="cell")
    return Table.picked(
        "epsilon",
        "The winning rate and the verdict at each allowance ε for the judge's lower cost. The "
        "test's authors suggest 0.1 against crowd workers, 0.15 against skilled annotators and 0.2 "
        "against experts. Choose by your raters, not by the result.",
        wide.loc[rates["judge"].unique()].rename(columns=str).reset_index(),
        _JUDGE | {str(each): (f"ε = {each:g}", "") for each in wide},
    )


def _recall(found: Results) -> Iterator[Block]:
    shares = {"recall": "Recall", "human_recall": "A human's recall"}
    shares |= {"precision": "Precision", "human_precision": "A human's precision"}
    caption = (
        "Recall is the share of the texts with an answer that the judge gives it to. Precision is "
        "the share of its uses of that answer that are right. Intervals are 95%."
    )
    columns = _JUDGE | {
        "answer": ("Answer", ""),
        "texts": ("Texts", COUNT),
        "found": ("Found", COUNT),
    }
    if found.is_single:
        columns |= {name: (shares[name], "") for name in ("recall", "precision")}
    else:
        columns |= {name: (title, "") for name, title in shares.items()}
        columns["p_holm"] = ("p", P_VALUE)
        caption += (
            " A rater is left out, and both they and the judge are held to the other raters' "
            "commonest answer. P tests for a recall below the humans', with Holm's correction."
        )
    rows = found.rows(tables.RECALL)
    cells = {name: [cell(row, name, SHARE) for row in rows] for name in shares}
    yield Table.picked(
        "judge-recall", caption, found.tables[tables.RECALL].assign(**cells), columns
    )
    yield from _confusion(found)


def _confusion(found: Results) -> Iterator[Block]:
    confusion = found.tables[tables.CONFUSION]
    if confusion.empty:
        return
    caption = "The confusion matrix: texts by the whole panel's commonest answer and the judge's."
    reference, shares = "The panel", {"share": ("By the judge", SHARE)}
    if found.is_single:
        caption = "The confusion matrix: texts by the human's answer and the judge's."
        reference = "The human"
    else:
        shares["human_share"] = ("By a human", SHARE)
    answers = [*dict.fromkeys([*confusion["panel"], *confusion["answer"]])]
    if len(answers) <= _MOST_CONFUSED:
        counts = confusion.pivot_table("texts", ["judge", "panel"], "answer", "sum", 0, sort=False)
        rows = counts.reindex(columns=answers, fill_value=0).reset_index(allow_duplicates=True)
        headings = {"Judge": "", reference: ""} | {f"Said {each}": COUNT for each in answers}
        yield Table.of("judge-confusion", caption, headings, rows.itertuples(index=False))
    yield Table.picked(
        "judge-confusion-cells",
        f"{caption} The shares have the same reference as recall.",
        confusion,
        _JUDGE
        | {"panel": (reference, ""), "answer": ("Answer", ""), "texts": ("Texts", COUNT)}
        | shares,
        "Each cell of the confusion matrix",
    )


def _agreement(found: Results) -> Iterator[Block]:
    every = found.tables[tables.AGREEMENT]
    if every.empty:
        return
    own = every[every["measure"] == found.measure].dropna(subset="difference")
    if len(own):
        axis = f"{'κ' if found.is_exact else 'Correlation'}, less a human's"
        chart = Forest(
            [*own["judge"]], {axis: own[["difference", "difference_low", "difference_high"]]}
        )
        caption = "Right of the line, a judge agrees with the humans more than one of them does."
        yield Plot("judge-agreement", caption, chart)
    caption, folded = "Each judge beside a human, on the same ratings, with 95% intervals.", ""
    scores = {"score": "Its score", "human": "A human's", "difference": "Difference"}
    if every["human"].isna().all():
        caption = "Each judge against single ratings, with 95% intervals."
        scores = {"score": scores["score"]}
    if len(every) > _MOST_UNFOLDED:
        folded = "Every measure of agreement"
    yield Table.of(
        "judge-agreement",
        caption,
        dict.fromkeys(["Judge", "Measure", *scores.values()], ""),
        (
            (
                row["judge"],
                title,
                *(cell(row, n) for n in scores),
            )
            for name, title in _MEASURES.items()
            for row in found.rows(tables.AGREEMENT, measure=name)
        ),
        folded,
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
    rows = found.rows(tables.GROUPS)
    if rows:
        groups = found.tables[tables.GROUPS].assign(
            group=[*map(portraits.group_name, rows)],
            near=[cell(each, "nearness", "+.3f") for each in rows],
        )
        columns = {"group": ("Group", "")} | _JUDGE | {"annotators": ("Annotators", COUNT)}
        columns |= {"near": ("Nearness", ""), "p": ("p", P_VALUE)}
        caption = (
            "Nearness is how much lower the judge's loss is for a group than for the other groups, "
            "on the same texts and with each group's own noise taken off. P is adjusted, and small "
            f"only if a group's greater care cannot explain the difference.{found.rounding}"
        )
        yield _compared(found, "judge-groups", caption, groups, columns)
    people = found.tables[tables.PEOPLE]
    if len(people) and people["gap"].notna().any():
        people = people.dropna(subset="gap").sort_values("gap_low", ascending=False)
        columns = {"annotator": (ANNOTATOR, "")} | _JUDGE | {"items": ("Texts", COUNT)}
        columns |= {"advantage": ("Judge's advantage", ".2f"), "wins": ("Published test", "")}
        caption = (
            "How close the judge is to each annotator, beside the other raters of their texts. "
            "Those whom it most clearly serves worse come first."
        )
        shown = people.assign(wins=people["wins"].map(_WON))
        yield Roster(_compared(found, "judge-annotators", caption, shown, columns))


def _habits(found: Results) -> Iterator[Block]:
    judges = found.tables[tables.JUDGES]
    columns = _JUDGE | {"united": ("United texts", COUNT), "overruled": ("Overruled", COUNT)}
    caption = (
        "Of the texts that unite the whole panel, how many each judge answered and overrules. An "
        "answer that is unreadable or off the scale overrules it."
    )
    if found.is_single:
        columns, caption = {**_JUDGE}, "How far each judge's answers lie above the human's."
    if judges["leaning"].notna().any() and not found.is_exact:
        judges = judges.assign(above=[cell(e, "leaning", "+.2f") for e in found.judges])
        columns["above"] = ("Rates above the humans by", "")
    if len(columns) > 1:
        yield Table.picked("judge-habits", caption, judges, columns)
    consensus = found.tables[tables.CONSENSUS]
    yield _compared(
        found,
        "contested",
        "Each human is left out in turn, and they and the judge are held to the other raters. "
        "Whether those agree depends on who is left out, so this counts ratings and not texts.",
        consensus.assign(kind=consensus["kind"].map(portraits.OTHERS)),
        _JUDGE | {"kind": ("The others", ""), "share": ("Ratings", SHARE)},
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
    strays = found.tables[tables.STRAYS]
    if len(strays):
        columns = _JUDGE | {"answer": ("Answer", ""), "times": ("Times", COUNT)}
        caption = "The commonest answers that are unreadable or off the humans' scale."
        yield Table.picked(
            "off-scale", caption, strays.groupby("judge").head(_MOST_STRAYS), columns
        )
