"""The measures of Mieleszczenko-Kowszewicz et al. (2023)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from perspectivist.errors import counted
from perspectivist.inference.estimation import correlation
from perspectivist.inference.signal import p_of_offsets
from perspectivist.people import bias as traits
from perspectivist.people import consistency
from perspectivist.people.agreement import most_pairs, pair_agreement
from perspectivist.people.attributes import traits_of
from perspectivist.people.bias import biases
from perspectivist.people.controversy import conformity, controversy, select_texts
from perspectivist.people.responses import Responses
from perspectivist.study.analysis import NOTES, Tables

TABLES = (
    *("questions", "annotators", "texts", "selection", "pairs"),
    *("repeats", "repeats_by_day", "repeats_by_saturation", "back_saturation"),
    *("traits", "quartiles", "trait_bias", "correlations", NOTES),
)

_PAIR_COLUMNS = {"question": "str", "first": "str", "second": "str", "kappa": "f8", "tau": "f8"}
_MOST_PAIRS = 20_000_000
_DEFAULT_BUDGET = 0.1
_NO_ORDER = (
    "The labels are categories without an order, so means, leanings, Human Bias, conformity, τ, "
    "Back Saturation and traits were left out. If they have an order, give it with --labels."
)


def measure(
    questions: Sequence[Responses], attributes: pd.DataFrame | None, budget: int | None
) -> Tables:
    """Compute `TABLES`. `budget` is how many texts to choose: by default a tenth."""
    tables = Tables(len(questions))
    for answers in questions:
        _of_question(answers, tables)
    _select(tables, budget)
    if ordered := [each for each in questions if each.scale.has_order]:
        _relate_traits(ordered, attributes, tables)
    people = tables.get("annotators")
    overall = people.groupby("annotator")["human_bias"].transform("mean")
    tables.put("annotators", people.assign(overall_bias=overall))
    if "pairs" not in tables:
        tables.put("pairs", pd.DataFrame(columns=[*_PAIR_COLUMNS]).astype(_PAIR_COLUMNS))
    return tables


def _of_question(answers: Responses, tables: Tables) -> None:
    name, rows, current, ratings = answers.name, answers.decided, answers.current, answers.ratings
    amounts = answers.amounts(rows)
    by_text = amounts.groupby(rows["item"])
    items = controversy(rows).assign(mean=by_text.mean(), sd=by_text.std(ddof=0))
    wording = rows.groupby("item")["text"].first()
    tables.add("texts", wording.to_frame().join(items).reset_index(), name)

    by_person = amounts.groupby(rows["annotator"]).agg(n_ratings="size", mean="mean", sd="std")
    shares = current[["rating"]].isna().set_axis(["no_decision_share"], axis=1)
    if ratings.origin.positional:
        by_person[["mean", "sd", "human_bias"]] = bias_p = np.nan
    elif answers.scale.has_order:
        by_person = by_person.join([biases(rows), conformity(rows)])
        shares.insert(0, "zero_share", current["rating"] == answers.scale.low)
        bias_p = p_of_offsets(ratings.values, ratings.annotators, ratings.texts)
    else:
        by_person["human_bias"] = bias_p = np.nan
        tables.note(_NO_ORDER, name)
    people = by_person.join(shares.groupby(current["annotator"]).mean(), how="right")
    repeats, overall = _repeats(answers, tables)
    people = people.join(repeats).fillna({"n_ratings": 0, "repeats": 0})
    tables.add("annotators", people.astype({"n_ratings": int, "repeats": int}).reset_index(), name)
    if constant := int((people["sd"] == 0).sum()):
        tables.note(f"Annotators who gave one rating throughout have no τ: {constant:,}.", name)

    overall |= {"mean": amounts.mean(), "sd": amounts.std(), **shares.mean(), "bias_p": bias_p}
    overall |= {"controversy": items["controversy"].mean()} | _pairs(answers, people, tables)
    counts = {"ratings": len(rows), "texts": len(items), "annotators": len(people)}
    threshold = answers.threshold if answers.scale.has_order else np.nan
    tables.add("questions", pd.DataFrame([counts | {"threshold": threshold} | overall]), name)


def _pairs(answers: Responses, people: pd.DataFrame, tables: Tables) -> dict[str, float]:
    name, measures = answers.name, ["kappa", "kappa_binarised", "tau"]
    overall = dict.fromkeys([*measures, "tau_bias_gap"], np.nan)
    if answers.ratings.origin.positional:
        return overall
    if not 0 < (size := most_pairs(answers.current)) <= _MOST_PAIRS:
        too_many = (
            f"κ and τ were left out: up to {size:,} pairs of annotators share a text, and the "
            f"limit is {_MOST_PAIRS:,}. Read fewer annotators, with --where."
        )
        none = "No pair of annotators shares a text. α, κ and τ need that, and every bias is 0."
        tables.note(too_many if size else none, name)
        return overall
    pairs = pair_agreement(answers.current, answers.threshold)
    if not answers.scale.has_order:
        pairs, measures = pairs.assign(kappa_binarised=np.nan, tau=np.nan), ["kappa"]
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
    means = {**pairs[measures].mean(), "tau_bias_gap": with_bias}
    return {**overall, **means, "pairs": len(pairs), **undefined}


def _repeats(answers: Responses, tables: Tables) -> tuple[pd.DataFrame, dict[str, float]]:
    """Measure agreement with oneself, by annotator and for everyone together."""
    name, saturation = (
        answers.name,
        consistency.back_saturation(answers.every.assign(rating=answers.amounts(answers.every))),
    )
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
    elif by_day.empty and answers.scale.has_order:
        tables.note("Changes by day were left out. They need dates: see --time.", name)
    if known.empty and answers.scale.has_order:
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
    people = people[people["question"].isin([each.name for each in questions])]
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
