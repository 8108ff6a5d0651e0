"""A judge's mistakes: their kinds, their texts and their place on the page."""

import json
import re
import shutil
from io import StringIO

import numpy as np
import pandas as pd
import pytest

import perspectivist
from dashboards import cases as embedding
from dashboards.report import sections_of
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import from_columns
from perspectivist.data.scale import Scale
from perspectivist.measures.judges.answers import OneAnswerEach
from perspectivist.measures.judges.bench import Bench
from perspectivist.measures.judges.mistakes import Outcomes
from perspectivist.measures.judges.quoted import fields_as_written, own_ids
from perspectivist.measures.judges.reference import Reference
from perspectivist.reporting.blocks import Cases, Roster, Table, Text
from perspectivist.runs.tables.mistakes import TABLES
from perspectivist.topics.mistakes import Mistakes, exhibits, wording
from perspectivist.topics.mistakes.tallies import Tally

CODE = "    if x:\n\t\treturn 1\n\n    return  2"
HOSTILE = '=</script><img src=x onerror="alert(1)">'
# Three people's votes on a pair, a judge's answer, and how many such pairs there are.
PAIRS = [
    ("left left left", "left", 6),
    ("right right right", "right", 6),
    ("tie tie left", "left", 2),
    ("tie tie tie", "left", 7),
    ("left left right", "right", 1),
    ("left tie right", "left", 2),
    ("right right right", "", 1),
    ("left left left", "I cannot say.", 2),
]


def judged_pairs(out):
    listed = [(votes.split(), answer) for votes, answer, times in PAIRS for _ in range(times)]
    humans, judges = [], []
    for number, (votes, answer) in enumerate(listed):
        item = f"alice-{number}" if number == 14 else f"p{number:02}"
        text = {"id": item, "prompt": f"Task {number}", "left": f"\n{CODE}\n", "right": HOSTILE}
        for who, vote in zip(("alice", "bobby", "carol"), votes, strict=True):
            humans.append(text | {"worker": who, "winner": vote})
        judges.append({"id": item, "judge": "new", "winner": answer})
        judges.append({"id": item, "judge": "broken", "winner": "Error 429" if number else ""})
    perspectivist.judge(pd.DataFrame(humans), pd.DataFrame(judges), out=out)
    return perspectivist.open_run(out)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dashboards.page.rendered", lambda _: {"svg": b""})
        return judged_pairs(tmp_path_factory.mktemp("pairs"))


def stored(run, name, judge="new"):
    return pd.read_parquet(run.path / f"{name}.parquet").query("judge == @judge")


def blocks_of(run, kind):
    (section,) = (each for each in sections_of(run)[0] if each.key == "mistakes")
    return [block for block in section.blocks if isinstance(block, kind)]


def outcomes(scale, votes, answers):
    """Those of a judge on texts with these votes, on an ordered scale."""
    rows = [(f"t{n:02}", f"r{r}", v) for n, own in enumerate(votes) for r, v in enumerate(own)]
    ratings = from_columns(*zip(*rows, strict=True), scale, Origin(name="made", family="made"))
    judge, written = np.array(answers, float), np.array([*map(str, answers)], object)
    given = OneAnswerEach(judge, np.isfinite(judge), written, {"answered": 1})
    return Outcomes(Reference(Bench(ratings, "neg_rmse")), given)


def test_each_text_has_one_outcome_and_the_other_tables_agree(run):
    counts = stored(run, "judge_outcomes").fillna("").set_index(["kind", "panel", "answer"])
    assert counts[["texts", "overruled"]].T.to_dict("list") == {
        ("differs", "tie", "left"): [9, 7],
        ("differs", "left", "right"): [1, 0],
        ("agrees", "left", "left"): [6, 0],
        ("agrees", "right", "right"): [6, 0],
        ("split", "", ""): [2, 0],
        ("missing", "", ""): [1, 0],
        ("unreadable", "", ""): [2, 2],
    }
    cells = stored(run, "judge_confusion").query("texts > 0").set_index(["panel", "answer"])
    own = counts.loc[["differs", "agrees"]].droplevel("kind")
    assert own["texts"].to_dict() == cells["texts"].to_dict()
    mistakes = stored(run, "judge_mistakes")
    assert {*mistakes.query("overruled")["item"]} == {*stored(run, "judge_overruled")["item"]}
    assert mistakes["id"].tolist()[6:12] == ["p20", "p25", "p26", "p12", "p13", "p21"]
    assert json.loads(mistakes["votes"].iloc[9]) == {"left": 1, "tie": 2}
    assert {*mistakes.query("kind == 'unreadable'")["written"]} == {"I cannot say."}


def test_a_judge_without_a_readable_answer_shows_what_it_wrote(run):
    counts = stored(run, "judge_mistakes", "broken").value_counts(["kind", "written"])
    assert counts.to_dict() == {("unreadable", "Error 429"): 26, ("missing", ""): 1}


def test_the_answer_and_the_action_name_the_commonest_kind(run):
    _, answer = Mistakes().answer(run)
    assert answer.words == (
        "new parts from the humans on 13 of 27 texts. Most often people say 'tie' and it says "
        "'left' (9 texts). It overrules a united panel on 9 texts. Not counted: 2 texts on which "
        "the panel is split."
    )
    (action,) = Mistakes().actions(run)
    assert (action.title, action.evidence) == ("Tell new when people say 'tie'", "mistakes")
    kinds, compared = blocks_of(run, Table)
    assert kinds.cells()[:2] == [["tie → left", "9", "100%", "7"], ["Unreadable", "2", "7%", "2"]]
    assert compared.cells()[:2] == [["tie → left", "9", "0"], ["Unreadable", "2", "26"]]


def test_the_sheet_has_every_mistake_as_text_and_names_nobody(run):
    sheet = (run.path / "tables" / "judge-mistakes.csv").read_text("utf-8-sig")
    rows = pd.read_csv(StringIO(sheet))
    assert rows["Judge"].tolist() == ["new"] * 13 + ["broken"] * 27
    assert ({*rows["left"]}, {*rows["right"]}) == ({CODE}, {f"'{HOSTILE}"})
    assert rows.iloc[0][["Item", "Votes", "prompt"]].tolist() == [
        "(an annotator)-14",
        "tie ×3",
        "Task 14",
    ]
    page = (run.path / "report.html").read_text()
    section = re.search(r'<section id="mistakes">.*?</section>', page, re.DOTALL)[0]
    assert CODE in section
    assert "alice" not in section
    assert "<img" not in section


def test_a_shared_report_keeps_the_counts_and_none_of_the_texts(run, tmp_path):
    page = perspectivist.report(run, share=tmp_path).read_text()
    assert "tie → left" in page
    assert "only in the full report" in page
    assert 'class="cases"' not in page
    assert not (tmp_path / "tables" / "judge-mistakes.csv").exists()


def test_a_folder_without_these_tables_shows_whom_it_overruled(run, tmp_path):
    folder = shutil.copytree(run.path, tmp_path / "earlier")
    manifest = json.loads((folder / "manifest.json").read_text())
    for table in TABLES:
        manifest["outputs"].remove(table.name)
        (folder / f"{table.name}.parquet").unlink()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert "Run <code>perspectivist judge</code> again" in perspectivist.report(folder).read_text()
    earlier = perspectivist.open_run(folder)
    (cases,) = blocks_of(earlier, Cases)
    assert cases.table.frame["Kind"].tolist()[:7] == ["tie → left"] * 7
    assert cases.table.frame["Item"].iloc[1] == "p15"
    assert [*Mistakes().actions(earlier)] == [*Mistakes().answer(earlier)] == []
    assert [*exhibits._of_earlier_release(earlier, "a question without any", [], "")] == []


@pytest.mark.usefixtures("_no_page")
def test_each_question_has_its_own_mistakes_with_one_rater_a_text(tmp_path):
    grades = np.arange(50) % 5 + 1
    humans = pd.DataFrame({"item": np.arange(50), "annotator": ["ann", "bob"] * 25})
    judges = pd.DataFrame({"item": np.arange(50), "judge": "gpt"})
    perspectivist.judge(
        pd.concat(humans.assign(question=name, rating=grades) for name in ("style", "truth")),
        pd.concat(
            [
                judges.assign(question="style", rating=grades),
                judges.assign(question="truth", rating=np.arange(50) // 10 + 1),
            ]
        ),
        out=tmp_path,
        question="question",
    )
    run = perspectivist.open_run(tmp_path)
    (cases,), (kinds,) = blocks_of(run, Cases), blocks_of(run, Roster)
    assert (cases.table.name, len(cases.table.frame)) == ("judge-mistakes-2", 40)
    assert len(kinds.table.frame) == 20
    assert cases.table.frame[["Kind", "Item", "Votes"]].iloc[0].tolist() == ["5 → 1", "4", "5"]
    assert "have no wording" in embedding.embedded_cases(cases, 10_000).note
    headings = [text.words for text in blocks_of(run, Text) if text.tone == "heading"]
    assert [heading.rpartition("/")[2] for heading in headings] == ["style", "truth"]
    assert "gpt parts from the humans on none of 50 texts." in [*Mistakes().answer(run)][1].words
    assert "truth', people say" in next(Mistakes().actions(run)).words


def test_the_kinds_on_an_ordered_scale():
    votes = [(4, 4, 5, 5), (4, 4, 5, 5), (2, 2, 5), (2, 2, 5), (1, 1, 1), (3, 3, 3), (3, 3, 3)]
    found = outcomes(Scale(1, 5), votes, [1, 4, 3, 3, 4, 3.4, 9])
    mistakes = found.mistakes()
    assert mistakes["kind"].to_dict() == {
        0: "far from all",
        4: "differs",
        2: "differs",
        3: "differs",
        6: "off the scale",
    }
    assert mistakes["gap"].dropna().tolist() == [3.5 / 4, 3 / 4, 0, 0]
    tally = Tally("gpt", "", found.counts())
    assert wording.summary(tally).startswith(
        "gpt parts from the humans on 5 of 7 texts. On 2 of those it is close to their mean. "
        "Close ones aside, most often people say '1' and it says '4' (1 text)."
    )
    assert exhibits._kinds(tally, "").cells()[-1] == ["2 → 3", "2", "100%", "0", "2"]


def test_a_continuous_scale_is_cut_into_bands_and_a_near_miss_is_told_apart():
    found = outcomes(Scale(0, 100), [(59.5,), (10.25,), (85.1,)], [61, 95, 99])
    assert found.mistakes()[["panel", "answer"]].to_numpy().tolist() == [
        ["0 to 20", "80 to 100"],
        ["40 to 60", "60 to 80"],
    ]
    assert Tally("gpt", "", found.counts()).close == 1


@pytest.mark.parametrize(
    ("standing", "answer"),
    [
        ({"missed": np.nan, "short_of": None}, "1"),
        ({"missed": "2"}, "2"),
        ({"short_of": "2", "short_in": "recall"}, "2"),
        ({"short_of": "1", "short_in": "precision"}, "2"),
    ],
)
def test_the_prompt_is_mended_first_where_it_blocks_a_yes(standing, answer):
    counts = outcomes(Scale(1, 3), [(1,)] * 5 + [(2,)] * 2, [3] * 5 + [1] * 2).counts()
    title, _ = wording.action(Tally("gpt", "", counts, standing))
    assert title == f"Tell gpt when people say '{answer}'"


def test_of_many_questions_the_worst_are_told_and_silence_has_its_own_remedy():
    def tally(missing):
        answers = [np.nan] * missing + [1] * (5 - missing)
        return Tally("gpt", f"q{missing}", outcomes(Scale(1, 5), [(1,)] * 5, answers).counts())

    said = wording.answer([*map(tally, range(5))])
    assert re.findall(r"q\d", said) == ["q4", "q3", "q2"]
    assert said.endswith("The report also has 2 other questions.")
    assert wording.action(tally(2))[0] == "Get gpt to answer every text"


@pytest.mark.parametrize("ids", [None, ["x", "x", "x"], ["x", "y", "y"]])
def test_indentation_follows_its_side_when_a_pair_was_shown_both_ways(ids):
    rows = pd.DataFrame(
        {
            "left": ["  z = 1\r\n  y", "a = 2", "a = 2"],
            "right": ["a = 2", "  z = 1\r\n  y", "  z = 1\r\n  y"],
            "worker": ["ann", "bob", "cat"],
            "winner": ["left", "right", "tie"],
        }
    )
    ratings = perspectivist.read(rows.assign(id=ids) if ids else rows)
    texts = np.arange(ratings.texts.count)
    fields = fields_as_written(ratings, texts)
    assert {*fields["words"]} == {"  z = 1\n  y", "a = 2"}
    assert {*zip(fields["field"], fields["side"], strict=True)} == {("left", 1), ("right", 2)}
    assert ", ".join(own_ids(ratings, texts)) == ", ".join(sorted({*(ids or ())}))


def test_a_page_holds_the_starkest_of_each_kind_and_says_what_it_leaves_out(monkeypatch):
    kinds = ["common"] * 5000 + ["rare"] * 3
    frame = pd.DataFrame({"Judge": "gpt", "Kind": kinds, "Item": [*map(str, range(5003))]})
    frame = frame.assign(**dict.fromkeys(["Votes", "Answer", "As written"], ""), united=False)
    fields = pd.DataFrame({"Kind": frame["Item"] + "<é" * 50})
    fields.iloc[0] = "long" * 2000
    cases = Cases(Table("all", "", frame), fields)
    embedded = embedding.embedded_cases(cases, 50_000)
    assert 45_000 < len(embedded.data.encode()) < 50_500
    data = json.loads(embedded.data)
    items = [int(data["words"][row[3]]) for row in data["rows"]]
    assert items == [*range(len(items) - 3), 5000, 5001, 5002]
    assert embedded.note.startswith(f"This page holds {len(items)} of the 5,003")
    assert data["totals"] == [["gpt", 5003, [["common", 5000], ["rare", 3]]]]
    assert embedded.examples[0].fields[0][1].endswith("[and 2,000 more characters]")
    assert embedding.sheet_of(cases)["Kind (text)"].equals(fields["Kind"])
    monkeypatch.setattr(embedding, "_LONGEST_WORDINGS", 1000)
    assert embedding.sheet_of(cases).equals(frame)
    assert "too long" in embedding.embedded_cases(cases, 1000).note
