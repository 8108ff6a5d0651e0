"""What a report says to do, and the answers that it opens from a name."""

import json
import re
from dataclasses import replace
from shutil import copytree
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from dashboards.report import sections_of
from perspectivist.cli.findings import Findings
from perspectivist.io.files import write_frame
from perspectivist.reporting.blocks import Actions, Answers, Headlines, Plot, Text
from perspectivist.study.report import Report
from perspectivist.study.result import summary_of
from perspectivist.testing import simulate_project
from perspectivist.topics import (
    agreement,
    contested,
    evidence,
    factions,
    flags,
    gold,
    group_errors,
    profiles,
)
from perspectivist.topics.panels import panels_of
from tests.panels import small_panel
from tests.weekly import weekly


def screen(run):
    return {type(block): block for block in sections_of(run, real_names=True)[0][0].blocks}


def actions(run):
    return {each.title: each for each in screen(run)[Actions].actions}


def edited(run, folder, **changes):
    copytree(run.path, folder)
    for name, change in changes.items():
        write_frame(folder / f"{name}.parquet", change(pd.read_parquet(folder / f"{name}.parquet")))
    return perspectivist.open_run(folder)


@pytest.fixture(scope="module")
def rows():
    """Two raters hold another view, one collapses in batch 4, and batch 5 is more severe."""
    rows = weekly("minority", per_text=6, each=90)
    is_odd = (rows["annotator"] == "rater-7") & (rows["batch"] == 4)
    rows.loc[is_odd, "rating"] = 3
    return rows.assign(rating=(rows["rating"] + (rows["batch"] == 5)).clip(upper=5))


@pytest.fixture(scope="module")
def run(rows, tmp_path_factory):
    return perspectivist.annotators(rows, out=tmp_path_factory.mktemp("first") / "run")


@pytest.fixture(scope="module")
def questions(rows, tmp_path_factory):
    """Four questions on the same texts, and a fifth that nobody ticked."""
    rows = rows.assign(**dict.fromkeys(["q1", "q2", "q3", "q4"], rows["rating"]), q5=1)
    out = tmp_path_factory.mktemp("questions") / "run"
    return perspectivist.annotators(rows, rating="q*", scale="1:5", out=out)


def test_the_most_urgent_five_come_first_and_each_has_its_evidence(run):
    found = actions(run)
    assert [(title.split()[0], each.evidence) for title, each in found.items()][:3] == [
        ("Review", "batches"),
        ("Find", "batches"),
        ("Decide", "factions"),
    ]
    assert len(found) == 5
    assert "rater-7 (changed in batch “4”)" in next(iter(found.values())).words
    assert {each.evidence for each in found.values()} <= {s.key for s in sections_of(run)[0]}
    figures = {each.name: each.figure for each in screen(run)[Headlines].headlines}
    assert figures["Factions"] == "2"
    assert (
        figures["Agreement (α)"]
        == f"{pd.read_parquet(run.path / 'panels.parquet')['alpha'][0]:.2f}"
    )
    assert {*screen(run)[Plot].chart.kinds.dropna()} >= {"To review", "Faction 1"}


def test_a_name_opens_all_that_a_finding_rests_on_with_votes_by_faction(rows, run):
    page = (run.path / "report.html").read_text()
    name = run.annotator_profiles.set_index("annotator")["pseudonym"]["rater-7"]
    data = json.loads(re.search(r"</template>\n<script[^>]*>(.*?)</script>", page)[1])
    theirs = dict(data["people"])[name]
    own = rows.query("annotator == 'rater-7' and batch == 4")
    assert theirs["findings"][0].startswith("Kept to one answer in batch “4”")
    assert theirs["parts"][0][::2] == [
        f"All {len(own)} answers that the findings rest on.",
        len(own),
    ]
    assert f'<bdi class="person">{name}</bdi> (changed' in page
    shown = pd.read_csv(run.path / "tables/annotators-texts.csv")
    assert shown["Annotator"].is_monotonic_increasing
    behind = shown[(shown["Annotator"] == name) & shown["Part"].str.startswith("All")]
    assert {*behind["Item"]} == {*own["item"]}
    assert behind["The others"].str.contains("Faction 2: ").any()
    assert not re.search(r"[Ff]action \d\.0|\d\.0 \(\d+%\)", page)


def test_a_full_page_keeps_those_with_findings_on_every_question(questions, monkeypatch):
    monkeypatch.setattr(evidence, "_BYTES_OF_A_PAGE", 30_000)
    (section,) = evidence.OwnAnswers().sections(questions)
    (block,) = section.blocks
    shown = block.table.frame
    assert {*shown["Question"][shown["Annotator"] == "rater-7"]} >= {"q1", "q2", "q3", "q4"}
    assert f"answers of {shown['Annotator'].nunique()} of the 8 annotators" in block.table.caption
    assert shown["Annotator"].nunique() < 8
    assert shown["Part"].str.contains(r"on the \d of their 5 questions that fit here").any()
    assert block.findings.frame["Finding"].str.match(r"q\d: ").all()
    assert evidence.caption("control", 1, 1) == "The one answer to control tasks."


def test_with_many_questions_people_count_once_and_no_section_vanishes(run, questions):
    found = actions(questions)
    assert "rater-7 (changed in batch “4”)" in next(iter(found.values())).words
    assert "On “q1”, the" in found["Find out what changed for the whole panel"].words
    assert "“q1”, “q2” and 2 more, of 4" in found["Decide whose view the labels should hold"].words
    assert "on 4 of 4 questions" in found["Do not train on single ratings"].words
    assert [*found][-1] == "Check that the right column was read"
    assert screen(questions)[Plot].chart.labels == ["q1", "q2", "q3", "q4"]
    keys = [{each.key for each in sections_of(each)[0]} for each in (run, questions)]
    assert keys[0] <= keys[1]


def test_of_many_questions_the_picture_has_the_lowest(questions, monkeypatch):
    monkeypatch.setattr(agreement, "_MOST_ON_THE_FIRST_SCREEN", 2)
    assert agreement.LabelQuality().picture(questions).caption.endswith("the lowest 2 of 4.")


def test_over_several_datasets_those_served_worse_are_counted_once_in_each(tmp_path):
    rows = small_panel().to_pandas().assign(again=lambda t: 6 - t["rating"])
    run = perspectivist.run(rows, rating=["rating", "again"], out=tmp_path, algorithms="user-mean")
    served = screen(run)[Headlines].headlines[-1]
    assert (served.figure[-6:], served.detail) == (" of 60", "annotator–dataset pairs")


def test_where_there_is_nothing_to_tell_that_comes_first(tmp_path):
    rows = pd.DataFrame({"text": [f"t{n}" for n in range(40)], "annotator": [*"ab"] * 20})
    rows = rows.assign(rating=[*"xxyy"] * 10, key=[*"xxyy"] * 10)
    run = perspectivist.annotators(rows, gold="key", out=tmp_path)
    assert screen(run)[Actions].actions[0].words.startswith("Apart from the gold, there is nothing")
    assert [*actions(run)] == ["Have some texts rated by several people"]
    assert "choosing “x” or “y”" in screen(run)[Text].words
    assert {Headlines, Plot}.isdisjoint(screen(run))


def test_rarer_findings_have_their_actions(run, questions, tmp_path, monkeypatch):
    run = edited(
        run,
        tmp_path / "run",
        panels=lambda t: t.assign(are_opposed=True, unclear=500, unclear_by_chance=100.0),
        annotator_profiles=lambda t: t.assign(
            gold_items=20, gold_accuracy=0.2, gold_low=0.1, gold_high=0.4, gold_fails=False
        ),
    )
    (unclear,) = contested.ContestedTexts().actions(run)
    assert "500 times, some 400 more than chance" in unclear.words
    assert next(factions.Factions().actions(run)).title.endswith("read the scale backwards")
    assert next(iter(actions(run))) == "Check that the gold is coded as the ratings are"
    failing = gold._checked(run).assign(gold_fails=True)
    monkeypatch.setattr(gold, "_checked", lambda _: failing)
    (section,) = gold.GoldAnswers().sections(run)
    assert section.blocks[0].table.frame["Evidence"][0].startswith("Right on 20% of 20")
    assert "Question" in next(gold.GoldAnswers().sections(questions)).blocks[0].table.frame


def test_a_leaning_that_is_not_claimed_says_why(run):
    (panel,) = panels_of(run)
    people = panel.people[:3].assign(
        leans="",
        leaning=[0.02, 0.8, 0.8],
        leaning_low=[0.01, 0.01, -0.1],
        leaning_high=1.6,
        flag="none",
    )
    words = profiles.in_words([replace(panel, people=people)])["leaning_words"]
    assert [each.partition(" (")[0] for each in words] == [
        "too small to count",
        "could be chance, among so many",
        "no clear leaning",
    ]


def test_time_spent_that_gives_a_group_away_withholds_figures_picture_and_answers(tmp_path):
    rows = weekly("steady", raters=24, each=12).drop(columns="batch")
    is_slow = rows["annotator"].str[6:].astype(int) < 12
    rows = rows.assign(team=np.where(is_slow, "abroad", "home"), seconds=np.where(is_slow, 30, 9))
    options = {"attribute": "team", "algorithms": "bias", "split": "paper"}
    run = perspectivist.run(rows, out=tmp_path, **options)
    blocks = [block for section in sections_of(run)[0] for block in section.blocks]
    assert "would give away people's 'team'" in Report(run).warnings()[0]
    assert "Seconds" not in pd.read_csv(tmp_path / "tables/annotators.csv")
    assert not any(isinstance(block, Answers) for block in blocks)
    assert not (tmp_path / "figures/overview.svg").exists()


def test_the_models_add_their_own(tmp_path, monkeypatch):
    run = perspectivist.run(small_panel(), out=tmp_path, algorithms="mean,bias", focus="user-mean")
    found = actions(run)
    assert found["Prefer “bias” to “user-mean”"].words.startswith("“user-mean” ranks")
    assert screen(run)[Plot].chart.values.index[0] == "bias"
    summary = summary_of(run)
    groups = SimpleNamespace(worse=[SimpleNamespace(attribute="team", level="b")] * 2)
    worse = summary.model_copy(update={"groups": groups})
    monkeypatch.setattr(group_errors, "summary_of", lambda _: worse)
    (action,) = group_errors.GroupErrors().actions(run)
    assert (action.title.split()[2], action.words[-13:]) == ("1", "for team = b.")


def test_a_preference_is_shown_under_its_own_id_as_its_rater_saw_it(tmp_path):
    project = simulate_project("swapped-pairs")
    rows, (first, second) = project.table, project.read()[0].as_written.sides
    run = perspectivist.annotators(rows, out=tmp_path / "run", real_names=True, **project.options)
    who = rows["annotator"].iloc[0]
    perspectivist.report(run, person=who, share=tmp_path / "own")
    shown = pd.read_csv(run.path / "tables/annotators-texts.csv")
    own = pd.read_csv(tmp_path / "own/tables/sample-1.csv")
    columns = ["Item", f"Text: {first}", "Answer", "The others"]
    assert own[columns].equals(shown.loc[shown["Annotator"] == who, columns].reset_index(drop=True))
    given = shown.merge(rows, left_on=["Item", "Annotator"], right_on=["item", "annotator"])
    assert len(given) == len(shown)
    assert given["Answer"].tolist() == given["winner"].tolist()
    for side in (first, second):
        assert given[f"Text: {side}"].tolist() == given[side].tolist()
    assert {*pd.read_csv(run.path / "lists/texts-to-send-back.csv")["item"]} <= {*rows["item"]}


def test_agreement_is_told_and_acted_on_without_the_flagged(run, tmp_path):
    def flagged(people):
        return people.assign(flag=["constant", *["none"] * 7], has_company=True, faction=None)

    figures = {"alpha": 0.3, "ci_low": 0.2, "ci_high": 0.4, "alpha_unflagged": 0.7}
    run = edited(
        run, tmp_path / "run", panels=lambda t: t.assign(**figures), annotator_profiles=flagged
    )
    details = {each.name: each.detail for each in screen(run)[Headlines].headlines}
    assert details["Agreement (α)"].endswith("; 0.70 without the flagged")
    assert details["Texts agreed on"].endswith("near answers count; without the flagged")
    assert actions(run)["Take the labels"].words.startswith("A single rating may not be dependable")
    assert details["Factions"] == "too faint to place anyone"
    assert "signs of a division" in factions.of_one(*panels_of(run))
    (spared,) = flags.with_company(panels_of(run))
    assert "and 2 more. That may be a view" in spared.words


def test_the_hint_keeps_real_names_and_sharing_prints_nothing(run, cli, capsys, tmp_path):
    Findings().print_rest(run, real_names=True)
    assert "--verbose --real-names" in capsys.readouterr().out
    assert cli("report", run.path, "--verbose", "--share", tmp_path).status == 2
