"""`rank` beside Evalica, and how often its intervals hold.

    python -m benchmarks.ranking DATA [evalica] [halves] [simulated] [few] [biases] [scale]

DATA holds `llmfao` and `ukpconvarg1`. Times are CPU seconds.
"""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import evalica
import numpy as np
import pandas as pd

import perspectivist
from perspectivist.measures.systems.disagreement import disagreement
from perspectivist.measures.systems.leaderboard import leaderboard
from perspectivist.measures.systems.scores import score_systems
from tests.systems import simulated

_SHARES = {"left": 1.0, "tie": 0.5, "right": 0.0, "a1": 1.0, "equal": 0.5, "a2": 0.0}
_WINNERS = {1.0: evalica.Winner.X, 0.5: evalica.Winner.Draw, 0.0: evalica.Winner.Y}
_SPLITS, _SIMULATIONS = 100, 300


def llmfao(data: Path) -> pd.DataFrame:
    """The crowd's votes, with codes for the systems."""
    rows = pd.read_csv(data / "llmfao/crowd-comparisons.csv")
    return _coded(rows.assign(value=rows["winner"].map(_SHARES)))


def _coded(rows: pd.DataFrame) -> pd.DataFrame:
    codes = pd.factorize(pd.concat([rows["left"], rows["right"]]), sort=True)[0]
    return rows.assign(left=codes[: len(rows)], right=codes[len(rows) :])


def _ranked(rows: pd.DataFrame, scale: tuple[float, float] | None = None) -> pd.DataFrame:
    return leaderboard(score_systems(simulated.outcomes_of(rows)), scale).set_index("system")


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = process_time()
    return work(), process_time() - start


def _command(*sources: Any, **options: Any) -> tuple[pd.DataFrame, float]:
    with TemporaryDirectory() as out:
        return _timed(lambda: perspectivist.rank(*sources, out=out, **options))


def beside_evalica(data: Path) -> None:
    """Scores and time on ukpconvarg1. Evalica takes its 1,000 resamples, as percentiles."""
    path = data / "ukpconvarg1/comparisons.csv.gz"
    rows = pd.read_csv(path).rename(columns={"arg1": "left", "arg2": "right"})
    rows = _coded(rows.assign(value=rows["value"].map(_SHARES)))
    rows["id"] = rows.groupby(["left", "right"]).ngroup()
    ours, seconds = _timed(lambda: _ranked(rows))
    _, whole = _command(path, system=["arg1", "arg2"])

    def votes(some: pd.DataFrame) -> tuple[list[Any], ...]:
        return [*some["left"]], [*some["right"]], [*some["value"].map(_WINNERS)]

    def bootstrap(some: pd.DataFrame) -> Any:
        return evalica.bootstrap(
            evalica.bradley_terry, *votes(some), bootstrap_method="percentile", random_state=0
        )

    topics = [own for _, own in rows.groupby(rows["left"].map(ours["linked_set"]))]
    exact = (evalica.bradley_terry(*votes(own), tolerance=1e-12, limit=10_000) for own in topics)
    gaps = np.log(pd.concat(each.scores for each in exact) / ours["score"]).abs()
    print(f"{len(ours):,} systems in {len(topics)} sets; largest log gap {gaps.max():.1e}")
    print(f"Scores and intervals: {seconds:.2f} s. With reading, factions and page: {whole:.1f} s")
    for name, parts in {"each set apart": topics, "the whole file": [rows]}.items():
        with warnings.catch_warnings(action="ignore"):
            _, theirs = _timed(lambda parts=parts: [*map(bootstrap, parts)])
        print(
            f"Evalica, {name}: {theirs:.0f} s, {theirs / seconds:.0f} and {theirs / whole:.1f} "
            "times as long",
            flush=True,
        )


def share_that_holds(rows: pd.DataFrame, by: str, rng: np.random.Generator) -> float:
    """Split by a column. Two log scores agree if their gap is within √(margin² + margin²)."""
    values = rows[by].unique()
    is_first = rows[by].isin(rng.permutation(values)[: len(values) // 2])
    halves = [_ranked(half) for half in (rows[is_first], rows[~is_first])]
    with np.errstate(divide="ignore"):
        first, second = (np.log(half[["score", "low", "high"]]) for half in halves)
    first, second = first.align(second, join="inner")
    margins = np.hypot(first["high"] - first["low"], second["high"] - second["low"]) / 2
    # A system without a finite interval counts as a miss.
    return float((((first - second)["score"].abs() <= margins) & np.isfinite(margins)).mean())


def halves(data: Path) -> None:
    """How often the intervals hold between random halves of llmfao."""
    rows = llmfao(data)
    independent = rows.assign(id=rows.index, prompt=rows.index, worker=0)
    for by in ("prompt", "worker"):
        for name, some in {"rank": rows, "rows taken for independent": independent}.items():
            rng, some = np.random.default_rng(0), some.assign(split=rows[by])
            shares = [share_that_holds(some, "split", rng) for _ in range(_SPLITS)]
            print(f"Halves by {by}, {name}: {np.mean(shares):.1%}, at worst {min(shares):.1%}")


def simulations(_: Path) -> None:
    """Coverage of known scores and ranks, and how often a judge is said to move a system."""
    rng, true = np.random.default_rng(0), np.linspace(-1, 1, 10)
    for prompts, raters in ((6, 20), (15, 3), (15, 20), (100, 20)):
        for kind in ("pairs", "ratings"):
            scores, ranks = [], []
            for _ in range(_SIMULATIONS):
                if kind == "pairs":
                    found = _ranked(simulated.comparisons(rng, true, prompts, raters))
                    target = np.exp(simulated.scores_in_the_long_run(true))
                else:
                    rows = simulated.ratings(rng, true, prompts, raters)
                    found, target = _ranked(rows, (-np.inf, np.inf)), true
                found, places = found.sort_index(), np.arange(len(true), 0, -1)
                scores.append((found["low"] <= target) & (target <= found["high"]))
                ranks.append((found["rank_low"] <= places) & (places <= found["rank_high"]))
            print(
                f"{kind}, {prompts} prompts, {raters} raters: scores {np.mean(scores):.1%}, "
                f"ranks {np.mean(ranks):.1%}"
            )
    favouring = np.r_[true[-1], true[1:]]
    judges = {"agrees": true, "is twice as decisive": 2 * true, "lifts the last": favouring}
    for name, own in judges.items():
        moved = []
        for _ in range(_SIMULATIONS):
            humans = simulated.comparisons(rng, true, 30)
            judge = simulated.comparisons(rng, own, 30, 1, votes=1, spread=0)
            sets = (score_systems(simulated.outcomes_of(rows)) for rows in (judge, humans))
            moved.append(len(disagreement(*sets).moved) > 0)
        print(f"A judge that {name} is said to move a system in {np.mean(moved):.1%}")


def few(_: Path) -> None:
    """Few raters, few prompts, and systems that saw different prompts."""
    rng, true, everywhere = np.random.default_rng(0), np.linspace(-1, 1, 10), (-np.inf, np.inf)

    def covered(found: pd.DataFrame, target: Any) -> float:
        found = found.sort_index()
        return float(((found["low"] <= target) & (target <= found["high"])).mean())

    strengths = np.exp(simulated.scores_in_the_long_run(true))
    for raters in (2, 3, 4, 5):
        pairs, ratings = [], []
        for _run in range(_SIMULATIONS):
            rows = simulated.comparisons(rng, true, 60, raters, votes=2)
            pairs.append(covered(_ranked(rows), strengths))
            rows = simulated.ratings(rng, true, 60, raters)
            ratings.append(covered(_ranked(rows, everywhere), true))
        print(f"{raters} raters: pairs {np.mean(pairs):.1%}, ratings {np.mean(ratings):.1%}")
    for prompts in (2, 3, 4):
        is_first = []
        for _run in range(_SIMULATIONS):
            rows = simulated.comparisons(rng, np.zeros(2), prompts, 10, 40, spread=0.7)
            is_first.append(_ranked(rows)["rank_low"].max() > 1)
        print(f"{prompts} prompts: one of two equals is clearly first in {np.mean(is_first):.1%}")
    shares = []
    for _run in range(_SIMULATIONS):
        rows = simulated.ratings(rng, true, 60, 20)
        rows = rows[rows["prompt"] < 15 + 5 * rows["system"]]
        shares.append(covered(_ranked(rows, everywhere), true))
    print(f"Systems on 15 to 60 prompts: adjusted means {np.mean(shares):.1%}")


def biases(data: Path) -> None:
    """The whole of llmfao, with the lengths of its outputs."""
    folder = data / "llmfao"
    outputs = pd.read_json(folder / "results.jsonl", lines=True).set_index(["prompt", "model"])
    rows, lengths = pd.read_csv(folder / "crowd-comparisons.csv"), outputs["result"].str.len()
    for side in "xy":
        rows = rows.join(lengths.rename(f"length_{side}"), on=["prompt", f"model_{side}"])
    judges = [folder / f"{name}-crowd-comparisons.csv" for name in ("gpt3", "gpt4")]
    with TemporaryDirectory() as out:
        options = {"system": ["left", "right"], "length": ["length_x", "length_y"]}
        _, seconds = _timed(lambda: perspectivist.rank(rows, judges, out=out, **options))
        print(f"llmfao: {seconds:.1f} s")
        for name in ("system_biases", "system_sources", "system_moves"):
            print(pd.read_parquet(f"{out}/{name}.parquet").iloc[:, 2:].round(3).to_string())


def scale(_: Path) -> None:
    """The whole function, on 50 systems."""
    for answers in (100_000, 300_000, 1_000_000):
        rng = np.random.default_rng(0)
        rows = simulated.comparisons(rng, np.linspace(-1, 1, 50), answers // 100, 100, 25, 4)
        _, seconds = _command(simulated.as_written(rows), system=["left", "right"])
        print(f"{answers:,} answers: {seconds:.1f} s", flush=True)


PARTS = {
    "evalica": beside_evalica,
    "halves": halves,
    "simulated": simulations,
    "few": few,
    "biases": biases,
    "scale": scale,
}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]))
