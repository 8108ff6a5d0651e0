"""What the ratings alone say of the annotators. It needs no model, and so no trial."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, quote
from perspectivist.experiments.annotators import measures, report
from perspectivist.experiments.annotators.findings import findings
from perspectivist.experiments.labels.budget import BUDGET, MOST_MODELLED, budget
from perspectivist.experiments.panel import measure as panel
from perspectivist.inference.signal import why_nothing_to_tell
from perspectivist.people.responses import Responses
from perspectivist.people.texts import BY_CHANCE
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.reading import Reading
from perspectivist.readers.values.repeats import Question
from perspectivist.runs.descriptions import described
from perspectivist.runs.folder import RATINGS, RunFolder
from perspectivist.runs.manifest import DatasetRecord
from perspectivist.runs.profiles import with_pseudonyms
from perspectivist.runs.shards import read_shard
from perspectivist.study.analysis import Analysis, Outputs, Tables
from perspectivist.study.config import Settings
from perspectivist.study.result import Run, manifest_of, table_of


class MeasureAnnotators(Analysis):
    """Each annotator's profile, bias, agreement and consistency, and how they relate to traits."""

    name = "annotators"
    outputs = tuple(dict.fromkeys((*measures.TABLES, *panel.TABLES, BUDGET)))
    title = "How good are the labels, and how do the annotators rate?"
    findings = staticmethod(findings)
    sections = staticmethod(report.sections)
    methods = staticmethod(report.methods)

    def __init__(self, reading: Reading, threshold: float | None, budget: int | None) -> None:
        if budget is not None and not (isinstance(budget, int) and budget > 0):
            raise InputError(f"The budget is a number of texts, 1 or more, not {quote(budget)}.")
        self.options = {"threshold": threshold, "budget": budget}
        self._questions, self._threshold, self._budget = reading.questions, threshold, budget

    @classmethod
    def of(cls, datasets: Sequence[Ratings], threshold: float | None, budget: int | None) -> Self:
        """Measure ratings that were read already. They keep their repeats, but not their times."""
        return cls(Reading("", "", [*map(_question, datasets)], Ledger(), 0, ""), threshold, budget)

    def describe(self, settings: Settings, datasets: Sequence[Ratings]) -> Tables:
        questions = [Responses.of(each, settings.seed, self._threshold) for each in self._questions]
        tables = measures.measure(questions, datasets[0].attributes, self._budget)
        named = [(each.name, each.ratings) for each in questions]
        found = _with_panels(named, tables.get("texts"), tables.get("questions"), settings)
        for name, table in found.items():
            tables.put(name, table)
        return tables

    @classmethod
    def migrate(cls, run: Run) -> Outputs:
        folder, manifest = RunFolder(run.path), manifest_of(run)
        if BY_CHANCE in table_of(run, panel.PANELS):
            return {}
        named = [
            (each.name.removeprefix(f"{each.family}/"), _stored(folder, each))
            for each in manifest.datasets
        ]
        earlier = table_of(run, "texts"), table_of(run, "questions")
        found = _with_panels(named, *earlier, Settings(seed=manifest.config["seed"]))
        # A stored table that has no rows any more must not stay as it is.
        stored = (name for name in (*panel.TABLES, BUDGET) if folder.output(name).exists())
        emptied = {name: table_of(run, name)[:0] for name in stored}
        return with_pseudonyms(emptied | found, folder, manifest)


def _stored(folder: RunFolder, dataset: DatasetRecord) -> Ratings:
    ratings = read_shard(folder.part(RATINGS, dataset.key)).ratings
    return described(replace(ratings, scale=dataset.rating_scale()), folder, dataset.descriptions)


def _question(ratings: Ratings) -> Question:
    origin = ratings.origin
    name = origin.name.removeprefix(f"{origin.family}/")
    if (every := ratings.with_repeats) is None:
        return Question(name, ratings)
    # All that is left of the times is which ratings came last.
    keys = (
        pd.MultiIndex.from_arrays([each.pairs.codes(), each.values]) for each in (every, ratings)
    )
    rows = next(keys)
    return Question(name, every, np.asarray(rows.isin(next(keys)) & ~rows.duplicated(), float))


def _with_panels(
    named: Sequence[tuple[str, Ratings]],
    texts: pd.DataFrame,
    questions: pd.DataFrame,
    settings: Settings,
) -> dict[str, pd.DataFrame]:
    """Each question's panel tables and budget, joined to the texts and the questions measured."""
    tables, modelled = Tables(len(questions)), len(named) <= MOST_MODELLED
    for question, ratings in named:
        for name, table in panel.measure(ratings, settings.seed, settings.min_group).items():
            tables.add(name, table, question)
        if not why_nothing_to_tell(ratings):
            tables.add(BUDGET, budget(ratings, settings.seed, modelled=modelled), question)
    found, keys = tables.done(), ["question", "item"]
    kinds = found["texts"].drop(columns="text")
    texts = texts.drop(columns=kinds.columns.difference(keys), errors="ignore")
    reasons = found[panel.PANELS].set_index("question")["nothing_to_tell"]
    return found | {
        "texts": texts.merge(kinds, "left", keys),
        "questions": questions.assign(nothing_to_tell=questions["question"].map(reasons)),
    }
