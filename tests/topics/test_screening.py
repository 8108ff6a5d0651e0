"""Where a test is not valid, or the ratings hold nothing, every command says so and why."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import from_columns
from perspectivist.data.scale import Scale
from perspectivist.measures import screening
from perspectivist.measures.screening import screen
from perspectivist.runs.tables.models import SERVED
from perspectivist.study.result import table_of
from tests.panels import small_panel

FIXTURES = Path(__file__).parents[1] / "fixtures"
FINDINGS = (
    "Yes.",
    "Perhaps.",
    "times the whole panel",
    "is real",
    "worth buying",
    "is up ",
    "times that",
    "went beyond chance",
)


def panel(rate, people=12, texts=120):
    rng = np.random.default_rng(0)
    text, who = (each.ravel() for each in np.indices((texts, people)))
    values = rate(rng.integers(1, 6, texts)[text], who, rng.integers(1, 6, len(text)))
    return pd.DataFrame(
        {
            "text": [f"text {n}" for n in text],
            "annotator": [f"p{n}" for n in who],
            "rating": values,
            "side": np.where(who % 2, "east", "west"),
        }
    )


EMPTY = {
    "same rating wherever they share": panel(lambda value, who, noise: value),
    "every rating is the same": panel(lambda value, who, noise: 3),
    "one annotator gave every rating": panel(lambda value, who, noise: noise, people=1),
    "no two annotators rated the same text": panel(lambda value, who, noise: noise).assign(
        text=lambda t: t["text"] + t["annotator"]
    ),
    "cannot be told from random ones": panel(lambda value, who, noise: noise),
}
FLAGS = {
    "run": ["--serial", "--algorithms", "global-mean,bias", "--attribute", "side"],
    "annotators": [],
    "groups": ["--serial", "--attribute", "side", "--seeds", 2],
    "withhold": ["--serial", "--algorithms", "bias", "--kept", 0],
}


def said(cli, command, table, folder, *flags):
    table.to_csv(folder / "a.csv", index=False)
    outcome = cli(
        command,
        folder / "a.csv",
        "--scale",
        "1:5",
        *FLAGS[command],
        "--verbose",
        *flags,
        "--out",
        folder / "out",
    )
    return " ".join((outcome.out + outcome.err).split())


@pytest.mark.thorough
@pytest.mark.parametrize("command", FLAGS)
@pytest.mark.parametrize("reason", EMPTY)
def test_a_panel_with_nothing_to_find_gets_no_finding(command, reason, cli, tmp_path):
    printed = said(cli, command, EMPTY[reason], tmp_path)
    assert "here is nothing to tell" in printed
    assert reason in printed
    assert not [each for each in FINDINGS if each in printed]
    if command == "run":
        run = perspectivist.open_run(tmp_path / "out")
        assert run.summary["regression"]["disagreement"] is run.summary["groups"] is None
        assert reason in run.summary["warnings"][0]
        assert table_of(run, SERVED)["p_worse"].isna().all()
        assert reason in run._repr_html_()
        assert reason in (run.path / "report.html").read_text()


@pytest.mark.thorough
@pytest.mark.parametrize("command", ["run", "annotators"])
def test_two_opposed_camps_are_not_taken_for_random(command, cli, tmp_path):
    camps = panel(lambda value, who, noise: np.where(who % 2, value, 6 - value))
    assert "nothing to tell" not in said(cli, command, camps, tmp_path)


@pytest.mark.thorough
def test_a_poor_model_of_a_nearly_unanimous_panel_gets_no_cost(cli, tmp_path):
    table = panel(lambda value, who, noise: np.where(np.arange(len(who)) % 199, value, noise))
    printed = said(cli, "withhold", table, tmp_path, "--algorithms", "user-mean")
    assert "errs twice as much as each text's mean rating" in printed
    assert not pd.read_parquet(tmp_path / "out" / "withholding.parquet")["claimed"].any()


@pytest.mark.thorough
def test_five_annotators_get_no_verdict_from_the_papers_test(cli, tmp_path):
    table = panel(lambda value, who, noise: np.where(noise > 3, noise, value), people=5, texts=200)
    printed = said(cli, "run", table, tmp_path, "--split", "paper")
    assert "disagree with others? This data cannot tell. The test is unreliable" in printed
    assert "there are 5. It needs more of them, or --split crossfit" in printed
    summary = json.loads(cli("analyze", tmp_path / "out", "--json").out)
    fits = [summary["regression"], summary["by_distance"], *summary["by_algorithm"].values()]
    assert {fit[term] for fit in fits for term in ("disagreement", "sparsity")} == {None}


@pytest.mark.thorough
def test_an_empty_question_is_named_and_its_annotators_are_not_counted(cli, tmp_path):
    table = small_panel().to_pandas().assign(again=lambda t: 6 - t["rating"], flat=3, side="east")
    printed = said(
        cli, "run", table, tmp_path, "--rating", "rating", "--rating", "again", "--rating", "flat"
    )
    assert "of 60 annotator–dataset pairs" in printed
    assert "flat': every rating is the same." in printed


@pytest.mark.thorough
def test_an_early_releases_verdicts_are_withheld_until_they_are_tested_again(cli, tmp_path):
    folder = shutil.copytree(FIXTURES / "run-format-2", tmp_path / "run")
    shown = perspectivist.open_run(folder)._repr_html_()
    assert "An earlier release" in shown
    assert not [each for each in FINDINGS if each in shown]
    assert cli("report", folder).status == 0
    assert "of 30 annotators" in (folder / "report.html").read_text()
    assert perspectivist.open_run(folder).summary == json.loads(
        cli("analyze", folder, "--json").out
    )


def crowd(design, agreement, seed=0, texts=200):
    """Five-point ratings of which `agreement` is the text's share of the variance."""
    rng = np.random.default_rng(seed)
    text = np.repeat(range(texts), 3)
    who = np.arange(len(text))
    if design == "one is busy":
        who[::3] = 0
    elif design == "twice each":
        who = np.column_stack([rng.permutation(texts) // 2 + n * texts for n in range(3)]).ravel()
    elif design == "pairs":
        text, who = text[who % 3 > 0], who[who % 3 > 0]
    elif design == "few overlap":
        text, who = np.r_[text, texts : 20 * texts], np.r_[who, : 19 * texts] % 20
    own = rng.normal(size=text.max() + 1)[text] * np.sqrt(agreement)
    values = own + rng.normal(size=len(text)) * np.sqrt(1 - agreement)
    rating = 1 + np.digitize(values, [-1.3, -0.4, 0.4, 1.3])
    return pd.DataFrame({"text": [f"text {n}" for n in text], "annotator": who, "rating": rating})


@pytest.mark.thorough
@pytest.mark.parametrize(
    "design", ["once each", "one is busy", "twice each", "pairs", "few overlap"]
)
def test_agreement_is_seen_however_few_ratings_each_gave_and_noise_is_not(design):
    def tells(agreement, seed):
        table = crowd(design, agreement, seed)
        columns = table["text"], table["annotator"].astype("str"), table["rating"]
        ratings = from_columns(*columns, Scale(1, 5), Origin(name="a", family="a"))
        return screen(ratings) is None

    assert all(tells(0.35, seed) for seed in range(5))
    assert sum(tells(0, seed) for seed in range(60)) <= 3


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("command", "design", "careless"),
    [
        ("annotators", "once each", "There are too few ratings per person to tell."),
        ("run", "one is busy", "Only one annotator can be checked"),
    ],
)
def test_a_crowd_that_rates_once_gets_every_answer_but_those_on_people(
    command, design, careless, cli, tmp_path
):
    printed = said(cli, command, crowd(design, 0.35).assign(side="east"), tmp_path)
    assert "nothing to tell" not in printed
    for words in ("interval α is 0.3", "of 200 texts", "Twice the ratings would", careless):
        assert words in printed
    assert "higher or lower? There are too few ratings per person to tell." in printed


def test_agreement_on_a_rare_label_that_few_people_give_is_not_taken_for_chance(monkeypatch):
    """Two people agree wholly. Twenty others tick one text each, which nobody else ticks."""
    pair = [(text, who, text < 6) for text in range(30) for who in (0, 1)]
    rest = [
        (30 + text, 2 + (text + n) % 20, n == 0 and text < 20)
        for text in range(900)
        for n in (0, 1)
    ]
    ratings = perspectivist.read(pd.DataFrame(pair + rest, columns=["item", "annotator", "rating"]))
    assert screening.p_of_agreement(ratings) < screening.STRICT_LEVEL
    monkeypatch.setattr(screening, "_z_of_pairs", lambda *_: 0)
    assert screening.p_of_agreement(ratings) > 0.3
