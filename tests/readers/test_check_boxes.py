"""An answer with nothing ticked is a no to every option, in each form that it is exported in."""

import json
import zipfile

import pandas as pd
import pytest

from perspectivist import InputError
from tests.conftest import shared_folder
from tests.readers.conftest import Read, jsonl

TICKED = {
    ("a", "x"): ["hate", "spam"], ("a", "y"): ["hate"],
    ("b", "x"): [], ("b", "y"): ["spam"],
    ("c", "x"): [], ("c", "y"): [],
}  # fmt: skip
EXPECTED = {
    option: [(text, who, int(option in ticked)) for (text, who), ticked in TICKED.items()]
    for option in ("hate", "spam")
}


def long(join=";".join):
    rows = [(text, who, join(ticked)) for (text, who), ticked in TICKED.items()]
    return pd.DataFrame(rows, columns=["text", "annotator", "label"])


def csv(table):
    return table.to_csv(index=False)


def label_studio():
    def result(ticked):
        return [{"from_name": "kind", "value": {"choices": ticked}}] if ticked else []

    return [
        {
            "data": {"text": text},
            "annotations": [{"completed_by": w, "result": result(TICKED[text, w])} for w in "xy"],
        }
        for text in "abc"
    ]


def label_studio_csv():
    table = long(lambda ticked: json.dumps({"choices": ticked}) if ticked[1:] else "".join(ticked))
    return csv(table.assign(annotation_id=range(6), lead_time=1, id=[1, 1, 2, 2, 3, 3]))


def prodigy(ids):
    options = [{"id": ids[name], "text": name} for name in ids]
    return jsonl(*(
        {"text": text, "_input_hash": 1, "_annotator_id": who, "answer": "accept", "options": options,
         "accept": [ids[each] for each in ticked]}
        for (text, who), ticked in TICKED.items()
    ))  # fmt: skip


def argilla():
    return [
        {
            "fields": {"text": text},
            "responses": {"kind": [{"user_id": w, "value": TICKED[text, w]} for w in "xy"]},
        }
        for text in "abc"
    ]


def mturk(answers):
    rows = long().rename(columns={"text": "Input.text", "annotator": "WorkerId"})
    return csv(rows.assign(HITId=rows["Input.text"], **answers).drop(columns="label"))


def potato():
    table = long().rename(columns={"annotator": "user", "text": "displayed_text"})
    boxes = {f"kind:::{n}": ["true" if n in t else "" for t in TICKED.values()] for n in EXPECTED}
    return csv(table.assign(instance_id=table["displayed_text"], **boxes).drop(columns="label"))


def by_person(join):
    return long(join).pivot(index="annotator", columns="text", values="label")


def google_forms():
    table = by_person(", ".join).add_prefix("Which apply? [").add_suffix("]")
    return csv(table.rename_axis("Email Address").reset_index().assign(Timestamp="1/1/2020"))


def qualtrics(nothing):
    rows = by_person(lambda ticked: ",".join(ticked) or nothing)
    lines = [
        ["ResponseId", "Q1_1", "Q1_2", "Q1_3"],
        ["Response ID", *rows],
        *rows.reset_index().to_numpy(),
    ]
    return pd.DataFrame(lines).to_csv(index=False, header=False)


FORMS = {
    "blank": csv(long()),
    "empty list": csv(long(json.dumps)),
    "slips of spelling": csv(long()).replace("hate;spam", "Hate.; spam"),
    "a line each": csv(long("\n".join)),
    "Label Studio": label_studio(),
    "Label Studio's CSV": label_studio_csv(),
    "Prodigy": prodigy({"hate": "hate", "spam": "spam"}),
    "Prodigy's numbered options": prodigy({"hate": 1, "spam": 2}),
    "Argilla": argilla(),
    "MTurk": mturk({"Answer.kind": long("|".join)["label"]}),
    "MTurk's braces": mturk({"Answer.kind": long(lambda t: "|".join(t) or "{}")["label"]}),
    "MTurk's columns": mturk(
        {f"Answer.kind.{n}": [n in t for t in TICKED.values()] for n in EXPECTED}
    ),
    "Potato": potato(),
    "Google Forms": google_forms(),
    "Qualtrics": qualtrics("-99"),
}


@pytest.mark.parametrize("form", FORMS)
def test_nothing_ticked_is_a_no(form, read):
    found = read(FORMS[form])
    assert (found.questions, found.receipt.dropped) == (EXPECTED, {})


def doccano(path):
    with zipfile.ZipFile(path, "w") as archive:
        for who in "xy":
            records = ({"id": t, "text": t, "label": TICKED[t, who], "Comments": []} for t in "abc")
            archive.writestr(f"{who}.jsonl", jsonl(*records))
    return path


@pytest.mark.parametrize("form", ["wide", "doccano", "Qualtrics"])
def test_where_a_blank_may_also_be_unrated_the_command_asks(form, write, tmp_path):
    wide = csv(by_person(";".join).T.reset_index())
    source, options = {
        "wide": (write(wide, "wide.csv"), {"annotator": ["x", "y"]}),
        "doccano": (doccano(tmp_path / "export.zip"), {}),
        "Qualtrics": (write(qualtrics(""), "survey.csv"), {}),
    }[form]
    with pytest.raises(InputError, match=r"(?s)3 blank answers.*--blank nothing.*--blank missing"):
        Read(source, **options)
    assert Read(source, blank="nothing", **options).questions == EXPECTED
    assert Read(source, blank="missing", **options).receipt.ratings == 6


def test_a_blank_is_not_rated_where_the_design_or_a_none_option_says_so():
    wide = {"text": [*"abc"], "rater1": ["hate;spam", "", "spam"], "rater2": ["", "hate", "hate"]}
    assert Read(pd.DataFrame(wide)).receipt.dropped == {"blank cell": 2}
    table = long()
    table.loc[5, "label"] = "None of the above"
    assert len(Read(table).questions["hate"]) == 4
    assert len(Read(long(), blank="missing").questions["hate"]) == 3


def test_boxes_of_which_nobody_ticked_two():
    rows = [(f"t{n}", who, ["hate", "", "spam", ""][n % 4]) for n in range(40) for who in "xy"]
    table = pd.DataFrame(rows, columns=["text", "annotator", "label"])
    with pytest.raises(InputError, match="40 blank answers"):
        Read(table)
    lists = table.assign(label=[json.dumps([each] if each else []) for each in table["label"]])
    for found in (Read(table, blank="nothing"), Read(lists)):
        assert [row[2] for row in found.questions["hate"]].count(0) == 60
    one_box = Read(table.replace({"spam": ""}))
    assert [row[2] for row in one_box.rows].count(0) == 60
    assert Read(table.replace({"hate": "yes", "spam": "no"})).receipt.ratings == 40


def test_a_blank_beside_a_scale_is_always_missing():
    table = long().assign(rude=[1, 2, None, 3, 1, 2])
    found = Read(table, rating=["label", "rude"], blank="nothing")
    assert [len(rows) for rows in found.questions.values()] == [6, 6, 5]


@pytest.mark.parametrize("separator", ";\n,")
def test_boxes_with_hundreds_of_combinations(separator):
    answers = [
        separator.join(x for at, x in enumerate("abcdefgh") if n >> at & 1) for n in range(256)
    ]
    found = Read(pd.DataFrame({"item": range(256), "annotator": "x", "label": answers}))
    assert [sum(row[2] for row in rows) for rows in found.questions.values()] == [128] * 8


def test_the_shared_case():
    found = Read(shared_folder("cases") / "exports/nothing-ticked.csv")
    assert [each.texts for each in found.receipt.questions] == [200] * 5
    hate = pd.DataFrame(found.questions["hate"]).groupby(0)[2].mean()
    assert (hate > 0.5).sum() == 39
