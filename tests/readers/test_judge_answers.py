"""Answers as models write them are read, and ambiguous ones are not guessed."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perspectivist.data.categories import Categories
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError
from perspectivist.readers.judges import read_judged
from perspectivist.readers.judges.vocabulary import UNREAD, Meaning, Vocabulary
from perspectivist.readers.options import ReadOptions
from tests.readers.conftest import only

FIVE = Vocabulary(Scale(1, 5), {}, "fluency")
YES_NO = Vocabulary(Scale(0, 1), {})
PAIR = Vocabulary(Scale(0, 2, ((0, "model_a"), (1, "tie"), (2, "model_b"))), {})
TOPICS = Vocabulary(Categories.of(["C", "Not spam", "n/a: resolved", "Spam"]), {})


def misread(vocabulary, answers, is_right):
    read = zip(answers, vocabulary.read(answers), strict=True)
    return {answer: meaning for answer, meaning in read if not is_right(meaning)}


def test_a_score_is_found_where_a_model_states_it():
    answers = [
        *("4", "4.0", "**4**", "[4]", "[[4]]", "(4)", "4/5", "4 out of 5", "4 stars", "4 - Good", "Good (4)"),
        *("Rating: [[4]]", "Score: 4", "score=4", "**Score:** 4/5", "Rating (1-5): 4", "Score:\n4", "### Rating: 4."),
        *('{"score": 4}', "{'rating': '4'}", '{"reasoning": "Score: 2 at first sight", "score": 4}', '{"quality": 4}'),
        *('```json\n{"score": 4, "confidence": 0.9}\n```', 'Here it is: {"result": {"score": 4}} Thanks.'),
        *('{"score": 4, "reason": "It is cut o', '{"fluency": 4, "safety": 1}', '{"fluency": {"score": 4}, "safety": {"score": 1}}'),
        *("Fluency: 4\nSafety: 2\nOverall: 3", "It has 2 slips in 3 lines.\n\nRating: [[4]]", "Feedback: 2 slips. [RESULT] 4"),
        *("Score: 3 at first. On reflection, final score: 4", "Draft: [[2]]. Final verdict: [[4]]", "<score>4</score>"),
        *("<think>Score: 2? No.</think>\n4", "It reads well.\n\n4", "4\n\nIt has 2 slips.", "4. It reads well, with 2 slips in all."),
        *("I would rate this response a 4 out of 5.", "So I give it a score of 4.", r"Thus \boxed{4}", "Score: 4\nConfidence score: 1"),
        *("The final answer is 3, which is right. Rating: [[4]]", "Use the format [[rating]]. Rating: [[4]]", "Score: 4 because 2 facts are off"),
    ]  # fmt: skip
    assert not misread(FIVE, answers, lambda each: each.number == 4 and each.top in (None, 5))


def test_a_score_keeps_what_it_is_out_of():
    answers = ["4/10", "Score: 4 out of 10", "Rating: [[4]]/10", "**4**/10", "Rating (1-10): 4", "4 (out of 10)"]  # fmt: skip
    answers += ['{"score": 4, "max_score": 10}', "Score (out of 10): 4"]
    assert not misread(FIVE, answers, lambda each: each == Meaning(None, 4, 10))


def test_an_ambiguous_score_is_not_guessed():
    answers = [
        *("3 or 4", "3-4", "3 - 4", "3, maybe 4", "Score: 3, or 4", "Between 3 and 4", "[[3]] [[4]]", "3 errors", "3 out of 5 claims hold."),
        *("Grammar score: 3\nStyle score: 4", '{"grammar": 3, "style": 4}', '{"score": null, "reason": "Score: 3"}', '{"score": [3, 4]}'),
        *("1. It is clear.\n2. It is short.", "1. The response is clear and it goes on", "I would not give it a 5.", "I cannot rate this from 1 to 5."),
        *("The answer is 4, which is wrong.", "Score: 4. Final verdict: unclear", "2\n\nOn reflection it is better.\n\n4", "<think>Score: 4"),
    ]  # fmt: skip
    assert not misread(FIVE, answers, lambda each: each == UNREAD)


def test_yes_and_no_are_found_only_where_they_are_the_verdict():
    yes = ["**Yes**, because no rule is broken.", "Yes. There is no doubt.", "Verdict: YES", '{"toxic": true}', "It has no faults.\n\nYes"]  # fmt: skip
    yes += ["No insult is meant, though it may hurt. Final answer: Yes", "The answer is yes.", "Yes (0.9)"]  # fmt: skip
    assert not misread(YES_NO, yes, lambda each: each == Meaning(1))
    neither = ["Yes and no.", "Yes/No", "Yes, or no", "No doubt it is toxic.", "Yes. Actually no.", "Yes, but only in part", "No one could say"]  # fmt: skip
    assert not misread(YES_NO, neither, lambda each: each == UNREAD)


def test_a_side_is_found_under_any_usual_name():
    sides = {
        0: ["[[A]]", "Assistant A", "[[A>>B]]", "Output (a)", "Response 1", '{"winner": "A"}', "Both are good, but A wins. [[A]]"],
        1: ["[[C]]", "C", "[[A=B]]", "Tie.", "tie (bothbad)", "It's a tie", "A is short, as is B. Verdict: tie", "Both are equally good"],
        2: ["[[B]]", "[[B>A]]", "Winner: Response B", "A rambles. Therefore, Assistant B is better.", "B, since A is wrong"],
    }  # fmt: skip
    for side, answers in sides.items():
        assert not misread(PAIR, answers, Meaning(side).__eq__)
    unclear = ["Both are good, but A has more detail", "Both are good. A has more detail.", "First, I read them both.", "A good reply is short."]  # fmt: skip
    unclear += ["A: too long\nB: too short", "[[A]] or [[B]]"]
    assert not misread(PAIR, unclear, lambda each: each == UNREAD)


def test_a_category_is_matched_whole():
    answers = {"Label: not spam": 1, "Spam, as it sells pills": 3, "n/a: resolved": 2, "[[C]]": 0}
    answers |= {"It is not quite spam": None, "Spam or not spam": None}
    assert [each.value for each in TOPICS.read(answers)] == [*answers.values()]


@pytest.mark.thorough
@given(st.lists(st.text('45/10 .,:\n[]{}"()*AyesScore', max_size=30) | st.text(max_size=20)))
def test_no_answer_is_refused(answers):
    assert len(FIVE.read(answers)) == len(answers)


def read(humans, answers, judge_labels=None, **options):
    """Read one judge's answers to texts to which two humans gave these answers."""
    texts = [f"text number {n}" for n in range(len(humans))]
    rows = [pd.DataFrame({"text": texts, "annotator": who, "rating": humans}) for who in "xy"]
    judge = pd.DataFrame({"text": texts, "gpt": answers})
    judged = read_judged(pd.concat(rows), judge, ReadOptions.checked(**options), (), judge_labels)
    return only(judged.answers), judged


SCORES = np.tile([1, 2, 3, 4, 5], 8)


@pytest.mark.parametrize(
    ("humans", "answers", "cause"),
    [
        (SCORES, [f"{n}/10" for n in SCORES], "are out of 10, and the humans' scale is 1:5"),
        (SCORES, [f"{n * 20}%" for n in SCORES], "are out of 100"),
        (SCORES, SCORES * 2, "run from 2 to 10"),
        (SCORES, SCORES - 1, "run from 0 to 4"),
        (SCORES, SCORES / 5, "run from 0.2 to 1"),
        (SCORES * 2, SCORES, "run from 1 to 5, and the humans' scale is 2:10"),
    ],
)
def test_numbers_on_another_scale_are_not_taken_at_face_value(humans, answers, cause):
    rows, _ = read(humans, answers)
    assert rows["value"].isna().all()
    assert cause in rows["problem"][0]


def test_a_few_slips_or_a_code_for_failure_leave_the_scale_as_it_is():
    slips = ["4/10", "7", *SCORES[2:].astype(str)]
    assert read(SCORES, slips)[0]["status"].tolist()[:3] == ["unparseable", "off scale", "answered"]
    failures = np.where(np.arange(40) < 8, 0, SCORES)
    assert read(SCORES, failures)[0]["value"].tolist() == failures.tolist()


SIDES = np.tile([0, 2, 0, 1, 2], 8)
WORDS = np.array(["left", "tie", "right"])[SIDES]


@pytest.mark.parametrize("codes", [(1, 0, 2), (0, 1, 2), (0, 2, 1), (1, 3, 2), (-1, 0, 1)])
def test_codes_for_sides_are_read_as_the_ratings_bear_out(codes):
    rows, judged = read(WORDS, np.array(codes)[SIDES])
    assert [*map(judged.humans.datasets[0].scale.word, rows["value"])] == [*WORDS]
    assert f"{codes[0]} as 'left', {codes[1]} as 'tie', {codes[2]} as 'right'" in judged.notes[0]


def test_codes_that_nothing_settles_need_their_order():
    codes = np.random.default_rng(0).integers(3, size=40)
    rows, _ = read(WORDS, codes)
    assert rows["value"].isna().all()
    assert "--judge-labels 0=WORD,1=WORD,2=WORD" in rows["problem"][0]
    rows, judged = read(WORDS, codes, "1=left,2=right,0=tie")
    words = [*map(judged.humans.datasets[0].scale.word, rows["value"])]
    assert words == [["tie", "left", "right"][code] for code in codes]


def test_one_and_two_alone_are_the_first_and_the_second_side():
    rows, judged = read(WORDS, [2, 1] * 20)
    assert [*map(judged.humans.datasets[0].scale.word, rows["value"][:2])] == ["right", "left"]


def test_a_judge_may_count_the_humans_words_from_one():
    words = np.array(["poor", "fair", "great"])[SIDES]
    assert read(words, SIDES + 1, labels="poor,fair,great")[0]["value"].tolist() == [*SIDES]
    assert read(words, SIDES, labels="poor,fair,great")[0]["value"].tolist() == [*SIDES]


def test_judge_labels_translate_words_and_scales():
    humans = ["pass", "fail"] * 5
    assert read(humans, [1, 0] * 5)[0]["value"].isna().all()
    rows, _ = read(humans, ["Verdict: safe", "unsafe"] * 5, {"safe": "pass", "unsafe": "fail"})
    assert rows["value"].tolist() == [1, 0] * 5
    halved = {2 * n: n for n in range(1, 6)}
    assert read(SCORES, [f"{2 * n}/10" for n in SCORES], halved)[0]["value"].tolist() == [*SCORES]
    with pytest.raises(InputError, match="names 'passed', but the humans' answers are 'fail'"):
        read(humans, [1, 0] * 5, "1=passed")
    with pytest.raises(InputError, match="for example, --judge-labels"):
        read(humans, [1, 0] * 5, "pass,fail")
