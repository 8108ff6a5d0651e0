"""A sheet with one human: its reading, the verdict against bounds, and the gate."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import confusion_matrix, precision_score, recall_score
from statsmodels.api import OLS
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

import perspectivist
from perspectivist.measures.judges.agreement import agreement
from perspectivist.measures.judges.assessment import default_scoring
from perspectivist.measures.judges.bench import Bench
from perspectivist.measures.judges.bounds import Bounds, cases_needed
from perspectivist.measures.judges.ranking import losses_of, paired_differences
from perspectivist.measures.judges.recall import wilson
from perspectivist.measures.judges.reference import Reference
from perspectivist.measures.judges.resampling import bootstrap_of
from perspectivist.measures.judges.signoff import Evidence, Reason
from perspectivist.readers.judges import read_judged
from perspectivist.readers.options import ReadOptions
from tests.judges.simulated import ORDERED, simulated


def sheet(rows=400, seed=0):
    """`v1` slips on 3% of the texts, and `v2` misses half of the failures."""
    rng = np.random.default_rng(seed)
    fails = rng.random(rows) < 0.3
    answers = {"human": fails, "v1": fails ^ (rng.random(rows) < 0.03)}
    answers["v2"] = fails & (rng.random(rows) < 0.5)
    words = {name: np.where(each, "fail", "pass") for name, each in answers.items()}
    return pd.DataFrame({"item": [f"i{n:03}" for n in range(rows)], **words})


def read(table, judges=None, names=("v*",), columns=(), cluster=None, **options):
    return read_judged(table, judges, ReadOptions.checked(**options), names, None, columns, cluster)


def only(by_dataset):
    (value,) = by_dataset.values()
    return value


@pytest.mark.parametrize(
    ("heading", "options"),
    [
        ("human", {}),
        ("Human Label", {}),
        ("gold", {}),
        ("label", {}),
        ("maria", {}),
        ("maria", {"rating": "maria"}),
        ("human", {"annotator": "human"}),
    ],
)
def test_the_humans_column_is_found_however_it_is_named(heading, options):
    table = sheet(40)
    judged = read(table.rename(columns={"human": heading}), **options)
    (ratings,) = judged.humans.datasets
    assert [*map(ratings.scale.word, ratings.values)] == [*table["human"]]
    assert only(judged.answers)["judge"].value_counts().to_dict() == {"v1": 40, "v2": 40}


def test_a_panel_without_its_annotators_does_not_pass_for_one_human():
    with pytest.raises(perspectivist.InputError, match=r"has several for \d+ texts"):
        read(pd.concat([sheet(40), sheet(40, seed=1)]))


@pytest.mark.parametrize("in_one_sheet", [True, False])
def test_texts_that_nobody_rated_keep_their_ids_and_columns(in_one_sheet):
    table = sheet(60).assign(doc=[f"d{n % 6}" for n in range(60)], lang=["en", "de"] * 30)
    if in_one_sheet:
        judged = read(table.assign(human=table["human"][:30]), columns=["lang"])
    else:
        humans = table[["item", "doc", "human"]][:30]
        judged = read(humans, table.drop(columns="human"), (), ["lang"])
    texts, answers = only(judged.texts), only(judged.answers)
    assert ([*texts.keys], texts.rated) == ([*table["item"]], 30)
    assert [*texts.columns["lang"]] == [*table["lang"]]
    assert [*texts.clusters.of_text] == [*table["doc"]]
    assert [*answers.query("judge == 'v1'")["key"]] == [*table["item"]]
    assert {*answers["judge"]} == {"v1", "v2"}


@pytest.mark.parametrize("heading", ["document", "doc_id", "query"])
@pytest.mark.parametrize("rated", [slice(None, None, 10), slice(30)])
def test_groups_are_found_though_the_rated_texts_do_not_show_them(heading, rated):
    table = sheet(300).assign(**{heading: [f"d{n // 10}" for n in range(300)]})
    texts = only(read(table.assign(human=table["human"][rated])).texts)
    assert (len(texts.keys), texts.rated, texts.clusters.of_text.nunique()) == (300, 30, 30)


def test_one_unrated_text_has_one_key_whether_a_judge_gives_its_id_or_its_wording():
    table = sheet(12).assign(text=lambda rows: "Text " + rows["item"])
    judges = [table[["item", "text", "v1"]], table[["text", "v2"]]]
    judged = read(table[["item", "text", "human"]][:8], judges)
    assert [*only(judged.texts).keys] == [*table["item"]]


def test_the_stated_cluster_replaces_the_one_that_is_found():
    table = sheet(60).assign(doc=np.arange(60) % 6, shop=np.arange(60) % 10, lang=["en", "de"] * 30)
    assert only(read(table, cluster="Shop").texts).clusters.of_text.nunique() == 10
    assert only(read(table, cluster="none").texts).clusters is None
    with pytest.raises(perspectivist.InputError, match="in 2 groups"):
        read(table, cluster="lang")
    with pytest.raises(perspectivist.InputError, match="Did you mean 'shop'"):
        read(table, cluster="shops")


def test_a_column_about_the_raters_cannot_slice_the_texts():
    table = pd.concat([sheet(20).assign(annotator=who, team=who) for who in "ab"])
    with pytest.raises(perspectivist.InputError, match="'team' does not describe texts"):
        read(table.rename(columns={"human": "rating"}), columns=["team"])


def reason(bench, judge, bounds=None):
    bootstrap = bootstrap_of(bench, 0)
    scores = agreement(bench, judge, bootstrap)
    found = Evidence.of(
        Reference(bench), judge, np.isfinite(judge), scores, bootstrap, bounds or Bounds()
    )
    return found.reason(0.15)


def test_the_verdict_follows_the_bounds():
    bench = simulated("yes/no", 0, humans=1).bench()
    human = bench.ratings.values
    fails = np.flatnonzero(human == 0)

    def with_failures_as(answer, share):
        judge = human.copy()
        judge[fails[: round(share * len(fails))]] = answer
        return judge

    assert reason(bench, human) is Reason.WITHIN_BOUNDS
    assert reason(bench, with_failures_as(1, 0.15)) is Reason.NEAR_BOUND
    assert reason(bench, with_failures_as(1, 0.4)) is Reason.BELOW_BOUND
    assert reason(bench, with_failures_as(1, 0.4), Bounds(0.4)) is Reason.WITHIN_BOUNDS
    assert reason(bench, with_failures_as(np.nan, 0.4)) is Reason.GAPS
    assert reason(replace(bench, clusters=np.arange(300) % 3), human) is Reason.FEW_CLUSTERS
    assert reason(bench, np.ones_like(human), Bounds(0)) is Reason.CHANCE


def test_a_judge_that_finds_a_rare_answer_by_crying_wolf_gets_no_yes():
    bench = simulated("rare label", 0, humans=1, texts=2000).bench()
    judge = np.where(np.arange(2000) % 10, bench.ratings.values, 0)
    assert reason(bench, judge) is Reason.BELOW_BOUND
    assert reason(bench, judge, Bounds(precision=0.05)) is Reason.WITHIN_BOUNDS


def test_the_middle_of_a_scale_must_be_answered_too():
    bench = simulated(ORDERED, 0, humans=1).bench()
    human = bench.ratings.values
    assert reason(bench, np.where(human == 3, np.nan, human)) is Reason.GAPS
    assert reason(bench, np.where(human == 3, 99, human)) is Reason.GAPS
    assert reason(bench, np.where(human < 3, 1.0, 5.0)) is Reason.CONSTANT


def test_a_rare_answer_cannot_be_skipped_but_one_slip_on_it_is_no_proof():
    bench = simulated("categories", 0, humans=1, texts=1000).bench()
    human = bench.ratings.values.copy()
    human[np.flatnonzero(human == 4)[10:]] = 1
    bench = replace(bench, ratings=replace(bench.ratings, values=human))
    assert reason(bench, np.where(human == 4, np.inf, human)) is Reason.GAPS
    human = np.r_[4, np.where(human == 4, 1, human)[1:]]
    bench = replace(bench, ratings=replace(bench.ratings, values=human))
    assert reason(bench, np.where(human == 4, 1, human)) is Reason.WITHIN_BOUNDS


def test_a_perfect_judge_is_approved_on_few_groups_as_a_nearly_perfect_one_is():
    bench = simulated("yes/no", 0, humans=1).bench(clusters=np.arange(300) % 10)
    assert reason(bench, bench.ratings.values) is Reason.WITHIN_BOUNDS


def test_a_stated_bound_counts_the_texts_with_one_rater():
    panel = simulated("yes/no", 0, texts=1000)
    ratings = panel.ratings
    kept = ratings.take((ratings.texts.codes < 300) | (ratings.annotators.codes == 0))
    judge = np.where(np.arange(1000) < 300, panel.judges["better"], 1)
    assert reason(Bench(kept, "accuracy"), judge) is Reason.APPROVED
    assert reason(Bench(kept, "accuracy"), judge, Bounds(0.6)) is Reason.BELOW_BOUND


def test_answers_between_the_points_get_the_verdict_of_the_nearest():
    panel = simulated(ORDERED, 0)
    shrunk = 3 + 0.9 * (panel.judges["human-like"] - 3)
    assert reason(panel.bench(), shrunk) is Reason.APPROVED


def test_rival_columns_are_refused_unless_one_is_called_human():
    table = sheet(40).assign(label=lambda rows: rows["v1"], reference="The answer is 4.")
    assert read(table).humans.ledger.columns["rating"] == ["human"]
    with pytest.raises(perspectivist.InputError, match="'label', 'sme' may hold a human's"):
        read(table.rename(columns={"human": "sme"}).drop(columns="reference"))


@pytest.mark.thorough
def test_the_gate_fails_on_a_question_that_the_judge_never_answered(cli, tmp_path):
    rows = pd.concat([sheet().assign(criterion=name) for name in ("helpful", "safe")])
    rows[["item", "criterion", "human"]].to_csv(humans := tmp_path / "humans.csv", index=False)
    rows[["item", "criterion", "v1"]][:400].to_csv(judge := tmp_path / "judge.csv", index=False)
    outcome = cli("judge", humans, judge, "--require", "v1", "--out", tmp_path / "out")
    assert outcome.status == 3
    assert "safe': it was not tested there" in outcome.err


def test_a_stated_bound_holds_beside_a_panel_too():
    panel = simulated("yes/no", 0)
    judge = panel.judges["human-like"]
    assert reason(panel.bench(), judge) is Reason.APPROVED
    assert reason(panel.bench(), judge, Bounds(0.99)) is Reason.BELOW_BOUND


def test_the_cases_that_are_asked_for_are_just_enough():
    needed = cases_needed(0.9, 0.8)
    assert wilson(0.9, needed - 1)[0] < 0.8 < wilson(0.9, needed)[0]


@pytest.mark.parametrize("documents", [None, 12])
def test_the_paired_test_is_the_textbook_one(documents):
    panel = simulated(ORDERED, 0, humans=1, documents=documents)
    bench = panel.bench(clusters=panel.document if documents else None)
    losses = {name: losses_of(bench, panel.judges[name]) for name in ("better", "never low")}
    gaps = losses["better"] - losses["never low"]
    expected = ttest_rel(*losses.values()).pvalue
    if documents:
        groups = {"groups": panel.document}
        expected = OLS(gaps, np.ones(300)).fit(cov_type="cluster", cov_kwds=groups, use_t=True).pvalues[0]  # fmt: skip
    assert paired_differences(bench, losses)["p"][0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", [ORDERED, "yes/no"])
@pytest.mark.parametrize("humans", [1, 3])
def test_calibrating_a_judge_never_lowers_its_rank(kind, humans):
    panel = simulated(kind, 0, humans=humans)
    table = panel.ratings.to_pandas()[["text", "annotator", "rating"]]
    raw = panel.judges["human-like"][panel.ratings.texts.codes]
    table = table.assign(raw=raw, tuned=table["rating"].groupby(raw).transform("mean"))
    judged = read(table, names=["raw", "tuned"])
    (ratings,), answers = judged.humans.datasets, only(judged.answers)
    bench = Bench(ratings, default_scoring(ratings, answers))
    losses = {
        name: losses_of(bench, own.sort_values("text")["value"].to_numpy())
        for name, own in answers.groupby("judge")
    }
    assert paired_differences(bench, losses)["first"][0] == "tuned"


def test_skipping_hard_texts_does_not_raise_a_judges_rank():
    panel = simulated(ORDERED, 0, humans=1)
    bench, judge = panel.bench(), panel.judges["human-like"]
    skipping = np.where(judge == bench.ratings.values, judge, np.nan)
    assert (losses_of(bench, skipping) >= losses_of(bench, judge)).all()


def test_the_gate_stays_shut_if_the_rated_texts_were_chosen_by_the_judges_answer(cli, tmp_path):
    table = sheet(1200).drop(columns="v2")
    # It misses most failures, but hardly any of the texts that it passed were rated.
    table.loc[400:, "v1"] = "pass"
    table.loc[400:, "human"] = ""
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "sheet.csv", index=False)
    command = "judge", tmp_path / "sheet.csv", "--judges", "v*", "--out", tmp_path / "out"
    done = cli(*command, "--json", "--require", "v1")
    (row,) = json.loads(done.out)
    assert (done.status, row["verdict"], row["reason"]) == (3, "cannot tell", "no random sample")
    assert row["reason_on_rated"] == "within the bounds"


def test_the_gate_and_its_figures(cli, tmp_path):
    table, out = sheet(), tmp_path / "out"
    table.to_csv(tmp_path / "sheet.csv", index=False)
    command = "judge", tmp_path / "sheet.csv", "--judges", "v*", "--out", out
    done = cli(*command, "--json", "--require", "v1")
    verdicts = {row["judge"]: (row["rank"], row["verdict"]) for row in json.loads(done.out)}
    assert (done.status, verdicts) == (0, {"v1": (1, "yes"), "v2": (2, "no")})
    refused = cli(*command, "--require", "v1", "--require", "v2")
    assert (refused.status, refused.err.strip()) == (3, "v2 is not approved: below a bound.")
    assert cli(*command, "--require", "v3").status == 2
    assert cli(*command, "--min-recall", "80").status == 2

    row = pd.read_parquet(out / "judge_recall.parquet").set_index(["judge", "answer"]).loc["v1", "fail"]  # fmt: skip
    both = table["human"], table["v1"]
    assert row["recall"] == pytest.approx(recall_score(*both, pos_label="fail"))
    assert row["precision"] == pytest.approx(precision_score(*both, pos_label="fail"))
    expected = proportion_confint(row["found"], row["texts"], method="wilson")
    assert (row["recall_low"], row["recall_high"]) == pytest.approx(expected)
    cells = pd.read_parquet(out / "judge_confusion.parquet").query("judge == 'v1'")
    matrix = cells.pivot(index="panel", columns="answer", values="texts")
    assert matrix.to_numpy().tolist() == confusion_matrix(*both).tolist()
    right = pd.crosstab(table["v1"] == table["human"], table["v2"] == table["human"])
    p = pd.read_parquet(out / "judge_pairs.parquet")["p"][0]
    assert p == pytest.approx(mcnemar(right).pvalue, rel=1e-6, abs=0)
    assert "Use v1 in place of a rater" in (out / "report.html").read_text()
