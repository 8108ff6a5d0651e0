"""Every sentence about a panel, from one measured panel whose figures are then changed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from perspectivist.experiments.annotators import findings as annotators_findings
from perspectivist.experiments.panel import report

import perspectivist
from benchmarks.planted import one_view, with_minority
from perspectivist.data.scale import Scale
from perspectivist.measures.screening import ONLY_POSITIONS, nothing_to_tell
from perspectivist.reporting.blocks import person
from perspectivist.testing import simulate_project
from perspectivist.topics import agreement as on_labels
from perspectivist.topics import contested as on_texts
from perspectivist.topics import flags as on_people
from perspectivist.topics import profiles as wording
from perspectivist.topics.panels import panels_of
from tests.panels import panel_file

TOXIC = ((1.0, "fine"), (5.0, "toxic"))


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    """Two factions, of whom some lean."""
    ratings = one_view(0, people=24, texts=300, per_text=10, offsets=0.4)
    run = perspectivist.annotators(
        with_minority(ratings, 0.3, 0.4, 0)[0], out=tmp_path_factory.mktemp("a")
    )
    (found,) = panels_of(run)
    return found


def about(panel, **figures):
    return replace(panel, about=pd.Series({**panel.about, **figures}))


def people(panel, **columns):
    return replace(panel, people=panel.people.assign(**columns))


def flagged(panel, *flags):
    return people(panel, flag=[*flags, *["none"] * (len(panel.people) - len(flags))])


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ({"ci_low": np.nan}, "too few ratings to tell"),
        ({"ci_low": 0.81, "ci_high": 0.9}, "agree well"),
        ({"ci_low": 0.7, "ci_high": 0.9}, "a fair label"),
        ({"ci_low": 0.6, "ci_high": 0.9}, "may or may not be"),
        ({"ci_low": 0.5, "ci_high": 0.6}, "is not a dependable label"),
        (
            {"ci_low": 0.81, "ci_high": 0.9, "collection": "agreed only"},
            "cannot tell how dependable",
        ),
        ({"alpha": 0.5, "alpha_unflagged": 0.6}, "Without the flagged annotators, α is 0.60"),
    ],
)
def test_the_verdict_on_a_single_rating(figures, words, panel):
    assert words in on_labels.of_one(about(panel, **figures))


def test_bare_numbers_are_said_to_be_taken_as_ordered(panel):
    theirs = replace(about(panel, ci_low=0.81, ci_high=0.9), order_is_assumed=True)
    words = on_labels.of_one(theirs)
    assert "dependable label" not in words
    assert (
        f"takes the numbers 1 to 5 as ordered. If they are codes for categories, α is {panel.nominal_alpha:.2f}"
        in words
    )
    assert "as ordered" not in on_labels.of_one(replace(theirs, order_is_assumed=False))
    assert "same answer" not in on_labels.of_one(about(theirs, same=np.nan))


def test_a_stated_scale_is_not_doubted(cli, tmp_path):
    source = panel_file(tmp_path / "panel.csv")
    bare = cli("annotators", source, "--out", tmp_path / "bare")
    stated = cli("annotators", source, "--scale", "1:5", "--out", tmp_path / "stated")
    assert "codes for categories" in " ".join(bare.out.split())
    assert "codes for categories" not in " ".join(stated.out.split())


def test_many_panels_are_summed_up(panel):
    unknown = about(people(panel, leaning=np.nan, faction=pd.NA), ci_low=np.nan, division_p=np.nan)
    level, whole = people(panel, leans=""), people(panel, faction=pd.NA)
    for of_many in (on_labels.of_many, on_people.all_leanings, on_people.all_factions):
        assert of_many([unknown] * 4) == wording.UNKNOWN
    assert "On 1 of 1 it is clearly below" in on_labels.of_many([panel, unknown])
    assert on_people.all_leanings([level]).startswith("Nobody clearly")
    assert on_people.all_leanings([panel]).startswith("On 1 of 1 questions")
    assert on_people.all_factions([whole]) == "No factions were found."
    words = on_people.all_factions([*[panel] * 6, unknown])
    assert "6 of 7 questions" in words
    assert "and 1 more. Chance alone" in words
    assert words.endswith("On 1 there are too few ratings to tell.")
    assert "Over 2 questions, none of 48" in on_people.all_flags([flagged(panel)] * 2)
    assert "of 600 texts" in on_texts.of_many([panel, panel])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["too few"] * 24, "there are too few ratings to tell."),
        (["too few"], "For another 1 there are too few"),
        (["reversed"], "(1 reversed). That is no proof: read their answers before you act."),
        (["reversed"] * 2, "Several reversed raters could also share a view."),
    ],
)
def test_the_count_of_flags(flags, words, panel):
    assert words in on_people.flags(flagged(panel, *flags))


def test_each_flag_has_its_evidence(panel):
    own = flagged(panel, "constant", "random", "reversed")
    evidence = {who.flag: wording.evidence(own, who) for who in own.flagged.itertuples()}
    assert "where another answer was likelier" in evidence["constant"]
    assert "little or no relation" in evidence["random"]
    assert "fall as the others' rise" in evidence["reversed"]
    unordered = replace(
        flagged(panel, "reversed"), scale=simulate_project("tidy", "categories").read()[0].scale
    )
    assert "swap the labels" in wording.evidence(unordered, next(unordered.flagged.itertuples()))
    (points,) = on_people.flagged([own, own])
    assert f", on “{panel.title}”, gave" in points.points[0]
    assert points.points[-1].startswith("1 more are in the report")


def test_leanings_are_worded_by_their_scale_and_their_number(panel):
    assert on_people.leanings(people(panel, leaning=np.nan)) == wording.UNKNOWN
    assert on_people.leanings(people(panel, leans="")).startswith("none of 24 annotators")
    one = people(panel, leans=["higher", *[""] * 23])
    assert "1 of 24 annotators clearly rates higher." in on_people.leanings(one)
    for words, verb in ((TOXIC, "is harsh"), (((1.0, "bad"), (5.0, "good")), "is lenient")):
        said = on_people.leanings(replace(one, scale=Scale(1, 5, words)))
        assert f"clearly {verb} (towards “{words[1][1]}”)" in said
    binary = about(replace(one, scale=Scale(0, 1)), level="nominal")
    assert "percentage points more often" in on_people.leanings(binary)
    assert {*wording.in_words([people(panel, leaning_low=np.nan)])["leaning_words"]} == {
        wording.TOO_LITTLE
    }


def test_factions_are_worded_by_how_they_were_found(panel):
    assert "a difference of view and not noise" in on_people.factions(panel)
    assert "read backwards" in on_people.factions(about(panel, are_opposed=True))
    split = people(panel, faction=pd.array([1] * 20 + [2] * 4), faction_confidence=0.95)
    assert "of 20 and 4 annotators. They" in on_people.factions(split)
    fewer = people(split, faction=pd.array([1] * 20 + [2] * 3 + [None]))
    assert "; 1 more cannot be placed." in on_people.factions(fewer)
    assert wording.in_words([fewer])["faction_words"].iloc[-1] == "cannot be placed"
    nobody = about(people(panel, faction=pd.NA), division_p=np.nan)
    assert on_people.factions(nobody).startswith("there are too few annotators")
    assert "leanings run" not in wording.factions(people(panel, leaning=np.nan))[0]
    trait = {
        "faction": 1,
        "attribute": "shift",
        "level": "night",
        "share": 0.7,
        "others": 0.2,
        "p": 0.01,
    }
    first, second = wording.factions(replace(split, traits=pd.DataFrame([trait])))
    assert ("“shift”" in first, "“shift”" in second) == (True, False)
    assert person(split.people["annotator"].iloc[-1]) in second


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ((60, 0, 40, 0, 38), "about 38 such, so that number is no sign of unclear texts."),
        ((60, 0, 40, 0, 10), "about 10 such, so some 30 of them may be unclear."),
        ((60, 0, 40, 0, np.nan), "cannot tell whether those are less clear than the rest."),
        (
            (60, 5, 0, 7, np.nan),
            "factions or their usual leanings. Another 7 have too few ratings to tell.",
        ),
        ((0, 0, 0, 7, np.nan), "no text has 3 ratings, so there are too few to tell."),
    ],
)
def test_the_count_of_texts_that_chance_explains(counts, words, panel):
    names = "agreed", "divided", "unclear", "too few", "unclear_by_chance"
    assert on_texts.of_one(about(panel, **dict(zip(names, counts, strict=True)))).endswith(words)


def test_a_report_on_many_panels_says_what_it_leaves_out(panel, monkeypatch):
    monkeypatch.setattr(
        report, "panels_of", lambda _: [replace(panel, title=f"q{n}") for n in range(61)]
    )
    blocks = [block for each in report.sections(None) for block in each.blocks]
    words = " ".join(getattr(each, "words", getattr(each, "caption", "")) for each in blocks)
    assert "The lowest 60 are shown." in words
    assert "The factions of the other questions are in" in words
    assert "Texts are quoted for the 12 questions" in words
    assert "how far from the typical annotator" not in words


def test_a_chart_of_leanings_says_which_way_is_higher(panel, monkeypatch):
    worded = replace(panel, scale=Scale(1, 5, TOXIC))
    few = replace(worded, people=worded.people.sort_values("leaning")[:12])
    monkeypatch.setattr(report, "panels_of", lambda _: [worded, few])
    (leanings,) = (each for each in report.sections(None) if each.key == "leanings")
    assert leanings.blocks[0].caption.endswith(
        "“toxic”. These are the 10 highest and lowest of 24."
    )
    assert leanings.blocks[1].caption.endswith("Higher is towards “toxic”.")


def test_positions_get_their_agreement_and_nothing_about_people(analysed):
    rows = simulate_project("tidy", "ordered").table.sort_values(["item", "rating"])
    rows["position"] = "rater" + (rows.groupby("item").cumcount() + 1).astype(str)
    printed, tables = analysed(
        "annotators", rows.pivot(index="text", columns="position", values="rating").reset_index()
    )
    assert "Krippendorff" in printed
    assert "nothing to tell about the raters" in " ".join(printed.split())
    assert not any(each in printed for each in ("careless", "higher or lower", "differently"))
    assert tables["annotator_profiles"]["leaning"].isna().all()
    assert tables["annotators"]["human_bias"].isna().all()
    assert tables["pairs"].empty
    assert "about 'a': the columns" in nothing_to_tell({"a": ONLY_POSITIONS, "b": ""})


def test_repeats_are_told_apart_by_day(analysed, tmp_path):
    first = simulate_project("tidy", "ordered").table.assign(time="2024-03-01 09:00")
    again = first.query("rating == 3")
    same_day = again[:7].assign(time="2024-03-01 15:00")
    next_day = again[7:12].assign(time="2024-03-02 09:00", rating=4)
    analysed("annotators", pd.concat([first, same_day, next_day]))
    shown = pd.read_csv(tmp_path / "annotators/tables/repeats-by-day.csv", index_col="Repeated on")
    assert shown.loc["the same day", ["Lower", "Equal", "Higher"]].tolist() == [0, 7, 0]
    assert shown.loc["another day", ["Lower", "Equal", "Higher"]].tolist() == [0, 0, 5]


@pytest.mark.parametrize(
    ("p", "start"), [(0.01, "Yes. "), (0.04, "There is no evidence of that. ")]
)
def test_a_trait_goes_with_bias_only_after_adjustment(p, start):
    found = pd.DataFrame(
        {"trait": ["age", "mood"], "question": "q", "r": [0.1, -0.5], "p": [0.5, p]}
    )
    assert annotators_findings._on_traits({"trait_bias": found}).startswith(start)


def test_people_with_few_ratings_each(panel):
    light = about(
        people(panel, ratings=1, flag="too few", leaning=np.nan, faction=pd.NA), division_p=np.nan
    )
    for answer in (on_people.flags, on_people.leanings, on_people.factions):
        assert answer(light) == "there are too few ratings per person to tell."
    assert on_people.flags(flagged(panel, *["too few"] * 23)).startswith("only one annotator can")


def test_near_answers_are_said_to_count_only_where_they_do(panel):
    assert "must lie within 1 of one another." in on_texts.of_one(panel)
    assert "within a quarter of the scale." in on_texts.of_many([panel, panel])
    exact = about(panel, agreed_within=0)
    assert "Near" not in on_texts.of_one(exact) + on_texts.of_many([exact, exact])
