"""`judge`, from files to findings."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.testing import simulate_project
from tests.conftest import shared_folder
from tests.judges.planted import planted
from tests.judges.simulated import ORDERED, simulated
from tests.test_docs import ROOT, commands

PUBLISHED = ["winning_rate", "advantage_probability"]


@pytest.fixture
def judged(cli, tmp_path):
    """Run the command on tables, and return what it printed and its table of judges."""

    def run(tables, *options):
        paths = [tmp_path / f"{name}.csv" for name in tables]
        for path, table in zip(paths, tables.values(), strict=True):
            table.to_csv(path, index=False)
        outcome = cli("judge", *paths, *options, "--out", tmp_path / "out")
        assert outcome.status == 0, outcome.err
        return outcome.out, pd.read_parquet(tmp_path / "out" / "judges.parquet").set_index("judge")

    return run


def sheet(panel):
    """A row for each text, with a column for each annotator and judge."""
    wide = panel.ratings.to_pandas().pivot(index="text", columns="annotator", values="rating")
    return wide.assign(**{f"gpt-{name}": each for name, each in panel.judges.items()}).reset_index()


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["wax", "lgbteen", "mtbench", "framing", "10k_prompts", "lesion"])
@pytest.mark.usefixtures("_no_page")
def test_the_published_results_are_reproduced(name, cli, data_dir, tmp_path):
    rows = pd.read_csv(data_dir / "alt-test" / "published_results.csv").query("set == @name")
    files = (data_dir / "alt-test" / name / f"{who}_annotations.json" for who in ("human", "llm"))
    assert cli("judge", *files, "--epsilon", rows["epsilon"].max(), "--out", tmp_path).status == 0
    found = pd.read_parquet(tmp_path / "judges.parquet").set_index("judge").loc[rows["judge"]]
    assert found["scoring"].tolist() == rows["scoring"].tolist()
    for column in PUBLISHED:
        assert [f"{each:.2f}" for each in found[column]] == [f"{each:.2f}" for each in rows[column]]


@pytest.mark.thorough
def test_a_sheet_names_the_faction_that_a_judge_copies(judged, cli, tmp_path):
    table = sheet(planted(0, (7, 5)))
    said, judges = judged({"sheet": table}, "--judges", "gpt*", "--annotator", "a0*")
    assert judges["favours"].dropna().to_dict() == {"gpt-first": 1, "gpt-last": 2}
    assert "gpt-last sides with faction 2 (5 annotators)" in said
    profiles = pd.read_parquet(tmp_path / "out" / "annotator_profiles.parquet")
    assert profiles["faction"].tolist() == [1] * 7 + [2] * 5
    page = (tmp_path / "out" / "report.html").read_text()
    assert "a0000001" not in page
    assert cli("report", tmp_path / "out").status == 0
    assert (tmp_path / "out" / "report.html").read_text() == page


def test_faulty_answers_are_counted_and_do_not_help(judged, tmp_path):
    panel = planted(0, texts=200)
    humans, texts = panel.ratings.to_pandas(), panel.ratings.texts.names
    fair = pd.Series(panel.judges["first"].astype(int).astype(str))
    errors = (humans.groupby("text")["rating"].mean().to_numpy() - panel.judges["first"]) ** 2
    is_hard = errors > np.median(errors)
    columns = {"fair": fair, "skips": fair.mask(is_hard, ""), "blank": ""}
    columns |= {"rambles": fair.mask(is_hard, "I cannot say"), "shouts": fair.mask(is_hard, "99")}
    said, judges = judged({"humans": humans, "llm": pd.DataFrame({"text": texts, **columns})})
    counts, hard = judges[["answered", "missing", "off_scale"]], is_hard.sum()
    assert counts.loc["skips"].tolist() == [200 - hard, hard, 0]
    assert counts.loc["blank"].tolist() == [0, 200, 0]
    assert counts.loc["rambles"].tolist() == counts.loc["shouts"].tolist() == [200 - hard, 0, hard]
    assert judges.loc["skips", "winning_rate"] >= 0.5 > judges.loc["skips", "strict_winning_rate"]
    assert not judges["passes"].drop("fair").any()
    assert judges.loc[["skips", "rambles"], "verdict"].tolist() == ["cannot tell"] * 2
    for worse in ("rambles", "shouts"):
        both = ["advantage_probability", "accuracy", "kappa"]
        assert (judges.loc[worse, both] < judges.loc["fair", both]).all()
        assert judges.loc[worse, "correlation"] == pytest.approx(judges.loc["skips", "correlation"])
    assert judges.index[0] == "fair"
    assert "such as 'I cannot say'" in said
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert manifest["datasets"][0]["scale"] == [1, 5]


@pytest.mark.usefixtures("_no_page")
def test_too_small_a_panel_gets_its_needs_and_its_agreement(judged):
    panel = planted(0, (1, 1), texts=20, per_text=2)
    answers = pd.DataFrame({"text": panel.ratings.texts.names, "rating": panel.judges["first"]})
    said, judges = judged({"humans": panel.ratings.to_pandas(), "mine": answers})
    assert "needs 3 annotators, each with 30 texts" in said
    assert "shares more than 20 texts" in said
    assert judges.loc["mine", ["verdict", "passes"]].tolist() == ["cannot tell", False]
    assert np.isnan(judges.loc["mine", "winning_rate"])
    assert judges.loc["mine", "correlation"] > 0.2


@pytest.mark.usefixtures("_no_page")
def test_a_pass_among_humans_who_answer_at_random_is_no_yes(judged):
    answers = np.random.default_rng(0).choice(["cat", "dog", "eel"], (600, 5))
    table = pd.DataFrame(answers, columns=["h1", "h2", "h3", "h4", "gpt"]).reset_index(names="id")
    said, judges = judged({"sheet": table}, "--judges", "gpt", "--annotator", "h*")
    assert judges.loc["gpt", ["winning_rate", "passes"]].tolist() == [1, False]
    assert "Cannot tell. gpt is not shown to agree with the humans more than chance" in said


@pytest.mark.usefixtures("_no_page")
def test_pairs_in_both_orders_show_a_position_bias(judged):
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame({"prompt": [f"say {n}" for n in range(60)]})
    pairs = pairs.assign(response_a="one " + pairs["prompt"], response_b="two " + pairs["prompt"])
    best = rng.choice(["a", "b", "tie"], 60)
    humans = pd.concat(pairs.assign(annotator=who, winner=best) for who in "xyz")
    turned = pairs.rename(columns={"response_a": "response_b", "response_b": "response_a"})
    mirrored = pd.Series(best).replace({"a": "b", "b": "a"})
    steady = pd.concat([pairs.assign(winner=best), turned.assign(winner=mirrored)])
    said, judges = judged({"humans": humans, "steady": steady, "swayed": steady.assign(winner="a")})
    moves = judges[["both_orders", "to_first", "to_second"]]
    assert moves.to_numpy().tolist() == [[60, 0, 0], [60, 60, 0]]
    assert judges.loc["steady", "accuracy"] == 1
    assert "swayed favours the side shown first" in said
    assert "steady shows no clear position bias" in said


@pytest.mark.thorough
def test_python_takes_ratings_and_compares_their_groups(tmp_path):
    panel = planted(0, categories=3)
    people, names = panel.ratings.annotators.names, np.array(panel.ratings.scale.names)
    known = pd.DataFrame({"camp": np.where(panel.faction, "y", "x"), "coin": [*"ht" * 6]}, people)
    answers = pd.DataFrame({"text": panel.ratings.texts.names, "judge": "mine"})
    answers["label"] = names[panel.judges["last"].astype(int)]
    found = perspectivist.judge(replace(panel.ratings, attributes=known), answers, out=tmp_path)
    assert found[["judge", "answered", "scoring"]].to_numpy().tolist() == [
        ["mine", 300, "accuracy"]
    ]
    page = (tmp_path / "report.html").read_text()
    assert "mine is nearer to camp = y and further from camp = x" in page
    assert "nearer to coin" not in page
    with pytest.raises(perspectivist.InputError, match="have no order"):
        perspectivist.judge(panel.ratings, answers, out=tmp_path, scoring="neg_rmse")


@pytest.mark.thorough
def test_the_command_loads_neither_ray_nor_mlflow_nor_torch(tmp_path):
    sheet(planted(0, texts=40)).to_csv(tmp_path / "sheet.csv", index=False)
    script = (
        "import atexit, sys; from perspectivist.cli import main; "
        "atexit.register(lambda: print({'ray', 'mlflow', 'torch'} & {*sys.modules})); main()"
    )
    options = "--judges", "gpt*", "--annotator", "a0*", "--out", tmp_path / "out"
    command = [sys.executable, "-c", script, "judge", tmp_path / "sheet.csv", *options]
    assert subprocess.check_output(command, text=True).endswith("report.html\nset()\n")


@pytest.mark.thorough
def test_the_guide_says_what_its_command_prints(cli, data_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *_, command = commands("guides/judges.md")
    outcome = cli(*(data_dir / "llmfao" / w if w.endswith(".csv") else w for w in command))
    guide = (ROOT / "docs" / "guides" / "judges.md").read_text()
    figures = "misses 95%", "3 of 49 tested", "ε ≥ 0.35", "κ = 0.16", "cannot be told apart"
    for figure in (*figures, "3% of the time", "71% of the time"):
        assert figure in guide
        assert figure in outcome.out


@pytest.mark.thorough
def test_a_judge_that_misses_a_rare_answer_is_approved_nowhere(judged, tmp_path):
    table = simulated("rare label", 0, texts=1000).sheet("constant").reset_index(names="item")
    said, judges = judged({"sheet": table}, "--judges", "gpt*")
    assert judges.iloc[0][["verdict", "missed", "winning_rate"]].tolist() == ["no", "fail", 1]
    assert not judges.filter(like="passes").any(axis=None)
    assert "No. gpt constant misses 100%" in said
    for table in ("judges", "epsilon", "judge-annotators"):
        assert "yes" not in (tmp_path / "out" / "tables" / f"{table}.csv").read_text()


@pytest.mark.thorough
def test_a_judge_without_a_readable_answer_has_no_verdict_and_no_scores(judged, tmp_path):
    table = simulated(ORDERED, 0, texts=60).sheet("better").reset_index(names="item")
    said, judges = judged({"sheet": table.assign(gpt="As an AI, I cannot.")}, "--judges", "gpt*")
    scores = judges.filter(regex="verdict|rate$|advantage|accuracy|kappa|correlation|leaning")
    assert scores.loc["gpt"].isna().all()
    assert scores.loc["gpt better"].notna().all()
    assert "gpt: no verdict. It has no answer that could be read" in said
    for name in ("judge_agreement", "judge_annotators", "judge_consensus", "judge_epsilons"):
        assert {*pd.read_parquet(tmp_path / "out" / f"{name}.parquet")["judge"]} == {"gpt better"}


def test_a_folder_of_the_first_release_opens_and_repeats_no_wrong_verdict(cli, tmp_path):
    out = shutil.copytree(ROOT / "tests" / "fixtures" / "judge-format-3", tmp_path / "out")
    before = pd.read_parquet(out / "judges.parquet").set_index("judge")
    assert before.loc["gpt misses half", "passes"]
    assert (before.loc[["gpt brackets", "gpt some brackets"], "correlation"] < 0).all()
    assert cli("report", out).status == 0
    after = pd.read_parquet(out / "judges.parquet").set_index("judge")
    assert after["verdict"].fillna("none").to_dict() == {
        "gpt misses half": "cannot tell",
        "gpt random": "no",
        "gpt some brackets": "cannot tell",
        "gpt brackets": "none",
    }
    assert not after["passes"].any()
    assert after["winning_rate"].dropna().equals(before["winning_rate"].drop("gpt brackets"))
    assert [*after["correlation"].dropna().index] == ["gpt misses half", "gpt random"]
    page = (out / "report.html").read_text()
    assert "Yes." not in page
    assert "Run judge again." in page
    assert cli("report", out).status == 0
    assert (out / "report.html").read_text() == page


CASES = {
    "criteria-mixed.csv": ("yes", 101 / 120, "did not rate 'fluency', 'safety'"),
    "pref-codes-120.csv": ("yes", 1, "The codes of 'gpt' were read so: 1 as"),
    "reference-as-judge.csv": ("no", 0.22, "no judge's: 'human_label'"),
    "answer-rating-brackets.csv": ("yes", 101 / 120, "Yes. gpt passes"),
    "tie-as-c.csv": ("yes", 1, "Yes. gpt passes"),
    "out-of-ten.csv": ("none", np.nan, "The scales differ"),
    "join-by-idx.json": ("yes", 101 / 120, "Yes. gpt passes"),
    "always-pass.csv": ("no", 0.9, "misses 100%"),
    "misses-half.csv": ("no", 0.87, "finds 55 and misses 62 (53%)"),
}


@pytest.mark.thorough
@pytest.mark.parametrize("name", CASES)
def test_the_hard_cases(name, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shared_folder("cases") / "judges")
    _, *rest = json.loads(Path("expected.json").read_text())[name]["command"]
    outcome, (verdict, accuracy, words) = cli("judge", name, *rest, "--out", tmp_path), CASES[name]
    judge = pd.read_parquet(tmp_path / "judges.parquet").fillna({"verdict": "none"}).squeeze()
    assert (judge["verdict"], judge["passes"]) == (verdict, verdict == "yes")
    assert judge["accuracy"] == pytest.approx(accuracy, abs=0.006, nan_ok=True)
    assert words in outcome.out


def swapped_pairs():
    """Pairs that recur under a second id with their sides swapped, and each id's majority."""
    table = simulate_project("swapped-pairs", "preference", seed=0).table
    pairs = table.drop_duplicates("item").drop(columns=["annotator", "winner"])
    majority = table.groupby("item")["winner"].agg(lambda votes: votes.mode()[0])
    return table, pairs.assign(gpt=pairs["item"].map(majority), always="A")


@pytest.mark.thorough
@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize("lacking", [[], ["prompt", "response_a", "response_b"], ["prompt"]])
@pytest.mark.usefixtures("_no_page")
def test_each_id_of_a_swapped_pair_keeps_its_own_order(is_read, lacking, tmp_path):
    table, judges = swapped_pairs()
    humans = perspectivist.read(table) if is_read else table
    found = perspectivist.judge(humans, judges.drop(columns=lacking), out=tmp_path).set_index(
        "judge"
    )
    matches = table["winner"] == table["item"].map(judges.set_index("item")["gpt"])
    assert found.loc["gpt", "accuracy"] == pytest.approx(matches.mean())
    assert found.loc["always", ["both_orders", "to_first", "to_second"]].tolist() == [150, 150, 0]
    assert found["verdict"].to_dict() == {"gpt": "yes", "always": "no"}
    assert "150 groups by 'prompt'" in pd.read_parquet(tmp_path / "notes.parquet")["note"].sum()


@pytest.mark.thorough
@pytest.mark.parametrize("known_by", ["both", "id", "id beside an edited wording"])
@pytest.mark.usefixtures("_no_page")
def test_what_is_stored_under_an_id_has_its_own_order(known_by, tmp_path):
    table, judges = swapped_pairs()
    pairs = judges.set_index("item")
    if known_by == "id":
        judges = judges[["item", "gpt", "always"]]
    elif known_by != "both":
        judges = judges.assign(prompt="Compare: " + judges["prompt"])
    found = perspectivist.judge(table, judges, out=tmp_path).set_index("judge")
    texts = pd.read_parquet(tmp_path / "texts.parquet").set_index("item")["text"]
    shown = pairs["prompt"] + "\n" + pairs["response_a"] + "\n" + pairs["response_b"]
    assert texts.to_dict() == shown.to_dict()

    votes = table.groupby("item")["winner"].agg(["nunique", "first"])
    against = votes["first"][(votes["nunique"] == 1) & (votes["first"] != "A")]
    overruled = pd.read_parquet(tmp_path / "judge_overruled.parquet").set_index("item")
    assert {*zip(overruled["judge"], overruled["answer"], strict=True)} == {("always", "A")}
    assert overruled["votes"].to_dict() == against.map('{{"{}": 3}}'.format).to_dict()
    for item, text in overruled["text"].items():
        assert f"response_a: {pairs.loc[item, 'response_a']}\n" in text

    recall = pd.read_parquet(tmp_path / "judge_recall.parquet").query("judge == 'always'")
    assert recall.set_index("answer")["recall"].to_dict() == {"A": 1, "tie": 0, "B": 0}
    assert found.loc["always", "accuracy"] == pytest.approx((table["winner"] == "A").mean())
    assert found.loc["always", ["kappa", "first_share"]].tolist() == pytest.approx([0, 1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"epsilon": 1}, "from 0 to below 1"), ({"scoring": "f1"}, "accuracy or neg_rmse"), ({"scoring": "accuracy"}, "continuous")],
)  # fmt: skip
def test_options_that_cannot_work_are_refused(options, cause, tmp_path):
    table = pd.DataFrame({"text": ["a b", "c d"], "rater1": [0.13, 0.7], "rater2": 0.2, "gpt": 0.3})
    with pytest.raises(perspectivist.InputError, match=cause):
        perspectivist.judge(table, names="gpt", out=tmp_path, **options)


def test_a_question_that_no_judge_answered_is_left_out_with_a_note(tmp_path):
    humans = pd.DataFrame(
        {"text": ["a b", "c d"], "annotator": "x", "clear": [1, 3], "kind": [3, 1]}
    )
    judges = pd.DataFrame({"text": ["a b"], "gpt_clear": 1})
    found = perspectivist.judge(humans, judges, out=tmp_path, rating=["clear", "kind"])
    assert found["question"].str.endswith("clear").tolist() == [True]
    assert "was left out. No judge answered it." in (tmp_path / "report.html").read_text()


@pytest.mark.usefixtures("_no_page")
def test_ratings_in_python_keep_their_words_and_the_heading_of_their_ids(tmp_path):
    words = ["poor", "great"]
    table = pd.DataFrame(
        {"case_id": [7, 8], "text": ["a b", "c d"], "rater1": words, "rater2": words}
    )
    ratings = perspectivist.read(table, labels="poor,fair,great")
    perspectivist.judge(ratings, pd.DataFrame({"case_id": [8, 7], "gpt": "Great."}), out=tmp_path)
    recall = pd.read_parquet(tmp_path / "judge_recall.parquet")
    assert recall[["answer", "recall"]].to_numpy().tolist() == [["poor", 0], ["great", 1]]


@pytest.mark.thorough
@pytest.mark.parametrize(("people", "members"), [(14, 5), (60, 30)])
def test_no_group_can_be_worked_out_from_the_shared_tables(people, members, tmp_path):
    panel = planted(0, (people, 0), texts=600, parting=0)
    team = np.where(np.random.default_rng(0).permutation(people) < members, "few", "rest")
    known = pd.DataFrame({"team": team}, panel.ratings.annotators.names)
    answers = pd.DataFrame({"text": panel.ratings.texts.names, "gpt": panel.judges["first"]})
    perspectivist.judge(replace(panel.ratings, attributes=known), answers, out=tmp_path)
    exact = pd.read_parquet(tmp_path / "judge_groups.parquet").query("level == 'few'").squeeze()
    shown = (
        pd.read_csv(tmp_path / "tables" / "judge-groups.csv").set_index("Group").loc["team = few"]
    )
    each = pd.read_csv(tmp_path / "tables" / "judge-annotators.csv")
    if members == 30:
        assert shown["Judge: RMSE"] != round(exact["judge_loss"] ** 0.5, 2)
        assert shown["Judge: RMSE"] ** 2 == pytest.approx(exact["judge_loss"], rel=0.05)
        assert shown["p"] in (0.05, 1)
        return
    stored = pd.read_parquet(tmp_path / "judge_annotators.parquet")
    subsets = np.array([*combinations(range(people), members)])
    weights, losses = (stored[name].to_numpy()[subsets] for name in ("compared", "judge_loss"))
    fitting = subsets[abs(np.average(losses, 1, weights) - exact["judge_loss"]) < 1e-12]
    assert fitting.tolist() == [[*np.flatnonzero(team == "few")]]
    assert shown[["Judge: RMSE", "Humans: RMSE"]].isna().all()
    assert each["Judge: RMSE"].equals(each["Judge: RMSE"].round(2))
