"""The answers that a panel's ratings give, in plain words."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from perspectivist.errors import counted
from perspectivist.experiments.panel import on_people, wording
from perspectivist.experiments.panel.results import Panel, panels_of
from perspectivist.people.flags import TOO_FEW
from perspectivist.people.texts import AGREED, DIVIDED, FEWEST_VOTES, KINDS, UNCLEAR
from perspectivist.reporting.blocks import Block, Points, Text
from perspectivist.study.result import Run

# With more datasets than this, an answer sums them up.
MOST_SPELT_OUT = 3
# Krippendorff's own thresholds.
RELIABLE, TENTATIVE = 0.8, 0.667


def findings(run: Run) -> Iterator[Block]:
    """Each question about the labels, the people and the texts, with its answer."""
    if not (panels := panels_of(run)):
        return
    ordered = [each for each in panels if each.scale.has_order]
    several = len(panels) > 1
    yield from _answer("How good are the labels?", panels, _labels, _all_labels, named=True)
    yield from _answer(
        "Is anyone careless?", panels, on_people.flags, on_people.all_flags, named=several
    )
    yield from on_people.flagged(panels)
    known = ordered and all(wording.harsh_side(each.scale) for each in ordered)
    question = "Is anyone harsh or lenient?" if known else "Does anyone rate higher or lower?"
    yield from _answer(question, ordered, on_people.leanings, on_people.all_leanings, named=several)
    question = "Do some see things differently?"
    yield from _answer(question, panels, on_people.factions, on_people.all_factions, named=several)
    if not several and len(panels[0].factions):
        yield Points(wording.factions(panels[0]))
    yield from _answer("Which texts are contested?", panels, _texts, _all_texts, named=several)


def _answer(
    question: str,
    panels: Sequence[Panel],
    of_one: Callable[[Panel], str],
    of_many: Callable[[Sequence[Panel]], str],
    *,
    named: bool,
) -> Iterator[Block]:
    if len(panels) > MOST_SPELT_OUT:
        answers = [of_many(panels)]
    else:
        answers = [f"On “{each.title}”, " * named + of_one(each) for each in panels]
    yield from [Text(question, "heading")] * bool(answers)
    yield from (Text(wording.sentence(each), "lead") for each in answers)


def _alpha(about: pd.Series) -> str:
    bounds = f" (95% interval {about['ci_low']:z.2f} to {about['ci_high']:z.2f})"
    return f"{about['alpha']:z.2f}" + bounds * bool(pd.notna(about["ci_low"]))


def _labels(panel: Panel) -> str:
    about = panel.about
    if pd.isna(about["ci_low"]):
        return on_people.UNKNOWN
    if about["ci_low"] >= RELIABLE:
        verdict = "the annotators agree well, so a single rating is a dependable label"
    elif about["ci_high"] < TENTATIVE:
        verdict = "a single rating is not a dependable label"
    elif about["ci_low"] >= TENTATIVE:
        verdict = "a single rating is a fair label"
    else:
        verdict = "a single rating may or may not be dependable"
    said = (
        f"{verdict}. Krippendorff's {about['level']} α is {_alpha(about)}, where 0 is chance, 1 is "
        f"perfect and {RELIABLE} is usually asked for."
    )
    if pd.notna(about["same"]):
        said += (
            f" Two raters of a text give the same answer {about['same']:.0%} of the time, against "
            f"{about['same_by_chance']:.0%} by chance."
        )
    if about["alpha_unflagged"] - about["alpha"] >= 0.015:
        said += f" Without the flagged annotators, α is {about['alpha_unflagged']:z.2f}."
    return said


def _all_labels(panels: Sequence[Panel]) -> str:
    known = [each for each in panels if pd.notna(each.about["ci_low"])]
    if not known:
        return on_people.UNKNOWN
    low, high = (pick(known, key=lambda each: each.about["alpha"]) for pick in (min, max))
    weak = sum(each.about["ci_high"] < TENTATIVE for each in known)
    return (
        f"Krippendorff's α, for which 0 is chance and 1 is perfect, runs from {_alpha(low.about)} "
        f"on “{low.title}” to {_alpha(high.about)} on “{high.title}”. On {weak} of {len(known)} "
        f"it is clearly below {TENTATIVE}, so that a single rating is not a dependable label."
    )


def _kind_counts(counts: pd.Series, lines: str) -> str:
    if not (known := int(counts.sum() - counts[TOO_FEW])):
        return f"no text has {FEWEST_VOTES} ratings, so there are too few to tell."
    said = f"the raters agree on {counts[AGREED]:,} of {counted(known, 'text')}."
    if divided := counts[DIVIDED]:
        said += f" On {divided:,} they divide along {lines}."
    if unclear := counts[UNCLEAR]:
        said += f" On {unclear:,} they differ in no known pattern: the text may be unclear."
    few = counts[TOO_FEW]
    return said + f" Another {few:,} have too few ratings to tell." * bool(few)


def _texts(panel: Panel) -> str:
    leans = (panel.people["leans"] != "").any()
    lines = ["factions"] * bool(len(panel.factions)) + ["their usual leanings"] * int(leans)
    return _kind_counts(panel.about[[*KINDS]], " or ".join(lines))


def _all_texts(panels: Sequence[Panel]) -> str:
    counts = pd.DataFrame([each.about[[*KINDS]] for each in panels]).sum()
    return f"Counting a text once for each question, {_kind_counts(counts, 'factions or leanings')}"
