"""How often each verdict is given where there is nothing to find, and where there is.

Every replication draws a panel (see `noise.py`), and puts it through the library in this process.
Each is appended to OUT/SUITE.jsonl, so a run that is stopped resumes.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import typer
from threadpoolctl import threadpool_limits

import perspectivist
from benchmarks.noise import PLANTED, RANDOM, SIZES, VARIED, Panel, any_panel
from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.registry import choose
from perspectivist.analyses.withhold import KEPT, Withhold
from perspectivist.data.splits import Split, Splitter
from perspectivist.data.splitters import FixedFifth
from perspectivist.evaluation.behaviour import behaviour
from perspectivist.evaluation.metrics import annotator_errors
from perspectivist.evaluation.trial import evaluate
from perspectivist.evaluation.withholding import ANONYMISED, FULL, Withholding, participants
from perspectivist.measures.annotators.bias import human_bias
from perspectivist.measures.errors.comparison import paired_comparisons
from perspectivist.measures.errors.per_dataset import errors_by_text, statistics_of
from perspectivist.measures.errors.served import worst_first
from perspectivist.measures.groups.errors import group_errors, served_worse
from perspectivist.measures.groups.logistic import odds_ratios
from perspectivist.measures.hypotheses.design import Design
from perspectivist.measures.hypotheses.regression import regress
from perspectivist.measures.hypotheses.summary import Regression
from perspectivist.measures.hypotheses.within_text import within_text_regression
from perspectivist.measures.screening import p_of_offsets, screen
from perspectivist.measures.withholding import LEAST_COST, cost_of
from perspectivist.reporting.findings import H1, H2, Outcome, Verdict
from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.significance import LEVEL, correlation
from perspectivist.topics.classifiers import Classifiers

# Whether each verdict was given. None where it was withheld, or the panel is no test of it.
Given = dict[str, bool | None]

_SPLITS = (("paper", 0), ("crossfit", 0), ("new-texts", 0), ("new-annotators", 5))
_CHEAP = choose(
    ["example-mean", "bias"], {"bias": {"text_strengths": [2], "annotator_strengths": [8]}}
)


def run_verdicts(
    panel: Panel,
    rng: np.random.Generator,
    split: tuple[str, int],
    choices: Sequence[Choice] = _CHEAP,
) -> Given:
    """The verdicts of `run` and `analyze`. The tests are made even if there is nothing to tell."""
    statistics, errors, twins = [], [], []
    for ratings in panel.datasets(rng):
        seeds, luck = [], rng.integers(2**32)
        for seed in range(panel.seeds):
            made = Splitter.named(*split).split(ratings, seed)
            found = {(each.slug, each.family): evaluate(made, each, seed) for each in choices}
            seeds.append((seed, made, {key: each.predictions for key, each in found.items()}))
            labels = {
                "dataset": ratings.origin.name,
                "dataset_family": ratings.origin.family,
                "seed": seed,
            }
            errors += [
                each.errors.assign(**labels, algorithm=slug, algorithm_family=family)
                for (slug, family), each in found.items()
            ]
            predicted = next(iter(found.values())).predictions["prediction"].to_numpy()
            twins.append([each.assign(**labels) for each in _twins(made, predicted, luck)])
        statistics.append(statistics_of(seeds))
    table = pd.concat(errors).merge(pd.concat(each.distances for each in statistics), how="left")

    if halves := [half for each in statistics for half in each.halves]:
        fit, by_distance = (
            within_text_regression(halves, 0, by) for by in ("disagreement", "distance")
        )
    else:
        fit, by_distance = (
            regress(Design.of(table.assign(z_disagreement=table[by])))[0]
            for by in ("z_disagreement", "z_distance")
        )
    given = _hypotheses(fit, by_distance)
    by_annotator, by_text = map(pd.concat, zip(*twins, strict=True))
    leads = paired_comparisons(by_annotator, ["a", "b"], by_text)
    given["lead between equals"] = leads[0].p < LEVEL if leads else None
    if panel.raters == PLANTED:
        (lead,) = paired_comparisons(
            table,
            [each.slug for each in choices[:-3:-1]],
            pd.concat(each.by_text for each in statistics),
        )
        given["lead"] = lead.lead > 0 and lead.p < LEVEL

    levels = panel.attributes(rng).melt("annotator", var_name="attribute", value_name="level")
    own = table[table["algorithm"] == choices[-1].slug]
    groups = group_errors(own, levels[levels["attribute"] != "trait"], 5)
    given["group served worse"] = (
        bool(served_worse(groups, choices[-1].slug).worse) if len(groups) else None
    )
    served = pd.concat((each.served for each in statistics), ignore_index=True)
    people = worst_first(served[served["algorithm"] == choices[-1].slug])
    given["anyone served worse"] = people["worse"].any() if people["p_worse"].count() else None
    return given


def table_verdicts(panel: Panel, rng: np.random.Generator) -> Given:
    """The hypotheses as `analyze` tests them, under any split but crossfit. It is much quicker."""
    errors, splitter = [], Splitter.named(*_SPLITS[rng.choice([0, 0, 2, 3])])
    for ratings, seed in product(panel.datasets(rng), range(panel.seeds)):
        made, origin = splitter.split(ratings, seed), ratings.origin
        labels = {"dataset": origin.name, "dataset_family": origin.family}
        found = evaluate(made, _CHEAP[0], seed).errors
        errors.append(found.assign(**labels, algorithm="one", algorithm_family="one"))
    return _hypotheses(regress(Design.of(pd.concat(errors)))[0])


def _hypotheses(fit: Regression, by_distance: Regression | None = None) -> Given:
    verdicts = {"H1": Verdict(H1, fit), "H2": Verdict(H2, fit)}
    verdicts |= {"H1 by distance": Verdict(H1, by_distance)} if by_distance else {}
    given: Given = {"H1 by a z-test": (each := fit.disagreement) and each.coef > 1.96 * each.se}
    for name, verdict in verdicts.items():
        given[name] = verdict.coefficient and verdict.supported
        given[f"{name}, reversed"] = verdict.coefficient and verdict.outcome is Outcome.NO
    return given


def _twins(made: Split, predicted: np.ndarray, luck: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The errors, by annotator and by text, of two equal models with quirks for both."""
    ratings, test, rng = made.ratings, made.test(), np.random.default_rng(luck)
    tables, losses, conduct = [], {}, behaviour(made)
    for name in "ab":
        quirks = sum(
            rng.normal(0, 0.1, each.count)[each.codes]
            for each in (ratings.texts, ratings.annotators)
        )
        guess = predicted + ratings.scale.width * quirks[made.is_test]
        losses[name] = ratings.scale.loss(test.values, guess)
        tables.append(annotator_errors(test, losses[name], conduct).assign(algorithm=name))
    return pd.concat(tables), errors_by_text(test, pd.DataFrame(losses))


def rating_verdicts(panel: Panel, rng: np.random.Generator) -> Given:
    """The verdicts of `annotators` and `groups` that need no model."""
    datasets, people = panel.datasets(rng), panel.attributes(rng).set_index("annotator")
    biases, traits, odds = [], [], []
    for ratings in datasets:
        rows = ratings.to_pandas().astype({"annotator": "str"}).rename(columns={"text": "item"})
        biases.append(p_of_offsets(ratings.values, ratings.annotators, ratings.texts))
        traits.append(correlation(people["trait"], human_bias(rows))[1])
        rows = rows.assign(
            ratings=1, positives=(rows["rating"] > ratings.values.mean()).astype(int)
        )
        cells = rows.groupby("annotator", as_index=False)[["ratings", "positives"]].sum()
        terms = people.loc[cells["annotator"]].set_axis(cells.index).drop(columns="trait")
        terms = terms.loc[:, terms.apply(lambda each: each.value_counts().min() >= 5)]
        odds += [*odds_ratios(cells, terms, {})[0]["p_bonferroni_jackknife"].dropna()]
    kinds = pd.DataFrame({"kind": rng.choice(["a", "b"], ratings.texts.count)[ratings.texts.codes]})
    by_kind = odds_ratios(rows, kinds, {})[0]["p_jackknife"].dropna()
    return {
        "some rate higher": holm(biases).min() < LEVEL,
        "trait goes with bias": np.nanmin([*traits, 1]) * len(datasets) < LEVEL,
        "odds of a group": min(odds) * len(datasets) < LEVEL if odds else None,
        "odds of a category": by_kind.min() < LEVEL if len(by_kind) else None,
        "something to tell": screen(ratings) is None,
    }


def withholding_verdicts(panel: Panel, rng: np.random.Generator, algorithm: str) -> Given:
    """Whether any point of the anonymised arm is claimed, which the advice rests on."""
    (choice,) = choose([algorithm], {algorithm: Withhold.presets.get(algorithm, {})})
    ratings = panel.datasets(rng)[0]
    made = FixedFifth().split(ratings, 0)
    if participants(made, 30).sum() < 2:
        return {"cost": None}

    def errors(arm: str, kept: int) -> pd.DataFrame:
        rows = evaluate(made, choice, 0, condition=Withholding(arm, kept, 30)).predictions
        return rows.assign(error=ratings.scale.loss(rows["rating"], rows["prediction"]))

    full = errors(FULL, 0)["error"]
    points = (cost_of(errors(ANONYMISED, kept).assign(full=full)) for kept in KEPT)
    # As in `confirmed`, but without fitting the points that cannot be claimed.
    first = next(points)
    return {
        "cost": first["cost"] > LEAST_COST and any(p["claimed"] for p in chain([first], points))
    }


def classifier_verdicts(panel: Panel, rng: np.random.Generator) -> Given:
    """Whether `groups` calls a group's own classifier, or the ensemble, better than the control."""
    table = (
        panel.datasets(rng)[0].to_pandas().astype({"annotator": "str"}).merge(panel.attributes(rng))
    )
    if table.groupby("half")["annotator"].nunique().min() < 5:
        return {}
    threshold = 0 if panel.points == 2 else panel.points // 2
    with TemporaryDirectory() as out:
        perspectivist.groups(table, out=out, attribute="half", threshold=threshold, seeds=10)
        said = [each.words for each in Classifiers().answer(perspectivist.open_run(out))]
    answers = dict(zip(said[::2], said[1::2], strict=True))
    return {
        name: any(
            word in q and "better" in a and "chance in none" not in a for q, a in answers.items()
        )
        for name, word in (("own classifier is better", "its own"), ("ensemble is better", "vote"))
    }


def _suites() -> Iterator[tuple[str, Callable[..., Given], Sequence[int], dict[str, object]]]:
    """Each suite's name, its verdicts, its sizes of panel, and what is fixed in them."""
    chorus, single = choose(["bias", "chorus"], {}), {"questions": 1, "seeds": 1}
    for split in _SPLITS:
        yield split[0], partial(run_verdicts, split=split), SIZES, {}
        yield (
            f"{split[0]}-chorus",
            partial(run_verdicts, split=split, choices=chorus),
            SIZES,
            single,
        )
    yield (
        "crossfit-families",
        partial(run_verdicts, split=_SPLITS[1]),
        SIZES[:4],
        single | {"families": 5},
    )
    yield "analyze", table_verdicts, (20, 25, 40, 100, 200), {}
    yield "analyze-families", table_verdicts, (5, 12, 25, 40, 100), {"seeds": 1, "families": 5}
    yield "ratings", rating_verdicts, SIZES, {}
    for algorithm in ("bias", "chorus"):
        yield (
            f"withhold-{algorithm}",
            partial(withholding_verdicts, algorithm=algorithm),
            SIZES,
            single,
        )
    yield "classifiers", classifier_verdicts, SIZES[3:], single


def _is_false(raters: str, verdict: str) -> bool:
    """Whether a verdict is false of such raters."""
    if verdict == "something to tell":
        return raters == RANDOM
    return raters != VARIED or verdict.startswith(
        ("H2", "lead", "group", "trait", "odds", "own", "ens")
    )


def main(out: Path, suites: list[str], runs: int = 700, planted: bool = False) -> None:
    """Print each verdict's rate by the number of annotators, and in its worst kind of panel."""
    out.mkdir(parents=True, exist_ok=True)
    for name, verdicts, sizes, fixed in _suites():
        if name not in suites:
            continue
        (path := out / f"{name}{'-planted' if planted else ''}.jsonl").touch()
        sizes = SIZES[3:] if planted else sizes
        for number in range(len(path.read_text().splitlines()), runs):
            rng = np.random.default_rng(number)
            panel = replace(any_panel(sizes[number % len(sizes)], rng), **fixed)
            panel = Panel(panel.annotators, PLANTED) if planted else panel
            with threadpool_limits(1), path.open("a") as lines:
                given = {k: v if v is None else bool(v) for k, v in verdicts(panel, rng).items()}
                print(json.dumps(asdict(panel) | given), file=lines)
        print(f"\n{path.stem}\n{rates(pd.read_json(path, lines=True)).to_string()}", flush=True)


def rates(runs: pd.DataFrame) -> pd.DataFrame:
    """For each verdict, the percentage of the panels tested that got it, and their number."""
    rows = runs.melt([*asdict(Panel(0))], var_name="verdict").dropna()
    rows = rows[[*map(_is_false, rows["raters"], rows["verdict"])]]
    percent = 100 * rows["value"].astype(float)

    def by(*columns: str) -> pd.Series:
        return percent.groupby([rows[each] for each in ("verdict", *columns)]).mean()

    kinds = ("raters", "dense", "balanced", "points", "questions", "seeds")
    worst = pd.concat([by(each).groupby("verdict").max() for each in kinds], axis=1).max(axis=1)
    tested = rows.groupby("verdict").size()
    return by("annotators").unstack().assign(all=by(), worst_kind=worst, tested=tested).round(1)


if __name__ == "__main__":
    typer.run(main)
