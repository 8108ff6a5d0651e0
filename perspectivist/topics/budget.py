"""Which label should you train on, and should you buy more ratings?"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from perspectivist.data.collection import Collection
from perspectivist.errors import counted
from perspectivist.measures.labels.budget import MODELLED, MOST_MODELLED, PLAIN, budget
from perspectivist.reporting.blocks import (
    COUNT,
    Action,
    Block,
    Plot,
    Section,
    Table,
    Text,
    Urgency,
    answered,
    section,
)
from perspectivist.reporting.charts import Curves
from perspectivist.reporting.numbers import interval
from perspectivist.reporting.provenance import titles
from perspectivist.runs.manifest import DatasetRecord
from perspectivist.runs.tables.panel import BUDGET
from perspectivist.stats.estimate import Estimate
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.topics.panels import not_drawn, panels_of

_MOST_TOLD, _MOST_DRAWN = 3, 6
_METHODS = {PLAIN: "Plain average", MODELLED: "perspectivist labels"}
_WHICH, _MORE = "Which label should you train on?", "Should you buy more ratings?"
_HOW = (
    "`perspectivist labels` writes one for each text, with its uncertainty: what the whole panel "
    "would say or, with `--target truth`, the one right answer."
)
_NO_SAMPLE = (
    "The file cannot tell. Texts got further ratings because of their first ones, so those are no "
    "sample of what more raters would say. Give 50 random texts three ratings each, and ask again "
    "with those."
)
_WHY_UNKNOWN = {
    Collection.AGREED_ONLY: (
        "The file cannot tell. Texts on which raters disagree seem to have been left out, so it "
        "hides how much they differ. Ask again with all the texts that were rated."
    ),
    Collection.ESCALATED: _NO_SAMPLE,
    Collection.REVIEWED: _NO_SAMPLE,
}
_NEAR_CAP = 0.99
_MEANING = (
    "The error is the root mean square distance from what any number of raters like these would "
    "say on average: in steps of the scale or, for yes/no and categories, as a share of the votes."
)


class Budget(Topic):
    """The error of a text's label against its number of raters."""

    name = "budget"
    needs = (Need.SIGNAL,)
    tables = (BUDGET,)
    is_slow = True

    def measure(self, subject: Subject) -> Iterator[Output]:
        modelled = subject.datasets <= MOST_MODELLED
        yield Rows(BUDGET, budget(subject.ratings, subject.seed, modelled=modelled))

    def answer(self, run: Run) -> Iterator[Block]:
        return _answers(run)

    def actions(self, run: Run) -> Iterator[Action]:
        curves = [*_curves(run)]
        if len(curves) == 1:
            dataset, rows = curves[0]
            errors = _now_and_doubled(rows)[MODELLED if _is_modelled(dataset, rows) else PLAIN]
            now, doubled = (_amount(dataset, each) for each in errors)
            words = (
                f"Twice as many would take a label's error from {now} to about {doubled}. "
                "`perspectivist next` chooses them."
            )
            yield Action(Urgency.OPTIONAL, "Decide whether to buy more ratings", words, "budget")

    def sections(self, run: Run) -> Iterator[Section]:
        return _sections(run)

    def method(self, run: Run) -> Method | None:
        table = table_of(run, BUDGET)
        if table.empty:
            return None
        said = "We took the error of a plain average from the variance within texts."
        if table["measured"].any():
            said += (
                " For modelled labels we hid all but a few ratings of each text, made its label "
                "from those, and compared it with the hidden ratings, allowing for their own "
                "noise. Past the numbers of raters that we tried, we counted each further rating "
                "as one plain rating."
            )
        return Method(said)


def _answers(run: Run) -> Iterator[Block]:
    """Which label to train on, and what more ratings would buy."""
    names, curves, panels = titles(manifest_of(run)), [*_curves(run)], panels_of(run)
    unknown = {
        each.title: _WHY_UNKNOWN[each.collection]
        for each in panels
        if each.collection in _WHY_UNKNOWN
    }
    if not curves and not unknown:
        return
    if len(curves) + len(unknown) > _MOST_TOLD:
        yield from answered({_WHICH: _HOW, _MORE: _over_many(curves, len(unknown))})
        return
    which = {names[dataset.name]: _which_label(dataset, rows) for dataset, rows in curves}
    more = {names[dataset.name]: _more_ratings(dataset, rows) for dataset, rows in curves} | unknown
    yield from answered(
        {_WHICH: f"{_HOW} {_joined(which, len(names))}".strip(), _MORE: _joined(more, len(names))}
    )


def _over_many(curves: Sequence[tuple[DatasetRecord, pd.DataFrame]], unknown: int) -> str:
    """The range of the plain average's error, as a share of each question's scale."""
    said = []
    if curves:
        now = [rows[rows["now"] & (rows["method"] == PLAIN)] for _, rows in curves]
        errors = pd.concat(now)["error"] ** 0.5
        said.append(
            f"Over {counted(len(curves), 'question')}, the plain average of a typical text's "
            f"ratings misses what many such raters would say by {_span(errors)} of the scale's "
            "width or, for categories, of the votes (root mean square). Twice the ratings would "
            f"make that {_span(errors / 2**0.5)}."
        )
    if unknown:
        said.append(
            f"For {counted(unknown, 'question')} the file cannot tell, since the ratings seem to "
            "have decided which others were given or kept."
        )
    return " ".join(said)


def _span(shares: "pd.Series[float]") -> str:
    return " to ".join(dict.fromkeys([f"{shares.min():.0%}", f"{shares.max():.0%}"]))


def _joined(answers: Mapping[str, str], questions: int) -> str:
    if questions > 1:
        return " ".join(f"{name}: {words}" for name, words in answers.items() if words)
    return " ".join(answers.values())


def _sections(run: Run) -> Iterator[Section]:
    """The error of a label against raters per text."""
    curves = [*_curves(run)]
    if not curves:
        return
    names = titles(manifest_of(run))
    rows = pd.concat(rows.assign(panel=names[dataset.name]) for dataset, rows in curves)
    rows = rows.assign(series=rows["method"].map(_METHODS), x=rows["raters"])
    rows["source"] = np.select(
        [rows["measured"], rows["method"] == PLAIN], ["thinning", "the spread"], "projection"
    )
    columns = {
        "panel": ("Question", ""),
        "series": ("Label", ""),
        "raters": ("Raters per text", COUNT),
        "y": ("Error", ".3f"),
        "low": ("95% from", ".3f"),
        "high": ("to", ".3f"),
        "worth": ("Worth in plain ratings", ".1f"),
        "source": ("Known from", ""),
    }
    caption = "The error of a text's label against its number of raters, with 95% intervals."
    blocks: list[Block] = [
        Text(f"{_MEANING} More ratings make that average surer; they do not make people agree.")
    ]
    if len(curves) <= _MOST_DRAWN:
        blocks.append(
            Plot("budget", caption, Curves(rows, ("Raters per text", "Error of the label")))
        )
    else:
        blocks.append(not_drawn(len(curves), "The table has them all."))
    blocks.append(Table.picked("budget", caption, rows, columns, folded="The figures"))
    yield from section("budget", "What more ratings would buy", blocks)


def _curves(run: Run) -> Iterator[tuple[DatasetRecord, pd.DataFrame]]:
    """Each dataset that has a curve, with its errors as `y`, `low` and `high` in its own units."""
    table = table_of(run, BUDGET)
    for dataset in manifest_of(run).first_datasets():
        rows = table[table["dataset"] == dataset.name]
        if rows.empty:
            continue
        unit = dataset.rating_scale().width
        if _is_votes(dataset):
            unit = 1
        shown = {"y": "error", "low": "ci_low", "high": "ci_high"}
        yield dataset, rows.assign(**{k: unit * rows[v] ** 0.5 for k, v in shown.items()})


def _is_votes(dataset: DatasetRecord) -> bool:
    scale = dataset.rating_scale()
    return not scale.has_order or (scale.low, scale.high) == (0, 1)


def _more_ratings(dataset: DatasetRecord, rows: pd.DataFrame) -> str:
    """The error now and with twice the ratings: of the panel's label, if that is the better."""
    errors = _now_and_doubled(rows)
    now = errors.index[0]
    plain_now, plain_doubled = (_amount(dataset, each) for each in errors[PLAIN])
    start = f"With {counted(now, 'rating')} of a typical text,"
    aim = "what many such raters would say"
    if _is_modelled(dataset, rows):
        today, doubled = (_amount(dataset, each) for each in errors[MODELLED])
        said = (
            f"{start} the panel's label misses {aim} by {today} (root mean square). Twice the "
            f"ratings would make that about {doubled}. A plain average would go from {plain_now} "
            f"to {plain_doubled}."
        )
    else:
        said = (
            f"{start} their plain average misses {aim} by {plain_now} (root mean square). Twice "
            f"the ratings would make that {plain_doubled}."
        )
    if dataset.annotators < 2 * now:
        return f"{said} That needs new raters, since there are {dataset.annotators}."
    return said


def _now_and_doubled(rows: pd.DataFrame) -> pd.DataFrame:
    """Each method's error with today's raters of a text, and with twice as many."""
    now = int(rows["raters"][rows["now"]].iloc[0])
    return rows.pivot(index="raters", columns="method", values="y").loc[[now, 2 * now]]


def _is_modelled(dataset: DatasetRecord, rows: pd.DataFrame) -> bool:
    return len(_gains(rows)) > 0 and not _is_complete(dataset)


def _amount(dataset: DatasetRecord, error: float) -> str:
    if _is_votes(dataset):
        return f"{100 * error:.0f} percentage points"
    return f"{error:.2f} steps"


def _is_complete(dataset: DatasetRecord) -> bool:
    return dataset.ratings == dataset.texts * dataset.annotators


def _gains(rows: pd.DataFrame) -> pd.DataFrame:
    """The measured rows in which the label clearly beat the plain average, with bounds."""
    tried = rows[rows["measured"]]
    spread = tried["worth"] * tried["error"]
    tried = tried.assign(least=spread / tried["ci_high"], most=spread / tried["ci_low"])
    return tried[tried["least"] > tried["raters"]]


def _which_label(dataset: DatasetRecord, rows: pd.DataFrame) -> str:
    if _is_complete(dataset):
        return "Every text has all its ratings, so the panel's label is simply that of its votes."
    gains = _gains(rows)
    if gains.empty:
        return "Your ratings do not show that the panel's label is better than the plain average."
    best = gains.iloc[-1]
    known = interval(Estimate(best["worth"], best["least"], best["most"]), ".1f")
    # The upper bound may be the cap, which is no estimate.
    if best["most"] >= _NEAR_CAP * dataset.annotators:
        known = f"at least {best['least']:.1f}, with 97.5% confidence"
    return (
        f"On your ratings, thinned to {best['raters']} a text, the panel's label was as precise as "
        f"a plain average of {best['worth']:.1f} ({known})."
    )
