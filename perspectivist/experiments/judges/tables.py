"""Every table about the judges of one question."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Ratings
from perspectivist.experiments.judges import habits, serving
from perspectivist.experiments.judges.agreement import Resamples, agreement, estimate, told_apart
from perspectivist.experiments.judges.alt_test import PASS_MARK, Duels
from perspectivist.experiments.judges.bench import UNREADABLE, Bench, Scoring, sides_of
from perspectivist.readers.values.numbers import rating_numbers
from perspectivist.seeds import generator

JUDGES, PEOPLE, QUESTIONS = "judges", "judge_annotators", "judge_questions"
AGREEMENT, PAIRS, ALLOWANCES = "judge_agreement", "judge_pairs", "judge_epsilons"
GROUPS, CONSENSUS, OVERRULED = "judge_groups", "judge_consensus", "judge_overruled"
SHARES, STRAYS = "judge_answers", "judge_off_scale"
TABLES = (
    *(JUDGES, PEOPLE, QUESTIONS, AGREEMENT, PAIRS, ALLOWANCES),
    *(GROUPS, CONSENSUS, OVERRULED, SHARES, STRAYS),
)

_EPSILONS = (0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
_NULLABLE = {"passes": "boolean", "strict_passes": "boolean", "favours": "Int64"}


def default_scoring(ratings: Ratings) -> Scoring:
    """Matches for categories, preferences and yes or no, and distances on any other scale."""
    levels = ratings.scale.levels(ratings.values)
    is_binary = levels is not None and len(levels) == 2
    is_nominal = isinstance(ratings.scale, Categories) or sides_of(ratings.scale)
    return "accuracy" if is_nominal or is_binary else "neg_rmse"


def tables_about(
    bench: Bench, answers: pd.DataFrame, levels: pd.DataFrame, epsilon: float, seed: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the rows of `TABLES`, by name.

    Args:
        bench: The humans' ratings.
        answers: The judges' answers, as `read_judged` gives them.
        levels: Each annotator's faction and groups: see `serving.by_group`.
        epsilon: The judges' allowance in the test.
        seed: Decides the resamples, and which of repeated answers counts.
    """
    resamples, strict, rows = Resamples(bench, seed), {}, []
    for name, own in answers.groupby("judge", observed=True):
        judge, counts = _one_per_text(bench, own, seed)
        duels, strict[str(name)] = (Duels.of(bench, judge, missing_loses=m) for m in (False, True))
        overruled, united = habits.overruled(bench, judge)
        people = bench.ratings.annotators
        served = serving.losses(bench, judge, people.codes, people.count).set_axis(people.names)
        found = {
            PEOPLE: duels.by_annotator(epsilon).join(served).reset_index(names="annotator"),
            AGREEMENT: agreement(bench, judge, resamples),
            ALLOWANCES: _allowances(duels, epsilon),
            GROUPS: serving.by_group(bench, judge, levels, seed),
            CONSENSUS: habits.by_consensus(bench, judge, resamples),
            OVERRULED: overruled,
            SHARES: habits.answer_shares(bench, judge, resamples),
            STRAYS: _strays(bench, own),
        }
        yield from ((key, each.assign(judge=name)[["judge", *each]]) for key, each in found.items())
        scores = found[AGREEMENT].set_index("measure")["score"]
        rows.append(
            {"judge": name, **counts, "scoring": bench.scoring, "epsilon": epsilon}
            | _verdict(duels, epsilon, resamples)
            | {f"strict_{k}": v for k, v in _verdict(strict[str(name)], epsilon, resamples).items()}
            | {
                measure: scores.get(measure, np.nan)
                for measure in ("accuracy", "kappa", "correlation")
            }
            | {"favours": serving.favoured(found[GROUPS])}
            | {"overruled": len(overruled), "united": united}
            | habits.leaning(bench, judge, resamples)
            | _on_position(bench, judge, own, resamples)
        )
    judges = pd.DataFrame(rows).astype(_NULLABLE)
    by = ["strict_advantage_probability", "accuracy"]
    yield JUDGES, judges.sort_values(by, ascending=False, kind="stable")
    yield PAIRS, told_apart(strict, resamples)
    yield QUESTIONS, pd.DataFrame([_about_humans(bench, levels, epsilon)])


def _one_per_text(
    bench: Bench, answers: pd.DataFrame, seed: int
) -> tuple[FloatArray, dict[str, int]]:
    """A judge as `Bench` takes it, and its counts. Of repeated answers, one is drawn."""
    names = bench.ratings.texts.names
    text, values = names.get_indexer(pd.Index(answers["text"])), _values(bench, answers)
    rows = np.flatnonzero(text >= 0)
    rows = rows[np.lexsort((values[rows], text[rows]))]
    starts = np.flatnonzero(np.diff(text[rows], prepend=-1))
    drawn = rows[starts + generator(seed, "answers").integers(np.diff(starts, append=len(rows)))]
    judge = np.full(len(names), np.nan)
    judge[text[drawn]] = values[drawn]
    answered, missing = int(bench.is_on_scale(judge).sum()), int(np.isnan(judge).sum())
    counts = {
        "answered": answered,
        "missing": missing,
        "off_scale": len(judge) - answered - missing,
    }
    return judge, counts | {"repeated": len(rows) - len(drawn), "unmatched": len(text) - len(rows)}


def _values(bench: Bench, answers: pd.DataFrame) -> FloatArray:
    """Each answer's value. A number off the scale keeps its distance from the humans'."""
    values = answers["value"].to_numpy(np.float64, copy=True)
    stray = np.isnan(values) & (answers["status"] != "missing").to_numpy()
    numbers = rating_numbers(answers["answer"][stray].astype("str"))
    is_beyond = np.isfinite(numbers) & ~bench.ratings.scale.holds(numbers) & (not bench.is_exact)
    values[stray] = np.where(is_beyond, numbers, UNREADABLE)
    return values


def _strays(bench: Bench, answers: pd.DataFrame) -> pd.DataFrame:
    """Each answer off the scale, as it was written, with its count."""
    values = _values(bench, answers)
    stray = ~np.isnan(values) & ~bench.is_on_scale(values) & (answers["text"] != "")
    return answers["answer"][stray].astype("str").value_counts().reset_index(name="times")


def _verdict(duels: Duels, epsilon: float, resamples: Resamples) -> dict[str, Any]:
    rate = duels.winning_rate(epsilon)
    return {
        "winning_rate": rate,
        **estimate("advantage_probability", resamples.mean(duels.won, duels.weights)),
        "human_advantage": resamples.mean(duels.lost, duels.weights)[0],
        "passes": None if np.isnan(rate) else rate >= PASS_MARK,
        "tested": int(duels.tested.sum()),
        "least_epsilon": duels.least_epsilon(),
    }


def _allowances(duels: Duels, epsilon: float) -> pd.DataFrame:
    epsilons = sorted({*_EPSILONS, epsilon})
    rates = {"epsilon": epsilons, "winning_rate": [*map(duels.winning_rate, epsilons)]}
    return pd.DataFrame(rates).dropna()


def _on_position(
    bench: Bench, judge: FloatArray, answers: pd.DataFrame, resamples: Resamples
) -> dict[str, float]:
    if not (sides := sides_of(bench.ratings.scale)):
        return {}
    found = habits.position_bias(answers, sides)
    if (answers["swapped"] & (answers["text"] != "")).any():
        return found
    return found | habits.first_side(bench, judge, sides, resamples)


def _about_humans(bench: Bench, levels: pd.DataFrame, epsilon: float) -> dict[str, Any]:
    """What the panel allows, and how a judge that never reads the text would fare."""
    ratings = bench.ratings
    if bench.is_exact:
        constant = pd.Series(ratings.values).mode()[0]
    else:
        constant = bench.used[np.abs(bench.used - ratings.values.mean()).argmin()]
    duels = Duels.of(bench, np.full(ratings.texts.count, constant))
    return {
        "scoring": bench.scoring,
        "texts": ratings.texts.count,
        "shared_texts": int((ratings.texts.sizes() > 1).sum()),
        "annotators": ratings.annotators.count,
        "most_items": int(duels.items.max()),
        "factions": levels[serving.FACTION].nunique(),
        "constant": ratings.scale.word(constant),
        "constant_winning_rate": duels.winning_rate(epsilon),
        "constant_advantage_probability": duels.advantage_probability,
    }
