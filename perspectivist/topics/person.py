"""One rater's own page: what was found about them, and the answers that it rests on."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.annotators.evidence import behind_findings, beside_the_panel
from perspectivist.measures.annotators.flags import TOO_FEW
from perspectivist.measures.annotators.reliability import ACCURACY, FOLLOWING
from perspectivist.measures.batches.changes import STEADY
from perspectivist.reporting.blocks import (
    COUNT,
    Block,
    Points,
    Roster,
    Section,
    Table,
    Text,
    section,
)
from perspectivist.reporting.numbers import with_interval
from perspectivist.reporting.provenance import titles
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import DatasetRecord
from perspectivist.runs.shards import read_split
from perspectivist.runs.tables.panel import PROFILES
from perspectivist.runs.tables.project import ANNOTATOR_BATCHES, GOLD_ANSWERS
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.seeds import generator
from perspectivist.study.details import stored_details
from perspectivist.study.result import Run, manifest_of, rows_if_any
from perspectivist.topics.gold import result_of
from perspectivist.topics.lists import reasons_to_review

_SAMPLED = 25
_RELIABILITY = {
    ACCURACY: "If each text has one right answer, your estimated accuracy is {}",
    FOLLOWING: "The correlation of your answers with those of raters who share your view is {}",
}
_NO_PROOF = (
    "These come from statistics, and are no proof. Someone alone in their view can look careless. "
    "Each answer below has its item, so that you can say where the others or the gold are wrong."
)


def sections_on(run: Run, annotator: str) -> Iterator[Section]:
    """The findings, and then the evidence on each question. Only a copy's twin is mentioned."""
    manifest, profiles, reasons = (
        manifest_of(run),
        rows_if_any(run, PROFILES),
        reasons_to_review(run),
    )
    names, reasons = titles(manifest), reasons[reasons["annotator"] == annotator]
    rated = {*profiles["dataset"][profiles["annotator"] == annotator]}
    if len(rated) > 1:
        reasons = reasons.assign(reason=reasons["dataset"].map(names) + ": " + reasons["reason"])
    findings: list[Block] = [Text("Nothing was found against this work.", "lead")]
    own = profiles[profiles["annotator"] == annotator]
    if (own["flag"] == TOO_FEW).all():
        words = "Nothing was found, but too little of this work can be compared with others'."
        findings = [Text(words, "lead")]
    if len(reasons):
        findings = [Text("This work is worth a second look.", "lead"), Points([*reasons["reason"]])]
        findings.append(Text(_NO_PROOF, "muted"))
    yield from section("answer", "What was found", findings)
    for number, dataset in enumerate(d for d in manifest.first_datasets() if d.name in rated):
        people = profiles[profiles["dataset"] == dataset.name].set_index("annotator")
        blocks = _evidence(run, dataset, people, annotator, number + 1)
        yield from section(f"question-{number + 1}", names[dataset.name], blocks)


def _evidence(
    run: Run, dataset: DatasetRecord, people: pd.DataFrame, annotator: str, number: int
) -> Iterator[Block]:
    ratings = read_split(RunFolder(run.path), dataset).ratings
    details = stored_details(ratings, partial(rows_if_any, run))
    profile, work = (
        people.loc[[annotator]].to_dict("records")[0],
        rows_if_any(run, ANNOTATOR_BATCHES),
    )
    work = work[(work["dataset"] == dataset.name) & (work["annotator"] == annotator)]
    yield Points([*_figures(profile)])
    columns = {"batch": ("Batch", ""), "ratings": ("Ratings", COUNT)}
    columns["correlation"] = "Correlation with the others", ".2f"
    yield Table.picked(f"batches-{number}", "Your work in each batch.", work, columns)

    rows = np.flatnonzero(ratings.annotators.codes == ratings.annotators.names.get_loc(annotator))
    changed, fails = work["batch"][work["change"] != STEADY], profile["gold_fails"] is True
    is_behind = behind_findings(ratings, details, rows, profile["flag"], changed, fails)
    rest = generator(dataset.seed, "evidence").permutation(rows[~is_behind])
    sample = f"{min(len(rest), _SAMPLED)} of your {counted(len(rest), 'answer')}"
    if is_behind.any():
        sample = f"{min(len(rest), _SAMPLED)} of your {counted(len(rest), 'other answer')}"
    tables = {
        "behind": (rows[is_behind], f"All {is_behind.sum():,} answers that the findings rest on"),
        "sample": (np.sort(rest[:_SAMPLED]), f"{sample}, drawn at random"),
    }
    factions = people["faction"].reindex(ratings.annotators.names)
    checked = rows_if_any(run, GOLD_ANSWERS)
    is_own = (checked["dataset"] == dataset.name) & (checked["annotator"] == annotator)
    if len(controls := checked[is_own & checked["is_control"]]):
        columns = {name: (name.capitalize(), "") for name in ("item", "answer", "gold")}
        yield Roster(Table.picked(f"controls-{number}", "Your control tasks.", controls, columns))
    for name, (some, caption) in tables.items():
        if len(some):
            frame = beside_the_panel(ratings, details, some, factions)
            yield Roster(
                Table(f"{name}-{number}", f"{caption}, beside any votes of others.", frame)
            )


def _figures(profile: Mapping[Any, Any]) -> Iterator[str]:
    yield f"You gave {counted(profile['ratings'], 'rating')}."
    if pd.notna(profile["reliability"]):
        figure = with_interval(Estimate.in_row(profile, "reliability"))
        yield f"{_RELIABILITY[profile['reliability_of']].format(figure)}."
    if pd.notna(profile["gold_accuracy"]):
        yield f"Against the gold you are {result_of(profile)}."
    if profile["leans"]:
        figure = with_interval(Estimate.in_row(profile, "leaning"), "+.2f")
        yield f"You rate {profile['leans']} than others, by {figure}. That is no fault."
    if pd.notna(profile["faction"]):
        yield f"You see the texts as faction {profile['faction']} does. That is no fault."
