"""Judges' answers reach the humans' texts and scale, and never change or reject anything."""

import pandas as pd
import pytest

from perspectivist.errors import InputError
from perspectivist.readers.judges import read_judged
from perspectivist.readers.options import ReadOptions
from tests.readers.conftest import only

HUMANS = "id,text,annotator,rating\n7,a b,x,1\n7,a b,y,2\n8,c d,x,5\n8,c d,y,4\n"
ANSWERS = [("gpt", "7", 2), ("gpt", "8", 3)]


@pytest.fixture
def judged(write):
    def both(humans, judges=None, *patterns, **options):
        files = None if judges is None else write(judges, "gpt.csv")
        return read_judged(write(humans), files, ReadOptions.checked(**options), patterns)

    return both


def rows(frame, *columns):
    return sorted(frame[[*columns]].itertuples(False, None))


@pytest.mark.parametrize(
    "judges",
    [
        "text,judge,rating\na b,gpt,2\nc d,gpt,3\n",
        "text,model,score,reasoning\na b,gpt,2,Since.\nc d,gpt,3,As.\n",
        "text,rating\na b,2\nc d,3\n",
        "id,text,gpt,gpt_explanation\n1,a b,2,Since.\n2,c d,**3**,As.\n",
        "text,gpt\na\u00a0b,2\nc d,3\n```,\n",
        {"gpt": {"a b": 2, "c d": "3/5"}},
        {"gpt": {"a b": {"score": 2, "reason": "So."}, "c d": {"score": 3, "reason": "Thus."}}},
        "text,judge,rating\na b,gpt,２\nc d,GPT,3\n",
    ],
)
def test_a_second_file_in_any_layout(judges, judged):
    assert rows(only(judged(HUMANS, judges).answers), "judge", "text", "value") == ANSWERS


@pytest.mark.parametrize(
    ("sheet", "options"),
    [
        ("text,rater1,rater2,gpt,gpt_reason\na b,1,2,2,So.\nc d,5,4,3,Thus.\n", {}),
        ("text,Ann,Bo,gpt\na b,1,2,2\nc d,5,4,3\n", {"annotator": "*"}),
        ("text,annotator,rating,gpt\na b,x,1,2\na b,y,2,2\nc d,x,5,3\nc d,y,4,\n", {}),
        (HUMANS + "7,a b,gpt,2\n8,c d,gpt,3\n", {}),
    ],
)
def test_one_sheet(sheet, options, judged):
    read = judged(sheet, None, "gpt*", **options)
    assert worded(read) == [("a b", 2), ("c d", 3)]
    assert {*only(read.answers)["judge"]} == {"gpt"}
    assert sorted(read.humans.datasets[0].values) == [1, 2, 4, 5]


def test_bad_answers_are_kept_and_leave_the_scale_alone(judged):
    cells = {"gpt-a": "", "gpt-b": "As an AI I cannot", "gpt-c": "9", "gpt-d": "2.5"}
    sheet = HUMANS + "".join(f"7,a b,{judge},{cell}\n" for judge, cell in cells.items())
    read = judged(sheet, None, "gpt*")
    assert str(read.humans.datasets[0].scale) == "1:5"
    assert only(read.answers)["answer"].tolist() == [*cells.values()]
    assert only(read.answers)["status"].tolist() == [
        "missing",
        "unparseable",
        "off scale",
        "answered",
    ]
    assert only(read.answers)["value"].dropna().tolist() == [9, 2.5]


def test_words_mean_what_they_do_for_the_humans(judged):
    humans = "text,annotator,rating\na,x,Sport\nb,x,art\nc,x,News\n"
    found = only(judged(humans, "text,gpt\na,sport.\nb,ART\nc,Weather\nd,news\n").answers)
    assert found["value"].fillna(-1).tolist() == [2, 0, -1, 1]
    assert rows(found[2:], "text", "status") == [("", "answered"), ("c", "off scale")]


def test_an_answer_has_the_order_of_its_id(judged):
    humans = "item,prompt,response_a,response_b,annotator,winner\n" + "".join(
        f"1,Say it,one way,the other,{who},A\n2,Say it,the other,one way,{who},B\n" for who in "xy"
    )
    answers = "".join(f"{item},Say it,one way,the other,A\n" for item in "12")
    read = judged(humans, "item,prompt,response_a,response_b,gpt\n" + answers)
    assert rows(only(read.answers), "text", "value", "swapped") == [("1", 0, False), ("2", 2, True)]
    assert read.humans.datasets[0].values.tolist() == [0, 0, 2, 2]


def test_a_pair_in_the_other_order_is_mirrored(judged):
    columns = ["prompt", "response_a", "response_b", "worker", "winner"]
    humans = pd.DataFrame([["Why?", "p", "q", w, v] for w, v in ("xA", "yB", ("z", "tie"))])
    judges = "prompt,response_a,response_b,winner\nWhy?,p,q,left\nWhy?,q,p,A\nWhy?,q,p,q\n"
    found = only(judged(humans.to_csv(index=False, header=columns), judges).answers)
    assert found["value"].tolist() == [0, 2, 2]
    assert found["swapped"].tolist() == [False, True, True]
    assert {*found["text"], *found["pair"]} == {"Why?\np\nq"}


def test_an_id_keeps_the_order_in_which_the_humans_saw_its_pair(judged):
    humans = "id,response_a,response_b,worker,winner\n1,p,q,x,A\n2,q,p,x,A\n1,p,q,y,tie\n"
    read = judged(humans, "id,gpt\n1,A\n2,A\n")
    assert read.humans.datasets[0].values.tolist() == [0, 1, 0]
    assert rows(only(read.answers), "text", "value", "swapped") == [
        ("1", 0, False),
        ("2", 0, False),
    ]


def test_a_column_for_each_judge_and_question(judged):
    sheet = "text,annotator,clear,kind,gpt_clear,gpt_kind\na,x,1,3,2,1\nb,x,3,1,3,2\n"
    found = judged(sheet, None, "gpt*", rating=["clear", "kind"]).answers
    assert rows(found["export/clear"], "judge", "value") == [("gpt", 2), ("gpt", 3)]
    assert rows(found["export/kind"], "judge", "value") == [("gpt", 1), ("gpt", 2)]


@pytest.mark.parametrize(
    ("judges", "patterns", "cause"),
    [
        (None, (), "--judges"),
        (None, ("claude*",), "fits --judges 'claude"),
        ("text,gpt\nother,1\n", (), "the same ids"),
    ],
)
def test_no_judge_to_compare(judges, patterns, cause, judged):
    with pytest.raises(InputError, match=cause):
        judged(HUMANS, judges, *patterns)


def test_llmfao(data_dir):
    files = [data_dir / f"llmfao/{who}crowd-comparisons.csv" for who in ("", "gpt3-", "gpt4-")]
    read = read_judged(files[0], files[1:], ReadOptions())
    assert dict(read.humans.datasets[0].scale.words) == {0: "left", 1: "tie", 2: "right"}
    counts = (
        only(read.answers).query("text != '' and not swapped").groupby(["judge", "value"]).size()
    )
    assert counts.tolist() == [1352, 194, 593, 943, 66, 1130]


@pytest.mark.parametrize(
    ("judges", "reference"),
    [
        ("text,human_label,gpt\na b,1,2\nc d,5,3\n", "human_label"),
        ("text,gpt,goldScore\na b,2,1\nc d,3,5\n", "goldScore"),
        ("text,majority_vote,gpt,mean_rating\na b,1,2,1.5\nc d,5,3,4.5\n", "majority_vote"),
        ("text,label,gpt\na b,1,2\nc d,5,3\n", "label"),
        ("text,rating,gpt\na b,1,2\nc d,5,3\n", "rating"),
        ("text,judge,label,prediction\na b,gpt,1,2\nc d,gpt,5,3\n", "label"),
        ("text,judge,ground_truth,score\na b,gpt,1,2\nc d,gpt,5,3\n", "ground_truth"),
        (HUMANS + "7,a b,gpt,2\n8,c d,gpt,3\n", "(the raters)"),
        ("text,annotator,rating,gpt\na b,x,1,2\nc d,y,4,3\n", "rating"),
        ("text,judge,score\na b,gpt,2\nc d,gpt,3\na b,human,1\n", "human"),
        ({"gpt": {"a b": 2, "c d": 3}, "gold": {"a b": 1, "c d": 5}}, "gold"),
    ],
)
def test_people_are_no_judges(judges, reference, judged):
    read = judged(HUMANS, judges)
    assert rows(only(read.answers), "judge", "text", "value") == ANSWERS
    assert f"no judge's: '{reference}'" in read.notes[0]


def test_a_reference_is_a_judge_if_it_is_named_in_full_or_names_a_model(judged):
    judges = "text,human_score,gpt_with_reference_score\na b,1,2\n"
    assert {*only(judged(HUMANS, judges, "*_score").answers)["judge"]} == {
        "gpt_with_reference_score"
    }
    assert {*only(judged(HUMANS, judges, "human_score").answers)["judge"]} == {"human_score"}


def twice(column, first, second):
    """A judge's two answers to each text, of which the first is the one in `ANSWERS`."""
    return f"text,{column},gpt\na b,{first},2\na b,{second},5\nc d,{first},3\nc d,{second},1\n"


@pytest.mark.parametrize(
    "judges",
    [twice("criterion", "Overall", "tone"), "text,gpt_overall,gpt_tone\na b,2,5\nc d,3,1\n"],
)
def test_only_the_criterion_that_the_humans_rated_is_used(judges, judged):
    read = judged(HUMANS.replace("rating", "overall"), judges, rating="overall")
    assert rows(only(read.answers), "judge", "text", "value") == ANSWERS
    assert read.notes == [
        "Left out, since the humans did not rate 'tone': 2 answers of the judges."
    ]


@pytest.mark.parametrize("column", ["criterion", "turn", "prompt_version", "temperature"])
def test_a_column_that_tells_answers_apart_stops_the_command_until_one_value_is_chosen(
    column, judged
):
    with pytest.raises(InputError, match=f"'{column}' tells apart.*--where {column}=1"):
        judged(HUMANS, twice(column, 1, 2))
    assert len(only(judged(HUMANS, twice(column, 1, 2), ignore=column).answers)) == 4
    read = judged(HUMANS, twice(column, 1, 2), where=f"{column}=1")
    assert rows(only(read.answers), "judge", "text", "value") == ANSWERS


def test_a_column_of_any_name_that_tells_answers_apart_is_no_judge(judged):
    humans = "text,annotator,rating\n" + "".join(f"t {n},x,{n % 3 + 1}\n" for n in range(6))
    judges = "text,persona,gpt\n" + "".join(f"t {n},{k},2\n" for n in range(6) for k in (1, 2))
    with pytest.raises(InputError, match="'persona' tells apart"):
        judged(humans, judges)
    assert {*only(judged(humans, judges, where="persona=1").answers)["judge"]} == {"gpt"}


def test_several_calls_with_one_prompt_are_repeats(judged):
    found = only(judged(HUMANS, twice("run", 1, 2)).answers)
    assert rows(found, "judge", "value") == [("gpt", 1), ("gpt", 2), ("gpt", 3), ("gpt", 5)]


def worded(read):
    """Each answer's value, by the wording of its text."""
    ratings = read.humans.datasets[0]
    wording = dict(zip(ratings.texts.names, ratings.pairs.wordings(), strict=True))
    return sorted(
        (wording.get(text, ""), value) for text, value in rows(only(read.answers), "text", "value")
    )


@pytest.mark.parametrize(
    ("humans", "judges"),
    [
        (HUMANS, "id,gpt\n7,2\n8,3\n"),
        (HUMANS, {"gpt": {"7": 2, "8": 3}}),
        (HUMANS.replace("id,", "idx,"), "idx,gpt\n7,2\n8,3\n"),
        (HUMANS.replace("id,", "case_id,"), "case_id,gpt\n7.0,2\n8.0,3\n"),
        (HUMANS.replace("id,", "idx,"), {"gpt": {"7": 2, "8": 3}}),
        (HUMANS.replace("id,", "item_id,"), "id,gpt\n7,2\n8,3\n"),
        ("item_id,idx,text,rater1,rater2\n1,0,a b,1,2\n0,1,c d,5,4\n", "idx,gpt\n0,2\n1,3\n"),
        ("doc_id,system,text,rater1,rater2\nd,p,a b,1,2\nd,q,c d,5,4\n", "doc_id,system,gpt\nd,p,2\nd,q,3\n"),
        (HUMANS, "id,text,gpt\n8,a b,2\n7,c d,3\n"),
        (HUMANS, "id,text,gpt\n7,a…,2\n8,c d,3\n"),
        (HUMANS, "text,gpt\na b,2\nc d,3\n"),
        ("text,rater1,rater2\na b,1,2\nc d,5,4\n", "id,text,gpt\n1,a b,2\n2,c d,3\n"),
    ],
)  # fmt: skip
def test_texts_are_joined_by_a_shared_id_unless_the_wording_contradicts_it(humans, judges, judged):
    assert worded(judged(humans, judges)) == [("a b", 2), ("c d", 3)]


def test_items_of_one_wording_keep_their_own_answers_or_share_one(judged):
    humans = "item,text,rater1,rater2\ni1,Fine.,1,2\ni2,Fine.,5,4\ni3,Bad.,1,1\n"
    own = judged(humans, "item,text,gpt\ni1,Fine.,2\ni2,Fine.,5\n", item="item")
    assert rows(only(own.answers), "text", "value") == [("i1", 2), ("i2", 5)]
    shared = judged(humans, "text,gpt\nFine.,3\n", item="item")
    assert rows(only(shared.answers), "text", "value") == [("i1", 3), ("i2", 3)]


def test_a_pair_under_its_id_is_mirrored_if_the_judge_saw_the_systems_exchanged(judged):
    humans = "id,prompt,response_a,response_b,model_a,model_b,worker,winner\n1,Why?,p,q,m,n,x,A\n1,Why?,p,q,m,n,y,B\n"
    found = only(judged(humans, "id,model_a,model_b,gpt\n1,m,n,A\n1,n,m,A\n").answers)
    assert rows(found, "value", "swapped") == [(0, False), (2, True)]
    assert found["pair"].nunique() == 1


def questions(**columns):
    """Four questions about each of six documents."""
    table = pd.DataFrame([(d, q) for d in range(6) for q in range(4)], columns=["d", "q"])
    cells = {name: table.apply(form.format_map, axis=1) for name, form in columns.items()}
    return pd.DataFrame(cells).assign(rater1=[1, 2] * 12, rater2=2, gpt=1)


@pytest.mark.parametrize(
    ("table", "options", "shared"),
    [
        (questions(doc_id="d{d}", text="Is {q} in {d}?"), {}, "'doc_id'"),
        (questions(prompt="Tell of {d}", reply="Well, {q} {d}"), {"text": ["prompt", "reply"]}, "'prompt'"),
        (questions(ask="Is {q}?", page="A long page on {d}"), {"text": ["ask", "page"]}, "'page'"),
        (questions(question_id="{d}", text="Reply {q} to {d}"), {}, "'question_id'"),
        (questions(item="story_{d}__q{q}"), {}, "the start of their ids"),
        (questions(item="doc{d}-{q}"), {}, "the start of their ids"),
        (questions(item="v{d}_{q}"), {}, None),
        (questions(item="story_{d}{q}"), {}, None),
        (questions(prompt="style {q}", text="Is {q} in {d}?"), {}, None),
        (questions(text="part_{d}-and {q}"), {}, None),
    ],
)  # fmt: skip
def test_what_texts_share_is_found_in_the_file(table, options, shared):
    clusters = only(
        read_judged(table, None, ReadOptions.checked(**options), ["gpt"]).texts
    ).clusters
    assert (clusters and clusters.name) == shared
    assert not shared or clusters.of_text.value_counts().tolist() == [4] * 6


@pytest.mark.parametrize(
    ("votes", "options"),
    [
        ("ABT", {"labels": "A=0,T=1,B=2"}),
        ("120", {"labels": "1=0,0=1,2=2"}),
        ("021", {"scale": "0:2", "sides": ["response_a", "response_b"]}),
    ],
)
def test_a_judge_names_the_sides_that_humans_gave_codes(votes, options, judged):
    pairs = [f"{n},Why {n}?,p,q" for n in range(3)]
    humans = "".join(f"{pair},x,{vote}\n" for pair, vote in zip(pairs, votes, strict=True))
    humans = "id,prompt,response_a,response_b,worker,winner\n" + humans
    found = only(judged(humans, "id,gpt\n0,[[A]]\n1,[[B]]\n2,[[C]]\n", **options).answers)
    assert found["value"].tolist() == [0, 2, 1]


def test_a_judges_only_criterion_is_noted_and_several_questions_need_names(judged):
    humans = "text,annotator,clear,kind\na,x,1,3\nb,x,3,1\n"
    read = judged(humans, "text,criterion,gpt\na,tone,1\n", rating="clear")
    assert read.notes == ["Answers on 'tone' were held to 'clear'."]
    with pytest.raises(InputError, match="several questions"):
        judged(humans, "text,gpt\na,1\n", rating=["clear", "kind"])


def test_nested_records_are_a_judge_each(judged):
    records = [{"id": 7, "gpt": {"score": 2, "reason": "So."}, "claude": {"score": 3}}]
    found = only(judged(HUMANS, records).answers)
    assert rows(found, "judge", "value") == [("claude.score", 3), ("gpt.score", 2)]


def test_a_label_beside_a_column_of_unknown_name_is_not_guessed(judged):
    judges = "text,label,mine\na b,1,5\nc d,5,1\n"
    with pytest.raises(InputError, match=r"a reference or a judge's answers.*--judges mine"):
        judged(HUMANS, judges)
    assert only(judged(HUMANS, judges, "mine").answers)["value"].tolist() == [5, 1]


def test_a_probability_is_an_answer_and_one_for_each_level_is_not(judged):
    found = only(judged(HUMANS, "text,gpt_prob,answer1_prob,answer2_prob\na b,2,0.4,0.6\n").answers)
    assert found["judge"].tolist() == ["gpt_prob"]
