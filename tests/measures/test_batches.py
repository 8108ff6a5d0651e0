"""Whose work changed between batches, and whether the panel's did."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import perspectivist
from perspectivist.measures.batches.panel import _means
from perspectivist.runs.tables.project import BATCH_SUMMARY, PANEL_SHIFTS
from perspectivist.stats.runs import contrasts, oddest_run, runs_in
from perspectivist.study.subject import Subject
from perspectivist.testing import simulate_project
from perspectivist.topics.batches import Batches
from tests.weekly import OF_THE_PANEL, weekly

SCALES = ["yes/no", "ordered", "categories"]


def changes(rows):
    work = Subject(perspectivist.read(rows)).work
    changed = work[work["change"] != ""]
    return {*zip(changed["annotator"], changed["batch"], changed["change"], strict=True)}


def tables(rows):
    return {each.schema: each.rows for each in Batches().measure(Subject(perspectivist.read(rows)))}


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("event", ["random", "constant"])
def test_a_collapse_is_found_although_a_good_batch_follows(event, scale):
    assert changes(weekly(event, scale)) == {("rater-0", "4", event), ("rater-1", "4", event)}


def test_the_profiles_say_when_and_the_batches_carry_the_flag():
    subject = Subject(perspectivist.read(weekly("random")))
    profiles, work = subject.profiles(), subject.work
    assert profiles["flag"].eq("none").all()
    assert profiles["changed"].dropna().to_dict() == {0: "4", 1: "4"}
    assert work["flag"][work["annotator"] == "rater-0"].tolist() == [
        *["none"] * 3,
        "random",
        "none",
    ]


def test_each_kind_of_change_is_told_from_the_others():
    assert changes(weekly("reversed")) == {("rater-0", "4", "reversed")}
    assert changes(weekly("harsher")) == {("rater-0", "4", "higher"), ("rater-0", "5", "higher")}
    assert {kind for *_, kind in changes(weekly("together"))} == {"together"}
    assert {kind for *_, kind in changes(weekly("half", each=300))} == {"looser"}


def test_two_collapses_of_one_person_are_both_found():
    rows = weekly("random")
    is_odd = (rows["annotator"] == "rater-0") & (rows["batch"] == 2)
    rows.loc[is_odd, "rating"] = np.random.default_rng(0).permutation(rows["rating"][is_odd])
    assert {batch for who, batch, _ in changes(rows) if who == "rater-0"} == {"2", "4"}


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("event", OF_THE_PANEL)
def test_what_befalls_the_whole_panel_blames_nobody(event, scale):
    assert changes(weekly(event, scale)) == set()


@pytest.mark.thorough
def test_collapses_are_found_and_steady_panels_left_alone_over_many_seeds():
    draws = [(scale, seed) for scale in SCALES for seed in range(100, 110)]
    found = [{who for who, *_ in changes(weekly("shuffled", *each))} for each in draws]
    assert np.mean([each >= {"rater-0", "rater-1"} for each in found]) >= 0.9
    assert np.mean([bool(changes(weekly("steady", *each))) for each in draws]) <= 0.05


def test_of_just_two_raters_neither_is_named():
    rows = weekly("steady", raters=2, per_text=2)
    is_odd = (rows["annotator"] == "rater-0") & (rows["batch"] == 4)
    rows.loc[is_odd, "rating"] = np.random.default_rng(0).permutation(rows["rating"][is_odd])
    assert changes(rows) == set()
    assert tables(rows)[PANEL_SHIFTS][["what", "first"]].to_numpy().tolist() == [["agreement", "4"]]


def test_someone_who_is_careless_throughout_keeps_their_flag_in_every_batch():
    rows = weekly("steady")
    rows.loc[rows["annotator"] == "rater-0", "rating"] = 2
    work = Subject(perspectivist.read(rows)).work
    assert {*work["flag"][work["annotator"] == "rater-0"]} == {"constant"}
    assert {*work["change"]} == {""}


@pytest.mark.parametrize(
    ("event", "scale", "expected"),
    [
        ("steady", "ordered", []),
        ("random", "ordered", []),
        ("stricter", "ordered", [("level", "", "4", "5", True)]),
        ("stricter", "yes/no", [("level", "yes", "4", "5", True)]),
        ("stricter", "categories", [("level", "refund", "4", "5", True)]),
        ("all careless", "ordered", [("agreement", "", "4", "4", False)]),
    ],
)
def test_a_shift_of_the_panel_is_placed(event, scale, expected):
    shifts = tables(weekly(event, scale))[PANEL_SHIFTS]
    assert [row[:5] for row in shifts.itertuples(index=False)] == expected


def test_each_batch_has_the_figures_of_its_own_file():
    rows = weekly("random")
    summary = tables(rows)[BATCH_SUMMARY].set_index("batch").loc["4"]
    own = rows[rows["batch"] == 4]
    by_text = own.groupby("item")["rating"]
    # With equally many ratings of each text, interval α compares two plain variances.
    assert summary["alpha"] == pytest.approx(1 - by_text.var().mean() / own["rating"].var())
    assert (summary["ratings"], summary["mean"]) == (len(own), pytest.approx(own["rating"].mean()))
    assert summary["alpha_sound"] > summary["alpha"] + 0.2


def test_the_simulated_designs_with_times_are_read_by_the_week():
    collapse = Subject(simulate_project("rater-collapses", "ordered").read()[0]).profiles()
    assert collapse.set_index("annotator")["changed"].dropna().to_dict() == {
        "rater-00": "2026-01-26"
    }
    guideline = simulate_project("guideline-changes", "ordered").table
    assert changes(guideline) == set()
    assert tables(guideline)[PANEL_SHIFTS]["first"].tolist() == ["2026-01-19"]


def test_a_batchs_error_is_that_of_a_regression_clustered_by_text():
    rng, texts = np.random.default_rng(0), np.repeat(range(50), 3)
    values = rng.normal(size=50)[texts] + rng.normal(size=150)
    fit = sm.OLS(values, np.ones(150)).fit(cov_type="cluster", cov_kwds={"groups": texts})
    (row,) = _means(values, np.zeros(150, int), texts).itertuples()
    assert (row.value, row.error) == pytest.approx((fit.params[0], fit.bse[0]))


def test_a_runs_contrast_is_that_of_weighted_least_squares():
    rng = np.random.default_rng(0)
    estimates, errors, runs = rng.normal(size=6), rng.uniform(0.5, 2, 6), runs_in(6)
    for start, stop, z in zip(*runs[:2], contrasts(runs, estimates, errors)[2], strict=True):
        inside = pd.Series(range(6)).between(start, stop - 1).astype(float)
        fit = sm.WLS(estimates, sm.add_constant(inside), errors**-2).fit(cov_type="fixed scale")
        assert z == pytest.approx(fit.tvalues.iloc[1])


@pytest.mark.parametrize("steps", [2, 5, 40])
def test_the_oddest_run_of_noise_is_seldom_significant(steps):
    rng = np.random.default_rng(steps)
    p = [oddest_run(rng.normal(size=steps), np.ones(steps)).p for _ in range(400)]
    assert np.mean(np.less(p, 0.1)) <= 0.1


@pytest.mark.parametrize("seed", [1, 10])
def test_a_leaning_is_not_called_constant_in_a_batch_of_borderline_texts(seed):
    assert changes(weekly("harder texts", "yes/no", seed)) == set()


def test_texts_that_are_rated_again_count_in_both_batches():
    first = weekly("steady", "categories").query("batch == 1")
    again = first["rating"].where(np.arange(len(first)) % 8 > 0, first["rating"].shift(7).bfill())
    rows = pd.concat([first, first.assign(batch=2, rating=again)])
    summary = tables(rows)[BATCH_SUMMARY]
    alone = [
        tables(pd.concat([own, own[:3].assign(batch=9, item=-1)]))[BATCH_SUMMARY]["alpha"][0]
        for _, own in rows.groupby("batch")
    ]
    assert summary["ratings"].tolist() == [len(first)] * 2
    assert summary["alpha"].tolist() == pytest.approx(alone)
    sizes = Subject(perspectivist.read(rows)).work.groupby("batch")["ratings"].sum()
    assert sizes["1"] == pytest.approx(len(first) / 2, rel=0.1)
    assert changes(rows) == set()


def test_a_few_ticks_of_a_rare_option_make_no_change_of_agreement():
    text, who = np.indices((600, 3)).reshape(2, -1)
    is_ticked = np.where(text < 300, text % 60 == 0, (text % 60 == 0) & (who == 0))
    rows = {"item": text, "annotator": (text + who) % 8, "rating": is_ticked, "batch": text // 300}
    assert tables(pd.DataFrame(rows))[PANEL_SHIFTS].empty


def test_someone_who_mostly_gives_one_answer_is_not_named_for_a_small_batch_of_it():
    rows = weekly("steady", "yes/no", each=30)
    is_own, lots = rows["annotator"] == "rater-0", np.random.default_rng(0).random(len(rows))
    is_yes = lots < np.where(rows["batch"] == 4, 0.93, 0.75)
    rows.loc[is_own, "rating"] = np.where(is_yes, "yes", "no")[is_own]
    assert changes(rows) == set()
