"""Each platform's rules, on made-up exports."""

import zipfile

import pandas as pd
import pytest

from perspectivist import InputError
from tests.readers.conftest import Read, jsonl

MTURK = "HITId,WorkerId,AssignmentStatus,SubmitTime,"
HIT = "h,W1,Approved,Sat Feb 22 05:52:20 PST 2020,"


def test_mturk_drops_rejected_work_and_keeps_the_latest_across_zones(read):
    found = read(
        MTURK + "Input.id,Input.tweet,Answer.score,Answer.comment,Approve,Reject\n"
        "h,W1,Approved,Sun Nov 01 01:10:00 PST 2020,1,Nice day,4,fine\n"
        "h,W1,Submitted,Sun Nov 01 01:50:00 PDT 2020,1,Nice day,2,\n"
        "h,W2,Submitted,Sun Nov 01 01:50:00 PDT 2020,1,Nice day,1,\n"
        "h,W3,Rejected,Sun Nov 01 01:50:00 PDT 2020,1,Nice day,5,\n"
    )
    assert found.rows == [("Nice day", "W1", 4), ("Nice day", "W2", 1)]
    assert (found.receipt.format, found.receipt.dropped) == (
        "mturk",
        {"rejected": 1, "repeated rating": 1},
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"text": "Input.text_*", "rating": "Answer.r_*"},
        {"rating": ["Answer.r_1", "Answer.r_2"]},
    ],
)
def test_mturk_unrolls_numbered_pairs(options, read):
    content = MTURK + f"Input.text_1,Input.text_2,Answer.r_1,Answer.r_2\n{HIT}a b,c d,1,2\n"
    assert read(content, **options).rows == [("a b", "W1", 1), ("c d", "W1", 2)]


def test_mturk_reads_listed_inputs_and_a_column_per_option(read):
    options = ",".join(f"Answer.fit_{item}.option_{n}" for item in (0, 1) for n in (1, 2))
    found = read(MTURK + f"Input.texts,{options}\n{HIT}\"['a b', 'c d']\",false,true,true,false\n")
    assert found.rows == [("a b", "W1", 2), ("c d", "W1", 1)]


def test_mturk_opens_a_crowd_forms_answers(read):
    answers = '"[{{""tone"": {{""1"": {}, ""2"": {}}}}}]"'.format
    rows = f"{HIT}a,{answers('true', 'false')}\n{HIT}b,{answers('false', 'true')}\n"
    assert read(MTURK + "Input.text,Answer.taskAnswers\n" + rows).rows == [
        ("a", "W1", 1),
        ("b", "W1", 2),
    ]


def test_mturk_asks_which_of_several_answers(read):
    content = MTURK + f"Input.text,Answer.joy,Answer.fear\n{HIT}a,1,2\n{HIT}b,3,4\n"
    with pytest.raises(InputError, match=r"'Answer.joy', 'Answer.fear'.*--rating Answer.joy"):
        read(content)
    assert read(content, rating="fear").rows == [("a", "W1", 2), ("b", "W1", 4)]
    assert list(read(content, rating="*").questions) == ["Answer.fear", "Answer.joy"]


def annotation(who, stars, day=1, **more):
    results = [{"from_name": "stars", "value": {"rating": stars}}]
    results += [{"from_name": "why", "value": {"text": ["because"]}}]
    return {
        "completed_by": who,
        "created_at": f"2024-01-0{day}T10:00:00Z",
        "result": results,
        **more,
    }


def test_label_studio_counts_no_draft_skip_or_prediction(read):
    ann = {"id": 1, "email": "ann@example.org"}
    done = [annotation(ann, 5, 2), annotation(ann, 1), annotation(7, 2)]
    task = {"id": 1, "data": {"text": "a", "source": "web"}, "drafts": [annotation(8, 1)]}
    task |= {"annotations": [*done, annotation(9, 3, was_cancelled=True)], "predictions": [4]}
    found = read([task, {"id": 2, "data": {"text": "b"}, "annotations": []}])
    assert found.rows == [("a", "7", 2), ("a", "ann@example.org", 5)]
    reasons = (
        "draft",
        "prediction of a model",
        "task without annotations",
        "skipped",
        "repeated rating",
    )
    assert found.receipt.dropped == dict.fromkeys(reasons, 1)
    assert "example.org" not in found.receipt.model_dump_json()


def test_label_studio_tables_tell_answers_from_the_tasks_data(read):
    found = read(
        "ID,annotation_id,annotator,created_at,id,label,lead_time,stars,text\n"
        'x,1,1,2024-01-01,5,1,2.5,"[{""rating"": 4}]",a\n'
        'x,2,2,2024-01-01,5,1,1.5,"[{""rating"": 2}]",a\n'
        "x,3,3,2024-01-01,5,1,1.5,,a\n"
        "y,,,,6,0,,,b\n"
    )
    assert found.rows == [("a", "1", 4), ("a", "2", 2)]
    assert found.receipt.dropped == {"task without annotations": 1, "missing rating": 1}


def prodigy(text, answer, who="s-ann", **more):
    return {
        "text": text,
        "_input_hash": 1,
        "_task_hash": 2,
        "answer": answer,
        "_session_id": who,
        **more,
    }


def test_prodigy_rejects_are_a_no_in_binary_tasks(read):
    tasks = (
        prodigy("a", "accept"),
        prodigy("b", "reject", _annotator_id="bob"),
        prodigy("c", "ignore"),
    )
    found = read(jsonl(*({**task, "label": "RUDE"} for task in tasks)))
    assert (found.rows, found.receipt.dropped) == (
        [("a", "s-ann", 1), ("b", "bob", 0)],
        {"skipped": 1},
    )


@pytest.mark.parametrize(("labels", "low", "high"), [(None, 1, 2), ("calm=0,angry=5", 0, 5)])
def test_prodigy_choices_count_only_if_accepted(labels, low, high, read):
    options = [{"id": 1, "text": "Calm"}, {"id": 2, "text": "Angry"}]
    given = ("a", "accept", 1), ("b", "accept", 2), ("c", "reject", 2)
    tasks = (prodigy(text, answer, options=options, accept=[n]) for text, answer, n in given)
    assert read(jsonl(*tasks), labels=labels).rows == [("a", "s-ann", low), ("b", "s-ann", high)]


def test_prodigy_files_may_name_the_annotator(write):
    write(jsonl(prodigy("a", "accept", "2024-05-01_10-00-00")), "work/ann.jsonl")
    folder = write(jsonl(prodigy("a", "reject", "2024-05-02_10-00-00")), "work/bob.jsonl").parent
    assert "--annotator @file" in Read(folder).notes
    assert Read(folder, annotator="@file").rows == [("a", "ann", 1), ("a", "bob", 0)]


POTATO = [("a", "ann", 1), ("b", "ann", 2)]


def test_potato_reads_the_merged_table_and_not_its_parts_again(write):
    pages = [("1", "a", {"rude": {"scale_1": "1"}}), ("2", "b", {"rude": {"scale_2": "true"}})]
    pages += [("consent.html", "Agree?", {"consent": {"Yes": "true"}})]
    records = ({"id": i, "displayed_text": t, "label_annotations": a} for i, t, a in pages)
    folder = write(jsonl(*records), "out/ann/annotated_instances.jsonl").parents[1]
    assert Read(folder).rows == POTATO
    write(
        "user\tinstance_id\tdisplayed_text\trude:::scale_1\trude:::scale_2\tconsent:::Yes\n"
        "ann\t1\ta\t1\t\t\nann\t2\tb\t\t1\t\nann\tconsent.html\tAgree?\t\t\t1\nbob\t1\ta\t1\t1\t\n",
        "out/annotated_instances.tsv",
    )
    found = Read(folder)
    assert found.rows == POTATO
    assert found.receipt.dropped == {
        "consent or survey page": 1,
        "several answers to one question": 1,
    }


def test_potatos_current_files_are_joined_to_their_texts(write):
    texts = write(jsonl({"id": "1", "text": "a"}, {"id": "2", "text": "b"}), "texts.jsonl")
    labels = {n: [[{"schema": "rude", "name": n}, n]] for n in "12"}
    state = write(
        {"user_id": "ann", "instance_id_to_label_to_value": labels}, "ann/user_state.json"
    )
    table = write("instance_id,user_id,rude.1,rude.2\n1,ann,1,\n2,ann,,2\n")
    assert Read(state, texts=texts).rows == Read(table, texts=texts).rows == POTATO
    assert Read(table).rows == [("", "ann", 1), ("", "ann", 2)]


QUALTRICS = [
    ["Status", "Finished", "RecordedDate", "ResponseId", "Q1", "Q2", "age", "PROLIFIC_PID"],
    [
        "Response Type",
        "Finished",
        "Recorded Date",
        "Response ID",
        "One",
        "Two",
        "Age?",
        "PROLIFIC_PID",
    ],
    ['{"ImportId":"x"}'] * 8,
    ["Survey Preview", "True", "2024-01-01 10:00", "R_0", "1", "1", "30", ""],
    ["IP Address", "True", "2024-01-03 10:00", "R_1", "5- Very much", "4", "30", "ann"],
    ["IP Address", "True", "2024-01-02 10:00", "R_2", "1 - Not at all", "-99", "30", "ann"],
    ["0", "0", "2024-01-02 10:00", "R_3", "2", "", "", ""],
]


@pytest.mark.parametrize("headers", [2, 3])
def test_qualtrics_drops_previews_and_keeps_unfinished_responses(headers, read):
    table = pd.DataFrame(QUALTRICS[:headers] + QUALTRICS[3:])
    content = table.to_csv(index=False, header=False, sep="\t").encode("utf-16")
    with pytest.raises(InputError, match=r"'Q1', 'Q2', 'age'.*--rating"):
        read(content)
    found = read(content, rating="Q*", attribute="age")
    assert found.rows == [("One", "R_3", 2), ("One", "ann", 5), ("Two", "ann", 4)]
    assert found.receipt.dropped == {"preview": 1, "blank cell": 2, "repeated rating": 1}
    assert "1 unfinished response" in found.notes
    assert found.datasets[0].attributes["age"]["ann"] == "30"


def test_legacy_qualtrics_keeps_equally_worded_columns_apart(read):
    found = read(
        "\ufeffV1,V7,1_Q5,2_Q5\nResponseID,Status,[Field-1],[Field-1]\nR_1,0,1,2\nR_2,1,3,3\n"
    )
    assert (found.receipt.texts, found.receipt.ratings, found.receipt.annotators) == (2, 2, 1)


def test_toloka_drops_control_tasks_and_rejected_work(read):
    found = read(
        "INPUT:text;OUTPUT:ok;GOLDEN:ok;ASSIGNMENT:worker_id;ASSIGNMENT:status\n"
        "a;true;;w1;APPROVED\nb;true;false;w1;APPROVED\n;;;;\na;false;;w2;SUBMITTED\na;true;;w3;REJECTED\n"
    )
    assert found.rows == [("a", "w1", 1), ("a", "w2", 0)]
    assert found.receipt.dropped == {"rejected": 1, "control task": 1}


def test_argilla_keeps_submitted_responses_in_both_forms(read):
    given = [
        (3, "u1", "submitted"),
        (1, "u2", "draft"),
        (5, "u3", "discarded"),
        (2, "u4", "submitted"),
    ]
    responses = [dict(zip(("value", "user_id", "status"), each, strict=True)) for each in given]
    nested = {"id": "r", "fields": {"text": "a"}, "responses": {"quality": responses}}
    parts = ("quality.responses", "quality.responses.users", "quality.responses.status")
    flat = {
        "text": "a",
        "quality.suggestion": 4,
        **dict(zip(parts, zip(*given, strict=True), strict=True)),
    }
    first_version = {"text": "a", "quality": responses}
    for found in (
        read([nested]),
        read([flat]),
        read([first_version]),
        Read(pd.DataFrame([flat]), rating="quality"),
    ):
        assert found.rows == [("a", "u1", 3), ("a", "u4", 2)]
        assert found.receipt.dropped == {"draft": 1, "discarded": 1}


def doccano(path, **members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, labels in members.items():
            records = ({"id": 1, "text": t, "label": labels[t], "Comments": []} for t in labels)
            archive.writestr(f"{name}.jsonl", jsonl(*records))
    return path


def test_doccano_files_name_their_annotators(tmp_path):
    export = doccano(
        tmp_path / "x.zip", ann={"a": ["good"], "b": []}, bob={"a": ["bad"], "b": ["good"]}
    )
    found = Read(export, labels="bad,good")
    assert found.rows == [("a", "ann", 1), ("a", "bob", 0), ("b", "bob", 1)]
    assert found.receipt.dropped == {"not labelled": 1}


@pytest.mark.parametrize(
    ("members", "message"),
    [({"all": {"a": ["good"]}}, "shared annotations"), ({"ann": {"a": [[0, 1, "PER"]]}}, "spans")],
)
def test_doccano_exports_that_cannot_be_used(members, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Read(doccano(tmp_path / "x.zip", **members))


def test_google_forms_numbers_its_responses_in_any_row_order(read):
    rows = ["2021/02/19 12:09:45 AM PST,1,2\n", "9/6/2018 0:06:16,3,\n"]
    first, second = (
        read("Timestamp,Rude? [a],Rude? [b]\n" + "".join(each)) for each in (rows, rows[::-1])
    )
    assert (
        first.rows
        == second.rows
        == [("a", "export #1", 1), ("a", "export #2", 3), ("b", "export #1", 2)]
    )
    assert first.receipt.format == "google-forms"


def test_google_forms_with_addresses_and_two_grids(read):
    content = "Timestamp,Email Address,Age,Rude? [a],Funny? [a]\n1/1/2020,x@y.org,30,1,2\n1/1/2020,z@y.org,9,2,1\n"
    found = read(content, rating="*[*]")
    assert found.questions["Funny?"] == [("a", "x@y.org", 2), ("a", "z@y.org", 1)]
    assert list(found.questions) == ["Funny?", "Rude?"]


def test_a_stated_format_must_fit(read):
    for name, message in (("mturk", "is no mturk export"), ("toloca", "Did you mean 'toloka'")):
        with pytest.raises(InputError, match=message):
            read("text,annotator,rating\na,b,1\n", format=name)
