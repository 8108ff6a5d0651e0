"""One rater's own page: what was found about them, and the answers that it rests on."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.annotators.evidence import Evidence
from perspectivist.measures.annotators.flags import TOO_FEW
from perspectivist.measures.annotators.reliability import ACCURACY, FOLLOWING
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
from perspectivist.runs.tables.project import ANNOTATOR_BATCHES
from perspectivist.stats.estimate import Estimate
from perspectivist.study.details import stored_details
from perspectivist.study.result import Run, manifest_of, rows_if_any
from perspectivist.topics.evidence import as_table, caption, controls_of
from perspectivist.topics.gold import result_of
from perspectivist.topics.lists import reasons_to_review

_RELIABILITY = {
    ACCURACY: "If each text has one right answer, their estimated accuracy is {}",
    FOLLOWING: "Their correlation with their faction, or else with the panel, is {}",
}
_NO_PROOF = (
    "These come from statistics, and are no proof. Someone alone in their view can look careless. "
    "Each answer below has its item, so that they can say where the others or the gold are wrong."
)


def sections_on(run: Run, annotator: str) -> Iterator[Section]:
    """The findings, and then the evidence on each question. Only a copy's twin is mentioned."""
    manifest, profiles, reasons = (
        manifest_of(run),
        rows_if_any(run, PROFILES),
        reasons_to_review(run),
    )
    names, reasons = titles(manifest), reasons[reasons["annotator"] == annotator]
    own = profiles[profiles["annotator"] == annotator]
    rated = {*own["dataset"]}
    if len(rated) > 1:
        reasons = reasons.assign(reason=reasons["dataset"].map(names) + ": " + reasons["reason"])
    findings: list[Block] = [Text("Nothing was found against this work.", "lead")]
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
    work = rows_if_any(run, ANNOTATOR_BATCHES)
    work = work[(work["dataset"] == dataset.name) & (work["annotator"] == annotator)]
    yield Points(
        [*_figures(people.loc[[annotator]].to_dict("records")[0], people["reliability"].median())]
    )
    columns = {"batch": ("Batch", ""), "ratings": ("Ratings", COUNT)}
    columns["correlation"] = "Correlation with the others", ".2f"
    yield Table.picked(f"batches-{number}", "Their work in each batch.", work, columns)

    names, details = ratings.annotators.names, stored_details(ratings, partial(rows_if_any, run))
    evidence = Evidence(ratings, details, people.reindex(names), work, dataset.seed)
    controls = controls_of(run)
    is_own = (controls["dataset"] == dataset.name) & (controls["annotator"] == annotator)
    answers = pd.concat([evidence.of(names.get_indexer(pd.Index([annotator]))), controls[is_own]])
    for part, rows in answers.groupby("part"):
        words = caption(str(part), len(rows), int(rows["out_of"].iloc[0]))
        yield Roster(as_table(f"{part}-{number}", words, rows.drop(columns="annotator")))


def _figures(profile: Mapping[Any, Any], typical: float) -> Iterator[str]:
    yield f"They gave {counted(profile['ratings'], 'rating')}."
    if pd.notna(profile["reliability"]):
        figure = with_interval(Estimate.in_row(profile, "reliability"))
        yield f"{_RELIABILITY[profile['reliability_of']].format(figure)}; {typical:.2f} is typical."
    if pd.notna(profile["gold_accuracy"]):
        yield f"Against the gold they are {result_of(profile)}."
    if profile["leans"]:
        figure = with_interval(Estimate.in_row(profile, "leaning"), "+.2f")
        yield f"They rate {profile['leans']} than others, by {figure}. That is no fault."
    if pd.notna(profile["faction"]):
        yield f"They see the texts as faction {profile['faction']:.0f} does. That is no fault."
