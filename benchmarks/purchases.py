"""`next` in a replay: a dataset's ratings are hidden, and each strategy buys some back.

Every text starts with `START` of its ratings, and each round buys one more for the average text.
A strategy that names a text gets one of its hidden ratings at random. Ours also names a rater, who
seldom rated that text. So it is replayed twice: with a random rater, and with the most reliable one
who did. All are scored by the labels of `labels --target truth`.
"""

import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import typer

import perspectivist
from perspectivist.data.simulate import simulate_panel
from perspectivist.study.subject import Subject

app = typer.Typer()

START = 2
# From the known ratings and a budget, texts in the order of their use. One may come several times.
Strategy = Callable[[pd.DataFrame, int, np.random.Generator], pd.Series]


def _read(known: pd.DataFrame) -> perspectivist.Ratings:
    return perspectivist.read(known, scale="categories")


def _evenly(known: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.Series:
    return (
        known.groupby("item")
        .size()
        .sample(frac=1, random_state=rng)
        .sort_values(kind="stable")
        .index.to_series()
    )


def _split_votes(known: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.Series:
    """The texts whose leading answer has the fewest votes to spare."""
    votes = pd.crosstab(known["item"], known["rating"]).sample(frac=1, random_state=rng)
    ranked = np.sort(votes.to_numpy(), axis=1)
    return votes.index[np.argsort(ranked[:, -1] - ranked[:, -2], kind="stable")].to_series()


def _active_lab(known: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.Series:
    """There are no features to train a classifier on, so it is given the smoothed votes."""
    from cleanlab.multiannotator import get_active_learning_scores

    wide = known.pivot(index="item", columns="annotator", values="rating")
    wide = wide.sample(frac=1, random_state=rng)
    votes = pd.crosstab(known["item"], known["rating"]).loc[wide.index].to_numpy() + 0.5
    scores, _ = get_active_learning_scores(wide, votes / votes.sum(axis=1, keepdims=True))
    return wide.index[np.argsort(scores, kind="stable")].to_series()


def _ours(known: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.Series:
    # Some texts have run out of hidden ratings, so more are asked for.
    return perspectivist.next_ratings(_read(known), 3 * count, target="truth")["item"]


def _bought(hidden: pd.DataFrame, texts: pd.Series, count: int) -> pd.Index:
    """The first hidden ratings of these texts, as far as they have any."""
    asked = pd.DataFrame({"item": texts.to_numpy()})
    asked["turn"] = asked.groupby("item").cumcount()
    offered = hidden.assign(turn=hidden.groupby("item").cumcount()).reset_index(names="row")
    return pd.Index(asked.merge(offered, on=["item", "turn"])["row"][:count])


def _accuracy(known: pd.DataFrame, truth: pd.Series) -> float:
    labels = perspectivist.labels(_read(known), target="truth").set_index("item")["label"]
    return float((labels.astype(int) == truth[labels.index]).mean())


def _replayed(
    rows: pd.DataFrame, truth: pd.Series, name: str, seed: int, rounds: int, steps: int
) -> list[float]:
    rng, rows = np.random.default_rng(seed), rows.sample(frac=1, random_state=seed)
    is_known, accuracies = rows.groupby("item").cumcount() < START, []
    for step in range(1, rounds * steps + 1):
        known, hidden = rows[is_known], rows[~is_known]
        count = round(len(truth) * (START + step / steps)) - len(known)
        if name == _WITH_PEOPLE:
            people = Subject(_read(known)).profiles("truth").set_index("annotator")["reliability"]
            skill = hidden["annotator"].astype(str).map(people).fillna(people.median())
            hidden = hidden.loc[skill.sort_values(ascending=False, kind="stable").index]
        is_known[_bought(hidden, STRATEGIES[name](known, count, rng), count)] = True
        if step % steps == 0:
            accuracies.append(_accuracy(rows[is_known], truth))
    return accuracies


_WITH_PEOPLE = "ours, with the most reliable rater"
STRATEGIES: dict[str, Strategy] = {
    "evenly": _evenly,
    "split votes": _split_votes,
    "ActiveLab": _active_lab,
    "ours, with a random rater": _ours,
    _WITH_PEOPLE: _ours,
}


@app.command()
def truth(folder: Path, seeds: int = 10, steps: int = 4) -> None:
    """Accuracy by ratings per text. `steps` is how often a strategy chooses in each round."""
    warnings.simplefilter("ignore")
    rows = pd.read_csv(folder / "answers.csv").set_axis(["item", "annotator", "rating"], axis=1)
    right, most = (
        pd.read_csv(folder / "truth.csv", index_col=0)["truth"],
        rows["item"].value_counts().max(),
    )
    for name in STRATEGIES:
        # Even spending goes on to the end, and needs no second look within a round.
        shape = (most - START, 1) if name == "evenly" else (min(most - START, 2), steps)
        runs = pd.DataFrame(_replayed(rows, right, name, seed, *shape) for seed in range(seeds))
        cells = (f"{START + 1 + n}: {runs[n].mean():.3f} ± {runs[n].sem():.3f}" for n in runs)
        print(f"{name}: {', '.join(cells)}", flush=True)


@app.command()
def speed(ratings: int = 200_000, count: int = 2000) -> None:
    """The seconds from ratings in memory to the table, beside those of `labels --target truth`."""
    warnings.simplefilter("ignore")
    panel = simulate_panel(texts=ratings // 4, annotators=500, per_text=4)
    jobs = {
        "labels --target truth": lambda: perspectivist.labels(panel, target="truth"),
        "next --target truth": lambda: perspectivist.next_ratings(panel, count, target="truth"),
        "next --target panel": lambda: perspectivist.next_ratings(panel, count),
    }
    for name, job in jobs.items():
        started = time.process_time()
        job()
        print(f"{name}: {time.process_time() - started:.1f} CPU seconds", flush=True)


if __name__ == "__main__":
    app()
