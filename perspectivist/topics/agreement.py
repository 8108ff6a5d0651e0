"""How good are the labels?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from perspectivist.data.collection import Collection
from perspectivist.measures.annotators.flags import COPIED
from perspectivist.measures.panel_agreement import Agreement, panel_agreement
from perspectivist.reporting import silences
from perspectivist.reporting.blocks import (
    COUNT,
    SHARE,
    Action,
    Block,
    Headline,
    Plot,
    Section,
    Table,
    Urgency,
    section,
)
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.numbers import interval, number, with_interval
from perspectivist.runs.tables.panel import ALPHA, PANELS
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.seeds import generator
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Topic
from perspectivist.topics.panels import QUESTION_COLUMN, UNKNOWN, Panel, answer_over, panels_of

# Krippendorff's own thresholds.
RELIABLE, TENTATIVE = 0.8, 0.667

_WORTH_SAYING = 0.015
_MOST_CODES = 20
_MOST_DRAWN, _MOST_ON_THE_FIRST_SCREEN = 60, 8
_PLAIN_FIELDS = ("level", "alpha_unflagged", "same", "same_by_chance", "kappa", "tau")


class LabelQuality(Topic):
    """Krippendorff's α, and whether it lets a single rating stand as a label."""

    name = "agreement"
    tables = (PANELS, ALPHA)

    def measure(self, subject: Subject) -> Iterator[Output]:
        counted = subject.ratings.annotators.names[subject.assessment.is_counted]
        rng = generator(subject.seed, "alpha")
        agreement, alphas = panel_agreement(subject.assessment, counted, rng)
        row = {name: getattr(agreement, name) for name in _PLAIN_FIELDS}
        row |= agreement.alpha.columns("alpha", "ci")
        yield Rows.one(PANELS, row | {"nothing_to_tell": silences.reason(subject.silence)})
        yield Rows(ALPHA, alphas)

    def answer(self, run: Run) -> Iterator[Block]:
        return answer_over("How good are the labels?", panels_of(run), of_one, of_many, named=True)

    def headlines(self, run: Run) -> Iterator[Headline]:
        panels = _with_alphas(panels_of(run))
        if len(panels) == 1:
            agreement = agreement_of(panels[0])
            detail = interval(agreement.alpha)
            if _gain_without_flagged(agreement):
                detail += f"; {agreement.alpha_unflagged:z.2f} without the flagged"
            yield Headline("Agreement (α)", number(agreement.alpha.value, ".2f"), detail)
        elif panels:
            alphas = [panel.row["alpha"] for panel in panels]
            figure = f"{min(alphas):z.2f} to {max(alphas):z.2f}"
            yield Headline("Agreement (α)", figure, f"over {len(alphas)} questions")

    def actions(self, run: Run) -> Iterator[Action]:
        agreements = [*map(agreement_of, _with_alphas(panels_of(run)))]
        if not agreements:
            return
        title = "Take the labels"
        words = "`perspectivist labels` makes a label for each text from all its ratings."
        weak = sum(each.alpha.high + _gain_without_flagged(each) < TENTATIVE for each in agreements)
        if weak:
            where = f" on {weak} of {len(agreements)} questions" if len(agreements) > 1 else ""
            title = "Do not train on single ratings"
            words = f"Agreement is too low for that{where}. {words}"
        elif any(each.alpha.low < TENTATIVE for each in agreements):
            words = f"A single rating may not be dependable. {words}"
        yield Action(Urgency.LABELS, title, words, "labels")

    def picture(self, run: Run) -> Plot | None:
        alphas = sorted(_known_alphas(panels_of(run)).items(), key=lambda pair: pair[1].value)
        if len(alphas) < 2:
            return None
        drawn = dict(alphas[:_MOST_ON_THE_FIRST_SCREEN])
        caption = "Agreement on each question, with 95% intervals. 0 is chance, and 1 is perfect."
        if len(alphas) > len(drawn):
            caption += f" These are the lowest {len(drawn)} of {len(alphas)}."
        return Plot("overview", caption, Forest([*drawn], {"α": [*drawn.values()]}))

    def sections(self, run: Run) -> Iterator[Section]:
        panels = panels_of(run)
        if panels:
            yield from section("labels", "How good the labels are", _agreement(panels))

    def method(self, run: Run) -> Method | None:
        if not panels_of(run):
            return None
        return Method(
            "We measured agreement by Krippendorff's α, with a 95% interval from 2,000 resamples "
            "of the texts."
        )


def agreement_of(panel: Panel) -> Agreement:
    """A panel's stored agreement."""
    plain = {name: panel.row[name] for name in _PLAIN_FIELDS}
    return Agreement(alpha=Estimate.in_row(panel.row, "alpha", "ci"), **plain)


def of_one(panel: Panel) -> str:
    """Whether a single rating can be relied on, with α and what it rests on."""
    agreement = agreement_of(panel)
    if not agreement.alpha.has_interval:
        return UNKNOWN
    said = [
        f"{_verdict(panel)}. Krippendorff's {agreement.level} α is {with_interval(agreement.alpha)}"
        f", where 0 is chance, 1 is perfect and {RELIABLE} is usually asked for."
    ]
    as_codes = _alpha_as_codes(panel)
    if pd.notna(as_codes):
        said.append(
            f"That takes the numbers {panel.scale.low:g} to {panel.scale.high:g} as ordered. If "
            f"they are codes for categories, α is {as_codes:z.2f}: pass --scale categories."
        )
    if pd.notna(agreement.same):
        said.append(
            f"Two raters of a text give the same answer {agreement.same:.0%} of the time, against "
            f"{agreement.same_by_chance:.0%} by chance."
        )
    if (panel.people["flag"] == COPIED).any():
        said.append("Raters who look like copies of one another count once.")
    if _gain_without_flagged(agreement):
        said.append(f"Without the flagged annotators, α is {agreement.alpha_unflagged:z.2f}.")
    return " ".join(said)


def of_many(panels: Sequence[Panel]) -> str:
    """The range of α over many panels."""
    alphas = _known_alphas(panels)
    if not alphas:
        return UNKNOWN
    lowest, highest = (pick(alphas, key=lambda title: alphas[title].value) for pick in (min, max))
    weak = sum(alpha.high < TENTATIVE for alpha in alphas.values())
    return (
        "Krippendorff's α, for which 0 is chance and 1 is perfect, runs from "
        f"{with_interval(alphas[lowest])} on “{lowest}” to {with_interval(alphas[highest])} on "
        f"“{highest}”. On {weak} of {len(alphas)} it is clearly below {TENTATIVE}, so that a "
        "single rating is not a dependable label."
    )


def _known_alphas(panels: Sequence[Panel]) -> dict[str, Estimate]:
    return {panel.title: agreement_of(panel).alpha for panel in _with_alphas(panels)}


def _with_alphas(panels: Sequence[Panel]) -> list[Panel]:
    return [panel for panel in panels if agreement_of(panel).alpha.has_interval]


def _gain_without_flagged(agreement: Agreement) -> float:
    """How much higher α is without the flagged annotators, if that is worth saying; else 0."""
    gain = agreement.alpha_unflagged - agreement.alpha.value
    return gain if gain >= _WORTH_SAYING else 0.0


def _verdict(panel: Panel) -> str:
    alpha = agreement_of(panel).alpha
    if alpha.high < TENTATIVE:
        return "a single rating is not a dependable label"
    if panel.collection == Collection.AGREED_ONLY:
        return (
            "texts on which raters disagree seem to have been left out, so the file cannot tell "
            "how dependable a single rating is"
        )
    if alpha.low < TENTATIVE:
        return "a single rating may or may not be dependable"
    if _alpha_as_codes(panel) < TENTATIVE:
        return "a single rating is seldom far from another, but often not the same"
    if alpha.low >= RELIABLE:
        return "the annotators agree well, so a single rating is a dependable label"
    return "a single rating is a fair label"


def _alpha_as_codes(panel: Panel) -> float:
    """Nominal α, if a few bare numbers were taken as ordered and could be categories; else NaN."""
    if not panel.order_is_assumed or panel.scale.width > _MOST_CODES:
        return np.nan
    return float(panel.alphas.set_index("level")["alpha"].get("nominal", np.nan))


def _agreement(panels: Sequence[Panel]) -> Iterator[Block]:
    about = pd.DataFrame([{**panel.row, "title": panel.title} for panel in panels])
    known = about.dropna(subset="ci_low").sort_values("alpha", ascending=False)
    if len(known) > 1:
        drawn = known.tail(_MOST_DRAWN)
        chart = Forest([*drawn["title"]], {"α": drawn[["alpha", "ci_low", "ci_high"]]})
        caption = "Krippendorff's α for each question, with 95% intervals."
        if len(known) > len(drawn):
            caption += f" The lowest {_MOST_DRAWN} are shown."
        yield Plot("alpha", caption, chart)
    bounds = {"alpha": ("α", ".2f"), "ci_low": ("From", ".2f"), "ci_high": ("To", ".2f")}
    columns = (
        QUESTION_COLUMN
        | bounds
        | {
            "same": ("Same answer", SHARE),
            "same_by_chance": ("By chance", SHARE),
            "kappa": ("Mean κ", ".2f"),
            "tau": ("Mean τ", ".2f"),
        }
    )
    caption = (
        "Krippendorff's α with its 95% interval, how often two raters of a text give the same "
        "answer, and the means over pairs of annotators of Cohen's κ and Kendall's τ."
    )
    yield Table.picked("label-quality", caption, about.dropna(axis=1, how="all"), columns)
    alphas = pd.concat(panel.alphas.assign(title=panel.title) for panel in panels)
    if len(alphas) > len(panels):
        columns = (
            QUESTION_COLUMN | {"level": ("Level", "")} | bounds | {"items": ("Shared texts", COUNT)}
        )
        caption = "Nominal α counts any difference, ordinal α ranks, and interval α squared gaps."
        yield Table.picked("alpha", caption, alphas, columns, "α at each level of measurement")
