"""Unordered categories and given splits, through the statistics, `withhold` and `groups`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import perspectivist
from perspectivist.data.categories import Categories
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import in_order
from perspectivist.measures.screening import p_of_offsets
from perspectivist.runs.tables.models import ERRORS, GROUP_ERRORS, SERVED
from perspectivist.study.result import table_of
from tests.panels import small_panel

WORDS = np.array(["cat", "dog", "emu", "fox"])


def pets(words=WORDS):
    """Most name the right animal. One `side` often says the first, whatever the text."""
    rng = np.random.default_rng(0)
    text, who = np.nonzero(rng.random((160, 20)) < 0.5)
    label = np.where(rng.random(len(text)) < 0.8, text % 4, rng.integers(4, size=len(text)))
    label[(who % 2 == 1) & (rng.random(len(text)) < 0.4)] = 0
    return pd.DataFrame(
        {
            "text": [f"picture {n}" for n in text],
            "annotator": [f"p{n}" for n in who],
            "rating": words[label],
            "side": np.where(who % 2, "west", "east"),
        }
    )


def read(table):
    return perspectivist.read(table, attribute="side")


@pytest.mark.thorough
def test_renaming_categories_changes_no_statistic_and_the_report_uses_their_words(tmp_path):
    first, second = (
        perspectivist.run(
            read(pets(words)), out=tmp_path / words[0], algorithms="mean,bias", real_names=True
        )
        for words in (WORDS, np.array(["zebu", "ant", "yak", "bee"]))
    )
    for schema in (ERRORS, SERVED, GROUP_ERRORS):
        pd.testing.assert_frame_equal(table_of(first, schema), table_of(second, schema), atol=1e-7)
    found = [each.summary["regression"]["disagreement"] for each in (first, second)]
    assert found[0]["coef"] == pytest.approx(found[1]["coef"])
    page = (first.path / "report.html").read_text()
    # Saying the commonest word is easy for the global mean, which offsets the others in the pool.
    assert "over all 4 algorithms; for “bias” alone, the change is +" in page
    assert "choosing “cat”, “dog”, “emu” or “fox”" in page
    assert "root mean squared" not in page
    shown = pd.read_csv(first.path / "tables" / "annotators-texts.csv")
    assert set(shown["Answer"]) <= set(WORDS)
    stored = pd.read_parquet(first.path / "annotator_texts.parquet").iloc[0]
    others = pets().query("text == @stored.text and annotator != @stored.annotator")["rating"]
    votes = dict(each.split(" ×") for each in stored["votes"].split(", "))
    assert votes == others.value_counts().astype(str).to_dict()


@pytest.mark.thorough
def test_two_categories_give_the_statistics_of_zero_and_one(tmp_path):
    panel = small_panel()
    numbers = in_order(replace(panel, values=(panel.values > 3) * 1.0))
    runs = [
        perspectivist.run(replace(numbers, scale=scale), out=tmp_path / name, algorithms="bias")
        for name, scale in (("a", type(panel.scale)(0, 1)), ("b", Categories.of(["no", "yes"])))
    ]
    pd.testing.assert_frame_equal(table_of(runs[0], SERVED), table_of(runs[1], SERVED))
    first, second = (each.summary["regression"]["disagreement"] for each in runs)
    assert (first["coef"], first["se"]) == pytest.approx((second["coef"], second["se"]))


@pytest.mark.parametrize("shares", [[0.25] * 4, [0.9, 0.07, 0.02, 0.01]])
def test_random_categories_rarely_differ_by_text_or_by_person(shares):
    rng, scale = np.random.default_rng(0), Categories.of(WORDS)
    texts, people = (
        Keys.encode(each.astype(str)) for each in np.nonzero(rng.random((80, 12)) < 0.5)
    )
    draws = (scale.vectors(rng.choice(4, len(texts.codes), p=shares) * 1.0) for _ in range(300))
    p = np.array([(p_of_offsets(v, texts, people), p_of_offsets(v, people, texts)) for v in draws])
    assert (p < 0.05).mean(axis=0).max() < 0.08
    assert (p > 0.99).mean(axis=0).max() < 0.03


@pytest.mark.thorough
def test_groups_gives_the_odds_of_each_category_and_says_what_it_leaves_out(cli, tmp_path):
    (rows := pets()).to_csv(source := tmp_path / "pets.csv", index=False)
    command = "groups", source, "--serial", "--attribute", "side", "--reference", "side=east"
    printed = cli(*command, "--verbose", "--out", tmp_path / "out").out
    odds = pd.read_parquet(tmp_path / "out" / "odds_ratios.parquet").set_index("outcome")
    west = sm.add_constant((rows["side"] == "west") * 1.0)
    for word in WORDS:
        expected = np.exp(sm.Logit(rows["rating"] == word, west).fit(disp=0).params["side"])
        assert odds["odds_ratio"][f"“{word}”"] == pytest.approx(expected)
    assert "For side: west against east, the odds of “cat” on “pets”" in printed
    assert "The classifiers, shares of positive ratings" in printed
    assert cli("report", tmp_path / "out").status == 0
    assert "needs an order" in cli(*command, "--threshold", 1, "--out", tmp_path / "other").err


@pytest.mark.thorough
def test_withholding_finds_the_cost_of_being_unknown_on_categories(tmp_path):
    curves = perspectivist.withhold(read(pets()), out=tmp_path, algorithms="bias", kept=[0])
    trials = perspectivist.open_run(tmp_path).trials.set_index("arm")
    assert curves["nmse"].tolist() == pytest.approx(trials["nmse"][curves["arm"]].tolist())
    assert curves["claimed"].all()


@pytest.mark.thorough
def test_a_supplied_split_is_kept_and_no_other_is_allowed(tmp_path):
    panel = small_panel()
    given = replace(panel, parts=(panel.texts.codes % 5 - 2).clip(0))
    run = perspectivist.run(given, out=tmp_path / "a", algorithms="bias")
    assert run.ratings["split"].value_counts().to_dict() == {"train": 432, "dev": 144, "test": 144}
    assert pd.read_parquet(run.path / "annotator_intervals.parquet")["n_ratings"].sum() == 144
    counts = pd.read_parquet(run.path / "histograms.parquet").query("of == 'steps'")
    assert counts.groupby("sample")["count"].sum()[["train", "dev"]].tolist() == [432, 144]
    with pytest.raises(perspectivist.InputError, match="would train on its test ratings"):
        perspectivist.run(given, out=tmp_path / "b", algorithms="bias", split="crossfit")
