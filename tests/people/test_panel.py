from dataclasses import replace

import krippendorff
import numpy as np
import pandas as pd
import pytest
from perspectivist.experiments.panel.measure import measure

import perspectivist
from benchmarks.planted import one_view, with_careless, with_minority
from perspectivist.data.scale import Scale
from perspectivist.io.files import write_frame
from perspectivist.measures.annotators.profiles import profile_annotators
from perspectivist.measures.texts.kinds import describe_texts
from perspectivist.topics.profiles import direction
from tests.panels import ratings_of, small_panel

WORDS = ["fine", "iffy", "nasty", "very offensive"]


@pytest.fixture(scope="module")
def divided():
    ratings = one_view(0, people=24, texts=300, per_text=10, cuts=(-0.8, 0, 0.8), offsets=0.4)
    ratings, members = with_minority(ratings, 0.3, 0.4, 0)
    constant = ratings.annotators.codes == np.setdiff1d(np.arange(24), members)[0]
    return replace(ratings, values=np.where(constant, 4, ratings.values)), members


@pytest.mark.parametrize(("options", "level"), [({}, "interval"), ({"categories": 4}, "nominal")])
def test_alpha_is_that_of_the_krippendorff_package(options, level):
    ratings = one_view(0, texts=100, people=12, per_text=4, **options)
    wide = ratings.to_pandas().pivot(index="annotator", columns="text", values="rating")
    tables = measure(ratings, 0)
    about = tables["panels"].iloc[0]
    expected = krippendorff.alpha(wide.to_numpy(), level_of_measurement=level)
    assert (about["level"], about["alpha"]) == (level, pytest.approx(expected))
    assert about["ci_low"] < expected < about["ci_high"]
    assert len(tables["alpha"]) == (1 if level == "nominal" else 3)


def test_the_kinds_of_texts_by_hand():
    votes = {
        "agreed": [1, 2, 2, 1, 2, 5],
        "divided": [1, 1, 1, 5, 5, 4],
        "too few": [1, 5],
        "unclear": [1, 5, 3, 1, 5, 3],
    }
    ratings = ratings_of((t, f"a{n}", v) for t, own in votes.items() for n, v in enumerate(own))
    people = profile_annotators(ratings, 0).assign(faction=[1, 1, 1, 2, 2, 2], leans="")
    texts = describe_texts(ratings, people, np.ones(6, bool))
    assert texts["kind"].tolist() == [*votes]
    assert texts["votes"].tolist()[1:3] == ["1: 3, 4: 1, 5: 2", "1: 1, 5: 1"]
    assert texts["spread"][2] == 1


def test_attributes_describe_only_a_faction_that_is_large_enough(divided):
    ratings, members = divided
    side = np.where(np.isin(np.arange(24), members), "east", "west")
    ratings = replace(ratings, attributes=pd.DataFrame({"side": side}, ratings.annotators.names))
    found = measure(ratings, 0)["faction_attributes"]
    assert found[["faction", "level"]].to_numpy().tolist() == [[1, "west"], [2, "east"]]
    assert "faction_attributes" not in measure(ratings, 0, smallest=8)


def test_harsh_is_said_only_where_the_words_tell():
    def scale(low, high):
        return Scale(0, 1, ((0.0, low), (1.0, high)))

    assert direction(scale("not toxic", "Toxic"), "higher") == "harsh"
    assert direction(scale("bad", "good"), "higher") == "lenient"
    assert direction(scale("no", "yes"), "higher") == "higher"
    assert direction(Scale(1, 5), "lower") == "lower"


def test_the_command_tells_a_data_lead_who_and_which(analysed, divided, tmp_path):
    ratings, members = divided
    rows = ratings.to_pandas()
    rows["insult"] = rows.pop("rating").map(dict(enumerate(WORDS, 1)))
    flags = "--rating", "insult", "--labels", ",".join(WORDS)
    printed, found = analysed("annotators", rows, *flags)
    printed, people = " ".join(printed.split()), found["annotator_profiles"]
    assert people["faction"].eq(2).fillna(False).to_numpy().nonzero()[0].tolist() == sorted(members)
    (flagged,) = people.query("flag == 'constant'")["pseudonym"]
    for words in (
        "On “insult”, a single rating is not a dependable label",
        f"{flagged} gave “very offensive” in 100% of",
        "Is anyone harsh or lenient?",
        "There are 2 factions, of 16 and 7 annotators",
    ):
        assert words in printed
    page = (tmp_path / "annotators" / "report.html").read_text()
    assert "Texts that divide the factions" in page
    assert not [who for who in people["annotator"] if who in printed]
    assert {"controversy", "raters", "kind", "votes", "spread"} <= {*found["texts"]}


def test_categories_leave_out_what_needs_an_order(analysed, cli, tmp_path):
    rows = with_careless(one_view(0, categories=3, people=12, texts=150), 1, 0)[0].to_pandas()
    printed, found = analysed("annotators", rows[["text", "annotator", "label"]])
    assert "categories without an order" in printed
    assert "higher or lower" not in printed
    assert found["annotators"]["human_bias"].isna().all()
    assert found["pairs"]["tau"].isna().all()
    assert found["pairs"]["kappa"].notna().all()
    assert sorted(found["annotator_profiles"]["flag"])[:1] == ["constant"]
    refused = cli("annotators", tmp_path / "ratings.csv", "--threshold", 1, "--out", tmp_path / "t")
    assert (refused.status, "needs an order" in refused.err) == (2, True)


def test_many_questions_are_summed_up(analysed):
    rows = small_panel().to_pandas()
    rows = rows.assign(**{f"q{n}": (rows["rating"] + n // 3).clip(upper=5) for n in range(4)})
    printed, found = analysed("annotators", rows, "--rating", "q*")
    assert "Over 4 questions" in printed
    assert found["annotator_profiles"]["dataset"].nunique() == 4


def test_the_python_function_keeps_repeats(tmp_path):
    rows = small_panel().to_pandas().assign(time=1)
    rows = pd.concat([rows, rows[:40].assign(time=0, rating=3)])
    ratings = perspectivist.read(rows, time="time")
    run = perspectivist.annotators(ratings, out=tmp_path / "out")
    assert len(run.annotator_profiles) == 30
    assert run.texts["ratings"].sum() == len(ratings)
    assert len(pd.read_parquet(tmp_path / "out" / "repeats.parquet")) == 40
    pd.testing.assert_series_equal(
        run.annotator_profiles["leaning"], profile_annotators(ratings, 0)["leaning"]
    )


def test_a_folder_without_profiles_gains_them_with_its_report(analysed, cli, tmp_path):
    _, before = analysed("annotators", small_panel().to_pandas())
    folder = tmp_path / "annotators"
    for name in ("panels", "annotator_profiles", "text_votes"):
        (folder / f"{name}.parquet").unlink()
    write_frame(folder / "texts.parquet", before["texts"].loc[:, :"unalikeability"])
    assert cli("report", folder, "--overwrite").status == 0
    for name in ("annotator_profiles", "texts"):
        pd.testing.assert_frame_equal(pd.read_parquet(folder / f"{name}.parquet"), before[name])
