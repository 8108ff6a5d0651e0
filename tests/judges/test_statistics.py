"""The statistics of judges, against plain loops and other libraries."""

from statistics import multimode

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, false_discovery_control, ttest_1samp
from sklearn.metrics import cohen_kappa_score

from perspectivist.measures.judges import habits
from perspectivist.measures.judges.agreement import agreement
from perspectivist.measures.judges.alt_test import Duels
from perspectivist.measures.judges.bench import UNREADABLE, Bench
from perspectivist.measures.judges.ranking import losses_of, paired_differences
from perspectivist.measures.judges.resampling import bootstrap_of
from perspectivist.measures.judges.serving import FACTION, by_group, favoured
from tests.judges.planted import planted
from tests.panels import ratings_of

SCALES = pytest.mark.parametrize(("categories", "scoring"), [(0, "neg_rmse"), (4, "accuracy")])


def left_out(ratings, judge):
    """Each rating with its annotator, the judge's answer and the other ratings of its text."""
    for row, text in enumerate(ratings.texts.codes):
        others = (ratings.texts.codes == text) & (np.arange(len(ratings)) != row)
        if others.any() and not np.isnan(judge[text]):
            who = ratings.annotators.codes[row]
            yield who, ratings.values[row], judge[text], ratings.values[others]


def ragged(categories):
    found = planted(1, (4, 3), texts=90, per_text=4, categories=categories)
    ratings = found.ratings.take(np.random.default_rng(0).random(360) < 0.8)
    judge = found.judges["first"][found.ratings.texts.names.isin(ratings.texts.names)]
    judge[:5] = np.nan
    return ratings, judge


@SCALES
def test_the_alternative_annotator_test_is_the_published_procedure(categories, scoring):
    ratings, judge = ragged(categories)
    judge[5:8] = UNREADABLE

    def score(answer, others):
        return np.mean(others == answer) if categories else -np.mean((others - answer) ** 2)

    duels = pd.DataFrame(
        (
            who,
            score(answer, others) >= score(own, others),
            score(own, others) >= score(answer, others),
        )
        for who, own, answer, others in left_out(ratings, judge)
    )
    people = [rows for _, rows in duels.groupby(0) if len(rows) >= 30]
    p = [ttest_1samp(1.0 * e[2] - e[1], 0.2, alternative="less").pvalue for e in people]
    found = Duels.of(Bench(ratings, scoring), judge).by_annotator(0.2).dropna()
    assert found["p_value"].tolist() == pytest.approx(p)
    assert found["advantage"].tolist() == pytest.approx([each[1].mean() for each in people])
    assert found["wins"].tolist() == (false_discovery_control(p, method="by") <= 0.05).tolist()
    assert 0 < found["wins"].sum() < len(found)


@SCALES
def test_a_judge_and_a_human_are_measured_on_the_same_ratings(categories, scoring):
    ratings, judge = ragged(categories)
    bench, rows = Bench(ratings, scoring), [*left_out(ratings, judge)]
    found = agreement(bench, judge, bootstrap_of(bench, 0)).set_index("measure")
    _, own, answers, others = zip(*rows, strict=True)
    pairs = [(a, b, 1 / len(some)) for a, some in zip(own, others, strict=True) for b in some]
    first, second, weights = np.transpose(pairs)

    def majority(given):
        modes = map(multimode, others)
        return np.mean([(one in some) / len(some) for one, some in zip(given, modes, strict=True)])

    expected = {
        "accuracy": [np.equal(own, answers).mean(), np.average(first == second, weights=weights)],
        "kappa": [
            cohen_kappa_score(own, answers),
            cohen_kappa_score(first, second, sample_weight=weights),
        ],
        "majority": [majority(answers), majority(own)],
    }
    if not categories:
        expected["correlation"] = np.corrcoef([[*map(np.mean, others)], answers, own])[0, 1:]
    for name, both in expected.items():
        assert found.loc[name, ["score", "human"]].tolist() == pytest.approx([*both])
    assert found.eval("score_low < score < score_high").all()


def test_only_judges_that_differ_are_told_apart():
    found = planted(0)
    bench = Bench(found.ratings, "neg_rmse")
    judges = found.judges | {"blind": np.full(300, 5.0)}
    losses = {name: losses_of(bench, judges[name]) for name in ("blind", "first", "last")}
    pairs = paired_differences(bench, losses)
    assert ((pairs["p"] < 0.05) == (pairs["second"] == "blind")).all()


@SCALES
@pytest.mark.parametrize("panel", [{"sizes": (18, 6)}, {"noise": (0.5, 2.5)}])
def test_a_judge_favours_neither_the_larger_nor_the_more_careful_faction(
    categories, scoring, panel
):
    found = planted(0, texts=1000, categories=categories, **panel)
    bench, levels = Bench(found.ratings, scoring), pd.DataFrame({FACTION: found.faction + 1})
    named = {name: favoured(by_group(bench, j, levels, 0)) for name, j in found.judges.items()}
    assert {name: faction for name, faction in named.items() if faction} == {"first": 1, "last": 2}


def test_a_judge_overrules_only_a_united_panel():
    votes = {"united": (1, 1, 2), "agreed": (4, 4, 4), "split": (1, 1, 5), "few": (1, 1)}
    ratings = ratings_of((t, f"a{n}", v) for t, some in votes.items() for n, v in enumerate(some))
    found, united = habits.overruled(Bench(ratings, "neg_rmse"), np.full(4, 5.0))
    assert (found["text"].tolist(), found["votes"].tolist(), united) == (
        ["united"],
        ['{"1": 2, "2": 1}'],
        2,
    )


def test_position_bias_counts_the_answers_that_follow_the_order():
    # The values are in one order of the sides: 0, then 2, is twice the side that was shown first.
    both = [(0, 2)] * 7 + [(0, 1), (2, 0), (0, 0), (1, 1), (0, np.nan)]
    rows = [
        (str(n), s, v)
        for n, two in enumerate(both)
        for s, v in zip((False, True), two, strict=True)
    ]
    answers = pd.DataFrame(rows, columns=["pair", "swapped", "value"]).assign(turned=False)
    found = habits.position_bias(answers, (0, 2))
    assert [*found.values()] == pytest.approx([11, 8, 1, binomtest(8, 9).pvalue])
