"""Scores beside Evalica's, intervals beside a jackknife that refits, and known truths."""

import evalica
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from perspectivist.measures.systems.biases import biases
from perspectivist.measures.systems.disagreement import disagreement
from perspectivist.measures.systems.leaderboard import leaderboard
from perspectivist.measures.systems.scores import score_systems
from tests.systems import simulated

TRUE = np.linspace(-1, 1, 6)
WINNERS = {1.0: evalica.Winner.X, 0.5: evalica.Winner.Draw, 0.0: evalica.Winner.Y}
OPEN = (-np.inf, np.inf)


def scores_of(rows):
    return score_systems(simulated.outcomes_of(rows))


def ranked(rows, scale=None):
    return leaderboard(scores_of(rows), scale).set_index("system").sort_index()


def by_evalica(rows):
    votes = [*rows["left"]], [*rows["right"]], [*rows["value"].map(WINNERS)]
    return evalica.bradley_terry(*votes, tolerance=1e-12, limit=10_000).scores.sort_index()


def games(*results):
    """A text for each of (left, right, the left's share, how many times)."""
    rows = [each[:3] for each in results for _ in range(each[3])]
    return pd.DataFrame(rows, columns=["left", "right", "value"]).reset_index(names="id")


def test_scores_with_ties_are_evalicas_in_each_linked_set():
    rng = np.random.default_rng(0)
    small, large = (simulated.comparisons(rng, np.linspace(-2, 2, count)) for count in (4, 9))
    small.loc[::3, "value"] = large.loc[::4, "value"] = 0.5
    large[["left", "right"]] += 4
    found = ranked(pd.concat([small, large]))
    assert [*found["score"]] == pytest.approx([*by_evalica(small), *by_evalica(large)], rel=1e-7)
    assert [*found["linked_set"]] == [2] * 4 + [1] * 9
    assert found["rank"][[3, 12]].tolist() == [1, 1]


def test_the_errors_are_those_of_a_two_way_jackknife_that_refits():
    rows = simulated.comparisons(np.random.default_rng(1), TRUE, 12, 10, 40, spread=0.8)

    def variances(by):
        refits = [np.log(by_evalica(rows.drop(own.index))) for _, own in rows.groupby(by)]
        return np.var(refits, axis=0) * (len(refits) - 1)

    of_raters = (variances("worker") - variances(["prompt", "worker"])).clip(min=0)
    errors, _ = scores_of(rows)[0].covariance.of_scores()
    assert errors == pytest.approx(np.sqrt(variances("prompt") + of_raters), rel=0.05)


def test_one_raters_means_get_students_intervals_and_a_paired_test():
    rows = simulated.ratings(np.random.default_rng(2), [0, 0.4], 200, 1, 1)
    first, second = (own["value"].to_numpy() for _, own in rows.groupby("system"))
    found = ranked(rows, OPEN).loc[0, ["low", "high"]]
    assert [*found] == pytest.approx(stats.ttest_1samp(first, 0).confidence_interval())
    paired = stats.ttest_rel(first, second).pvalue
    assert scores_of(rows)[0].p_values[0, 1] == pytest.approx(paired, rel=1e-4)


@pytest.mark.thorough
@pytest.mark.parametrize("are_pairs", [True, False])
def test_intervals_cover_the_truth_only_if_they_allow_for_prompts_and_raters(are_pairs):
    rng, covered = np.random.default_rng(3), {"both": [], "neither": []}
    target = np.exp(simulated.scores_in_the_long_run(TRUE)) if are_pairs else TRUE
    for _ in range(40):
        rows = simulated.comparisons(rng, TRUE) if are_pairs else simulated.ratings(rng, TRUE, 40)
        independent = rows.assign(prompt=rows.index, worker=0)
        for name, some in {"both": rows, "neither": independent}.items():
            found = ranked(some, None if are_pairs else OPEN)
            covered[name].append((found["low"] <= target) & (target <= found["high"]))
    assert 0.9 <= np.mean(covered["both"]) <= 0.99
    assert np.mean(covered["neither"]) < 0.8


def test_among_equals_hardly_any_rank_is_ruled_out():
    rng = np.random.default_rng(4)
    found = pd.concat(ranked(simulated.comparisons(rng, np.zeros(12))) for _ in range(30))
    assert ((found["rank_low"] == 1) & (found["rank_high"] == 12)).mean() >= 0.95


@pytest.mark.parametrize(("wins", "worst_rank"), [(3, 3), (60, 1)])
def test_a_system_that_never_lost_has_no_upper_bound_and_is_first_only_on_enough_wins(
    wins, worst_rank
):
    found = ranked(games((0, 1, 1, wins), (1, 2, 1, 30), (1, 2, 0, 20)))
    assert [*found["separation"]] == ["never lost", "", ""]
    assert (found["high"][0], found["rank"][0], found["rank_high"][0]) == (np.inf, 1, worst_rank)
    assert found["score"][1] / found["score"][2] == pytest.approx(30 / 20)
    assert found["score"][0] / found["score"][1] == pytest.approx(2 * wins + 1)


def test_a_chain_of_one_sided_wins_has_no_main_set():
    found = ranked(games((0, 1, 1, 5), (1, 2, 1, 5)))
    assert [*found["separation"]] == ["never lost", "in between", "never won"]
    assert (found["low"][2], [*found["rank"]]) == (0, [1, 2, 3])


def test_ties_alone_share_the_first_rank_and_keep_a_width():
    found = ranked(games((0, 1, 0.5, 6)))
    assert [*found["rank"]] == [1, 1]
    assert found["low"][0] < 0.9


def test_a_system_on_one_prompt_has_no_interval_and_any_rank():
    rows = simulated.ratings(np.random.default_rng(5), [0, 3, 9])
    found = ranked(rows[(rows["system"] < 2) | (rows["prompt"] == 0)], OPEN).loc[2]
    assert np.isnan(found["low"])
    assert (found["rank_low"], found["rank_high"]) == (1, 3)


def uneven_ratings(seed):
    rows = simulated.ratings(np.random.default_rng(seed), [0, 0.5, 1], 40, 8)
    return rows[rows["prompt"] < np.array([20, 30, 40])[rows["system"]]]


def adjusted_by_least_squares(rows):
    design = pd.get_dummies(rows[["system", "prompt"]].astype(str)).to_numpy(float)
    effects = np.linalg.lstsq(design, rows["value"])[0][:3]
    return effects + (rows["value"] - effects[rows["system"]]).mean()


def test_means_on_different_prompts_are_least_squares_with_a_jackknife_that_refits():
    rows = uneven_ratings(11)

    def variances(by):
        refits = [adjusted_by_least_squares(rows.drop(own.index)) for _, own in rows.groupby(by)]
        return np.var(refits, axis=0) * (len(refits) - 1)

    (scores,) = scores_of(rows)
    assert scores.values == pytest.approx(adjusted_by_least_squares(rows))
    of_raters = (variances("worker") - variances(["prompt", "worker"])).clip(min=0)
    errors, _ = scores.covariance.of_scores()
    assert errors == pytest.approx(np.sqrt(variances("prompt") + of_raters), rel=0.06)


def test_means_on_the_same_prompts_are_plain_and_never_clear_against_each_prompts_order():
    easy = np.arange(60) % 2
    cells = [(n, k, 4 * easy[n] + k / 4) for n in range(60) for k in (0, 1)]
    rows = pd.DataFrame(cells, columns=["prompt", "system", "value"])
    rows = rows.loc[rows.index.repeat(np.where(easy[rows["prompt"]] == rows["system"], 1, 9))]
    found = ranked(rows.assign(id=rows.index), OPEN)
    assert [*found["score"]] == pytest.approx([*rows.groupby("system")["value"].mean()])
    assert ([*found["rank"]], [*found["rank_low"]]) == ([1, 2], [1, 1])


def test_two_shared_prompts_of_many_do_not_decide_the_means():
    rows = simulated.ratings(np.random.default_rng(12), [0, 1], 40)
    rows = rows[(rows["prompt"] < 2) | (rows["prompt"] % 2 == rows["system"])]
    (scores,) = scores_of(rows)
    assert scores.values == pytest.approx([*rows.groupby("system")["value"].mean()])
    assert scores.overlap.rests_on_unshared


def test_one_shared_prompt_does_not_place_a_system_among_others_that_share_many():
    rows = uneven_ratings(13)
    rows["prompt"] += 100 * ((rows["system"] == 2) & (rows["prompt"] > 0))
    (scores,) = scores_of(rows)
    assert scores.values[2] == pytest.approx(rows.query("system == 2")["value"].mean())
    assert [*scores.overlap.is_adjusted] == [True, True, False]
    assert scores.overlap.rests_on_unshared


def test_twenty_passes_of_twenty_get_about_the_exact_interval():
    rows = pd.DataFrame({"id": range(40), "system": [0, 1] * 20, "value": [1, 1, 1, 0] * 10})
    found = ranked(rows, (0, 1)).loc[0]
    exact = stats.binomtest(20, 20).proportion_ci()
    assert (found["low"], found["high"]) == pytest.approx(exact, abs=0.03)


@pytest.mark.parametrize(
    ("strengths", "moved"), [(TRUE, set()), (3 * TRUE, set()), (np.r_[1.5, TRUE[1:]], {0})]
)
def test_a_judge_disagrees_by_its_order_and_not_by_being_decisive(strengths, moved):
    rng = np.random.default_rng(6)
    humans = simulated.comparisons(rng, TRUE, 40)
    judge = simulated.comparisons(rng, strengths, 40, 1, votes=1, spread=0)
    found = disagreement(scores_of(judge), scores_of(humans))
    assert {*found.moved["system"][:1]} == moved
    tau = stats.kendalltau(ranked(judge)["score"], ranked(humans)["score"]).statistic
    assert found.same_order == pytest.approx((1 + tau) / 2)


def test_the_covariance_of_two_sources_on_the_same_prompts_is_that_of_their_means():
    rows = simulated.ratings(np.random.default_rng(7), [0, 1, 2], 50, 1, 1)
    other = rows.assign(value=rows["value"] + np.random.default_rng(8).normal(size=len(rows)))
    own, theirs = (scores_of(each)[0].covariance for each in (rows, other))
    wide = [each["value"].to_numpy().reshape(50, 3) for each in (rows, other)]
    first, second = (each - each.mean(axis=1, keepdims=True) for each in wide)
    expected = [np.cov(first[:, k], second[:, k])[0, 1] / 50 for k in range(3)]
    assert own.shared_with(theirs, np.arange(3), np.arange(3)) == pytest.approx(expected)


def test_biases_are_least_squares_with_an_effect_for_each_system():
    rng = np.random.default_rng(9)
    rows = simulated.comparisons(rng, TRUE, 40, 1, votes=1, first=0.8)
    # Better systems write more, and length itself counts for nothing.
    for side in ("left", "right"):
        rows[f"length_{side}"] = 100 + 10 * rows[side] + rng.normal(0, 15, len(rows))
    position, length = biases(simulated.outcomes_of(rows))
    systems = (np.eye(6)[rows["left"]] - np.eye(6)[rows["right"]])[:, 1:]
    longer = np.sign(rows["length_left"] - rows["length_right"])
    for bias, trait in ((position, np.ones(len(rows))), (length, longer)):
        fit = sm.OLS(rows["value"].to_numpy() - 0.5, np.column_stack([trait, systems]))
        fit = fit.fit(cov_type="cluster", cov_kwds={"groups": rows["prompt"]}, use_t=True)
        assert bias.adjusted == pytest.approx([fit.params[0], *fit.conf_int()[0]], abs=0.003)
    assert position.adjusted.low > 0.05
    assert length.raw.excludes_zero
    assert not length.adjusted.excludes_zero


def test_position_cannot_be_told_from_a_baseline_that_is_always_first():
    rows = games((0, 1, 1, 9), (0, 1, 0, 3), (0, 2, 1, 9), (0, 2, 0, 3))
    (position,) = biases(simulated.outcomes_of(rows))
    assert position.raw.value == pytest.approx(0.25)
    assert np.isnan(position.adjusted.value)


def test_three_wins_of_the_first_side_are_no_clear_bias():
    (position,) = biases(simulated.outcomes_of(games((0, 1, 1, 2), (1, 0, 1, 1))))
    assert not position.adjusted.excludes_zero


def test_a_judge_that_mirrors_the_humans_in_the_other_order_has_no_excess():
    humans = simulated.comparisons(np.random.default_rng(10), TRUE, votes=1, first=1)
    judge = humans.assign(left=humans["right"], right=humans["left"], value=1 - humans["value"])
    (position,) = biases(*map(simulated.outcomes_of, (judge, humans)))
    assert position.raw.high < 0
    assert position.excess.value == 0


@pytest.mark.thorough
def test_intervals_hold_between_halves_of_llmfaos_prompts(data_dir):
    from benchmarks.ranking import llmfao, share_that_holds

    rows, rng = llmfao(data_dir), np.random.default_rng(0)
    rows["split"] = rows["prompt"]
    independent = rows.assign(id=rows.index, prompt=rows.index, worker=0)
    assert np.mean([share_that_holds(rows, "split", rng) for _ in range(10)]) >= 0.88
    assert np.mean([share_that_holds(independent, "split", rng) for _ in range(10)]) < 0.8
