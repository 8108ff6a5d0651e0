"""Do the annotators' traits, their attributes that are numbers, go with their bias?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.annotators import bias
from perspectivist.measures.attributes import traits_of
from perspectivist.reporting.blocks import (
    COUNT,
    P_VALUE,
    Block,
    Plot,
    Section,
    Table,
    Text,
    answered,
    section,
)
from perspectivist.reporting.charts import Heatmap
from perspectivist.reporting.provenance import with_titles
from perspectivist.runs.tables import habits as schemas
from perspectivist.stats.significance import LEVEL
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.outputs import Note, Output, Rows
from perspectivist.study.report import telling_datasets
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Need, Topic

_WORTH_SHOWING = 0.1

_MOST_CORRELATED = 60


@dataclass(frozen=True)
class Traits(Topic):
    """Each trait's correlation with Human Bias. `threshold` is as in `Habits`."""

    name = "traits"
    needs = (Need.ANNOTATIONS, Need.ORDER)
    tables = (schemas.TRAITS, schemas.QUARTILES, schemas.TRAIT_BIAS, schemas.CORRELATIONS)
    compares_datasets = True

    threshold: float | None = None

    def measure_all(self, subjects: Sequence[Subject]) -> Iterator[Output]:
        people = [subject for subject in subjects if not subject.given.origin.positional]
        if not people:
            return
        rows = {subject.name: subject.responses(self.threshold).decided for subject in people}
        biases = pd.DataFrame({name: bias.human_bias(own) for name, own in rows.items()})
        means = {name: own.groupby("annotator")["rating"].mean() for name, own in rows.items()}
        yield Rows(
            schemas.QUARTILES, bias.quartile_shares(pd.DataFrame(means)).assign(of="ratings")
        )

        attributes = pd.DataFrame(people[0].given.attributes).reindex(biases.index)
        scores = traits_of(attributes)
        if scores.empty:
            yield Note(
                "Traits were left out. They need numeric scores for each annotator: "
                "see --attributes."
            )
            return
        lacking = int(scores.isna().any(axis=1).sum())
        if lacking:
            yield Note(
                f"A trait is missing for {counted(lacking, 'annotator')}: its figures omit them."
            )
        yield Rows(schemas.TRAITS, bias.profiles(scores))
        yield Rows(schemas.QUARTILES, bias.quartile_shares(scores).assign(of="traits"))

        questions = {subject.name: subject.given.origin.short_name for subject in people}
        against = bias.traits_against_biases(scores, biases.sort_index(axis=1))
        against = against.assign(
            dataset=against["question"], question=against["question"].map(questions)
        )
        yield Rows(schemas.TRAIT_BIAS, against)
        ratings = {
            name: own.set_index(["item", "annotator"])["rating"] for name, own in rows.items()
        }
        biases = biases.rename(columns=questions).sort_index(axis=1)
        correlations = bias.three_way(
            scores, biases, pd.DataFrame(ratings).rename(columns=questions)
        )
        yield Rows(schemas.CORRELATIONS, correlations)

    def answer(self, run: Run) -> Iterator[Block]:
        telling = telling_datasets(run)
        rows = with_titles(table_of(run, schemas.TRAIT_BIAS), manifest_of(run))
        said = strongest_trait(rows[rows["dataset"].isin(telling)].dropna())
        return answered({"Do their traits go with their bias?": said})

    def sections(self, run: Run) -> Iterator[Section]:
        return section("traits", "Traits", _traits(run))


def strongest_trait(rows: pd.DataFrame) -> str:
    """The strongest of some rows of `TRAIT_BIAS`, with Bonferroni's adjustment."""
    if rows.empty:
        return ""
    top = rows.iloc[int(rows["r"].abs().argmax())]
    p = min(1, top["p"] * len(rows))
    verdict = "Yes" if p < LEVEL else "There is no evidence of that"
    return (
        f"{verdict}. The strongest of {counted(len(rows), 'correlation')} is r = {top['r']:.2f}, "
        f"between “{top['trait']}” and the bias on “{top['question']}” (p = {p:.2g}, adjusted for "
        "their number)."
    )


def _traits(run: Run) -> Iterator[Block]:
    traits = table_of(run, schemas.TRAITS)
    if traits.empty:
        return
    columns = {"trait": ("Trait", ""), "annotators": ("Annotators", COUNT), "mean": ("Mean", ".2f")}
    yield Table.picked("traits", "Each trait's scores.", traits, columns | {"sd": ("SD", ".2f")})
    if not Disclosure.of(run).shows_correlations:
        yield Text(
            "The traits' correlations are left out: with so few annotators, they would give away "
            "each one's scores. trait_bias.parquet and --real-names have them.",
            "muted",
        )
        return
    strongest = with_titles(table_of(run, schemas.TRAIT_BIAS), manifest_of(run))
    strongest = strongest.sort_values("r", key=abs, ascending=False)
    yield Table.picked(
        "trait-bias",
        f"Correlations of at least {_WORTH_SHOWING} between a trait and Human Bias, unadjusted.",
        strongest[strongest["r"].abs() >= _WORTH_SHOWING],
        {"trait": ("Trait", "")}
        | {"question": ("Question", "")}
        | {"r": ("r", ".2f"), "p": ("p", P_VALUE)},
    )
    correlations = table_of(run, schemas.CORRELATIONS)
    order = correlations["first"].unique()[:_MOST_CORRELATED]
    matrix = correlations.pivot(index="first", columns="second", values="r").loc[order, order]
    caption = (
        "Traits, biases and ratings, correlated over all ratings. These rows are not independent."
    )
    yield Plot("correlations", caption, Heatmap(matrix, "r", signed=True))
