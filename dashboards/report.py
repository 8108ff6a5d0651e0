"""A run's report, from its folder alone, whichever experiment made it."""

from collections.abc import Iterator

import pandas as pd

from dashboards import withholding
from dashboards.document import Block, Points, Section, section
from dashboards.page import write_page
from dashboards.provenance import provenance
from dashboards.pseudonyms import KEY, naming
from dashboards.study.algorithms import algorithms, ranking, soft_labels
from dashboards.study.answer import answer, notices
from dashboards.study.densities import densities
from dashboards.study.hypotheses import coefficients, hypotheses
from dashboards.study.methods import methods
from dashboards.study.people import annotators, people_of
from perspectivist.files import read_frame
from perspectivist.inference.summary import Summary
from perspectivist.storage import Location
from perspectivist.study.folder import CURVES, RATINGS, REPORT, RunFolder
from perspectivist.study.manifest import Manifest
from perspectivist.study.result import Run, records_of
from perspectivist.study.shards import read_shard

_TITLES = {"run": "Whom do the models predict well?", "withhold": withholding.TITLE}


def write_report(run: Run, *, real_names: bool = False) -> Location:
    """Write `report.html`, with its figures, its tables and the key to its pseudonyms."""
    manifest, summary = records_of(run)
    opening = [*notices(manifest), *(answer(summary) if summary else _other_answer(run))]
    care = Points([*(summary.warnings if summary else ()), *manifest.warnings()])
    sections = [
        *section("answer", "The answer", opening),
        *section("care", "Read with care", [care]),
    ]
    if summary:
        sections += _of_study(run, manifest, summary, real_names)
    elif (curves := _curves(run)) is not None:
        sections += withholding.details(curves, manifest)
    data = section("data", "What was read, dropped and skipped", provenance(manifest))
    # The methods, if there are any, come last.
    place = len(sections) - (sections[-1].key == "methods") if sections else 0
    sections[place:place] = data
    return write_page(run.path, _TITLES[manifest.experiment], sections)


def is_current(run: Run, *, real_names: bool) -> bool:
    """Whether the report on disk is the one that would be written."""
    _, summary = records_of(run)
    return (run.path / REPORT).exists() and (not summary or (run.path / KEY).exists() != real_names)


def brief(run: Run) -> Iterator[Block]:
    """What a terminal shows of a run."""
    manifest, summary = records_of(run)
    if summary:
        yield from brief_of(summary)
        if (soft := soft_labels(manifest)).frame["Algorithm"].ne("chorus").any():
            yield soft
    else:
        yield from _other_answer(run)


def brief_of(summary: Summary) -> Iterator[Block]:
    """What a terminal shows of the statistics."""
    yield from (*answer(summary), ranking(summary), coefficients(summary))


def _of_study(
    run: Run, manifest: Manifest, summary: Summary, real_names: bool
) -> Iterator[Section]:
    folder, people = RunFolder(run.path), people_of(run, summary)
    first = [each for each in manifest.datasets if each.seed == manifest.config["seed"]]
    splits = [read_shard(folder.part(RATINGS, each.key)) for each in first]
    name = naming(run.path, people["annotator"], manifest.run_id, real_names=real_names)
    compared = algorithms(summary, manifest, run.annotator_errors)
    yield from section("algorithms", "Which model predicts best?", compared)
    yield from section(
        "hypotheses", "Why are some served worse?", hypotheses(summary, manifest, people)
    )
    roster = annotators(people, [each.ratings for each in splits], name)
    yield from section("annotators", "The annotators", roster)
    yield from section("densities", "The ratings", densities(splits))
    yield from section("methods", "Methods", methods(summary, manifest))


def _other_answer(run: Run) -> Iterator[Block]:
    if (curves := _curves(run)) is not None:
        yield from withholding.answer(curves, records_of(run)[0])


def _curves(run: Run) -> pd.DataFrame | None:
    return read_frame(run.path / CURVES) if (run.path / CURVES).exists() else None
