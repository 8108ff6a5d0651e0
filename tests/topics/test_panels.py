"""Every sentence about a panel, from one measured panel whose figures are then changed."""

from dataclasses import replace

import krippendorff
import numpy as np
import pandas as pd
import pytest

import perspectivist
from benchmarks.planted import one_view, with_minority
from perspectivist.data.collection import Collection
from perspectivist.data.scale import Scale
from perspectivist.reporting.blocks import person
from perspectivist.study.subject import Subject
from perspectivist.testing import simulate_project
from perspectivist.topics import agreement, contested, factions, flags, leanings, profiles
from perspectivist.topics.panels import TOO_LITTLE, UNKNOWN, panels_of
from perspectivist.topics.profiles import direction
from perspectivist.topics.traits import strongest_trait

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
    return replace(panel, row={**panel.row, **figures})


def people(panel, **columns):
    return replace(panel, people=panel.people.assign(**columns))


def flagged(panel, *kinds):
    return people(panel, flag=[*kinds, *["none"] * (len(panel.people) - len(kinds))])


@pytest.fixture
def sections(monkeypatch):
    """The topics' sections on these panels."""

    def of(panels):
        for module in (agreement, flags, leanings, factions, contested):
            monkeypatch.setattr(module, "panels_of", lambda _: panels)
        topics = agreement.LabelQuality, flags.Flags, leanings.Leanings, factions.Factions, contested.ContestedTexts  # fmt: skip
        return {part.key: part.blocks for topic in topics for part in topic().sections(None)}

    return of


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ({"ci_low": np.nan}, "too few ratings to tell"),
        ({"ci_low": 0.81, "ci_high": 0.9}, "agree well"),
        ({"ci_low": 0.7, "ci_high": 0.9}, "a fair label"),
        ({"ci_low": 0.6, "ci_high": 0.9}, "may or may not be"),
        ({"ci_low": 0.5, "ci_high": 0.6}, "is not a dependable label"),
        ({"alpha": 0.5, "alpha_unflagged": 0.6}, "Without the flagged annotators, α is 0.60"),
    ],
)
def test_the_verdict_on_a_single_rating(figures, words, panel):
    assert words in agreement.of_one(about(panel, **figures))


def test_a_file_of_agreed_texts_gets_no_verdict(panel):
    agreed = replace(about(panel, ci_low=0.81, ci_high=0.9), collection=Collection.AGREED_ONLY)
    assert "cannot tell how dependable" in agreement.of_one(agreed)


def test_bare_numbers_are_said_to_be_taken_as_ordered(panel):
    theirs = replace(about(panel, ci_low=0.81, ci_high=0.9), order_is_assumed=True)
    words, as_codes = agreement.of_one(theirs), panel.alphas.set_index("level")["alpha"]["nominal"]
    assert "dependable label" not in words
    assert (
        f"takes the numbers 1 to 5 as ordered. If they are codes for categories, α is {as_codes:.2f}"
        in words
    )
    assert "as ordered" not in agreement.of_one(replace(theirs, order_is_assumed=False))
    assert "same answer" not in agreement.of_one(about(theirs, same=np.nan))


def test_many_panels_are_summed_up(panel):
    unknown = about(people(panel, leaning=np.nan, faction=pd.NA), ci_low=np.nan, division_p=np.nan)
    level, whole = people(panel, leans=""), people(panel, faction=pd.NA)
    for of_many in (agreement.of_many, leanings.of_many, factions.of_many):
        assert of_many([unknown] * 4) == UNKNOWN
    assert "On 1 of 1 it is clearly below" in agreement.of_many(
        [panel, replace(unknown, title="b")]
    )
    assert leanings.of_many([level]).startswith("Nobody clearly")
    assert leanings.of_many([panel]).startswith("On 1 of 1 questions")
    assert factions.of_many([whole]) == "No factions were found."
    words = factions.of_many([*[panel] * 6, unknown])
    assert "6 of 7 questions" in words
    assert "and 1 more. Chance alone" in words
    assert words.endswith("On 1 question there are too few ratings to tell.")
    assert "Over 2 questions, none of 24" in flags.of_many([flagged(panel)] * 2)
    assert "of 600 texts" in contested.of_many([panel, panel])


@pytest.mark.parametrize(
    ("kinds", "words"),
    [
        (["too few"] * 24, "there are too few ratings to tell."),
        (["too few"], "For another 1 there are too few"),
        (["reversed"], "(1 reversed). That is no proof: read their answers before you act."),
        (["reversed"] * 2, "Several reversed raters could also share a view."),
    ],
)
def test_the_count_of_flags(kinds, words, panel):
    assert words in flags.of_one(flagged(panel, *kinds))


def test_each_flag_has_its_evidence(panel):
    own = flagged(panel, "constant", "random", "reversed")
    evidence = {who.flag: profiles.evidence(own, who) for who in own.flagged.itertuples()}
    assert "where another answer was likelier" in evidence["constant"]
    assert "little or no relation" in evidence["random"]
    assert "that seem to fall as the others' rise" in evidence["reversed"]
    sure = people(flagged(panel, "reversed"), correlation_high=-0.1)
    assert "that fall as the others' rise" in profiles.evidence(
        sure, next(sure.flagged.itertuples())
    )
    unordered = replace(
        flagged(panel, "reversed"), scale=simulate_project("tidy", "categories").read()[0].scale
    )
    assert "swap the labels" in profiles.evidence(unordered, next(unordered.flagged.itertuples()))
    (points,) = flags.flagged([own, own])
    assert f", on “{panel.title}”, gave" in points.points[0]
    assert points.points[-1].startswith("1 more are in the report")


def test_leanings_are_worded_by_their_scale_and_their_number(panel):
    assert leanings.of_one(people(panel, leaning=np.nan)) == UNKNOWN
    assert leanings.of_one(people(panel, leans="")).startswith("none of 24 annotators")
    one = people(panel, leans=["higher", *[""] * 23])
    assert "1 of 24 annotators clearly rates higher." in leanings.of_one(one)
    for words, verb in ((TOXIC, "harsh"), (((1.0, "bad"), (5.0, "good")), "lenient")):
        said = leanings.of_one(replace(one, scale=Scale(1, 5, words)))
        assert f"is clearly {verb} (towards “{words[1][1]}”)" in said
    binary = about(replace(one, scale=Scale(0, 1)), level="nominal")
    assert "percentage points more often" in leanings.of_one(binary)
    assert {*profiles.in_words([people(panel, leaning_low=np.nan)])["leaning_words"]} == {
        TOO_LITTLE
    }


def test_factions_are_worded_by_how_they_were_found(panel):
    assert "a difference of view and not noise" in factions.of_one(panel)
    assert "read backwards" in factions.of_one(about(panel, are_opposed=True))
    split = people(panel, faction=pd.array([1] * 20 + [2] * 4), faction_confidence=0.95)
    assert "of 20 and 4 annotators. They" in factions.of_one(split)
    fewer = people(split, faction=pd.array([1] * 20 + [2] * 3 + [None]))
    assert "; 1 more cannot be placed." in factions.of_one(fewer)
    assert profiles.in_words([fewer])["faction_words"].iloc[-1] == "cannot be placed"
    nobody = about(people(panel, faction=pd.NA), division_p=np.nan)
    assert factions.of_one(nobody).startswith("there are too few annotators")
    assert "leanings run" not in factions.members(people(panel, leaning=np.nan))[0]
    trait = {
        "faction": 1,
        "attribute": "shift",
        "level": "night",
        "share": 0.7,
        "others": 0.2,
        "p": 0.01,
    }
    first, second = factions.members(replace(split, traits=pd.DataFrame([trait])))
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
    assert contested.of_one(about(panel, **dict(zip(names, counts, strict=True)))).endswith(words)


def test_a_report_on_many_panels_says_what_it_leaves_out(panel, sections):
    parts = sections([replace(panel, title=f"q{n}") for n in range(61)])
    blocks = [block for part in parts.values() for block in part]
    words = " ".join(getattr(each, "words", getattr(each, "caption", "")) for each in blocks)
    assert "The lowest 60 are shown." in words
    assert "The factions of the other questions are in" in words
    assert "Texts are quoted for the 12 questions" in words
    assert "how far from the typical annotator" not in words


def test_a_chart_of_leanings_says_which_way_is_higher(panel, sections):
    worded = replace(panel, scale=Scale(1, 5, TOXIC))
    few = replace(worded, people=worded.people.sort_values("leaning")[:12])
    first, second = sections([worded, few])["leanings"]
    assert first.caption.endswith("“toxic”. These are the 10 highest and lowest of 24.")
    assert second.caption.endswith("Higher is towards “toxic”.")


@pytest.mark.parametrize(
    ("p", "start"), [(0.01, "Yes. "), (0.04, "There is no evidence of that. ")]
)
def test_a_trait_goes_with_bias_only_after_adjustment(p, start):
    found = pd.DataFrame(
        {"trait": ["age", "mood"], "question": "q", "r": [0.1, -0.5], "p": [0.5, p]}
    )
    assert strongest_trait(found).startswith(start)


def test_people_with_few_ratings_each(panel):
    light = about(
        people(panel, ratings=1, flag="too few", leaning=np.nan, faction=pd.NA), division_p=np.nan
    )
    for answer in (flags.of_one, leanings.of_one, factions.of_one):
        assert answer(light) == "there are too few ratings per person to tell."
    assert flags.of_one(flagged(panel, *["too few"] * 23)).startswith("only one annotator can")


def test_near_answers_are_said_to_count_only_where_they_do(panel):
    assert "must lie within 1 of one another." in contested.of_one(panel)
    assert "within a quarter of the scale." in contested.of_many([panel, panel])
    exact = about(panel, agreed_within=0)
    assert "Near" not in contested.of_one(exact) + contested.of_many([exact, exact])


def test_harsh_is_said_only_where_the_words_tell():
    def scale(low, high):
        return Scale(0, 1, ((0.0, low), (1.0, high)))

    assert direction(scale("not toxic", "Toxic"), "higher") == "harsh"
    assert direction(scale("bad", "good"), "higher") == "lenient"
    assert direction(scale("no", "yes"), "higher") == "higher"
    assert direction(Scale(1, 5), "lower") == "lower"


@pytest.mark.parametrize(("options", "level"), [({}, "interval"), ({"categories": 4}, "nominal")])
def test_alpha_is_that_of_the_krippendorff_package(options, level):
    ratings = one_view(0, texts=100, people=12, per_text=4, **options)
    wide = ratings.to_pandas().pivot(index="annotator", columns="text", values="rating")
    panels, alphas = (output.rows for output in agreement.LabelQuality().measure(Subject(ratings)))
    about = panels.iloc[0]
    expected = krippendorff.alpha(wide.to_numpy(), level_of_measurement=level)
    assert (about["level"], about["alpha"]) == (level, pytest.approx(expected))
    assert about["ci_low"] < expected < about["ci_high"]
    assert len(alphas) == (1 if level == "nominal" else 3)


def test_the_flags_of_several_questions_name_their_question(panel, sections):
    own = flagged(panel, "random")
    (roster,) = sections([own, replace(own, title="other")])["flags"]
    assert roster.table.frame["Question"].tolist() == [panel.title, "other"]


def test_a_question_without_an_alpha_does_not_hide_the_lowest(panel):
    panels = [about(panel, alpha=alpha) for alpha in (0.9, np.nan, 0.1, 0.5)]
    assert [each.row["alpha"] for each in contested.lowest_alphas(panels)[:3]] == [0.1, 0.5, 0.9]
