"""Model judges against a panel of humans. It calls no model, and so has no trial."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, get_args

import pandas as pd

from perspectivist.arrays import IntArray
from perspectivist.data.categories import Categories
from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, counted, quote
from perspectivist.experiments.judges import report
from perspectivist.experiments.judges.alt_test import ADVISED_HUMANS, FEWEST_ITEMS, NEEDS
from perspectivist.experiments.judges.bench import Bench, Scoring, sides_of
from perspectivist.experiments.judges.findings import findings
from perspectivist.experiments.judges.migration import with_verdicts
from perspectivist.experiments.judges.results import results_of
from perspectivist.experiments.judges.serving import FACTION
from perspectivist.experiments.judges.tables import (
    JUDGES,
    QUESTIONS,
    TABLES,
    default_scoring,
    tables_about,
)
from perspectivist.experiments.panel import report as panel_report
from perspectivist.experiments.panel.measure import PANELS, measure
from perspectivist.experiments.panel.measure import TABLES as PANEL_TABLES
from perspectivist.people.attributes import Groups
from perspectivist.people.flags import FLAGS
from perspectivist.readers.judges import Judged
from perspectivist.reporting.blocks import Block, Section
from perspectivist.reporting.provenance import cited
from perspectivist.runs.profiles import PROFILES
from perspectivist.study.analysis import NOTES, Analysis, Outputs, Tables
from perspectivist.study.config import Settings
from perspectivist.study.result import Run, manifest_of, table_of

EPSILON = 0.15

_ON_THE_PANEL = ("labels", "flags", "factions")
_ALT_TEST = (
    "Calderon, Reichart and Dror (2025), The Alternative Annotator Test for LLM-as-a-Judge, ACL, "
    "arXiv 2501.10970"
)
_METHOD = (
    "We ran the alternative annotator test (Calderon et al., 2025) with ε = {epsilon:g}, scoring "
    "by {scoring}: each annotator with at least 30 shared texts was left out in turn, and compared "
    "with the judge by a one-sided t-test, under Benjamini and Yekutieli's correction at 0.05. "
    "Answers off the scale counted as wrong. Missing ones were left out, and then counted as lost. "
    "A judge was approved only if it also missed no answer clearly more often than the annotator "
    "who was left out, with the other raters' commonest answer as the reference and with Holm's "
    "correction, and was shown to find more than half as many of each answer that at least 4% of "
    "the texts have. Intervals come from 1,000 resamples of the texts, or of the groups that they "
    "come in, and hold for this panel. A judge was said to side with a group if it was nearer to "
    "that group than to the others on the same texts, beyond the groups' own noise, by a jackknife "
    "over both texts and annotators, with Bonferroni's correction at 0.01."
)


class Judge(Analysis):
    """Whether each judge may replace a rater, and whose judgement it reproduces."""

    name = "judge"
    title = "May the judge replace a rater, and whom does it serve?"
    outputs = (*TABLES, *PANEL_TABLES, NOTES)
    findings = staticmethod(findings)

    def __init__(self, judged: Judged, epsilon: float, scoring: str | None) -> None:
        if not (isinstance(epsilon, int | float) and 0 <= epsilon < 1):
            raise InputError(
                f"--epsilon must be from 0 to below 1, not {quote(epsilon)}. Try 0.15."
            )
        scorings: dict[str | None, Scoring] = {each: each for each in get_args(Scoring)}
        if scoring and scoring not in scorings:
            raise InputError(f"--scoring is accuracy or neg_rmse, not {quote(scoring)}.")
        self.options = {"epsilon": epsilon, "scoring": scoring}
        questions = {each.every.origin.name: each.name for each in judged.humans.questions}
        self._answers = {name: judged.answers[each] for name, each in questions.items()}
        self._clusters = {name: judged.clusters[each] for name, each in questions.items()}
        self._datasets, self._notes = judged.humans.datasets, judged.notes
        self._epsilon, self._scoring = float(epsilon), scorings.get(scoring)

    def obstacle(self, ratings: Ratings, seeds: range) -> str | None:
        if not (self._answers[ratings.origin.name]["text"] != "").any():
            return "No judge answered it."
        if self._scoring == "neg_rmse" and not ratings.scale.has_order:
            return "Its answers have no order. Use --scoring accuracy, or order them with --labels."
        if self._scoring == "accuracy" and ratings.scale.levels(ratings.values) is None:
            return "Its scale is continuous, so answers seldom match. Use --scoring neg_rmse."
        return None

    def describe(self, settings: Settings, datasets: Sequence[Ratings]) -> Tables:
        tables = Tables(len(datasets))
        tables.note(self._notes)
        for ratings in datasets:
            self._describe(clean(ratings, settings.seed), settings, tables)
        for ratings in self._datasets:
            if reason := self.obstacle(ratings, range(0)):
                tables.note(f"{quote(ratings.origin.name)} was left out. {reason}")
        return tables

    def _describe(self, ratings: Ratings, settings: Settings, tables: Tables) -> None:
        scoring = self._scoring or default_scoring(ratings)
        words = dict(ratings.scale.words)
        if scoring == "accuracy" and sides_of(ratings.scale) and [*words] == [0, 1, 2]:
            # Where answers only match or differ, a tie is not halfway between the sides.
            ratings = replace(ratings, scale=Categories.of(words.values()))
        name, panel = ratings.origin.name, measure(ratings, settings.seed, settings.min_group)
        for key, table in panel.items():
            tables.add(key, table)
        profiles = panel[PROFILES].set_index("annotator")
        levels = pd.DataFrame({FACTION: profiles["faction"]})
        if ratings.attributes is not None:
            groups = Groups.of(ratings.attributes, profiles.index, settings.min_group)
            levels = levels.join(groups.levels)
            tables.note(groups.notes, name)
            tables.hidden_groups += groups.hidden
        flagged = profiles["flag"].reindex(ratings.annotators.names).isin(FLAGS).to_numpy()
        bench = Bench(ratings, scoring, self._cluster_codes(ratings, tables), flagged)
        found = tables_about(bench, self._answers[name], levels, self._epsilon, settings.seed)
        for key, table in found:
            if key == QUESTIONS:
                table["factions_sought"] = panel[PANELS]["division_p"].notna()
            elif key == JUDGES:
                tables.note(_reservations(table["tested"].max(), profiles), name)
            tables.add(key, table, name)

    def _cluster_codes(self, ratings: Ratings, tables: Tables) -> IntArray | None:
        clusters = self._clusters[ratings.origin.name]
        if clusters is None:
            return None
        codes, distinct = pd.factorize(clusters.of_text.reindex(ratings.texts.names), sort=True)
        tables.note(
            f"The texts come in {len(distinct):,} groups by {clusters.name}, so they are not "
            "independent. Intervals and verdicts allow for that. The published winning rate "
            "does not.",
            ratings.origin.name,
        )
        return codes

    @classmethod
    def migrate(cls, run: Run) -> Outputs:
        stored = {name: table_of(run, name) for name in TABLES}
        if stored[JUDGES].empty or "verdict" in stored[JUDGES]:
            return {}
        return with_verdicts(results_of(run), stored)

    @staticmethod
    def sections(run: Run) -> Iterator[Section]:
        yield from report.sections(run)
        yield from (each for each in panel_report.sections(run) if each.key in _ON_THE_PANEL)

    @staticmethod
    def methods(run: Run) -> Iterator[Block]:
        manifest = manifest_of(run)
        scoring = " and ".join(table_of(run, QUESTIONS)["scoring"].unique())
        paragraph = _METHOD.format(epsilon=manifest.config["epsilon"], scoring=scoring)
        yield from cited(paragraph, [_ALT_TEST], manifest.datasets)
        yield from panel_report.methods(run)


def _reservations(tested: int, profiles: pd.DataFrame) -> Iterator[str]:
    if tested and (left := len(profiles) - tested):
        yield (
            f"The test leaves out {counted(left, 'annotator')} with fewer than {FEWEST_ITEMS} "
            "shared texts. Their ratings still score the others."
        )
    if 0 < tested < ADVISED_HUMANS:
        yield f"Only {counted(tested, 'annotator')} could be tested. {NEEDS}"
    if flagged := int(profiles["flag"].isin(FLAGS).sum()):
        yield (
            f"Flagged as worth a look: {counted(flagged, 'annotator')}. They count in the "
            "published winning rate, but a yes must also hold without them."
        )


def as_source(ratings: Ratings) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Ratings as a table, with the options that read it back. Judges are matched while reading."""
    rows, scale = ratings.to_pandas().drop(columns="split", errors="ignore"), ratings.scale
    options: dict[str, Any] = {"text": "text", "annotator": "annotator", "rating": "rating"}
    options["item"] = "item" if "item" in rows else None
    if isinstance(scale, Categories):
        rows, options["scale"] = rows.assign(rating=rows.pop("label")), scale.kind
    else:
        options |= {"scale": scale, "labels": {word: value for value, word in scale.words}}
        if rows["rating"].isin(dict(scale.words)).all():
            rows["rating"] = rows["rating"].map(dict(scale.words))
    if ratings.fields is not None:
        fields = ratings.pairs.text_fields().iloc[ratings.texts.codes].reset_index(drop=True)
        rows = rows.drop(columns="text").join(fields)
        options |= {"text": [*fields.columns], "sides": ratings.as_written.sides}
    # A judges' table may know the ids by the heading that they had in the humans' file.
    heading = ratings.as_written.item_column
    if "item" in rows and heading and heading not in rows and not heading.startswith("@"):
        rows, options["item"] = rows.rename(columns={"item": heading}), heading
    if ratings.attributes is not None:
        options["attribute"] = [*ratings.attributes.columns.difference(rows.columns)]
        rows = rows.join(ratings.attributes[options["attribute"]], on="annotator")
    return rows, options
