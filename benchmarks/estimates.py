"""The corrected rate: how often intervals hold, what they are worth, false alarms, and time."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.measures.estimates.answers import JudgeAnswers
from perspectivist.measures.estimates.checks import checks_of
from perspectivist.measures.estimates.estimator import corrected, humans_alone, worth_of
from perspectivist.measures.estimates.quantities import MEAN, Quantity
from perspectivist.measures.estimates.randomness import RANDOMNESS_LEVEL
from perspectivist.measures.estimates.regression import features_of
from perspectivist.measures.estimates.sample import Sample

SETS = ("lesion", "framing", "lgbteen", "10k_prompts", "wax", "mtbench")
CLUSTERED = ("lesion", "framing", "lgbteen")
# Seeds from 0 were used in development.
FIRST_SEED = 100_000

app = typer.Typer()


@dataclass(frozen=True)
class Population:
    """Texts of which the panel's score is known, with the judges' scores as (texts, judges)."""

    humans: FloatArray
    judges: FloatArray
    clusters: IntArray | None = None
    step: float = 1.0

    def drawn(self, seed: int, design: str = "texts", rated: int = 100) -> Sample:
        """About so many texts: one by one, in whole `clusters`, or in `halves` of clusters."""
        random, texts = np.random.default_rng([seed, 1]), len(self.humans)
        chosen = random.permutation(texts)[:rated]
        if self.clusters is not None and design != "texts":
            count, part = self.clusters.max() + 1, 1 if design == "clusters" else 0.5
            some = random.permutation(count)[: round(rated * count / texts / part)]
            chosen = np.flatnonzero(np.isin(self.clusters, some) & (random.random(texts) < part))
        return Sample(np.sort(chosen), np.zeros(texts, np.intp), self.clusters)

    def answers(self) -> JudgeAnswers:
        text, judge = np.nonzero(~np.isnan(self.judges))
        names = [f"judge {number}" for number in range(self.judges.shape[1])]
        return JudgeAnswers(names, len(self.humans), text, judge, self.judges[text, judge])


def simulated(
    seed: int,
    *,
    size: int = 5,
    rate: float = 0.3,
    noise: float = 0.5,
    lenience: float = 1.3,
    texts: int = 3000,
) -> Population:
    """Yes or no, by one human and three lenient judges, in clusters of about `size` texts.

    A third of the variance is the cluster's, both in what the human sees and in the judges' errors.
    """
    random = np.random.default_rng(seed)
    clusters = pd.factorize(random.integers(texts // size, size=texts))[0]

    def signal() -> FloatArray:
        return (random.normal(size=texts)[clusters] + 2**0.5 * random.normal(size=texts)) / 3**0.5

    latent, shared = signal(), signal()
    seen = latent[:, None] + noise * (shared[:, None] + random.normal(size=(texts, 3))) / 2**0.5
    humans = latent > np.quantile(latent, 1 - rate)
    judges = seen > np.quantile(seen, 1 - lenience * rate)
    return Population(humans.astype(float), judges.astype(float), clusters)


def outcomes(
    population: Population, samples: Iterable[Sample], judge: int | None = None
) -> pd.DataFrame:
    """For each sample and slice: whether the interval holds, and its width beside the humans'."""
    features = features_of(population.judges if judge is None else population.judges[:, [judge]])
    rows = []
    for sample in samples:
        scores, truth = population.humans[sample.rated], sample.means_of_all(population.humans)
        alone = humans_alone(scores, sample, population.step)
        helped = corrected(scores, features, sample, population.step)
        columns = {
            "holds": (helped.low - 1e-12 <= truth) & (truth <= helped.high + 1e-12),
            "worth": worth_of(alone, helped, sample),
            "width": helped.high - helped.low,
            "humans_width": alone.high - alone.low,
            "error": (helped.estimate - truth) ** 2,
            "humans_error": (alone.estimate - truth) ** 2,
            "rated": sample.counts,
        }
        rows.append(np.column_stack([*columns.values()])[sample.counts > 0])
    return pd.DataFrame(np.concatenate(rows), columns=[*columns])


def raises_alarm(population: Population, sample: Sample, slices: Keys | None = None) -> bool:
    """Whether the sample is said not to be random."""
    checks = checks_of(sample, population.answers(), [Quantity(MEAN)], slices)
    return bool((checks["p"] < RANDOMNESS_LEVEL).any())


@app.command()
def real(data: Path, draws: int = 2000, first_seed: int = FIRST_SEED, rare: bool = False) -> None:
    """Rate 100 texts of each alt-test set. `--rare` takes every label, and not just the first."""
    seeds = range(first_seed, first_seed + draws)
    for name in SETS:
        populations = [*alt_test(data, name)]
        for quantity, population in populations if rare else populations[:1]:
            for design in ("texts", "clusters") if name in CLUSTERED else ("texts",):
                samples = [population.drawn(seed, design) for seed in seeds]
                title = f"{name}, {quantity} ({population.humans.mean():.3f}), drawing {design}"
                print(f"{title}: {_summary(outcomes(population, samples))}", flush=True)
                if not rare:
                    judges = range(population.judges.shape[1])
                    each = pd.DataFrame(outcomes(population, samples, n).mean() for n in judges)
                    print(
                        f"  one judge: holds {each['holds'].min():.1%} to {each['holds'].max():.1%}"
                        f", width at most {(each['width'] / each['humans_width']).max():.2f}",
                        flush=True,
                    )


@app.command()
def simulations(populations: int = 40, draws: int = 50, first_seed: int = FIRST_SEED) -> None:
    """Clustered yes or no, under each way of drawing the rated texts."""
    cases: dict[str, tuple[dict[str, float], str, int]] = {
        "texts, clusters of 5": ({}, "texts", 100),
        "texts, clusters of 100": ({"size": 100}, "texts", 100),
        "20 whole clusters": ({}, "clusters", 100),
        "10 whole clusters": ({"size": 10}, "clusters", 100),
        "5 whole clusters": ({"size": 20}, "clusters", 100),
        "halves of 20 clusters": ({"size": 10}, "halves", 100),
        "useless judges, texts": ({"noise": 100}, "texts", 100),
        "useless judges, 20 clusters": ({"noise": 100}, "clusters", 100),
        "near-perfect judges": ({"noise": 0.05, "lenience": 1}, "texts", 100),
        "a rate of 2%": ({"rate": 0.02}, "texts", 100),
        "20 rated texts": ({}, "texts", 20),
    }
    for title, (options, design, rated) in cases.items():
        parts = []
        for seed in range(first_seed, first_seed + populations):
            population = simulated(seed, **options)  # type: ignore[arg-type]
            samples = (population.drawn(seed * draws + n, design, rated) for n in range(draws))
            parts.append(outcomes(population, samples))
        print(f"{title}: {_summary(pd.concat(parts))}", flush=True)
    seeds = range(first_seed, first_seed + populations * draws // 2)
    population = simulated(first_seed)
    gaps = pd.concat(_with_gaps(population, seed) for seed in seeds)
    print(f"judges that skip texts: {_summary(gaps)}", flush=True)
    for count in (3, 10, 25):
        slices = np.arange(len(population.humans)) % count
        samples = (Sample(population.drawn(n).rated, slices, population.clusters) for n in seeds)
        print(f"{count} slices: {_summary(outcomes(population, samples))}", flush=True)


@app.command()
def alarms(data: Path, draws: int = 1000, first_seed: int = FIRST_SEED) -> None:
    """How often a random sample, and one that follows a judge, is said not to be random."""
    seeds = range(first_seed, first_seed + draws)
    populations = {name: next(alt_test(data, name))[1] for name in CLUSTERED}
    for name, population in (populations | {"simulated": simulated(first_seed)}).items():
        texts = len(population.humans)
        slices = Keys.encode((np.arange(texts) % 5).astype(str))
        samples = {d: [population.drawn(seed, d) for seed in seeds] for d in ("texts", "clusters")}
        odds = 1 + 2.0 * (population.judges[:, 0] > population.judges[:, 0].mean())
        samples["high answers thrice as likely"] = [
            Sample(
                np.random.default_rng(seed).choice(texts, 100, False, odds / odds.sum()),
                np.zeros(texts, np.intp),
                population.clusters,
            )
            for seed in seeds
        ]
        for design, drawn in samples.items():
            rate = np.mean([raises_alarm(population, sample, slices) for sample in drawn])
            print(f"{name}, {design}: {rate:.1%}", flush=True)


@app.command()
def scale(most: int = 1_000_000) -> None:
    """Time the command on a sheet with three judges, ten slices and 1,000 rated texts."""
    for answers in (most // 100, most // 10, most):
        population = simulated(FIRST_SEED, texts=answers // 3)
        sheet = pd.DataFrame(population.judges.astype(int)).add_prefix("judge_")
        sheet["human"] = pd.Series(population.humans[:1000]).astype("Int64")
        sheet = sheet.assign(query=population.clusters, topic=sheet.index % 10)
        with tempfile.TemporaryDirectory() as folder:
            sheet.to_csv(f"{folder}/sheet.csv", index_label="item")
            command = [sys.executable, "-m", "perspectivist", "judge", f"{folder}/sheet.csv"]
            options = ["--judges", "judge_*", "--by", "topic", "--out", f"{folder}/out"]
            start = time.perf_counter()
            subprocess.run([*command, *options], check=True, capture_output=True)
            print(f"{answers:,} answers: {time.perf_counter() - start:.1f} s", flush=True)


def alt_test(data: Path, name: str) -> Iterator[tuple[str, Population]]:
    """A set's mean if it has one, and then each label's share, the commonest first."""
    files = (data / "alt-test" / name / f"{who}_annotations.json" for who in ("human", "llm"))
    humans, judges = (pd.DataFrame(json.loads(file.read_text())) for file in files)
    judges, given, clusters = judges.reindex(humans.index), humans.melt()["value"].dropna(), None
    if name in CLUSTERED:
        clusters = pd.factorize(humans.index.str.rsplit("__", n=1).str[0])[0]
    if pd.api.types.is_numeric_dtype(given):
        mean = Quantity(MEAN, low=given.min(), width=given.max() - given.min())
        scores = (mean.scores(each.to_numpy(float)) for each in (humans.mean(axis=1), judges))
        yield MEAN, Population(next(scores), next(scores), clusters, 0.25)
    for label in given.value_counts().index:
        shares = (humans == label).sum(axis=1) / humans.notna().sum(axis=1)
        yield str(label), Population(shares.to_numpy(), (judges == label).to_numpy(float), clusters)


def _with_gaps(population: Population, seed: int) -> pd.DataFrame:
    """One judge skips half of the yeses. The others answer 30% and none of the unrated texts."""
    sample, random = population.drawn(seed), np.random.default_rng(seed)
    is_unrated = ~np.isin(np.arange(len(population.humans)), sample.rated)
    skipped = np.column_stack([0.5 * population.humans, 0.7 * is_unrated, is_unrated])
    judges = np.where(random.random(skipped.shape) < skipped, np.nan, population.judges)
    evened = replace(population, judges=judges).answers().evened(sample, random)
    return outcomes(replace(population, judges=evened.scores(Quantity(MEAN))), [sample])


def _summary(rows: pd.DataFrame) -> str:
    """`by its errors` is what the squared errors show the rated texts to be worth."""
    mean = rows.mean()
    return (
        f"holds {mean['holds']:.1%}, width {mean['width'] / mean['humans_width']:.2f} of the "
        f"humans', worth {rows['worth'].median():.0f} "
        f"(by its errors {mean['rated'] * mean['humans_error'] / mean['error']:.0f})"
    )


if __name__ == "__main__":
    app()
