"""The measures of Mieleszczenko-Kowszewicz et al. (2023). They need no model, and so no trial."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from perspectivist.annotators import bias as traits
from perspectivist.annotators import consistency
from perspectivist.annotators.agreement import krippendorff_alpha, most_pairs, pair_agreement
from perspectivist.annotators.attributes import traits_of
from perspectivist.annotators.bias import biases
from perspectivist.annotators.controversy import conformity, controversy, select_texts
from perspectivist.annotators.responses import Responses
from perspectivist.data.ratings import Ratings
from perspectivist.errors import counted
from perspectivist.experiments.annotators import report
from perspectivist.experiments.annotators.findings import findings
from perspectivist.inference.estimation import correlation
from perspectivist.inference.signal import (
    AT_RANDOM,
    STRICT_LEVEL,
    p_of_offsets,
    why_nothing_to_tell,
)
from perspectivist.readers.reading import Reading
from perspectivist.seeds import generator
from perspectivist.study.analysis import NOTES, Analysis, Tables
from perspectivist.study.config import Settings

TABLES = (
    *("questions", "annotators", "texts", "selection", "pairs", "alpha"),
    *("repeats", "repeats_by_day", "repeats_by_saturation", "back_saturation"),
    *("traits", "quartiles", "trait_bias", "correlations", NOTES),
)

_PAIR_COLUMNS = {"question": "str", "first": "str", "second": "str", "kappa": "f8", "tau": "f8"}
_MOST_PAIRS = 20_000_000
_DEFAULT_BUDGET = 0.1


class MeasureAnnotators(Analysis):
    """Each annotator's bias, agreement and consistency, and how they relate to traits."""

    name = "annotators"
    outputs = TABLES
    title = "How do the annotators rate?"
    findings = staticmethod(findings)
    sections = staticmethod(report.sections)
    methods = staticmethod(report.methods)

    def __init__(self, reading: Reading, threshold: float | None, budget: int | None) -> None:
        self.options = {"threshold": threshold, "budget": budget}
        self._questions, self._threshold, self._budget = reading.questions, threshold, budget

    def describe(self, settings: Settings, datasets: Sequence[Ratings]) -> Tables:
        questions = [Responses.of(each, settings.seed, self._threshold) for each in self._questions]
        return measure(questions, datasets[0].attributes, settings.seed, self._budget)


def measure(
    questions: Sequence[Responses], attributes: pd.DataFrame | None, seed: int, budget: int | None
) -> Tables:
    """Compute `TABLES`. `budget` is how many texts to choose: by default a tenth."""
    tables = Tables(len(questions))
    for answers in questions:
        _of_question(answers, tables, seed)
    _select(tables, budget)
    _relate_traits(questions, attributes, tables)
    people = tables.get("annotators")
    overall = people.groupby("annotator")["human_bias"].transform("mean")
    tables.put("annotators", people.assign(overall_bias=overall))
    if "pairs" not in tables:
        tables.put("pairs", pd.DataFrame(columns=[*_PAIR_COLUMNS]).astype(_PAIR_COLUMNS))
    return tables


def _of_question(answers: Responses, tables: Tables, seed: int) -> None:
    name, rows, items = answers.name, answers.decided, controversy(answers.decided)
    wording = rows.groupby("item")["text"].first()
    tables.add("texts", wording.to_frame().join(items).reset_index(), name)

    shares = pd.DataFrame(
        {
            "zero_share": answers.current["rating"] == answers.scale.low,
            "no_decision_share": answers.current["rating"].isna(),
        }
    )
    by_person = rows.groupby("annotator")["rating"].agg(n_ratings="size", mean="mean", sd="std")
    people = shares.groupby(answers.current["annotator"]).mean()
    people = by_person.join([biases(rows), conformity(rows)]).join(people, how="right")
    repeats, overall = _repeats(answers, tables)
    people = people.join(repeats).fillna({"n_ratings": 0, "repeats": 0})
    tables.add("annotators", people.astype({"n_ratings": int, "repeats": int}).reset_index(), name)
    if constant := int((people["sd"] == 0).sum()):
        tables.note(
            f"Constant raters, who gave one rating throughout, have no τ: {constant:,}.", name
        )

    overall |= {"mean": rows["rating"].mean(), "sd": rows["rating"].std(), **shares.mean()}
    overall |= {"controversy": items["controversy"].mean()} | _pairs(answers, people, tables)
    overall |= _beyond_chance(answers.ratings, tables, name)
    counts = {"ratings": len(rows), "texts": len(items), "annotators": len(people)}
    tables.add(
        "questions", pd.DataFrame([counts | {"threshold": answers.threshold} | overall]), name
    )
    alphas = krippendorff_alpha(rows, generator(seed, "alpha"))
    tables.add("alpha", alphas, name)
    if alphas["alpha"].isna().any():
        tables.note("Krippendorff's α is undefined: all ratings of shared texts are equal.", name)


def _beyond_chance(ratings: Ratings, tables: Tables, name: str) -> dict[str, Any]:
    """The p-value of the annotators' biases, and why there is nothing to tell, if so."""
    reason = why_nothing_to_tell(ratings)
    if reason == AT_RANDOM and "pairs" in tables:
        # Opposed camps can cancel out in every mean, and still show in their pairs.
        pairs = (every := tables.get("pairs"))[every["question"] == name]
        z = (pairs["tau"].abs() * np.sqrt(pairs["shared"] - 1)).max()
        reason = "" if 2 * ndtr(-z) * len(pairs) < STRICT_LEVEL else reason
    bias_p = p_of_offsets(ratings.values, ratings.annotators, ratings.texts)
    return {"bias_p": bias_p, "nothing_to_tell": reason}


def _pairs(answers: Responses, people: pd.DataFrame, tables: Tables) -> dict[str, float]:
    name, measures = answers.name, ["kappa", "kappa_binarised", "tau"]
    overall = dict.fromkeys([*measures, "tau_bias_gap"], np.nan)
    if not 0 < (size := most_pairs(answers.current)) <= _MOST_PAIRS:
        too_many = (
            f"κ and τ were left out: up to {size:,} pairs of annotators share a text, and the "
            f"limit is {_MOST_PAIRS:,}. Read fewer annotators, with --where."
        )
        none = "No pair of annotators shares a text. α, κ and τ need that, and every bias is 0."
        tables.note(too_many if size else none, name)
        return overall
    pairs = pair_agreement(answers.current, answers.threshold)
    bias = people["human_bias"].to_numpy()
    gap = np.abs(bias[pairs["first"].cat.codes] - bias[pairs["second"].cat.codes])
    tables.add("pairs", pairs.assign(bias_gap=gap), name)
    if apart := len(people) * (len(people) - 1) // 2 - len(pairs):
        tables.note(f"Pairs of annotators without a shared text are left out: {apart:,}.", name)
    if pairs[measures].isna().any(axis=None):
        tables.note(
            "κ or τ is undefined for some pairs, whose shared ratings do not vary. Means leave "
            "them out, and questions.parquet counts them.",
            name,
        )
    undefined = pairs[measures].isna().sum().add_suffix("_undefined")
    with_bias = correlation(pairs["tau"], pd.Series(gap))[0]
    return {**pairs[measures].mean(), "tau_bias_gap": with_bias, "pairs": len(pairs), **undefined}


def _repeats(answers: Responses, tables: Tables) -> tuple[pd.DataFrame, dict[str, float]]:
    """Measure agreement with oneself, by annotator and for everyone together."""
    name, saturation = answers.name, consistency.back_saturation(answers.every)
    pairs = consistency.repeat_pairs(answers, saturation)
    agreeing = consistency.agreements(pairs, answers).add_prefix("self_")
    rows = answers.every[["item", "annotator", "rating"]]
    known = rows.assign(back_saturation=saturation).dropna(subset="back_saturation")
    tables.add("repeats", pairs, name)
    tables.add("back_saturation", known, name)
    tables.add("repeats_by_day", by_day := consistency.changes_by_day(pairs), name)
    tables.add("repeats_by_saturation", consistency.changes_by_saturation(pairs), name)
    if pairs.empty:
        tables.note(
            "Agreement with oneself was left out. It needs texts rated twice by one person.", name
        )
    elif by_day.empty:
        tables.note("Changes by day were left out. They need dates: see --time.", name)
    if known.empty:
        tables.note(
            "Back Saturation was left out. It needs six ratings in a row by one person, each with "
            "a time or a position of its own: see --time.",
            name,
        )
    by_person = agreeing.groupby(pairs["annotator"])
    with_change = correlation(pairs["change"], pairs["saturation_change"])[0]
    overall = {"repeats": len(pairs), **agreeing.mean(), "saturation_change": with_change}
    return by_person.mean().assign(repeats=by_person.size()), overall


def _select(tables: Tables, budget: int | None) -> None:
    texts = tables.get("texts")
    scores = texts[texts["raters"] > 1].pivot(
        index="item", columns="question", values="controversy"
    )
    if scores.empty:
        tables.note(
            "No texts were chosen for further annotation. That needs texts with two ratings."
        )
        return
    wanted = budget or max(1, round(_DEFAULT_BUDGET * len(scores)))
    if wanted > len(scores):
        tables.note(
            f"The budget is {wanted:,}, but only {counted(len(scores), 'text')} can be ranked."
        )
    wording = texts.drop_duplicates("item")[["item", "text"]]
    tables.add("selection", select_texts(scores, wanted).merge(wording))


def _relate_traits(
    questions: Sequence[Responses], attributes: pd.DataFrame | None, tables: Tables
) -> None:
    people = tables.get("annotators")
    bias, means = (
        people.pivot(index="annotator", columns="question", values=v)
        for v in ("human_bias", "mean")
    )
    tables.add("quartiles", traits.quartile_shares(means).assign(of="ratings"))
    scores = traits_of(pd.DataFrame() if attributes is None else attributes.reindex(bias.index))
    if scores.empty:
        tables.note(
            "Traits were left out. They need numeric scores for each annotator: see --attributes."
        )
        return
    if lacking := int(scores.isna().any(axis=1).sum()):
        tables.note(
            f"A trait is missing for {counted(lacking, 'annotator')}: its figures omit them."
        )
    ratings = {
        each.name: each.decided.set_index(["item", "annotator"])["rating"] for each in questions
    }
    tables.add("traits", traits.profiles(scores))
    tables.add("quartiles", traits.quartile_shares(scores).assign(of="traits"))
    tables.add("trait_bias", traits.traits_against_biases(scores, bias))
    tables.add("correlations", traits.three_way(scores, bias, pd.DataFrame(ratings)))
