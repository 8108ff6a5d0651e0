"""The verdict and the recall rule, against plain loops, other libraries and simulated judges."""

from statistics import multimode

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import t as student
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from statsmodels.stats.proportion import proportion_confint

from perspectivist.data.origin import Origin
from perspectivist.data.ratings import from_columns
from perspectivist.data.scale import Scale
from perspectivist.measures.judges.agreement import agreement
from perspectivist.measures.judges.alt_test import Duels
from perspectivist.measures.judges.bench import UNREADABLE, Bench
from perspectivist.measures.judges.recall import Recall, texts_needed
from perspectivist.measures.judges.reference import Reference
from perspectivist.measures.judges.resampling import bootstrap_of
from perspectivist.measures.judges.signoff import Reason
from tests.judges.simulated import KINDS, ORDERED, evidence, reasons, simulated
from tests.judges.test_statistics import left_out, ragged


def panel_of(columns, scale, scoring="accuracy", **facts):
    """A bench on which each human gave one of these columns of ratings."""
    texts = [f"t{n:04}" for n in range(len(columns[0]))]
    who = np.repeat([f"h{n}" for n in range(len(columns))], len(texts))
    origin = Origin(name="panel", family="panel")
    ratings = from_columns(texts * len(columns), who, np.concatenate(columns), scale, origin)
    return Bench(ratings, scoring, **facts)


def test_recall_and_precision_are_against_the_other_raters_commonest_answer():
    ratings, judge = ragged(4)
    rows = [
        (multimode(others)[0], answer, own, 1 / (len(others) + 1))
        for _, own, answer, others in left_out(ratings, judge)
        if len(multimode(others)) == 1
    ]
    wanted, answers, own, weights = np.transpose(rows)
    recall = Recall(Reference(Bench(ratings, "accuracy")), judge, ~np.isnan(judge))
    cells = recall.confusion().pivot(index="panel", columns="answer").fillna(0)
    for prefix, given in {"": answers, "human_": own}.items():
        expected = precision_recall_fscore_support(wanted, given, sample_weight=weights)
        assert [*recall.by_answer[f"{prefix}precision"]] == pytest.approx(expected[0])
        assert [*recall.by_answer[f"{prefix}recall"]] == pytest.approx(expected[1])
        shares = confusion_matrix(wanted, given, sample_weight=weights, normalize="true")
        assert cells[f"{prefix}share"].to_numpy() == pytest.approx(shares)
    modes = pd.Series(ratings.values).groupby(ratings.texts.codes).apply(multimode)
    clear = (modes.map(len) == 1).to_numpy() & ~np.isnan(judge)
    counts = confusion_matrix(modes[clear].str[0], judge[clear])
    assert cells["texts"].to_numpy().tolist() == counts.tolist()
    assert [*recall.by_answer["found"]] == [*counts.diagonal()]


def test_among_united_raters_the_interval_of_recall_is_wilsons():
    truth = np.r_[np.zeros(20), np.ones(80)]
    judge = np.r_[np.zeros(13), np.ones(87)]
    row = evidence(panel_of([truth] * 3, Scale(0, 1)), {"j": judge})["j"].recall.by_answer.iloc[0]
    expected = proportion_confint(13, 20, method="wilson")
    assert row[["recall", "recall_low", "recall_high"]].tolist() == pytest.approx([0.65, *expected])


@pytest.mark.thorough
@pytest.mark.parametrize("kind", [*KINDS, ORDERED])
def test_good_judges_are_approved_and_useless_ones_are_not(kind):
    panels = (simulated(kind, seed, texts=1000) for seed in range(100, 108))
    verdicts = pd.DataFrame(
        {name: why.verdict for name, why in reasons(each.bench(), each.judges).items()}
        for each in panels
    )
    assert (verdicts[["constant", "random"]] == "no").all(axis=None)
    assert not (verdicts.filter(regex="misses|never") == "yes").any(axis=None)
    assert (verdicts[["human-like", "better"]] == "yes").sum().min() >= 7


@pytest.mark.parametrize(
    ("cases", "found", "reason"),
    [
        (2, 0, Reason.FEW_CASES),
        (2, 2, Reason.FEW_CASES),
        (3, 0, Reason.MAY_MISS),
        (8, 0, Reason.MISSES),
        (8, 4, Reason.MAY_MISS),
        (8, 8, Reason.APPROVED),
        (200, 170, Reason.MISSES),
        (200, 195, Reason.APPROVED),
    ],
)
def test_a_rare_label_needs_cases_and_a_gap_must_be_more_than_slight(cases, found, reason):
    truth, judge = (1.0 * (np.arange(2000) < count) for count in (cases, found))
    assert reasons(panel_of([truth] * 3, Scale(0, 1)), {"j": judge})["j"] is reason


@pytest.mark.parametrize(
    ("cases", "found", "reason", "unproven"),
    [
        (3, 2, Reason.APPROVED, None),
        (2, 0, Reason.FEW_CASES, "2"),
        (5, 4, Reason.FEW_CASES, "2"),
        (8, 8, Reason.APPROVED, None),
    ],
)
def test_common_answers_do_not_vouch_for_another(cases, found, reason, unproven):
    truth, judge = (np.where(np.arange(100) < n, 2.0, np.arange(100) % 2) for n in (cases, found))
    result = evidence(panel_of([truth] * 3, Scale(0, 2)), {"j": judge})["j"]
    assert result.recall.half_p < 0.001
    assert (result.reason(0.15), result.recall.unproven) == (reason, unproven)


@pytest.mark.thorough
@pytest.mark.parametrize("kind", ["categories", "preferences", ORDERED])
def test_a_hundred_texts_seldom_approve_a_judge_that_misses_an_answer(kind):
    approved = []
    for seed in range(100, 130):
        panel = simulated(kind, seed, texts=100)
        names = {"misses half", "never low", "better"} & panel.judges.keys()
        judges = {name: panel.judges[name] for name in names}
        approved.append(reasons(panel.bench(), judges) == Reason.APPROVED)
    rates = pd.DataFrame(approved).mean()
    assert rates.drop("better").max() <= 0.1
    assert rates["better"] >= 0.7


def test_an_answer_that_only_one_rater_gives_need_not_be_found():
    truth = np.arange(300) % 2 * 1.0
    odd = np.where(np.arange(300) < 60, 2, truth)
    assert reasons(panel_of([truth, truth, odd], Scale(0, 2)), {"j": truth})["j"] is Reason.APPROVED


def test_the_texts_that_are_asked_for_mostly_clear_a_judge_like_a_human():
    # A tenth of these texts are bugs, and a human finds about four in five.
    texts, cleared = 10 * texts_needed(0.8), []
    for seed in range(100, 140):
        panel = simulated("categories", seed, texts=texts)
        everywhere = np.ones(texts, dtype=bool)
        recall = Recall(Reference(panel.bench()), panel.judges["human-like"], everywhere)
        cleared.append(recall.unproven != "bug")
    assert 0.75 <= np.mean(cleared) < 1


def test_the_best_possible_judge_is_not_blamed_for_giving_extremes_less_often_than_noisy_people():
    rng = np.random.default_rng(0)
    truth = rng.normal(3, 0.6, 6000)
    humans = [(truth + rng.normal(0, 0.7, 6000)).round().clip(1, 5) for _ in range(3)]
    found = evidence(panel_of(humans, Scale(1, 5), "neg_rmse"), {"j": truth.clip(1, 5)})["j"]
    highest = found.recall.by_answer.iloc[4]
    assert highest["recall_high"] < highest["human_recall_low"]
    assert found.reason(0.15) is Reason.APPROVED


@pytest.mark.parametrize(
    ("scale", "step", "lowest"), [(Scale(0, 100), 1, "0 to 20"), (Scale(0, 1), 0.001, "0 to 0.2")]
)
def test_a_long_scale_is_judged_in_bands(scale, step, lowest):
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 1, 400)
    *humans, judge = (
        ((truth + rng.normal(0, 0.05, 400)).clip(0, 1) * scale.high / step).round() * step
        for _ in range(4)
    )
    judges = {"like": judge, "never low": judge.clip(0.21 * scale.high)}
    found = evidence(panel_of(humans, scale, "neg_rmse"), judges)
    assert (found["like"].missed, found["never low"].missed) == (None, lowest)


def test_unreadable_answers_make_no_correlation_and_no_error():
    panel = simulated(ORDERED, 0)
    bench, judge = panel.bench(), panel.judges["random"]

    def scores(gap):
        answers = np.where(np.arange(300) % 3 > 0, gap, judge)
        return agreement(bench, answers, bootstrap_of(bench, 0)).set_index("measure")["score"]

    both = ["correlation", "rmse"]
    assert [*scores(UNREADABLE)[both]] == pytest.approx([*scores(np.nan)[both]])
    few = np.where(np.arange(300) < 3, judge, UNREADABLE)
    assert (
        agreement(bench, few, bootstrap_of(bench, 0)).set_index("measure")["score"].isna()[both[0]]
    )


def test_skipping_the_rare_answer_earns_no_yes():
    panel = simulated("yes/no", 0, texts=600)
    judge = panel.judges["better"]
    skips = np.where((judge == 0) & (np.arange(600) % 2 == 0), np.nan, judge)
    found = evidence(panel.bench(), {"j": skips})["j"]
    assert found.strict.winning_rate(0.15) == 1
    assert found.reason(0.15) is Reason.GAPS


def test_flagged_annotators_set_no_standard():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=600) * 1.0
    humans = [truth] * 3 + [rng.permutation(truth) for _ in range(3)]
    judge = {"j": np.where(rng.random(600) < 0.4, rng.permutation(truth), truth)}
    assert reasons(panel_of(humans, Scale(0, 3)), judge)["j"] is Reason.APPROVED
    flagged = np.arange(6) > 2
    assert reasons(panel_of(humans, Scale(0, 3), flagged=flagged), judge)["j"] is Reason.MISSES


def test_the_clustered_test_is_the_cluster_robust_t_test_and_leaves_the_published_one():
    panel = simulated("categories", 0, documents=12)
    judge, bench = panel.judges["human-like"], panel.bench(clusters=panel.document)
    duels = Duels.of(bench, judge)
    leads = 1.0 * duels.lost - duels.won
    fit = sm.OLS(leads, np.ones(900)).fit("pinv", "cluster", {"groups": bench.unit})
    assert duels.clustered_p(0.1) == pytest.approx(
        student.cdf((fit.params[0] - 0.1) / fit.bse[0], 11)
    )
    assert [*duels.p_values(0.1)] == [*Duels.of(panel.bench(), judge).p_values(0.1)]


@pytest.mark.thorough
def test_intervals_hold_when_texts_come_from_a_few_documents():
    def accuracy(panel, **facts):
        bench = panel.bench(**facts)
        return agreement(bench, panel.judges["human-like"], bootstrap_of(bench, 0)).iloc[0]

    panels = [simulated("categories", seed, texts=800, documents=8) for seed in range(40)]
    plain = pd.DataFrame(map(accuracy, panels))
    clustered = pd.DataFrame(accuracy(each, clusters=each.document) for each in panels)
    holds = f"score_low < {plain['score'].mean()} < score_high"
    assert plain.eval(holds).mean() < 0.8 < 0.85 < clustered.eval(holds).mean()


def test_a_judge_that_flags_far_too_much_of_a_rare_label_is_not_approved():
    truth, judge = (1.0 * (np.arange(2000) < count) for count in (40, 110))
    assert reasons(panel_of([truth] * 3, Scale(0, 1)), {"j": judge})["j"] is Reason.EASY_TEST


def test_a_pass_that_rests_on_a_few_documents_is_no_yes():
    truth, document = np.arange(600) % 3 * 1.0, np.arange(600) // 100
    judge = {"j": np.where(np.arange(600) < 27, (truth + 1) % 3, truth)}
    assert reasons(panel_of([truth] * 3, Scale(0, 2)), judge, 0.1)["j"] is Reason.APPROVED
    bench = panel_of([truth] * 3, Scale(0, 2), clusters=document)
    assert reasons(bench, judge, 0.1)["j"] is Reason.FEW_CLUSTERS


@pytest.mark.parametrize(
    ("texts", "humans", "name", "epsilon", "reason"),
    [
        (300, 2, "better", 0.15, Reason.FEW_ANNOTATORS),
        (25, 3, "better", 0.15, Reason.UNTESTED),
        (40, 3, "human-like", 0, Reason.FEW_TEXTS),
    ],
)
def test_a_small_panel_gives_a_good_judge_neither_a_yes_nor_a_no(
    texts, humans, name, epsilon, reason
):
    panel = simulated("yes/no", 0, texts=texts, humans=humans)
    assert reasons(panel.bench(), panel.judges, epsilon)[name] is reason


def test_a_judge_that_beats_only_flagged_annotators_is_not_approved():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=60) * 1.0
    humans = [truth] * 3 + [rng.permutation(truth) for _ in range(3)]
    judge = {"j": np.where(np.arange(60) < 10, (truth + 1) % 4, truth)}
    bench = panel_of(humans, Scale(0, 3), flagged=np.arange(6) > 2)
    assert reasons(bench, judge)["j"] is Reason.CARELESS
