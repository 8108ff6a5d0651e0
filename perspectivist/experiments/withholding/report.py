"""The report of the withholding experiment."""

from collections.abc import Iterator

from perspectivist.experiments.withholding.costs import (
    ANONYMISED,
    CURVES,
    DELETED,
    LEAST_COST,
    advice,
)
from perspectivist.reporting.blocks import (
    COUNT,
    ERROR,
    Block,
    Plot,
    Points,
    Section,
    Table,
    Text,
    section,
)
from perspectivist.reporting.charts import Curves
from perspectivist.reporting.provenance import PAPER, cited, setup
from perspectivist.study.result import Run, manifest_of, table_of

_FEW_PEOPLE = (
    "With fewer than 20 annotators, a curve depends on which of their ratings happened to be kept, "
    "and its interval does not show that. More --seeds even it out."
)
_TWO_ARMS = (
    "Only the first answer says how many ratings to buy from each person. Deleting also leaves the "
    "texts with fewer ratings, which any rater could make up."
)
_AXES = {"dataset": "panel", "arm": "series", "kept": "x", "cost": "y"}
_AXES |= {"ci_low": "low", "ci_high": "high"}
_QUESTIONS = {
    ANONYMISED: "What does it cost a person not to be known to the model?",
    DELETED: "And if their ratings are deleted, so that the texts lose them too?",
}
_METHOD = (
    "We cut a random fifth of the annotators down to k training ratings, refitted, rotated through "
    "the fifths, and compared each person's normalised squared error (Sivakumar et al. 2026) with "
    "their own under full training. The withheld ratings were either deleted, or each kept under a "
    "fresh id. Intervals were clustered by annotator, or by text with fewer than 20 annotators. We "
    f"claim a cost where its 95% interval excludes zero and it exceeds {LEAST_COST:.0%}, if "
    "the cost at the smallest k exceeds that too."
)


def findings(run: Run) -> Iterator[Block]:
    """The cost under each arm, and how many ratings are worth buying."""
    manifest, curves = manifest_of(run), table_of(run, CURVES)
    if curves.empty:
        yield Text("Too few trials are done for any point of a curve.", "lead")
        return
    labels = manifest.labels()
    for arm, question in _QUESTIONS.items():
        if said := [f"{labels[d]}, {a}: {words}" for d, a, words in advice(curves, arm)]:
            yield from (Text(question, "heading"), Points(said))
    if curves["claimed"][curves["arm"] == DELETED].any():
        yield Text(_TWO_ARMS, "muted")
    if (curves.dropna(subset="cost")["clustered_by"] == "text").any():
        yield Text(_FEW_PEOPLE, "notice")


def sections(run: Run) -> Iterator[Section]:
    """The figure and the table of the curves."""
    manifest, curves = manifest_of(run), table_of(run, CURVES)
    if curves.empty or (curves := curves.dropna(subset="cost")).empty:
        return
    curves = curves.assign(dataset=curves["dataset"].map(manifest.labels()))
    caption = (
        "How much a person's error rises under {}, with 95% intervals. Anonymised ratings still "
        "say what the texts are like; deleted ones are lost altogether. A rise is claimed only if "
        f"it is over {LEAST_COST:.0%}, as the arm's first is, and its interval excludes zero."
    )
    plots = [
        Plot(
            f"withholding-{number}",
            caption.format(name),
            Curves(rows.rename(columns=_AXES), ("Ratings kept", "Rise in error"), percent=True),
        )
        for number, (name, rows) in enumerate(curves.groupby("algorithm"), 1)
    ]
    columns = {each: (each.capitalize(), "") for each in ("dataset", "algorithm", "arm")}
    columns |= {"kept": ("Kept", COUNT), "nmse": ("NMSE", ERROR), "nmse_full": ("With all", ERROR)}
    columns |= {"cost": ("Cost", "+.1%"), "ci_low": ("From", "+.1%"), "ci_high": ("To", "+.1%")}
    columns |= {"claimed": ("Claimed", "")}
    curves["claimed"] = curves["claimed"].map({True: "yes", False: "no"})
    table = Table.picked(
        "withholding", "Every point of the curves.", curves, columns, "The numbers"
    )
    yield from section("curves", "The curves", [*plots, table])


def methods(run: Run) -> Iterator[Block]:
    """What was done, in the past tense."""
    manifest = manifest_of(run)
    yield from cited(f"{setup(manifest)} {_METHOD}", [PAPER], manifest.datasets)
