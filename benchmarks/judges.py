"""`judge`: the published results, how often verdicts and named favourites are right, and time."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from perspectivist.measures.annotators.factions import find_factions
from perspectivist.measures.judges.assessment import default_scoring
from perspectivist.measures.judges.bench import Bench
from perspectivist.measures.judges.ranking import losses_of, paired_differences
from perspectivist.measures.judges.serving import FACTION, SIDING_LEVEL, by_group, favoured
from perspectivist.stats.significance import LEVEL
from tests.judges.planted import planted
from tests.judges.simulated import KINDS, ORDERED, Simulated, evidence, simulated

PANELS = {
    "3 + 3": {"sizes": (3, 3)},
    "4 + 2": {"sizes": (4, 2)},
    "6 + 6": {"sizes": (6, 6)},
    "6 + 6, one careless": {"noise": (0.6, 2)},
    "24 + 6": {"sizes": (24, 6), "texts": 600, "per_text": 5},
    "5 + 5 + 5": {"sizes": (5, 5, 5)},
}
FIGURES = ["winning_rate", "advantage_probability"]

app = typer.Typer()


@app.command()
def published(data: Path) -> None:
    """Run the command on llmfao and on each published set, and compare the results."""
    rows = pd.read_csv(data / "alt-test" / "published_results.csv")
    for (name, epsilon), own in rows.groupby(["set", "epsilon"], sort=False):
        files = (data / "alt-test" / name / f"{who}_annotations.json" for who in ("human", "llm"))
        found, cost = _judge(*files, "--epsilon", epsilon)
        found = found.set_index("judge").loc[own["judge"]]
        same = found[FIGURES].map("{:.2f}".format).to_numpy() == own[FIGURES].map("{:.2f}".format)
        print(f"{name}: {same.all(axis=1).sum()} of {len(own)} rows as published, {cost}")
        for judge, row in found[found["winning_rate"] >= 0.5].iterrows():
            print(f"  {judge} meets the test. Verdict: {row['verdict']} ({row['reason']})")
    files = (data / "llmfao" / f"{who}crowd-comparisons.csv" for who in ("", "gpt3-", "gpt4-"))
    print(f"llmfao: {_judge(*files)[1]}")


@app.command()
def verdicts(panels: int = 100, first_seed: int = 3000) -> None:
    """How often each simulated judge gets a yes and a no, and passes the published test alone."""
    for kind in (*KINDS, ORDERED):
        for texts, variety in ((100, 0), (300, 0), (1000, 0), (1000, 0.3)):
            rows = []
            for seed in range(first_seed, first_seed + panels):
                panel = simulated(kind, seed, texts=texts, variety=variety)
                for name, found in evidence(panel.bench(), panel.judges).items():
                    verdict, rate = found.reason(0.15).verdict, found.published.winning_rate(0.15)
                    rows.append((name, verdict == "yes", verdict == "no", rate >= 0.5))
            table = pd.DataFrame(rows, columns=["judge", "yes", "no", "published"])
            print(f"{kind}, {texts:,} texts, people differing by {variety}")
            print(table.groupby("judge").mean().to_string(float_format="{:.0%}".format), flush=True)


@app.command()
def one_human(sheets: int = 200, first_seed: int = 5000) -> None:
    """Beside one human: how often a judge of known recall gets a yes, and two equal ones differ."""
    for texts, documents in ((100, None), (300, None), (1000, None), (1000, 20)):
        rows = []
        for seed in range(first_seed, first_seed + sheets):
            panel = simulated("yes/no", seed, texts=texts, humans=1, documents=documents)
            bench = panel.bench(clusters=panel.document if documents else None)
            rng = np.random.default_rng([seed, 1])
            judges = {f"{r:.0%}": _with_recall(panel, r, rng) for r in (0.7, 0.8, 0.9, 0.95)}
            found = evidence(bench, judges)
            row = {f"yes at {n}": each.reason(0).verdict == "yes" for n, each in found.items()}
            row |= {f"no at {n}": each.reason(0).verdict == "no" for n, each in found.items()}
            twins = {n: losses_of(bench, _with_recall(panel, 0.8, rng)) for n in "ab"}
            pair = paired_differences(bench, twins).iloc[0]
            rows.append(row | {name: pair[name] < LEVEL for name in ("p", "mcnemar_p")})
        shares = pd.DataFrame(rows).mean().map("{:.1%}".format).to_dict()
        print(f"{texts:,} texts from {documents or texts:,} documents: {shares}", flush=True)


def _with_recall(panel: Simulated, recall: float, rng: np.random.Generator) -> np.ndarray:
    """A judge with this recall of the rarer answer, which does better on some documents."""
    human = panel.ratings.values
    care = rng.uniform(0, 2, panel.document.max() + 1)[panel.document]
    slips = np.where(human == 0, 1 - recall, 0.03) * care
    return np.where(rng.random(len(human)) < slips, 1 - human, human)


@app.command()
def clusters(panels: int = 200, first_seed: int = 4000) -> None:
    """With 600 texts from a few documents: how often 95% intervals hold, and judges get a yes."""
    for kind in ("yes/no", "categories", ORDERED):
        for documents in (6, 12, 30):
            seeds = range(first_seed, first_seed + panels)
            drawn = [simulated(kind, seed, texts=600, documents=documents) for seed in seeds]
            for title, by_document in (("texts", False), ("documents", True)):
                rows = pd.DataFrame(_by_unit(panel, by_document) for panel in drawn)
                # The judge is one more person, so its true difference from a human is zero.
                held = {
                    name: (rows[f"{name}_low"].le(truth) & rows[f"{name}_high"].ge(truth)).mean()
                    for name, truth in (("difference", 0), ("recall", rows["recall"].mean()))
                }
                rates = held | rows.filter(like="yes").mean().to_dict()
                said = ", ".join(f"{name} {rate:.0%}" for name, rate in rates.items())
                print(f"{kind}, {documents} documents, resampling {title}: {said}", flush=True)


@app.command()
def factions(panels: int = 60, first_seed: int = 2000) -> None:
    """How often each planted judge is said to favour a faction, which must first be found."""
    for title, shape in PANELS.items():
        for categories in (0, 4):
            seeds = range(first_seed, first_seed + panels)
            rates = pd.DataFrame(_named(seed, categories, shape) for seed in seeds).mean()
            said = ", ".join(f"{name} {rate:.0%}" for name, rate in rates.items())
            print(f"{title}, {'4 categories' if categories else '1 to 5'}: {said}", flush=True)


@app.command()
def noise(panels: int = 100, first_seed: int = 1000) -> None:
    """How often groups or judges that do not differ in their views are said to."""
    for categories in (0, 4):
        rows = (_false_findings(first_seed + n, categories) for n in range(panels))
        rates = ", ".join(f"{name} {rate:.0%}" for name, rate in pd.DataFrame(rows).mean().items())
        print(f"{'4 categories' if categories else '1 to 5'}: {rates}")


@app.command()
def scaling(most: int = 1_000_000) -> None:
    """Time the command on two judges and a growing panel of two factions."""
    for size in (most // 100, most // 10, most):
        found = planted(0, (60, 40), texts=size // 5, per_text=5)
        judges = {name: found.judges[name] for name in ("first", "even")}
        with tempfile.TemporaryDirectory() as folder:
            found.ratings.to_pandas().to_csv(humans := Path(folder, "humans.csv"), index=False)
            answers = pd.DataFrame({"text": found.ratings.texts.names, **judges})
            answers = answers.melt("text", var_name="judge", value_name="rating")
            answers.to_csv(Path(folder, "judges.csv"), index=False)
            print(f"{size:,} ratings: {_judge(humans, Path(folder, 'judges.csv'))[1]}", flush=True)


def _by_unit(panel: Simulated, by_document: bool) -> dict[str, float]:
    """A human-like judge's κ or correlation and its recall of a common answer, and two verdicts."""
    bench = panel.bench(clusters=panel.document if by_document else None)
    found = evidence(bench, {name: panel.judges[name] for name in ("human-like", "misses half")})
    approved = {f"yes for {name}": e.reason(0.15).verdict == "yes" for name, e in found.items()}
    like = found["human-like"]
    answers = like.recall.by_answer.set_index("answer")
    common = answers.loc[answers.index.intersection(["pass", "account", "4 to 5"])[0]]
    return {**like.agreement, **common.filter(regex="^recall"), **approved}


def _named(seed: int, categories: int, shape: dict) -> dict[str, bool]:
    """Whether each copying judge is named for its own faction, and each other for any."""
    panel = planted(seed, categories=categories, **shape)
    members = find_factions(panel.ratings, 0).members
    bench = Bench(panel.ratings, default_scoring(panel.ratings))
    levels = pd.DataFrame({FACTION: pd.Series(members, dtype="Int64").where(members >= 0)})
    found = {"factions found": members.max() > 0}
    for name, judge in panel.judges.items():
        faction = favoured(by_group(bench, judge, levels, 0))
        found[name] = faction is not None
        if found[name] and name in ("first", "last"):
            copied = 0 if name == "first" else panel.faction.max()
            found[name] = np.mean(panel.faction[members == faction] == copied) > 0.5
    return found


def _false_findings(seed: int, categories: int) -> dict[str, bool]:
    panel = planted(seed, (10, 10), categories=categories, noise=(0.6, 2), parting=0)
    bench, rng = Bench(panel.ratings, default_scoring(panel.ratings)), np.random.default_rng(seed)
    at_random = {name: rng.permutation(20) % levels for name, levels in (("a", 2), ("b", 4))}
    attributes = {"random groups": at_random, "a careless group": {"care": panel.faction}}
    found = {
        name: (
            by_group(bench, panel.judges["first"], pd.DataFrame(each), 0)["p"] < SIDING_LEVEL
        ).any()
        for name, each in attributes.items()
    }
    losses = {name: losses_of(bench, panel.judges[name]) for name in ("first", "last")}
    return found | {"equal judges": paired_differences(bench, losses)["p"][0] < LEVEL}


def _judge(*arguments: object) -> tuple[pd.DataFrame, str]:
    """The command's table, and what it cost from its start to its report."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "perspectivist", "judge", *arguments, "--out", out]
        started, before = time.perf_counter(), _cpu_seconds()
        subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL)
        cost = f"{time.perf_counter() - started:.1f} s, {_cpu_seconds() - before:.1f} s of CPU"
        return pd.read_parquet(Path(out, "judges.parquet")), cost


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    app()
