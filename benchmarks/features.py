"""What `--features` gains and costs: `python -m benchmarks.features DATA [--part NAME]`."""

import re
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer
from sklearn.linear_model import RidgeCV

import perspectivist
from perspectivist.data.ratings import Ratings

_FOLDS = 5
_ALT_TEST = ("10k_prompts", "framing", "lesion", "lgbteen", "mtbench", "wax")
_FOR_NOISE = ("lesion", "wax")
_RATED = 500

Predictor = Callable[[pd.DataFrame, pd.DataFrame], Any]


def rubric(data: Path) -> None:
    """Predict Q0 of held-out dialogues: at random, and those of one unseen system at a time."""
    judge = pd.read_csv(data / "llm-rubric/judge.tsv", sep="\t")
    humans = pd.read_csv(data / "llm-rubric/humans.tsv", sep="\t")
    # 0 is no answer.
    humans = humans.query("Q0 > 0").drop_duplicates(["text_id", "annotator_id"])
    humans = humans[["text_id", "annotator_id", "Q0"]]
    shares = judge.drop(columns="sample_llm").set_index(["text_id", "criterion"])
    wide, people = shares.unstack().to_numpy(), humans["annotator_id"].unique()
    texts = shares.unstack().index

    def design(rows: pd.DataFrame) -> Any:
        offsets = np.equal.outer(rows["annotator_id"].to_numpy(), people)
        return np.c_[wide[texts.get_indexer(pd.Index(rows["text_id"]))], offsets]

    def ridge(train: pd.DataFrame, test: pd.DataFrame) -> Any:
        train = train[train["text_id"].isin(texts)]
        fit = RidgeCV(np.geomspace(0.1, 1000, 13)).fit(design(train), train["Q0"])
        return fit.predict(design(test))

    def raw(_: pd.DataFrame, test: pd.DataFrame) -> Any:
        return shares.xs("Q0", level="criterion").loc[test["text_id"]].to_numpy() @ [1, 2, 3, 4]

    def chorus(features: pd.DataFrame | None) -> Predictor:
        def predict(train: pd.DataFrame, test: pd.DataFrame) -> Any:
            model = perspectivist.fit(train, rating="Q0", features=features)
            return model.predict(test.drop(columns="Q0"), features=features)["prediction"]

        return predict

    models = {"raw judge": raw, "ridge with offsets": ridge}
    models |= {"chorus": chorus(None), "chorus --features": chorus(judge)}
    codes = pd.factorize(humans["text_id"])[0]
    at_random = [np.random.default_rng(s).permutation(codes.max() + 1) for s in range(100, 105)]
    schemes = {
        "random folds": [order[codes] % _FOLDS for order in at_random],
        "unseen system": [pd.factorize(humans["text_id"].str.split("_").str[0])[0]],
    }
    is_judged = humans["text_id"].isin(texts).to_numpy()
    for scheme, dealings in schemes.items():
        for name, model in models.items():
            scores = []
            for fold in dealings:
                predicted = np.zeros(len(humans))
                for number in np.unique(fold):
                    tested = (fold == number) & is_judged
                    predicted[tested] = model(humans[fold != number], humans[tested])
                said, given = predicted[is_judged], humans["Q0"][is_judged]
                scores.append(
                    (np.sqrt(np.mean((said - given) ** 2)), np.corrcoef(said, given)[0, 1])
                )
            rmse, r = np.mean(scores, axis=0)
            print(f"llm-rubric, {scheme}, {name}: RMSE {rmse:.3f}, r {r:.3f}", flush=True)


def _datasets(
    data: Path, of_alt_test: Sequence[str] = _ALT_TEST
) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any], Any]]:
    """Each set's name, its rows of `item`, `annotator` and `rating`, its scale and features."""

    def long(ratings: Ratings) -> tuple[pd.DataFrame, dict[str, Any]]:
        rows, scale = ratings.to_pandas(), ratings.scale
        if "label" in rows:
            rows["rating"] = rows["label"]
        stated = "categories" if "label" in rows else (scale.low, scale.high)
        return rows[["item", "annotator", "rating"]], {"scale": stated}

    rated = perspectivist.read(data / "llm-rubric/humans.tsv", rating="Q0", labels="0=skip")
    yield "llm-rubric", *long(rated), data / "llm-rubric/judge.tsv"
    for name in of_alt_test:
        folder = data / "alt-test" / name
        rated = perspectivist.read(folder / "human_annotations.json")
        yield name, *long(rated), folder / "llm_annotations.json"
    sheet = pd.read_csv(data / "llmjudge-trec/labels.csv")
    relevant = sheet[["item"]].assign(annotator="nist", rating=(sheet["human"] >= 2).astype(int))
    yield "llmjudge-trec, relevant or not", relevant, {}, sheet.filter(regex="item|judge")


def _loss(rows: pd.DataFrame, how: dict[str, Any], features: Any, is_tested: Any) -> float:
    """The squared error on the tested rows; on categories, the Brier score."""
    model, test = perspectivist.fit(rows[~is_tested], features=features, **how), rows[is_tested]
    found = model.predict(test[["item", "annotator"]], features=features)
    if how.get("scale") != "categories":
        return float(np.sum((found["prediction"] - test["rating"]) ** 2))
    given = pd.get_dummies("p_" + test["rating"])
    return float((found.filter(regex="^p_").sub(given, fill_value=0) ** 2).sum().sum())


def useless(data: Path) -> None:
    """The change in held-out error from the real features, and from 40 columns of noise."""
    for name, every, how, real in _datasets(data, _FOR_NOISE):
        some = every["item"].drop_duplicates().sample(frac=1, random_state=0)[:_RATED]
        rows = every[every["item"].isin(some)]
        items, rng = pd.factorize(rows["item"]), np.random.default_rng(0)
        splits = {"new texts": rng.permutation(len(items[1]))[items[0]]}
        if len(rows) > len(items[1]):
            splits["known texts"] = rng.permutation(len(rows))
        for split, order in splits.items():
            losses = np.zeros(3)
            for fold in range(_FOLDS):
                noise = pd.DataFrame(rng.normal(size=(len(items[1]), 40))).add_prefix("x")
                noise = noise.assign(item=items[1], x0=rng.choice([*"abcd"], len(noise)))
                tested = order % _FOLDS == fold
                losses += [_loss(rows, how, each, tested) for each in (None, real, noise)]
            gain, cost = losses[1:] / losses[0] - 1
            print(f"{name}, {split}: judges {gain:+.1%}, noise {cost:+.2%}", flush=True)


def _unrated_labels(
    rows: pd.DataFrame, features: Any, how: dict[str, Any]
) -> tuple[pd.DataFrame, float]:
    """The labels by item, and the confidence from which they are said to be left to the judge."""
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        labels = perspectivist.labels(rows, features=features, **how)
    stated = re.search(r"confidence of ([\d.]+) or more", str([w.message for w in said]))
    labels = labels.query("ratings == 0").astype({"item": "str"}).set_index("item")
    return labels, float(stated[1]) if stated else np.inf


def handover(data: Path) -> None:
    """Label with some texts rated, and compare with the hidden ratings of the rest."""
    for name, rows, how, features in _datasets(data):
        items = np.random.default_rng(0).permutation(np.array(rows["item"].unique(), object))
        is_rated = rows["item"].isin(items[: min(_RATED, len(items) // 2)])
        labels, threshold = _unrated_labels(rows[is_rated], features, how)
        hidden = rows[~is_rated & rows["item"].isin(labels.index)]
        is_right = hidden["rating"] == hidden["item"].map(labels["label"])
        labels = labels.join(
            is_right.groupby(hidden["item"]).mean().rename("agreement"), how="inner"
        )
        line = (
            f"{name}: {rows['item'][is_rated].nunique()} rated, {len(labels)} not; confidence "
            f"{labels['confidence'].mean():.0%}, agreement {labels['agreement'].mean():.0%}"
        )
        sure = labels[labels["confidence"] >= threshold]
        line += f"; left to the judge {len(sure) / len(labels):.0%}"
        if len(sure):
            line += f", with agreement {sure['agreement'].mean():.1%}"
        by_text = hidden.groupby("item")["rating"]
        is_whole = by_text.size() == rows["annotator"][is_rated].nunique()
        if "mean" in labels and is_whole.sum() >= 50:
            whole = labels.loc[is_whole.index[is_whole]]
            held = by_text.mean()[is_whole].between(whole["lower"] - 1e-9, whole["upper"] + 1e-9)
            line += f"; intervals hold {held.mean():.0%} of {len(held)} whole panels' means"
        print(line, flush=True)


def simulated(_: Path) -> None:
    """How often the texts that are left to a simulated judge truly fall short of 90% agreement."""
    agreements = []
    designs = product((100, 300, 600), (2, 3, 5), (0, 1), range(15))
    for seed, (rated, sharpness, bias, _repeat) in enumerate(designs, start=1000):
        rng = np.random.default_rng(seed)
        judge = pd.DataFrame(rng.normal(size=(rated + 1000, 2)), columns=["score", "noise"])
        judge = judge.rename(index=str).rename_axis("item")
        chance = 1 / (1 + np.exp(-sharpness * judge["score"] - bias))
        given = (rng.random(len(judge)) < chance).astype(int).rename("rating")[:rated]
        rows = given.reset_index().assign(annotator=np.resize([*"abcd"], rated))
        labels, threshold = _unrated_labels(rows, judge.reset_index(), {})
        sure = labels["label"][labels["confidence"] >= threshold]
        if len(sure):
            agreements.append(
                np.where(sure == 1, chance[sure.index], 1 - chance[sure.index]).mean()
            )
    print(
        f"Texts were left to the judge in {len(agreements)} projects. Their agreement was under "
        f"90% in {np.mean(np.array(agreements) < 0.9):.1%}, and at worst {min(agreements):.1%}."
    )


def scaling(_: Path) -> None:
    """CPU seconds for a long table of answers on ten criteria, with a tenth of the texts rated."""
    for answers in (10_000, 100_000, 1_000_000):
        rng, count = np.random.default_rng(0), answers // 10
        scores = rng.integers(1, 6, (count, 10))
        judge = pd.DataFrame(scores).add_prefix("c").rename_axis("item").reset_index()
        judge = judge.melt("item", var_name="criterion", value_name="score")
        item = np.repeat(np.arange(count // 10), 3)
        who = (item + np.tile([0, 7, 13], count // 10)) % 30
        opinion = (scores[item, 0] + scores[item, who % 10]) / 2 + rng.normal(0, 0.5, len(item))
        rows = pd.DataFrame({"item": item, "annotator": who, "rating": opinion.round().clip(1, 5)})
        for job in (perspectivist.fit, perspectivist.labels):
            start = time.process_time()
            job(rows, features=judge)
            print(f"{answers:,} answers, {job.__name__}: {time.process_time() - start:.1f} s")


def main(data: Path, part: str = "") -> None:
    """Print every figure, or those of rubric, useless, handover, simulated or scaling."""
    warnings.simplefilter("ignore", UserWarning)
    for job in (rubric, useless, handover, simulated, scaling):
        if part in ("", job.__name__):
            job(data)


if __name__ == "__main__":
    typer.run(main)
