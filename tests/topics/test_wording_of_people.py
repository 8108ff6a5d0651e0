"""Every way in which a report words people, groups and provenance, on tables set for it."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.cli import findings as terminal
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import TEST, TRAIN
from perspectivist.data.scale import Scale
from perspectivist.io.files import write_frame
from perspectivist.measures.groups.errors import served_worse
from perspectivist.measures.screening import Silence
from perspectivist.reporting import provenance
from perspectivist.reporting.blocks import (
    Plot,
    Points,
    Quote,
    Quotes,
    Roster,
    Table,
    Text,
    mentioned,
    renamed,
)
from perspectivist.runs.folder import RunFolder
from perspectivist.study.disclosure import PrivateRun
from perspectivist.study.refresh import upgrade
from perspectivist.study.report import Report
from perspectivist.study.result import Run, manifest_of, summary_of, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.trials import Trials
from perspectivist.topics import served as report_people
from perspectivist.topics.attributes import Attributes
from perspectivist.topics.classifiers import Classifiers
from perspectivist.topics.group_errors import GroupErrors, with_shown_gaps
from perspectivist.topics.odds import Odds
from tests.panels import small_panel

FIXTURES = Path(__file__).parents[1] / "fixtures"
RUN, GROUPS = FIXTURES / "run-format-3", FIXTURES / "groups-format-2"
MANIFEST = manifest_of(perspectivist.open_run(RUN))
DATASET, TRIAL, NAME = MANIFEST.datasets[0], MANIFEST.trials[0], "simulated-panel"
TITLE, WORST = "simulated-panel (simulated)", "simulated-008"
TWO = (DATASET, DATASET.model_copy(update={"name": "other", "simulated": False}))


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    """A copy of each stored run, in today's format."""
    copies = {}
    for fixture in (RUN, GROUPS):
        out = shutil.copytree(fixture, tmp_path_factory.mktemp("current") / fixture.name)
        upgrade(RunFolder(out), manifest_of(perspectivist.open_run(out)))
        copies[fixture] = out
    return copies


@pytest.fixture
def stored(current):
    return lambda name, fixture=RUN: pd.read_parquet(current[fixture] / f"{name}.parquet")


@pytest.fixture
def made(current, stored, tmp_path):
    """A stored run with other tables, of which those that are None have no rows."""

    def make(fixture=RUN, kind=PrivateRun, config=None, manifest=None, **tables):
        out = shutil.copytree(current[fixture], tmp_path / str(len([*tmp_path.iterdir()])))
        for name, table in tables.items():
            write_frame(
                out / f"{name}.parquet", stored(name, fixture)[:0] if table is None else table
            )
        own = manifest_of(perspectivist.open_run(out))
        changes = {"config": own.config | (config or {})} | (manifest or {})
        return kind(RunFolder(out), own.model_copy(update=changes))

    return make


def twice(table, column="dataset"):
    return pd.concat([table, table.assign(**{column: "other"})], ignore_index=True)


def words(blocks):
    """All the sentences and captions, with real names."""
    said = []
    for block in blocks:
        match renamed(block, {who: who for who in mentioned(block)}):
            case Text(words=sentence) | Table(caption=sentence) | Plot(caption=sentence):
                said.append(sentence)
            case Points(points=points, title=title):
                said += [title, *points]
            case Roster(table=table):
                said.append(table.caption)
    return " ".join(filter(None, said))


def one_worse(stored):
    served = stored("annotator_intervals")
    return served.assign(p_worse=np.where(served["annotator"] == WORST, 1e-9, 1))


def worst(run, people=None):
    everyone = report_people.people_of(run, summary_of(run))
    return words(report_people.served_worst(run, everyone[:people], "Fifths."))


def test_who_is_served_worst(made, stored):
    served = one_worse(stored)
    said = worst(made(annotator_intervals=served))
    assert f"Under “bias”, on “{TITLE}”, the error is above the whole panel's beyond chance" in said
    assert f"who rates badly. Fifths. {WORST}: 2.8 times the whole panel's error (95%" in said
    assert "Fifths." not in worst(made(), people=19)

    said = worst(made(annotator_intervals=served.assign(p_worse=[np.nan, *[1.0] * 59])))
    assert "none of 29 annotators with 10 tested ratings or more has an error above" in said
    assert said.endswith("Fifths.")

    alone = served.assign(p_worse=np.where(served["annotator"] == WORST, 1, np.nan))
    assert "only one annotator has the 10 tested" in worst(made(annotator_intervals=alone))

    said = worst(made(manifest={"datasets": TWO}, annotator_intervals=twice(served)))
    assert "of 60 annotator–dataset pairs" in said
    assert "times the whole panel's error on “other” (95%" in said


@pytest.mark.parametrize(("split", "advised"), [("paper", True), ("crossfit", False)])
def test_with_few_tested_ratings_nobody_is_named(split, advised, made, stored):
    untested = stored("annotator_intervals").assign(p_worse=np.nan)
    said = worst(made(config={"split": split}, annotator_intervals=untested))
    assert "too few ratings to tell: nobody has 10 that were tested." in said
    assert ("--split crossfit tests them all." in said) == advised


@pytest.mark.parametrize(
    ("profile", "scale_words", "ending"),
    [
        ({"flag": "reversed"}, (), "Their answers look reversed, which is a reason to read them."),
        ({}, (), "ratings)."),
        ({"leans": "lower"}, (), "They rate lower than the rest."),
        (
            {"leans": "higher", "faction": 2},
            ((5, "toxic"),),
            "They are in faction 2 and are harsh.",
        ),
    ],
)
def test_what_sets_the_worst_served_apart(profile, scale_words, ending, made, stored):
    profiles = stored("annotator_profiles").assign(**{"flag": "none", "leans": ""} | profile)
    datasets = (DATASET.model_copy(update={"words": scale_words}),)
    run = made(
        manifest={"datasets": datasets},
        annotator_profiles=profiles,
        annotator_intervals=one_worse(stored),
    )
    assert worst(run, people=1).endswith(ending)


def roster(run):
    table, meanings = report_people.annotators(run, report_people.people_of(run, summary_of(run)))
    return table, " ".join(meanings.points)


def test_the_table_of_annotators_explains_the_columns_that_it_has(made, stored):
    table, meanings = roster(made())
    assert "under bias: the worst served first" in table.table.caption
    assert ("Leaning is" in meanings, "Removed is" in meanings) == (True, True)
    assert "Dataset" not in table.table.frame

    absent = dict.fromkeys(["panels"])
    served = twice(stored("annotator_intervals")).assign(removed=np.nan)
    table, meanings = roster(made(manifest={"datasets": TWO}, annotator_intervals=served, **absent))
    assert ("Leaning is" in meanings, "Removed is" in meanings) == (False, False)
    assert set(table.table.frame["Dataset"]) == {TITLE, "other"}


def blocks_of(run, *topics):
    return [block for topic in topics for part in topic.sections(run) for block in part.blocks]


def on_errors(run):
    return words(blocks_of(run, GroupErrors(), Odds()))


def test_the_groups_of_a_run(made, stored):
    notes = pd.DataFrame({"dataset": NAME, "question": NAME, "note": ["One is missing."]})
    said = on_errors(run := made(odds_notes=notes))
    assert "What the odds leave out One is missing." in said
    assert f"The error of bias on “{TITLE}” for each group, against the others." in said
    assert "rounded" not in said
    assert "no evidence that any does" in words(Odds().answer(run))

    errors = stored("group_errors")
    said = on_errors(made(manifest={"datasets": TWO}, odds_notes=notes, group_errors=twice(errors)))
    assert f"For '{TITLE}': One is missing." in said
    assert "The error of bias for each group," in said
    said = on_errors(made(group_errors=errors.assign(gap=errors["gap"].where(errors["gap"] > 0))))
    assert "for each group that has figures," in said
    assert "for 40 groups, the worst served," in on_errors(
        made(group_errors=pd.concat([errors] * 21))
    )


def test_groups_too_small_to_hide_a_member_have_a_verdict_and_no_figure(made):
    blocks = blocks_of(made(kind=Run), Odds(), GroupErrors())
    assert not any(isinstance(each, Plot) for each in blocks)
    assert words(blocks).count("A group too small to hide a member has no figures") == 2
    assert [*blocks[-1].frame["Served"]] == ["no clear gap"] * 2


def test_a_run_without_groups_says_only_what_is_missing(made):
    run = made(odds_ratios=None, notes=pd.DataFrame({"topic": "attributes", "note": [*"abcdef"]}))
    (part,) = Attributes().sections(run)
    assert part.title == "Attributes that are missing or hidden"
    assert words(part.blocks) == "6 notes a b c d e f"
    assert Attributes().notes(run) == ["Some attributes are missing or hidden: the report lists them."]  # fmt: skip
    assert ([*Odds().answer(run)], [*Odds().sections(run)], Odds().method(run)) == ([], [], None)
    summary = summary_of(run).model_copy(update={"groups": None})
    assert with_shown_gaps(run, summary) == summary


def test_the_sentence_on_a_gap_has_the_tables_figures(made, stored):
    errors = stored("group_errors").assign(gap=0.03123, gap_low=0.01111, gap_high=0.05135)
    errors = errors.assign(gap_p=np.where(errors["level"] == "left", 0.004, 1))
    run = made(kind=Run, group_errors=errors)
    summary = summary_of(run).model_copy(update={"groups": served_worse(errors, "bias")})
    (gap,) = with_shown_gaps(run, summary).groups.worse
    assert (gap.level, gap.gap, gap.gap_low, gap.gap_high) == ("left", 0.03, 0, 0.06)


@pytest.fixture
def answers(made, stored):
    """The answers of `groups`, given its one question's silence and its tables."""

    def said(silence=None, **tables):
        screening = stored("screening", GROUPS).assign(silence=silence)
        tables = dict.fromkeys(["odds_ratios", "classifiers", "ensemble"]) | tables
        return words(Report(made(GROUPS, screening=screening, **tables)).answers())

    return said


def test_the_findings_of_groups(answers, stored):
    odds, at_random = stored("odds_ratios"), Silence.AT_RANDOM.value
    assert "taken for independent" not in answers(odds_ratios=odds)
    assert "for independent, 1 would." in answers(odds_ratios=odds.assign(p_bonferroni=0.01))
    assert "no evidence that any does" not in answers(at_random, odds_ratios=odds)
    clear = odds.assign(p_bonferroni_jackknife=1e-6, p_same_texts=1e-6)
    said = answers(at_random, odds_ratios=clear, signals=pd.DataFrame({"dataset": [NAME]}))
    assert "1 of 1 comparison went beyond chance" in said

    cells = stored("classifiers", GROUPS).assign(gain=0.02, p_gain=np.nan)
    assert "It needs two --seeds or more" in answers(classifiers=cells)
    said = answers(classifiers=cells.assign(p_gain=0.001, seeds=5))
    assert "better beyond chance in 2, and worse in none. On average it changes" in said
    votes = stored("ensemble", GROUPS).assign(ensemble=0.4, p_corrected=0.001, seeds=5)
    assert "better beyond chance in none, and worse in 2." in answers(ensemble=votes)
    assert "accuracy by -10.0 points." in answers(ensemble=votes)


def test_odds_of_an_early_format_get_numbers_and_no_tests(made):
    run = made(GROUPS)
    assert any("Repeat the command" in note for note in Report(run).notes())
    assert not [*Odds(is_main=True).answer(run)]
    (table,) = blocks_of(run, Odds(is_main=True))
    assert table.caption == "The odds of a positive rating, with the other attributes held equal."
    assert [*table.frame] == ["Attribute", "Level", "Against", "Odds ratio"]


def of_groups(run):
    return [block for part in Report(run).sections() for block in part.blocks]


def test_the_sections_and_methods_of_groups(made, stored):
    said = words([*of_groups(run := made(GROUPS, Run)), *Report(run).methods()])
    assert "By side: text-logistic trained on each row's ratings" in said
    assert "grows with the number of raters. Figures are rounded to their uncertainty" in said
    assert ("For each of 1 seed, we split" in said, "jackknife" in said) == (True, False)

    odds, same = stored("odds_ratios"), stored("groups", GROUPS)[["attribute", "level"]]
    of_kinds = odds.drop(columns=["p_same_texts", "nothing_to_tell"]).assign(outcome="a kind")
    tables = {"odds_ratios": odds, "category_odds_ratios": of_kinds}
    tables |= {"coincidence": same.assign(rows=357, coincidence=0.5)}
    tables |= dict.fromkeys(["classifiers", "ensemble", "unalikeability"])
    run = made(GROUPS, Run, manifest={"trials": ()}, **tables)
    said = words([*(blocks := of_groups(run)), *Report(run).methods()])
    assert "The odds of a kind" in said
    assert "jackknife" in said
    assert not any(each in said for each in ("we split", "two ratings of"))
    assert [*next(b for b in blocks if b.name == "coincidence").frame["Ratings"]] == [360, 360]
    assert "The odds" not in words(of_groups(made(GROUPS, odds_ratios=None)))


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        ({"a × x": 10, "a × y": 10, "b × x": 10, "b × y": 10}, 4),
        ({"a × x": 18, "b × y": 18}, 0),  # Two of each group would be singled out.
        ({"a × x": 20, "b × y": 20}, 0),  # Everyone in a is in x.
        ({"a × x": 12, "b × y": 12}, 2),
    ],
)
def test_no_intersection_tells_one_attribute_from_another(cells, shown, made, stored):
    rows = pd.DataFrame({"level": [*"abxy", *cells], "size": [20] * 4 + [*cells.values()]})
    rows["attribute"] = [*"1122", *["(intersection)"] * len(cells)]
    first = stored("ensemble", GROUPS)[:1]
    votes = first.drop(columns=[*rows]).merge(rows, "cross")[[*first]]
    blocks = blocks_of(made(GROUPS, ensemble=votes), Classifiers())
    (table,) = (each for each in blocks if each.name == "ensemble")
    assert (table.frame["Attribute"] == "(intersection)").sum() == shown
    assert ("Intersections are left out" in table.caption) == (shown < len(cells))


def manifest(datasets=(DATASET,), trials=MANIFEST.trials):
    return MANIFEST.model_copy(update={"datasets": datasets, "trials": trials})


def changed(record, **fields):
    return record.model_copy(update=fields)


FAILED = changed(TRIAL, status="failed", reason="It broke.")
SKIPPED = changed(TRIAL, status="skipped", algorithm="kmf", reason="It needs an order.")


def test_provenance_says_what_was_dropped_skipped_and_failed():
    plain = manifest((changed(DATASET, simulated=False, test_ratings=0),))
    (table, *rest), notices = provenance.provenance(plain), provenance.notices(plain)
    assert ("Tested" in table.frame, [*notices]) == (False, [])
    assert words(rest).startswith("No row was dropped.")

    lossy = [changed(DATASET, name=name, dropped={"blank": 2}) for name in "abcd"]
    troubled = manifest((changed(lossy[0], name=NAME),), (FAILED, SKIPPED))
    said = words([*provenance.notices(troubled), *provenance.provenance(troubled)])
    assert said.startswith("Simulated data. A program made these ratings up")
    assert "Failed trials: 1." in said
    assert f"under seed 0. {TITLE}: Dropped 2 (blank)." in said
    assert (
        f"Skipped kmf: It needs an order. Failed: example-mean on {TITLE}, seed 0: It broke" in said
    )
    assert "What is missing or was dropped a (" in words(provenance.provenance(manifest(lossy)))


def test_the_methods_name_the_data_the_models_and_the_makers():
    assert f"we fitted example-mean, bias to 720 individual ratings ({TITLE})" in provenance.setup(MANIFEST)  # fmt: skip
    many = [changed(DATASET, name=name, question=f"{name}?") for name in "abcd"]
    said = provenance.setup(
        manifest(many, (changed(TRIAL, trial_id="outside-1", algorithm="llm"),))
    )
    assert "we fitted no model to 2,880 individual ratings (4 datasets)" in said
    assert "The predictions of llm were made elsewhere." in said
    public = changed(DATASET, name="hs-brexit", in_catalogue=True)
    assert "Labelled by" in words([provenance.references([], [public])])
    assert provenance.titles(manifest(many))["a"] == "a? (simulated)"
    assert provenance.titles(MANIFEST) == {NAME: TITLE}
    assert provenance.span(Scale(1, 5, ((5, "very"),))) == "1 to 5 (very)"
    assert provenance.span(Categories.of("abc")) == str(Categories.of("abc"))


def test_the_terminal_prints_each_kind_of_block(made, capsys, monkeypatch):
    class Stub(Report):
        def answers(self, without):
            yield from (Text("Asked?", "heading"), Text("Answered."), Points(["A point."]))
            yield Quotes("q", "", [Quote("A text.", {"Everyone": {"no": 0, "yes": 1200}})])
            yield Table.of("t", "A caption.", {"Name": "", "Score": ".1f"}, [("x", 0.25)])
            yield Table.of("t", "Of no rows.", {"Name": ""}, [])

    monkeypatch.setattr(terminal, "Report", Stub)
    terminal.Findings(is_verbose=True).print_rest(
        made(kind=Run, manifest={"trials": (TRIAL, FAILED, SKIPPED)})
    )
    out, err = capsys.readouterr()
    assert out.startswith("\nAsked?\nAnswered.\n- A point.\n- A text.\n    Everyone: yes 1,200\n")
    assert ("A caption." in out, "0.2" in out, "Of no rows." in out) == (True, True, False)
    assert "Skipped kmf: It needs an order.\nNote: " in out
    assert "Trials: 1 done, 1 failed, 1 skipped." in out
    assert err.startswith("Failed: example-mean")

    terminal.Findings(is_verbose=True).print_rest(made(kind=Run, manifest={"trials": ()}))
    assert "Trials" not in capsys.readouterr().out
    terminal.print_summary(summary_of(made()))
    assert "Which model predicts best?" in capsys.readouterr().out


def test_classifiers_need_a_trial_of_their_own_and_a_control(made):
    run = made(GROUPS)
    own = manifest_of(run)
    of_groups_only = tuple(trial for trial in own.trials if trial.condition)
    other = changed(own.datasets[0], name="other")
    own = changed(own, trials=of_groups_only, datasets=(*own.datasets, other))
    outputs = Classifiers().conclude(Trials(RunFolder(run.path), own, partial(table_of, run)))
    assert not any(len(output.rows) for output in outputs)


def test_classifiers_say_that_they_ignore_a_given_split():
    ratings = small_panel()
    given = replace(ratings, parts=np.where(ratings.texts.codes % 5, TRAIN, TEST))
    assert [note.words for note in Classifiers().measure(Subject(given))] == [provenance.OWN_SPLIT]
    assert not [*Classifiers().measure(Subject(ratings))]
