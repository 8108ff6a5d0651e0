"""Asking topics for their tables: of the ratings before the trials, and of the trials after."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd

from perspectivist.gathering import Gather, in_turn
from perspectivist.runs.folder import RunFolder, Stored
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.pseudonyms import pseudonyms
from perspectivist.runs.schema import Schema
from perspectivist.runs.tables.panel import NOTES, PROFILES
from perspectivist.study.outputs import Output, collected
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Topic
from perspectivist.study.trials import Trials

# Brings one dataset into whichever process calls it.
Fetch = Callable[[], Subject]


def measured(
    topics: Sequence[Topic],
    datasets: Sequence[Fetch],
    folder: RunFolder,
    manifest: Manifest,
    gather: Gather = in_turn,
) -> Stored:
    """The tables of the topics that these datasets allow, and the notes."""
    across = [topic for topic in topics if topic.compares_datasets]
    slow = [topic for topic in topics if topic.is_slow and topic not in across]
    quick = [topic for topic in topics if topic not in across + slow]
    tasks = [partial(_measure, [topic], [dataset]) for topic in slow for dataset in datasets]
    tasks += [partial(_measure, quick, [dataset]) for dataset in datasets]
    if across:
        tasks.append(partial(_measure, across, datasets))
    outputs = [output for result in gather(tasks) for output in result]
    schemas = [NOTES, *(schema for topic in topics for schema in topic.tables)]
    tables = collected(outputs, schemas, len(datasets))
    profiles = tables.get(PROFILES)
    if isinstance(profiles, pd.DataFrame):
        names = pseudonyms(folder, manifest, profiles["annotator"])
        tables[PROFILES] = profiles.assign(
            pseudonym=profiles["annotator"].map(names), copies=profiles["copies"].map(names)
        )
    return tables


def concluded(topics: Sequence[Topic], trials: Trials) -> Stored:
    """All that these topics make of the trials."""
    outputs = [(topic.name, output) for topic in topics for output in topic.conclude(trials)]
    declared = (output for topic in topics for output in topic.trial_outputs)
    schemas = [output for output in declared if isinstance(output, Schema)]
    return collected(outputs, schemas, len(trials.manifest.labels()))


def _measure(topics: Sequence[Topic], datasets: Sequence[Fetch]) -> list[tuple[str, Output]]:
    subjects = [fetch() for fetch in datasets]
    outputs: list[tuple[str, Output]] = []
    for topic in topics:
        suitable = [subject for subject in subjects if topic.can_measure(subject)]
        if suitable:
            outputs += [(topic.name, output) for output in topic.measure_all(suitable)]
    return outputs
