import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp, norm, ttest_ind
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score

import perspectivist
from perspectivist.analyses.groups import OneGroup
from perspectivist.data.splits import Splitter
from perspectivist.measures.groups import over_seeds
from perspectivist.measures.groups.classifiers import CONTROL, Round, best_thresholds
from perspectivist.measures.groups.errors import group_errors
from perspectivist.measures.groups.logistic import odds_ratios
from tests.panels import small_panel

ATTRIBUTES = "--attribute", "side", "--attribute", "hand"


def panel(effect, seed=0, people=40):
    """Everyone objects to insults. With an effect, one `side` objects to swearing too. `hand` never matters."""
    rng = np.random.default_rng(seed)
    text, who = np.nonzero(rng.random((240, people)) < 0.3)
    kind, side = np.array(["insult", "swearing", "greeting"])[text % 3], who % 2
    logit = (
        np.where(kind == "insult", 2, -2)
        + effect * side * (kind == "swearing")
        + rng.normal(0, 0.5, people)[who]
    )
    return pd.DataFrame(
        {
            "text": [f"{k} number {t}" for k, t in zip(kind, text, strict=True)],
            "annotator": [f"p{n}" for n in who],
            "rating": (rng.logistic(size=len(text)) < logit).astype(int),
            "side": np.array(["east", "west"])[side],
            "hand": np.where(who % 8 < 2, "left", "right"),
            "kind": kind,
            "wave": who % 3,
        }
    )


def odds_of(rows, terms):
    cells = rows.groupby(["annotator", *terms], as_index=False).agg(
        ratings=("rating", "size"), positives=("rating", "sum")
    )
    return odds_ratios(cells, cells[terms], {"side": "east", "hand": "right", "kind": "greeting"})


def test_odds_ratios_agree_with_scikit_learn_and_the_sandwich_formula():
    rows = panel(2)
    ours = odds_of(rows, ["side", "hand", "kind", "wave"])[0]
    dummies = pd.get_dummies(rows[["side", "hand", "kind"]], prefix="", prefix_sep="")
    x = np.c_[np.ones(len(rows)), dummies[["west", "left", "insult", "swearing"]], rows["wave"]]
    fit = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    beta, chance = fit.fit(x, rows["rating"]).coef_[0], fit.predict_proba(x)[:, 1]
    bread = np.linalg.inv((x.T * chance * (1 - chance)) @ x)
    scores = pd.DataFrame(x).mul(rows["rating"] - chance, axis=0).groupby(rows["annotator"]).sum()
    sandwich = bread @ np.cov(scores.T) @ bread * 40 * (len(x) - 1) / (len(x) - 6)
    for suffix, covariance in (("", bread), ("_clustered", sandwich)):
        error = np.sqrt(np.diag(covariance))
        p = 2 * norm.sf(np.abs(beta) / error)
        expected = np.c_[
            np.exp([beta, *norm.interval(0.95, beta, error)]).T, p, np.minimum(1, 5 * p)
        ]
        columns = [name + suffix for name in ("ci_low", "ci_high", "p", "p_bonferroni")]
        np.testing.assert_allclose(ours[["odds_ratio", *columns]], expected[1:], rtol=1e-6)


def test_with_one_attribute_the_jackknife_is_near_refitting_without_each_person():
    rows = panel(2, people=12)
    sums = rows.groupby(["side", "annotator"])["rating"].agg(["sum", "size"])
    left = sums.groupby("side").transform("sum") - sums
    logits = np.log(left["sum"] / (left["size"] - left["sum"]))
    error = (logits.groupby("side").var(ddof=0).sum() * 6 * 11 / 12) ** 0.5
    found = odds_of(rows, ["side"])[0].iloc[0]
    # Student's t at 97.5%, for 11 degrees of freedom.
    assert np.log(found["ci_high_jackknife"] / found["odds_ratio"]) == pytest.approx(
        2.2 * error, rel=0.05
    )


def test_a_gain_over_seeds_gets_the_corrected_resampled_t_test():
    rounds = pd.DataFrame(
        {"ensemble": [0.61, 0.62, 0.63], "control": 0.6, "attribute": "a", "level": "b"}
    )
    t = 0.02 / (0.01 * (1 / 3 + 1 / 8) ** 0.5)
    # With two degrees of freedom, Student's tails have this closed form.
    assert over_seeds.ensemble_means(rounds)["p_corrected"].item() == pytest.approx(
        1 - t / (2 + t**2) ** 0.5
    )


def test_separation_and_collinearity_are_named_and_give_no_number():
    rows = panel(2).assign(twin=lambda t: t["side"])
    found, notes = odds_of(
        rows.assign(rating=rows["rating"] | (rows["hand"] == "left")), ["side", "hand"]
    )
    assert found["odds_ratio"].isna().tolist() == [False, True]
    assert notes == ["Perfect separation: the odds ratio for 'hand = left' is 0 or infinite."]
    found, notes = odds_of(rows.assign(rating=(rows["wave"] > 0).astype(int)), ["wave"])
    assert (found["odds_ratio"].isna().all(), found["problem"].item()) == (True, "separation")
    found, notes = odds_of(rows, ["side", "twin", "hand"])
    assert found["odds_ratio"].isna().tolist() == [True, True, False]
    assert "determine it" in notes[0]


def test_without_an_effect_clustered_tests_rarely_find_one():
    p = [odds_of(panel(0, seed), ["side"])[0][["p", "p_clustered"]].iloc[0] for seed in range(100)]
    naive, clustered = np.mean(np.less(p, 0.05), axis=0)
    assert clustered <= 0.1 < naive


def test_thresholds_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores, counts = rng.integers(8, size=30) / 8, rng.poisson(0.7, (2, 20, 30)).astype(float)
    counts[0, 0] = 0
    found = best_thresholds(scores, *counts)
    assert np.isnan(found[0])
    for threshold, positives, negatives in zip(found[1:], *counts[:, 1:].astype(int), strict=True):
        given = np.r_[np.repeat(scores, positives), np.repeat(scores, negatives)]
        truth = np.repeat([True, False], [positives.sum(), negatives.sum()])
        assert threshold == max(
            np.unique(given),
            key=lambda t: (round(balanced_accuracy_score(truth, given >= t), 12), -t),
        )


def test_the_ensemble_by_hand_and_test_ratings_choose_no_threshold():
    east, west, validates = ("side", "east"), ("side", "west"), np.arange(6) < 2
    scores = {
        CONTROL: np.array([0.1, 0.9, 0.9, 0.9, 0.1, 0.9]),
        east: np.array([0.2, 0.6, 0.7, 0.7, 0.1, 0.1]),
        west: np.array([0.2, 0.6, 0.7, 0.1, 0.1, 0.1]),
    }
    positives = np.tile([0.0, 2, 2, 2, 0, 1], (3, 1))
    played = Round(scores, [CONTROL, east, west], positives, 2 - positives, validates)
    # The fourth text splits the vote, which counts as no; the last splits its raters, and is dropped.
    assert played.ensemble()[["ensemble", "control"]].iloc[0].tolist() == [0.75, 1]
    flipped = np.where(validates, positives, 2 - positives)
    other = Round(scores, played.groups, flipped, 2 - flipped, validates)
    assert all((played.thresholds[each] == other.thresholds[each]).all() for each in scores)


def test_a_groups_classifier_sees_only_its_training_ratings():
    made = Splitter.named("new-texts").split(small_panel(), 0)
    (fold,) = OneGroup("a", "b", ("simulated-001", "simulated-002")).folds(made, 0)
    assert [*fold.train.annotators.names] == ["simulated-001", "simulated-002"]
    assert not set(fold.train.texts.names) & set(made.ratings.take(fold.tested).texts.names)


def test_the_ensembles_test_is_scipys():
    rounds = pd.DataFrame(np.random.default_rng(0).random((20, 2)), columns=["ensemble", "control"])
    means = over_seeds.ensemble_means(rounds.assign(attribute="a", level="b"))
    assert over_seeds.ensemble_p_values(means).item() == pytest.approx(
        ttest_ind(rounds["ensemble"], rounds["control"]).pvalue
    )


@pytest.mark.filterwarnings("ignore:ks_2samp")
def test_a_planted_effect_is_found_where_it_is_and_nowhere_else(analysed):
    rows = panel(5)
    printed, found = analysed(
        "groups",
        rows,
        *ATTRIBUTES,
        "--seeds",
        5,
        "--category",
        "kind",
        "--batch",
        "wave",
        "--reference",
        "side=east",
    )
    odds = found["odds_ratios"].set_index("level")
    assert "1 of 2 comparisons went beyond chance. For side: west" in printed
    assert odds["ci_low_clustered"]["west"] > 2
    assert odds["ci_low_clustered"]["left"] < 1 < odds["ci_high_clustered"]["left"]
    cells = found["classifiers"].set_index(["trained_on", "tested_on"])["balanced_accuracy"]
    assert cells["east", "east"] > cells["west", "east"]
    assert cells["west", "west"] > cells["east", "west"]
    by_seed = (
        found["classifier_seeds"]
        .query("tested_on == '(everyone)'")
        .groupby("trained_on")["balanced_accuracy"]
    )
    expected = ks_2samp(by_seed.get_group("east"), by_seed.get_group("west")).pvalue
    assert found["classifier_tests"].set_index("attribute")["p"]["side"] == expected
    assert (found["ensemble"]["attribute"] == "(intersection)").sum() == 4

    share = rows.groupby(["kind", "text"])["rating"].mean()
    unalike = (2 * share * (1 - share)).round(12)
    categories = found["categories"].set_index(["first", "second"])
    assert categories["ks"]["greeting", "swearing"] == pytest.approx(
        ks_2samp(unalike["greeting"], unalike["swearing"]).statistic
    )
    majority, without = (
        each.groupby("text")["rating"].mean() > 0.5 for each in (rows, rows.query("wave != 0"))
    )
    assert found["batch_labels"]["majorities_changed"][0] == (majority != without).sum()
    assert found["batches"]["raters"].min() == 2


def test_opposed_groups_need_classifiers_of_their_own(analysed):
    rows = panel(0).assign(rating=lambda t: t["rating"] ^ (t["side"] == "west"))
    printed = " ".join(analysed("groups", rows, "--attribute", "side", "--seeds", 5)[0].split())
    assert "of its own? In 2 comparisons" in printed
    assert "better beyond chance in 2" in printed


def test_coincidence_of_two_questions(analysed):
    rows = (
        panel(0)
        .query("text.str.len() < 17")
        .assign(own=lambda t: t["rating"], others=lambda t: t["rating"] ^ (t["side"] == "west"))
    )
    _, found = analysed(
        "groups", rows, "--attribute", "side", "--rating", "own", "--rating", "others", "--seeds", 1
    )
    assert found["coincidence"]["coincidence"].tolist() == [1, 0]


@pytest.mark.parametrize(("command", "table"), [("groups", "odds_ratios"), ("run", "group_errors")])
def test_missing_annotators_and_a_level_of_two_are_counted_and_hidden(
    command, table, analysed, tmp_path
):
    rows = panel(0)
    people = rows.drop_duplicates("annotator")[["annotator", "side"]][3:].reset_index(drop=True)
    people.loc[:1, "side"] = "north"
    people.to_csv(attributes := tmp_path / "people.csv", index=False)
    quick = "--seeds", 1, "--algorithms", "bias" if command == "run" else "text-logistic"
    printed, found = analysed(command, rows.iloc[:, :3], "--attributes", attributes, *quick)
    assert "'side' is missing for 3 annotators" in printed
    assert "fewer than 5 annotators are hidden: 1." in printed
    assert "north" not in printed + (tmp_path / command / "report.html").read_text()
    assert len(found[table])
    assert not any("north" in set(each.get("level", ())) for each in found.values())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "Nothing is known of the annotators"),
        (("--attributes", "doubled.csv"), "occurs again"),
        ((*ATTRIBUTES, "--min-group", "30"), "no groups to compare"),
        ((*ATTRIBUTES, "--reference", "side=south"), "'side=east'"),
        ((*ATTRIBUTES, "--threshold", "1"), "does not divide the scale"),
        ((*ATTRIBUTES, "--category", "sort"), "no column 'sort' for --category"),
    ],
)
def test_bad_input(flags, message, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel(0).to_csv("a.csv", index=False)
    (tmp_path / "doubled.csv").write_text("annotator,side\np1,east\np1,west\n")
    outcome = cli("groups", "a.csv", "--serial", *flags, "--out", "out")
    assert (outcome.status, (tmp_path / "out").exists()) == (2, False)
    assert message in outcome.err


@pytest.mark.parametrize(
    ("path", "flags"),
    [
        ("popquorn/offensiveness/raw_data.csv", "--rating offensiveness --attribute gender"),
        ("sbic/SBIC.v2.dev.csv", "--rating offensiveYN --attribute annotatorGender"),
    ],
)
def test_on_real_data_the_control_beats_chance(path, flags, analysed, data_dir):
    _, found = analysed("groups", data_dir / path, *flags.split(), "--seeds", 2)
    assert found["odds_ratios"]["odds_ratio"].between(0.3, 3).all()
    control = found["classifiers"].query("trained_on == tested_on == '(everyone)'")
    assert control["balanced_accuracy"].item() > 0.55


@pytest.mark.parametrize("binary", [False, True])
def test_errors_by_group_agree_with_leaving_each_person_out(binary):
    """HC3 is the sum of the squared changes that leaving out one row makes."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.random((40, 3)), columns=["nmse", "z_disagreement", "z_distance"])
    people = people.assign(
        dataset="d", algorithm="a", annotator=range(40), n_test=rng.integers(1, 30, 40)
    )
    if binary:
        people["z_distance"] = people["z_disagreement"] + rng.normal(0, 1e-14, 40)
    levels = people[["dataset", "annotator"]].assign(attribute="x", level=[*"a" * 10, *"b" * 30])
    found = group_errors(people, levels, 5).iloc[0]
    x = np.c_[np.arange(40) < 10, people[["z_disagreement", "z_distance"]]]
    for name, terms in (("gap", 1), ("adjusted_gap", 2 if binary else 3)):
        gap, *without = (
            LinearRegression()
            .fit(x[:, :terms], people["nmse"], people["n_test"] * (np.arange(40) != n))
            .coef_[0]
            for n in range(-1, 40)
        )
        assert found[name] == pytest.approx(gap)
        assert found[f"{name}_high"] - gap == pytest.approx(
            2.262157 * np.linalg.norm(without - gap)
        )


def test_a_group_that_only_disagrees_more_is_served_worse_for_that_reason(tmp_path):
    rows = panel(0, people=60)
    careless = (rows["side"] == "west") & (np.random.default_rng(0).random(len(rows)) < 0.5)
    rows.loc[careless, "rating"] = np.random.default_rng(1).integers(2, size=careless.sum())
    run = perspectivist.run(
        perspectivist.read(rows, attribute=["side", "hand"]),
        out=tmp_path,
        algorithms="example-mean",
    )
    (worse,) = run.summary["groups"]["worse"]
    west = run.group_errors.set_index("level").loc["west"]
    assert worse["level"] == "west"
    assert abs(west["adjusted_gap"]) < west["gap"] / 4
    assert "side = west" in run._repr_html_()


def test_the_function_gives_the_commands_odds_and_run_says_the_same(analysed, tmp_path):
    printed, found = analysed("groups", panel(5), *ATTRIBUTES, "--seeds", 1)
    ratings = perspectivist.read(tmp_path / "ratings.csv", attribute=["side", "hand"])
    odds = perspectivist.groups(ratings, out=tmp_path / "python", seeds=1)
    pd.testing.assert_frame_equal(odds, found["odds_ratios"])
    (claim,) = re.findall(r"For side: .* times as high \(.*?\)", printed)
    in_run, _ = analysed("run", panel(5), *ATTRIBUTES, "--algorithms", "bias")
    assert claim.partition(" are ")[2] in in_run
    with pytest.raises(perspectivist.InputError, match=r"through read\(\)"):
        perspectivist.groups(panel(5), out=tmp_path / "table")


def test_no_bound_of_an_accuracy_leaves_its_range(analysed, tmp_path):
    _, found = analysed("groups", panel(0, people=12), "--attribute", "side", "--seeds", 2)
    assert found["ensemble"]["ensemble_ci"].max() > 0.5
    for name in ("ensemble", "classifiers"):
        bounds = pd.read_csv(tmp_path / "groups" / "tables" / f"{name}.csv").filter(regex="rom$|o$")
        assert 0 <= bounds.min(axis=None) < bounds.max(axis=None) == 1
