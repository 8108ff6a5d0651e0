"""The main job's report, put together."""

from collections.abc import Iterator

from dashboards.document import Block, Section, section
from dashboards.pseudonyms import naming
from dashboards.study.algorithms import algorithms, ranking, soft_labels
from dashboards.study.answer import answer
from dashboards.study.densities import densities
from dashboards.study.groups import by_group
from dashboards.study.hypotheses import coefficients, hypotheses
from dashboards.study.people import annotators, people_of
from perspectivist.inference.summary import Summary
from perspectivist.study.folder import RATINGS, RunFolder
from perspectivist.study.manifest import Manifest
from perspectivist.study.result import Run
from perspectivist.study.shards import read_shard

TITLE = "Whom do the models predict well?"


def brief(summary: Summary, manifest: Manifest | None = None) -> Iterator[Block]:
    """What a terminal shows."""
    yield from (*answer(summary), ranking(summary), coefficients(summary))
    # Chorus alone has nothing to be compared with.
    if manifest and (soft := soft_labels(manifest)).frame["Algorithm"].ne("chorus").any():
        yield soft


def details(
    run: Run, manifest: Manifest, summary: Summary, *, real_names: bool
) -> Iterator[Section]:
    """The sections between the answer and the account of the data."""
    folder, people = RunFolder(run.path), people_of(run, summary)
    splits = [read_shard(folder.part(RATINGS, each.key)) for each in manifest.first_datasets()]
    name = naming(run.path, people["annotator"], manifest.run_id, real_names=real_names)
    compared = algorithms(summary, manifest, run.annotator_errors)
    yield from section("algorithms", "Which model predicts best?", compared)
    yield from section(
        "hypotheses", "Why are some served worse?", hypotheses(summary, manifest, people)
    )
    if summary.groups:
        yield from section("groups", "Groups", by_group(run.group_errors, summary.groups.algorithm))
    roster = annotators(people, [each.ratings for each in splits], name)
    yield from section("annotators", "The annotators", roster)
    yield from section("densities", "The ratings", densities(splits))
