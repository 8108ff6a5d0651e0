"""Bringing a finished folder's tables up to date, from what the folder itself holds."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from perspectivist.runs.descriptions import has_attributes
from perspectivist.runs.folder import RunFolder, Stored, name_of
from perspectivist.runs.manifest import FORMAT, DatasetRecord, Manifest
from perspectivist.runs.migrations import is_outdated, migrated_table, retired_outputs
from perspectivist.runs.schema import Schema
from perspectivist.runs.shards import read_split
from perspectivist.runs.tables.panel import NOTES
from perspectivist.study.analysis import Analysis, analysis_of
from perspectivist.study.config import Settings
from perspectivist.study.details import with_stored_details
from perspectivist.study.measuring import concluded, measured
from perspectivist.study.outputs import table_in
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Need, Topic
from perspectivist.study.trials import Trials


def is_behind(manifest: Manifest) -> bool:
    """Whether a folder has an earlier format, or was made before one of its topics existed."""
    if is_outdated(manifest):
        return True
    analysis = analysis_of(manifest)
    expected = analysis.outputs if manifest.with_status("done") else analysis.tables
    return any(isinstance(each, Schema) and each.name not in manifest.outputs for each in expected)


def upgrade(folder: RunFolder, manifest: Manifest) -> Manifest:
    """Store an earlier release's tables as today's, computing again all that the folder allows.

    The manifest is written last, so an upgrade that is interrupted starts again.
    """
    analysis = analysis_of(manifest)
    outputs = {**_upgraded_tables(analysis, analysis.topics, folder, manifest)}
    if manifest.with_status("done"):
        for schema in analysis.trial_outputs:
            if isinstance(schema, Schema):
                outputs[schema] = _as_stored(schema, folder, manifest)
        topics = [topic for topic in analysis.topics if _folder_allows(topic, manifest)]
        outputs |= concluded(topics, Trials(folder, manifest, partial(table_in, outputs)))
    folder.require_replaceable(outputs)
    folder.discard_report()
    folder.store(outputs)
    retired = retired_outputs(folder, manifest)
    kept = tuple(name for name in manifest.outputs if name not in retired)
    manifest = _listing(outputs, folder, manifest.model_copy(update={"outputs": kept}))
    folder.discard(retired)
    return manifest


def conclude_again(folder: RunFolder, manifest: Manifest) -> Manifest:
    """Store what follows from a current folder's trials, after those or the focus have changed."""
    analysis = analysis_of(manifest)
    outputs: Stored = {}
    if manifest.with_status("done"):
        outputs = concluded(analysis.topics, trials_in(folder, manifest, analysis.topics))
    folder.require_replaceable(analysis.trial_outputs)
    folder.discard_report()
    folder.discard(output for output in analysis.trial_outputs if output not in outputs)
    folder.store(outputs)
    earlier = {*map(name_of, analysis.trial_outputs)}
    kept = tuple(name for name in manifest.outputs if name not in earlier)
    return _listing(outputs, folder, manifest.model_copy(update={"outputs": kept}))


def trials_in(folder: RunFolder, manifest: Manifest, topics: Sequence[Topic]) -> Trials:
    """A finished folder's trials, with these topics' tables. No file is changed."""
    if not is_behind(manifest):
        return Trials(folder, manifest, folder.table)
    tables = _upgraded_tables(analysis_of(manifest), topics, folder, manifest)
    return Trials(folder, manifest, partial(table_in, tables))


def _upgraded_tables(
    analysis: Analysis, topics: Sequence[Topic], folder: RunFolder, manifest: Manifest
) -> Stored:
    """The stored tables, with those of these topics measured again where the folder allows."""
    tables = {schema: _as_stored(schema, folder, manifest) for schema in analysis.tables}
    datasets = manifest.first_datasets()
    fetches = [partial(_stored_subject, folder, manifest, dataset) for dataset in datasets]
    allowed = [topic for topic in topics if _folder_allows(topic, manifest)]
    again = measured(allowed, fetches, folder, manifest)
    notes = pd.concat([tables[NOTES], table_in(again, NOTES)]).drop_duplicates("note", keep="last")
    return dict([*tables.items(), *again.items(), (NOTES, notes)])


def _as_stored(schema: Schema, folder: RunFolder, manifest: Manifest) -> pd.DataFrame:
    if is_outdated(manifest):
        return migrated_table(schema, folder, manifest)
    return folder.table(schema) if schema.name in manifest.outputs else schema.empty()


def _folder_allows(topic: Topic, manifest: Manifest) -> bool:
    if Need.ANNOTATIONS in topic.needs:
        return False
    if Need.ATTRIBUTES in topic.needs:
        return any(has_attributes(dataset.descriptions) for dataset in manifest.datasets)
    return True


def _stored_subject(folder: RunFolder, manifest: Manifest, dataset: DatasetRecord) -> Subject:
    stored = partial(_as_stored, folder=folder, manifest=manifest)
    ratings = with_stored_details(read_split(folder, dataset).ratings, stored)
    min_group = manifest.config.get("min_group", Settings().min_group)
    return Subject(ratings, dataset.seed, min_group, len(manifest.labels()), is_as_given=False)


def _listing(outputs: Stored, folder: RunFolder, manifest: Manifest) -> Manifest:
    """Write the manifest, with these among its outputs."""
    names = tuple(dict.fromkeys([*manifest.outputs, *map(name_of, outputs)]))
    changes = {"outputs": names, "analysis_key": "", "format_version": FORMAT.version}
    manifest = manifest.model_copy(update=changes)
    folder.write_manifest(manifest)
    return manifest
