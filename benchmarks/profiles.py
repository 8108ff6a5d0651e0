"""How often flags, leanings and factions are right, on panels with and without planted people.

The methods were developed on seeds below 4,000, and with a look at every real panel.
"""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import typer

import perspectivist
from benchmarks import planted
from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.factions import find_factions
from perspectivist.measures.annotators.flags import FLAGS
from perspectivist.measures.annotators.profiles import profile_annotators

app = typer.Typer()
FIRST_SEED = 4000


def real_panels(data: Path) -> Iterator[tuple[str, Ratings]]:
    """Public panels with enough annotators to plant some among."""
    slugs = ("popquorn-offensiveness", "politeness", "md-agreement", "sbic")
    for name in (*slugs, "politeness-stack-exchange"):
        yield name, clean(perspectivist.load(name, data_dir=data), 0)
    crowd = {"item": "question", "annotator": "worker", "rating": "answer", "scale": "categories"}
    wroclaw = {"item": "text_id", "annotator": "user_id", "labels": "-1=skip", "scale": "0:10"}
    first = pd.read_csv(data / "doccano-perspectives/annotations.csv", nrows=0).columns[3]
    files = {
        "dog (four categories)": ("crowd-gold/dog/answers.csv", crowd),
        "product (rare label)": ("crowd-gold/product/answers.csv", crowd),
        "MultiPICo": ("lewidi-2025-more/MP_train.json.gz", {}),
        "Doccano": ("doccano-perspectives/annotations.csv", wroclaw | {"rating": first}),
    }
    for name, (path, options) in files.items():
        yield name, clean(perspectivist.read(data / path, **options), 0)


def all_panels(data: Path) -> Iterator[tuple[str, Ratings]]:
    """The real panels, and three simulated ones."""
    yield from real_panels(data)
    for name in ("floor", "rare label", "four categories"):
        yield f"simulated: {name}", planted.one_view(FIRST_SEED, **planted.PANELS[name])


@app.command()
def careless(data: Path, seeds: int = 8) -> None:
    """Plant up to four people of each careless kind, and count the flags."""
    rows = {}
    for name, ratings in all_panels(data):
        counts, each = Counter(), min(4, max(1, (ratings.annotators.sizes() >= 40).sum() // 20))
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            panel, kinds = planted.with_careless(ratings, each, seed)
            flags = profile_annotators(panel, seed)["flag"]
            for n, (who, kind) in enumerate(kinds.items()):
                counts["even"] += kind == "random" and (n + seed) % 2 == 0 and flags[who] in FLAGS
                counts.update({kind: flags[who] in FLAGS, "as planted": flags[who] == kind})
            rest = flags.drop([*kinds])
            counts.update(planted=len(kinds), rest=len(rest), wrong=rest.isin(FLAGS).sum())
        found = sum(counts[kind] for kind in FLAGS)
        rows[name] = {
            "each": each * seeds,
            **{kind: counts[kind] for kind in FLAGS},
            "of the even half": counts["even"],
            "found": f"{found / counts['planted']:.0%}",
            "as planted": f"{counts['as planted'] / counts['planted']:.0%}",
            "others flagged": f"{counts['wrong'] / counts['rest']:.1%}",
            "unplanted": f"{profile_annotators(ratings, 0)['flag'].isin(FLAGS).mean():.1%}",
        }
        if name.startswith("product"):
            print(_against_truth(ratings, data / "crowd-gold/product/truth.csv"))
    print(pd.DataFrame(rows).T.to_string())


def _against_truth(ratings: Ratings, truth: Path) -> str:
    """Whether those whom a real panel has flagged are careless: 50% is a coin's."""
    rows = ratings.to_pandas()
    rows["truth"] = rows["item"].map(dict(pd.read_csv(truth, dtype=str).to_numpy()))
    flagged = profile_annotators(ratings, 0)["flag"].isin(FLAGS).to_numpy()
    right = rows["label"] == rows["truth"]
    rates = right.groupby([flagged[ratings.annotators.codes], rows["truth"]]).mean().unstack()
    others, own = rates.mean(axis=1)
    return f"Balanced accuracy on product: {own:.0%} for the flagged, {others:.0%} for the others"


@app.command()
def minorities(data: Path, seeds: int = 1) -> None:
    """Plant people who say the opposite on 30%, 50% or 80% of the texts, and count their flags."""
    kinds = {"a fifth": (planted.with_minority, 0.2)}
    kinds |= {"a pair": (planted.with_circle, 2), "a trio": (planted.with_circle, 3)}
    rows: dict[str, dict[str, str]] = {}
    for name, ratings in all_panels(data):
        before = profile_annotators(ratings, 0).query("flag in @FLAGS")["annotator"]
        for kind, (plant, size) in kinds.items():
            flagged = members = found = 0
            for n, opposed in enumerate([0.3, 0.5, 0.8] * seeds):
                panel, who = plant(ratings, size, opposed, FIRST_SEED + n)
                people = profile_annotators(panel, n)
                # Whom the real panel has flagged already is no honest member.
                who = who[~people["annotator"][who].isin(before)]
                flagged += people["flag"][who].isin(FLAGS).sum()
                own, rest = (
                    each.dropna() for each in (people["faction"][who], people["faction"].drop(who))
                )
                members += len(who)
                found += (own != rest.mode().get(0, 0)).sum()
            rows.setdefault(name, {})[kind] = f"{flagged} flagged, {found} set apart, of {members}"
    print(pd.DataFrame(rows).T.to_string())


@app.command()
def factions(data: Path, seeds: int = 40) -> None:
    """Count the factions in panels that have none. Careless people join every other one."""
    counts = {}
    for n, (name, options) in enumerate(planted.PANELS.items()):
        first = FIRST_SEED + n * seeds
        panels = (planted.one_view(first + seed, **options) for seed in range(seeds))
        counts[name] = [
            find_factions(planted.with_careless(each, seed % 2, seed)[0], seed).count > 0
            if each.annotators.count > 10
            else find_factions(each, seed).count > 0
            for seed, each in enumerate(panels)
        ]
    brexit = perspectivist.read(sorted((data / "lewidi-2023").glob("HS-Brexit_*.json")))
    popquorn = clean(perspectivist.load("popquorn-offensiveness", data_dir=data), 0)
    for name, ratings in {"HS-Brexit": brexit, "POPQUORN": popquorn}.items():
        counts[f"{name}, shuffled within texts"] = [
            find_factions(_shuffled(ratings, FIRST_SEED + seed), seed).count > 0
            for seed in range(seeds)
        ]
    found = pd.DataFrame(counts)
    print(found.sum().to_string(), f"\nIn all: {found.sum(axis=None)} of {found.size}")
    catalogued = clean(perspectivist.load("hs-brexit", data_dir=data), 0)
    for ratings in (brexit, catalogued):
        splits = Counter(str(find_factions(ratings, seed).members) for seed in range(10))
        print(f"HS-Brexit, {ratings.texts.count} texts, 10 seeds: {dict(splits)}")


def _shuffled(ratings: Ratings, seed: int) -> Ratings:
    order = np.lexsort((np.random.default_rng(seed).random(len(ratings)), ratings.texts.codes))
    return replace(ratings, values=ratings.values[order])


@app.command()
def leanings(seeds: int = 20) -> None:
    """How often the 95% interval covers a planted offset, and how many lean where none do."""
    covered, leaning = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        ratings = planted.one_view(seed, cuts=None, noises=0.4, per_text=3 + seed % 6)
        leaning.append((profile_annotators(ratings, seed)["leans"] != "").any())
        offsets = np.random.default_rng(seed).normal(0, 5, ratings.annotators.count)
        offsets -= np.median(offsets)
        moved = replace(ratings, values=ratings.values + offsets[ratings.annotators.codes])
        people = profile_annotators(moved, seed)
        covered += [*((people["leaning_low"] <= offsets) & (offsets <= people["leaning_high"]))]
    print(f"Covered: {np.mean(covered):.1%} of {len(covered):,}")
    print(f"Panels without leanings in which anyone leans: {sum(leaning)} of {seeds}")


@app.command()
def speed(texts: list[int]) -> None:
    """The CPU time of the profiles, factions included, with 10 ratings a text by 200 people."""
    profile_annotators(planted.one_view(0), 0)
    for count in texts:
        ratings = planted.one_view(0, texts=count, people=200, per_text=10, **planted.UNEQUAL)
        started = time.process_time()
        profile_annotators(ratings, 0)
        print(f"{len(ratings):,} ratings: {time.process_time() - started:.2f} s")


if __name__ == "__main__":
    app()
