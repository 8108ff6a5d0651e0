"""What a reader of a report's tables can work out of who is in which group.

    python -m benchmarks.privacy [DATA] [--seeds 20]

The reader knows our methods and each annotator's exact figures, which is more than a report gives.
They list the subsets of annotators that would have produced a group's row, and guess the people
who are in most of them. Where too few of the sampled subsets fit, they add up each person's
figures in the directions in which the group is said to differ.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, combinations
from math import comb
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import stdtrit

import perspectivist
from dashboards.report import write_report
from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.reporting.rounding import GroupColumns, rounded
from perspectivist.study.result import Run

ESTIMATES = ("gap", "nmse", "adjusted_gap")
COLUMNS = GroupColumns({name: (f"{name}_low", f"{name}_high") for name in ESTIMATES}, (), ("p",))
SURE = 0.9
_AT_ONCE = 20_000
_FEWEST_FITS = 100
DESIGNS = {
    "12 people, a group of 6": {"people": 12, "members": 6},
    "20 people, a group of 5": {"people": 20, "members": 5},
    "20 people, a group of 10": {"people": 20, "members": 10},
    "the same, 8 questions": {"people": 20, "members": 10, "questions": 8},
    "the same, one rates at random": {"people": 20, "members": 10, "at_random": 1},
    "the same, the group twice as noisy": {"people": 20, "members": 10, "noisier": 2.0},
    "40 people, a group of 20": {"people": 40, "members": 20},
    "60 people, a group of 15": {"people": 60, "members": 15},
    "60 people, a group of 30": {"people": 60, "members": 30},
    "the same, with 8 questions": {"people": 60, "members": 30, "questions": 8},
    "the same, one at random": {"people": 60, "members": 30, "at_random": 1},
    "the same, the group a quarter noisier": {"people": 60, "members": 30, "noisier": 1.25},
}

Printing = Callable[[pd.DataFrame], pd.DataFrame]


def simulated(
    seed: int,
    people: int,
    members: int,
    questions: int = 1,
    at_random: int = 0,
    noisier: float = 1.0,
) -> pd.DataFrame:
    """Ratings from 1 to 5 of 120 texts, by people of unequal leaning, noise and workload."""
    rng = np.random.default_rng(seed)
    is_member = rng.permutation(people) < members
    who, text = np.nonzero(rng.random((people, 120)) < rng.uniform(0.4, 0.6, (people, 1)))
    rows = pd.DataFrame(
        {"text": [f"text {n}" for n in text], "annotator": [f"p{n:02}" for n in who]}
    )
    for question in range(questions):
        noise = 0.6 * rng.lognormal(0, 0.2, people) * np.where(is_member, noisier, 1)
        seen = rng.normal(3, 0.8, 120)[text] + rng.normal(0, 0.4, people)[who]
        ratings = (seen + noise[who] * rng.normal(size=len(who))).round().clip(1, 5)
        rows[f"q{question}"] = np.where(who < at_random, rng.integers(1, 6, len(who)), ratings)
    return rows.assign(team=np.where(is_member[who], "few", "rest"))


def run_of(rows: pd.DataFrame, out: Path) -> Run:
    """A run on simulated ratings, whose figures are not drawn."""
    ratings = perspectivist.read_all(rows, rating="q*", attribute="team")
    with patch("dashboards.page.rendered", lambda _: {"svg": b""}):
        return perspectivist.run(ratings, out=out, algorithms="bias")


def subsets_with_mean(people: pd.DataFrame, size: int, mean: float) -> list[set[str]]:
    """Up to ten sets of rows of tables/annotators.csv whose weighted NMSE is exactly this.

    The weighted deviations of such a set sum to zero, so its two halves meet in the middle.
    """
    deviations = (people["Ratings tested"] * (people["NMSE"] - mean)).to_numpy()
    first, second = (_all_subsets(len(people), n) for n in (size // 2, size - size // 2))
    first = first[np.argsort(deviations[first].sum(axis=1))]
    sums, wanted = deviations[first].sum(axis=1), -deviations[second].sum(axis=1)
    starts, ends = sums.searchsorted(wanted - 1e-13), sums.searchsorted(wanted + 1e-13)
    found = set()
    for row in np.flatnonzero(ends > starts):
        halves = (frozenset([*half, *second[row]]) for half in first[starts[row] : ends[row]])
        found |= {each for each in halves if len(each) == size}
        if len(found) >= 10:
            break
    return [{*people["Annotator"].iloc[[*each]]} for each in found][:10]


def recovered(run: Run, most_members: int = 6) -> pd.Series:
    """For each small group, whether tables/ alone gives away exactly its members."""
    people, groups = (
        pd.read_csv(run.path / "tables" / f"{name}.csv") for name in ("annotators", "groups")
    )
    if (key := run.path / "pseudonyms.csv").exists():
        ids = pd.read_csv(key, dtype=str).set_index("pseudonym")["annotator"]
        people["Annotator"] = people["Annotator"].map(ids)
    people["Annotator"] = people["Annotator"].astype(str)
    truth = pd.read_parquet(run.path / "attributes.parquet").groupby(["attribute", "level"])
    outcome = {}
    for row in groups[groups["Annotators"] <= most_members].to_dict("records"):
        group, found = (row["Attribute"], row["Level"]), []
        if pd.notna(row["NMSE"]) and "NMSE" in people:
            found = subsets_with_mean(people, row["Annotators"], row["NMSE"])
        outcome[group] = len(found) < 10 and {*truth.get_group(group)["annotator"]} in found
    return pd.Series(outcome)


@dataclass(frozen=True)
class Guess:
    """A reader's result for one group.

    Attributes:
        base: The share of the annotators who are members.
        right: The share of members among as many of the likeliest people.
        subsets: How many fit what is published; estimated if they were sampled.
        sure: How many members are in `SURE` of those subsets.
    """

    base: float
    right: float
    subsets: float
    sure: int
    has_figures: bool
    has_people: bool


def guess(
    run: Run, attribute: str, level: str, printing: Printing | None = None, draws: int = 200_000
) -> Guess:
    """Guess a group's members from the report or, with `printing`, from every row so printed."""
    algorithm = run.summary["groups"]["algorithm"]
    levels = pd.read_parquet(run.path / "attributes.parquet").query("attribute == @attribute")
    levels = levels.groupby("annotator")["level"].first()
    errors = run.annotator_errors[run.annotator_errors["algorithm"] == algorithm]
    people = [
        rows.set_index("annotator").loc[levels.index] for _, rows in errors.groupby("dataset")
    ]
    members = (levels == level).to_numpy()
    has_people, is_shown = True, [True] * len(people)
    if printing is None:
        has_people = "NMSE" in pd.read_csv(run.path / "tables" / "annotators.csv")
        table = pd.read_csv(run.path / "tables" / "groups.csv")
        table = table.query("Attribute == @attribute and Level == @level")
        is_shown = [*table["Gap"].notna()]
        # A finding has its own margins, and that of a small group has only the gap.
        p = table["p (Holm)"].min() - 1e-9
        kept = ["gap", "gap_low", "gap_high"] if table["NMSE"].hasnans else COLUMNS.figures

        def printing(rows: pd.DataFrame) -> pd.DataFrame:
            return rounded(rows.assign(p=p), COLUMNS)[kept]

    shown = [rows for rows, has_figures in zip(people, is_shown, strict=True) if has_figures]
    base, every = members.mean(), comb(len(members), int(members.sum()))
    if not shown or not has_people:
        return Guess(base, base, every, 0, bool(shown), has_people)

    published = [printing(group_rows(members[None], rows)) for rows in shown]
    fits = []
    for subsets in _subsets(members, draws):
        for rows, row in zip(shown, published, strict=True):
            subsets = _fitting(subsets, rows, row, printing)
        fits.append(subsets)
    fitting = np.concatenate(fits)
    scores = [sum(_score(rows, row) for rows, row in zip(shown, published, strict=True))]
    sure = 0
    if every <= draws or len(fitting) >= _FEWEST_FITS:
        scores.append(fitting.mean(axis=0))
        sure = int((scores[-1][members] >= SURE).sum())
    right = _share_right(scores[-1], members)
    subsets = len(fitting) * max(1, every / draws) or np.nan
    return Guess(base, right, subsets, sure, True, True)


def _all_subsets(people: int, size: int) -> np.ndarray:
    flat = chain.from_iterable(combinations(range(people), size))
    return np.fromiter(flat, np.int16).reshape(-1, size)


def _subsets(members: BoolArray, draws: int) -> Iterator[BoolArray]:
    """Batches of subsets as masks: all of them if they are few, and else random ones."""
    people, size, rng = len(members), int(members.sum()), np.random.default_rng(0)
    if comb(people, size) <= draws:
        every = _all_subsets(people, size)
        masks = np.zeros((len(every), people), bool)
        np.put_along_axis(masks, every.astype(np.intp), True, axis=1)
        yield from np.array_split(masks, 1 + len(masks) // _AT_ONCE)
        return
    for _ in range(draws // _AT_ONCE):
        yield rng.permuted(np.tile(members, (_AT_ONCE, 1)), axis=1)


def _fitting(
    subsets: BoolArray, people: pd.DataFrame, row: pd.DataFrame, printing: Printing
) -> BoolArray:
    """Those of the subsets that would have been printed as this row."""
    same = np.isclose(
        printing(group_rows(subsets, people)), row, rtol=0, atol=1e-12, equal_nan=True
    )
    return subsets[same.all(axis=1)]


def group_rows(subsets: BoolArray, people: pd.DataFrame) -> pd.DataFrame:
    """The row of `group_errors` that each subset would have."""
    size = subsets.sum(axis=1)
    weights, nmse = people["n_test"].to_numpy(float), people["nmse"].to_numpy()
    total = (subsets @ weights)[:, None]
    mean = subsets @ (weights * nmse) / total[:, 0]
    pulls = subsets * weights * (nmse - mean[:, None]) / np.where(subsets, total - weights, 1)
    ones, freedom = np.ones((len(people), 1)), np.minimum(size, len(people) - size) - 1
    controls = np.c_[ones, people[["z_disagreement", "z_distance"]]]
    fits = {
        "nmse": (mean, np.linalg.norm(pulls, axis=1), size - 1),
        "gap": (*_last_term(subsets, ones, nmse, weights), freedom),
        "adjusted_gap": (*_last_term(subsets, controls, nmse, weights), freedom),
    }
    columns = {}
    for name, (estimate, error, degrees) in fits.items():
        margin = error * stdtrit(degrees[:1], 0.975)
        columns |= {name: estimate, f"{name}_low": estimate - margin}
        columns[f"{name}_high"] = estimate + margin
    return pd.DataFrame(columns).assign(nmse_low=columns["nmse_low"].clip(min=0))


def _last_term(
    subsets: BoolArray, controls: FloatArray, outcome: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Membership's weighted coefficient and its HC3 error, by Frisch, Waugh and Lovell."""
    root = np.sqrt(weights)
    basis = np.linalg.qr(controls * root[:, None])[0]
    x, y = (each * root - (each * root) @ basis @ basis.T for each in (subsets, outcome))
    squares = (x**2).sum(axis=1, keepdims=True)
    estimate = x @ y / squares[:, 0]
    leverage = (basis**2).sum(axis=1) + x**2 / squares
    pulls = x * (y - estimate[:, None] * x) / (1 - leverage) / squares
    return estimate, np.linalg.norm(pulls, axis=1)


def _score(people: pd.DataFrame, row: pd.DataFrame) -> FloatArray:
    nmse = people["nmse"].to_numpy()
    return (nmse - nmse.mean()) * row["gap"].item() / nmse.var()


def _share_right(score: FloatArray, members: BoolArray) -> float:
    """The share of members among the likeliest, with ties at the cut counted by their odds."""
    size = members.sum()
    cut = np.sort(score)[-size]
    above, tied = score > cut, score == cut
    return float((members[above].sum() + (size - above.sum()) * members[tied].mean()) / size)


def _summary(guesses: list[Guess]) -> dict[str, float]:
    table = pd.DataFrame(guesses)
    means = table[["has_figures", "has_people", "base", "right", "sure"]].mean()
    return {**means, "fewest subsets": table["subsets"].min(), "median": table["subsets"].median()}


def _on_popquorn(data: Path, out: Path) -> None:
    run = perspectivist.run(data / "popquorn/offensiveness/raw_data.csv", out=out)
    groups = run.group_errors[["attribute", "level", "annotators"]].drop_duplicates()
    found = {
        (attribute, level, size): guess(run, attribute, level, draws=100_000)
        for attribute, level, size in groups.itertuples(index=False)
    }
    print(pd.DataFrame([*found.values()], index=[*found]).to_string())
    print(_summary([each for each in found.values() if each.has_figures]))
    print("Groups of up to six recovered from tables/:", recovered(run).sum())
    write_report(run, real_names=True)
    print("The same from exact tables:", recovered(run).sum())


def main() -> None:
    """Print the results for each simulated design, and for POPQUORN if its folder is given."""
    parser = argparse.ArgumentParser()
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for number, (name, design) in enumerate(DESIGNS.items() if options.seeds else ()):
            runs = [
                run_of(simulated(seed, **design), Path(scratch, f"{number}-{seed}"))
                for seed in range(options.seeds)
            ]
            readers = {"the report": None, "four decimals": lambda rows: rows.round(4)}
            results = {
                reader: _summary([guess(run, "team", "few", printing) for run in runs])
                for reader, printing in readers.items()
            }
            print(name, pd.DataFrame(results).T.to_string(float_format="{:.3g}".format), sep="\n")
        if options.data:
            _on_popquorn(options.data, Path(scratch, "popquorn"))


if __name__ == "__main__":
    main()
