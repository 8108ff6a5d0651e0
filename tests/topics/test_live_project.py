"""What a report says of batches, gold and the time spent."""

import json
from dataclasses import replace
from shutil import copytree

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.data.annotations import Annotations, details_of
from perspectivist.data.scale import Scale
from perspectivist.reporting.blocks import Plot, Text
from perspectivist.study.result import manifest_of
from perspectivist.study.subject import Subject
from perspectivist.topics import batches, gold, lists, profiles, reliability
from perspectivist.topics.panels import panels_of
from tests.weekly import weekly


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Two raters collapse in batch 4. From batch 5 the texts are more severe. One rater hurries."""
    rows = weekly("random", each=100)
    later = weekly("stricter", seed=1, each=100).query("batch == 5")
    rows = pd.concat([rows, later.assign(batch=6, item=later["item"] + 9000)], ignore_index=True)
    rows["seconds"] = np.where(rows["annotator"] == "rater-2", 2, 12)
    rows["key"] = rows.groupby("item")["rating"].transform("median").where(rows["batch"] == 1)
    rows.loc[(rows["annotator"] == "rater-3") & (rows["batch"] == 1), "rating"] %= 2
    rows["rating"] = rows["rating"].clip(lower=1)
    return perspectivist.annotators(rows, gold="key", out=tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def history(run):
    (found,) = batches.histories_of(run)
    return found


def with_change(history, kind, **columns):
    is_odd = (history.work["annotator"] == "rater-5") & history.work["batch"].isin(["2", "3"])
    work = history.work.assign(change=np.where(is_odd, kind, ""))
    return replace(
        history, work=work.assign(**{k: np.where(is_odd, *v) for k, v in columns.items()})
    )


def test_the_page_says_who_changed_and_when_and_names_no_id(run):
    page = (run.path / "report.html").read_text()
    assert "show little or no relation to the texts in batch “4”" in page
    assert "since batch “6”, against" in page
    assert "That is over all the batches together" in page
    assert "Under a third of that: 1 of 8 annotators" in page
    assert "Clearly far below that, or below chance: 1 of 8" in page
    assert "rater-" not in page


def test_the_tables_have_the_promised_columns(run):
    people = run.annotator_profiles.set_index("annotator")
    assert people.loc["rater-0", "changed"] == "4"
    assert people.loc["rater-2", "median_seconds"] == 2
    assert people["gold_items"].sum() == len(pd.read_parquet(run.path / "gold_answers.parquet"))
    work = pd.read_parquet(run.path / "annotator_batches.parquet")
    assert work["ratings"].sum() == people["ratings"].sum()
    assert [*pd.read_parquet(run.path / "batch_summary.parquet")["batch"]] == [*"123456"]


def test_measuring_a_folder_again_loses_none_of_it(run, tmp_path):
    folder = copytree(run.path, tmp_path / "run")
    manifest = json.loads((folder / "manifest.json").read_text())
    # As if a later release had a table that this one lacks.
    manifest["outputs"].remove("panel_shifts")
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / "panel_shifts.parquet").unlink()
    perspectivist.report(folder)
    for name in ("annotator_profiles", "annotator_batches", "gold_answers", "rating_details"):
        again, before = (pd.read_parquet(each / f"{name}.parquet") for each in (folder, run.path))
        pd.testing.assert_frame_equal(again, before, check_categorical=False, check_dtype=False)
    assert len(pd.read_parquet(folder / "panel_shifts.parquet"))


def test_each_kind_of_change_has_its_evidence(history):
    def evidence(changed):
        (row,) = batches.changes_in(changed)
        return row["evidence"]

    assert evidence(with_change(history, "constant")).startswith(
        "kept to one answer in 2 batches from batch “2” to batch “3” ("
    )
    assert "was 0.10, against 0.70" in evidence(
        with_change(history, "looser", correlation=(0.1, 0.7))
    )
    higher = with_change(history, "higher", leaning=(0.5, 0.1))
    assert evidence(higher).startswith("rated 0.40 higher in 2 batches")
    yes_or_no = replace(history.panel, scale=Scale(0, 1), row={"level": "nominal"})
    assert "“1” 40 percentage points more often" in evidence(replace(higher, panel=yes_or_no))


def test_batches_are_called_by_their_unit(history):
    units = [replace(history, summary=history.summary.assign(unit=u)) for u in ("day", "week")]
    assert [each.during(["2026-01-05"]) for each in units] == [
        "on 2026-01-05",
        "in the week of 2026-01-05",
    ]


def test_people_are_counted_once_and_the_unknown_are_named_as_such(history):
    steady = replace(history, work=history.work.assign(change=""))
    assert batches.of_people([steady]).startswith("No clear change shows for any of the 8 ")
    assert batches.of_people([history, history])[:12] == batches.of_people([history])[:12]
    unknown = history.work["correlation"].mask(history.work["annotator"] == "rater-7")
    some = replace(history, work=history.work.assign(correlation=unknown))
    assert batches.of_people([some]).endswith(
        "Another 1 have too few shared ratings in a second batch."
    )
    nobody = replace(history, work=history.work.assign(correlation=np.nan))
    assert batches.of_people([nobody]).startswith("The ratings cannot tell.")
    everyone = replace(history, work=history.work.assign(change="constant"))
    assert batches._points([everyone], True)[-1].startswith("3 more are in the report")


def test_the_panels_shifts_are_worded(history):
    def words(histories=1, **columns):
        shifts = history.shifts[-1:].assign(inside=0.5, outside=0.25, **columns)
        return batches.of_panels([replace(history, shifts=shifts)] * histories, histories > 1)

    assert "The mean rating is 0.50 since batch “6”, against 0.25 before." in words()
    assert "The share of “yes” is 50% since" in words(label="yes")
    assert "Agreement (α) is 0.50 in batch “6”, against 0.25 in the other batches" in words(
        what="agreement", lasts=False
    )
    assert "The report has all 4 questions that changed." in words(4)
    steady = replace(history, shifts=history.shifts[:0])
    assert "in its agreement or its level" in batches.of_panels([steady], False)
    unshared = replace(steady, summary=history.summary.assign(alpha_sound_low=np.nan))
    assert "too few shared texts" in batches.of_panels([unshared], False)


def test_only_what_is_known_is_drawn(history):
    def plots(histories):
        return sum(isinstance(block, Plot) for block in batches._blocks(histories))

    unknown = replace(
        history, summary=history.summary.assign(alpha_low=np.nan), work=history.work[:0]
    )
    assert [plots([history]), plots([unknown]), plots([history] * 4)] == [1, 0, 0]
    many = replace(history.panel, people=pd.concat([history.panel.people] * 2))
    assert "the 15 of 16 who are most surely low" in next(reliability.figures([many])).caption


def test_gold_is_worded(run):
    answers, people = pd.read_parquet(run.path / "gold_answers.parquet"), run.annotator_profiles
    low = people.assign(gold_fails=False, gold_accuracy=0.2)
    assert "None of the 8 who answered any" in gold.in_words(answers, low)
    assert gold.in_words(answers, low).endswith("coded as the ratings are.")
    points = gold.failures(people.assign(gold_fails=True), is_named=True)
    assert (len(points), points[-1][:6], ", on “" in points[0]) == (6, "3 more", True)
    words = profiles.in_words(panels_of(run)).set_index("annotator")["leaning_words"]
    assert words["rater-3"].startswith("often wrong (")


def test_pace_needs_times_and_names_only_the_hurried(run):
    people = run.annotator_profiles
    assert reliability.pace(people.assign(median_seconds=np.nan)) == ""
    assert reliability.pace(people.assign(median_seconds=9.0)) == (
        "A typical annotator takes 9 seconds for a rating. Nobody with 10 ratings takes under a "
        "third of that."
    )


def test_a_steady_project_with_sound_raters_names_nobody(run, history, monkeypatch):
    steady = replace(history, work=history.work.assign(change=""))
    monkeypatch.setattr(batches, "histories_of", lambda _: [steady])
    monkeypatch.setattr(gold, "failures", lambda *_, **__: [])
    blocks = [*batches.Batches().answer(run), *gold.GoldAnswers().answer(run)]
    assert {type(block) for block in blocks} == {Text}


def test_positions_in_a_row_have_no_work_and_one_batch_has_no_shift():
    given = perspectivist.read(weekly("steady", each=10))
    details = details_of(given, given)
    alone = replace(details.batches, codes=np.zeros(len(given), int))
    ratings = replace(
        given,
        origin=given.origin.model_copy(update={"positional": True}),
        annotations=Annotations(given, details=replace(details, batches=alone)),
    )
    assert [each.schema.name for each in batches.Batches().measure(Subject(ratings))] == [
        "batch_summary"
    ]


def test_the_texts_of_several_sources_say_which_is_theirs(run, monkeypatch):
    manifest = manifest_of(run)
    other = manifest.datasets[0].model_copy(update={"name": "other", "family": "other"})
    both = manifest.model_copy(update={"datasets": (*manifest.datasets, other)})
    assert "source" not in lists.texts_to_send_back(run)
    monkeypatch.setattr(lists, "manifest_of", lambda _: both)
    assert "source" in lists.texts_to_send_back(run)
