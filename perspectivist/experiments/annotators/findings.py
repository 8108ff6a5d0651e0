"""The findings, in plain words."""

from collections.abc import Iterator, Mapping

import pandas as pd

from perspectivist.errors import counted
from perspectivist.experiments.labels import report as labels
from perspectivist.experiments.panel import report as panel
from perspectivist.experiments.panel.measure import PANELS
from perspectivist.inference.signal import nothing_to_tell
from perspectivist.inference.summary import LEVEL
from perspectivist.reporting.blocks import Block, answered
from perspectivist.reporting.findings import ANYTHING
from perspectivist.reporting.provenance import titles
from perspectivist.study.result import Run, manifest_of, tables_of

Tables = Mapping[str, pd.DataFrame]


def titled_tables(run: Run) -> Tables:
    """A run's tables, with each question under the name that the report's sentences give it."""
    tables = tables_of(run)
    names = tables[PANELS].set_index("question")["dataset"].map(titles(manifest_of(run)))
    return {
        name: table.assign(question=table["question"].map(names)) if "question" in table else table
        for name, table in tables.items()
    }


def findings(run: Run) -> Iterator[Block]:
    """Each question that the data can answer, and what was found."""
    tables = titled_tables(run)
    questions = tables["questions"]
    reasons = dict(zip(questions["question"], questions["nothing_to_tell"], strict=True))
    telling = {
        name: table[table["question"].map(reasons) == ""]
        for name, table in tables.items()
        if "question" in table
    }
    yield from answered({ANYTHING: nothing_to_tell(reasons)})
    yield from (*panel.findings(run), *labels.findings(run))
    yield from answered(
        {
            "Do they agree with themselves?": _on_repeats(questions),
            "Do their traits go with their bias?": _on_traits(telling),
        }
    )


def _on_repeats(questions: pd.DataFrame) -> str:
    repeats = questions["repeats"].sum()
    if not repeats:
        return ""
    same = (questions["self_strict"] * questions["repeats"]).sum() / repeats
    return f"Of {counted(repeats, 'repeated rating')}, {same:.0%} are the same as the first."


def _on_traits(tables: Tables) -> str:
    found = tables.get("trait_bias", pd.DataFrame()).dropna()
    if found.empty:
        return ""
    top = found.iloc[int(found["r"].abs().argmax())]
    p = min(1, top["p"] * len(found))
    verdict = "There is no evidence of that"
    if p < LEVEL:
        verdict = "Yes"
    return (
        f"{verdict}. The strongest of "
        f"{counted(len(found), 'correlation')} is r = {top['r']:.2f}, between “{top['trait']}” and "
        f"the bias on “{top['question']}” (p = {p:.2g}, adjusted for their number)."
    )
