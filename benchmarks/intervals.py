"""Whether chorus's distributions and 90% intervals mean what they say, on a held-out fifth."""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

from benchmarks.held import held_datasets
from perspectivist.algorithms.chorus.algorithm import Chorus, ChorusConfig, Part
from perspectivist.algorithms.protocol import Context
from perspectivist.data.cleaning import clean
from perspectivist.data.splits import Split, Splitter
from perspectivist.evaluation.metrics import interval_metrics

_FEWEST_RATINGS = 2000
_PLACES = ["lowest", "low", "middle", "high", "highest"]
_CHANCES = [0, 0.02, 0.1, 0.3, 0.6, 0.9, 1.001]


def _measure(made: Split, without: tuple[Part, ...]) -> tuple[dict[str, float], pd.DataFrame]:
    """A dataset's figures, and a row for each rating and place on the scale."""
    model, test, rng = Chorus(ChorusConfig(without=without)), made.test(), np.random.default_rng(0)
    model.fit(made.train(), Context(rng))
    shares, bounds = model.distribution(test.pairs).to_numpy(), model.predict_interval(test.pairs)
    level = np.abs(model.levels - test.values[:, None]).argmin(axis=1)
    given, through = (each[np.arange(len(test)), level] for each in (shares, shares.cumsum(axis=1)))
    # The randomised probability integral transform is uniform if the distributions are right.
    transform = np.sort(through - rng.random(len(test)) * given)
    figures = interval_metrics(made.ratings, np.flatnonzero(made.is_test), *bounds)
    figures["pit_gap"] = np.abs(transform - np.linspace(0, 1, len(test))).max()
    figures["log_loss"] = -np.log(given + 1e-6).mean()

    inner = np.digitize(np.linspace(0, 1, len(model.levels)), [1e-9, 0.4, 0.6001, 1 - 1e-9])
    covered, cells = (bounds[0] <= test.values) & (test.values <= bounds[1]), []
    for place in np.unique(inner):
        inside = (bounds[0][:, None] <= model.levels) & (model.levels <= bounds[1][:, None])
        columns = {
            "predicted": shares[:, inner == place].sum(axis=1),
            "observed": inner[level] == place,
            "promised": (shares * inside)[:, inner == place].sum(axis=1),
            "covered": covered & (inner[level] == place),
        }
        cells.append(pd.DataFrame(columns).assign(place=_PLACES[place]))
    return figures, pd.concat(cells)


def main(data: Path, seed: int = 101, blend: bool = True) -> None:
    """Print each dataset of 2,000 ratings or more, then all of them by rating value."""
    found = {
        each.origin.name: _measure(
            Splitter.named("fixed-fifth").split(ratings, seed), () if blend else ("blend",)
        )
        for each in held_datasets(data)
        if len(ratings := clean(each, seed)) >= _FEWEST_RATINGS
    }
    table = pd.DataFrame({name: figures for name, (figures, _) in found.items()}).T
    print(pd.concat([table, table.agg(["min", "median", "max"])]).round(3).to_string())

    cells = pd.concat([rows for _, rows in found.values()], ignore_index=True)
    sums = cells.groupby("place").sum().reindex(_PLACES)
    by_value = sums[["predicted", "observed"]] / sums["observed"].sum()
    by_value["coverage, predicted"] = sums["promised"] / sums["predicted"]
    by_value["coverage, observed"] = sums["covered"] / sums["observed"]
    print(f"\nShares of the ratings, and coverage given the rating\n{by_value.round(3)}")
    chance = pd.cut(cells["predicted"], _CHANCES, right=False)
    means = cells.groupby([chance, "place"])[["predicted", "observed"]].mean().round(3)
    print(f"\nReliability, by predicted chance\n{means.unstack().to_string()}")


if __name__ == "__main__":
    typer.run(main)
