"""The findings, in plain words."""

from collections.abc import Iterator, Mapping

import pandas as pd

from perspectivist.errors import counted
from perspectivist.inference.estimation import holm
from perspectivist.inference.signal import nothing_to_tell
from perspectivist.inference.summary import LEVEL
from perspectivist.reporting.blocks import Block, answered
from perspectivist.reporting.findings import ANYTHING, interval
from perspectivist.study.result import Run, tables_of

Tables = Mapping[str, pd.DataFrame]


def findings(run: Run) -> Iterator[Block]:
    """Each question that the data can answer, and what was found."""
    tables = tables_of(run)
    questions = tables["questions"]
    reasons = dict(zip(questions["question"], questions["nothing_to_tell"], strict=True))
    telling = {
        name: table[table["question"].map(reasons) == ""]
        for name, table in tables.items()
        if "question" in table
    }
    found = {
        ANYTHING: nothing_to_tell(reasons),
        "Do they agree with each other?": _on_agreement(telling),
        "Do some rate higher than others?": _on_bias(telling),
        "Do they agree with themselves?": _on_repeats(questions),
        "Do their traits go with their bias?": _on_traits(telling),
    }
    yield from answered(found)


def ordinal_alpha(tables: Tables) -> pd.DataFrame:
    """The questions that have an ordinal α, from the lowest to the highest."""
    alphas = tables.get("alpha", pd.DataFrame(columns=["level", "alpha"]))
    return alphas[alphas["level"] == "ordinal"].dropna(subset="alpha").sort_values("alpha")


def _on_agreement(tables: Tables) -> str:
    if (alphas := ordinal_alpha(tables)).empty:
        return ""
    low, high = (
        f"{r['alpha']:.2f} {interval(None if r.hasnans else (r['ci_low'], r['ci_high']), 2)}"
        for r in (alphas.iloc[0], alphas.iloc[-1])
    )
    first, last = alphas["question"].iloc[[0, -1]]
    span = (
        f"is {low}" if len(alphas) == 1 else f"runs from {low} for “{first}” to {high} for “{last}”"
    )
    return f"Krippendorff's ordinal α {span}, where 0 is chance and 1 is perfect agreement."


def _on_bias(tables: Tables) -> str:
    if (p_values := tables["questions"]["bias_p"]).empty:
        return ""
    if (p := holm(p_values).min()) >= LEVEL:
        return f"There is no evidence of that: their biases could be chance (p = {p:.2g})."
    bias = tables["annotators"].drop_duplicates("annotator")["overall_bias"].dropna()
    return (
        f"Yes. The middle 80% of the {counted(len(bias), 'annotator')} lie between "
        f"{bias.quantile(0.1):+.2f} and {bias.quantile(0.9):+.2f} standard deviations from the "
        f"other raters of their texts. The extremes are {bias.min():+.2f} and {bias.max():+.2f}."
    )


def _on_repeats(questions: pd.DataFrame) -> str:
    if not (repeats := questions["repeats"].sum()):
        return ""
    same = (questions["self_strict"] * questions["repeats"]).sum() / repeats
    return f"Of {counted(repeats, 'repeated rating')}, {same:.0%} are the same as the first."


def _on_traits(tables: Tables) -> str:
    if "trait_bias" not in tables or (found := tables["trait_bias"].dropna()).empty:
        return ""
    top = found.iloc[int(found["r"].abs().argmax())]
    p = min(1, top["p"] * len(found))
    return (
        f"{'Yes' if p < LEVEL else 'There is no evidence of that'}. The strongest of "
        f"{counted(len(found), 'correlation')} is r = {top['r']:.2f}, between “{top['trait']}” and "
        f"the bias on “{top['question']}” (p = {p:.2g}, adjusted for their number)."
    )
