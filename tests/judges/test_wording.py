"""Every sentence about judges is reached, and says what the tables hold."""

import re

import numpy as np
import pandas as pd
import pytest

from perspectivist.measures.judges.assessment import assess_judges
from perspectivist.measures.judges.serving import FACTION
from perspectivist.measures.judges.signoff import Reason
from perspectivist.readers.judges import read_judged
from perspectivist.readers.options import ReadOptions
from perspectivist.reporting.blocks import Plot, Points, Roster, Table, Text
from perspectivist.runs.tables import judges as tables
from perspectivist.study.outputs import Rows, collected
from perspectivist.study.subject import Subject
from perspectivist.testing import simulate_project
from perspectivist.topics.judges import (
    Judges,
    _reservations,
    _tables,
    decision,
    findings,
    portraits,
    ranking,
    report,
    verdicts,
)
from perspectivist.topics.judges.results import Results
from perspectivist.topics.judges.setting import Setting
from tests.judges.simulated import ORDERED, simulated

NAN = np.nan
ABOUT = {"question": "q", "scoring": "accuracy", "texts": 100, "annotators": 3, "shared_texts": 100}
ABOUT |= {"most_items": 100, "clusters": 6, "constant": "pass", "constant_advantage_probability": 0.5}  # fmt: skip
ABOUT |= {"factions_sought": True, "factions": 2, "single": False, "constant_loss": 0.5}


def figure(name, value, reach=0.05):
    return {name: value, f"{name}_low": value - reach, f"{name}_high": value + reach}


def judge(reason=Reason.APPROVED, name="gpt", **facts):
    row = {
        "judge": name,
        **reason.columns(),
        "missed": "fail",
        "unproven": None,
        "problem": "",
        "epsilon": 0.15,
    }
    row |= {"answered": 100, "missing": 0, "off_scale": 0, "repeated": 0, "unmatched": 0}
    row |= {"absent": 1, "reason_on_rated": Reason.BEHIND.value}
    row |= {
        "tested": 3,
        "winning_rate": 1.0,
        "least_epsilon": 0.0,
        "favours": None,
        "united": 0,
        "overruled": 0,
    }
    row |= {"strict_tested": 3, "strict_winning_rate": 1 / 3, "strict_human_advantage": 0.7}
    row |= {"min_recall": 0.8, "min_precision": 0.5, "short_of": "fail", "short_in": "recall", "loss": 0.2}  # fmt: skip
    row |= figure("short", 0.4) | {"short_cases": 20, "rounded": 0}
    return row | figure("strict_advantage_probability", 0.8) | facts


def recall(answer="fail", value=0.4, **facts):
    row = {
        "judge": "gpt",
        "answer": answer,
        "texts": 20,
        "found": 8,
        "human_recall": 0.9,
        "bounded": True,
    }
    return (
        row | figure("recall", value) | figure("precision", 0.8) | {"human_precision": 0.7} | facts
    )


def results(*judges, about=(), **rows):
    """Results from rows by hand. `recall=[…]` fills the table `RECALL`."""
    given = {getattr(tables, name.upper()): some for name, some in rows.items()}
    frames = {name: pd.DataFrame(given.get(name, [])) for name in tables.TABLES}
    return Results(ABOUT | dict(about), frames | {tables.JUDGES: pd.DataFrame(judges)})


VERDICTS = {
    Reason.APPROVED: "Yes. gpt passes the alternative annotator test, with an allowance of ε = 0.15, and misses no",
    Reason.UNREAD: "No verdict. gpt has no answer that could be read",
    Reason.MISSES: "No. gpt misses 60% (95% interval 55% to 65%) of the texts that the other raters call 'fail', where a human misses 10%. Of the 20 texts that the whole panel calls so, it finds 8 and misses 12 (60%).",
    Reason.BEHIND: "No. gpt is clearly behind the humans",
    Reason.UNTESTED: "Cannot tell. gpt cannot be tested.",
    Reason.GAPS: "Cannot tell. gpt has too many missing or unreadable answers",
    Reason.FEW_TEXTS: "Cannot tell. gpt does not pass the alternative annotator test, with an allowance of ε = 0.15, but is not clearly behind",
    Reason.CARELESS: "Cannot tell. gpt holds its own only against annotators who are flagged",
    Reason.FEW_CLUSTERS: "Cannot tell. gpt cannot be approved on texts that come in only 6 groups",
    Reason.MAY_MISS: "Cannot tell. gpt misses 60%",
    Reason.CHANCE: "Cannot tell. gpt is not shown to agree with the humans more than chance",
    Reason.CONSTANT: "Cannot tell. gpt meets the bounds at the ends of the scale, but over all the texts it is no nearer than always answering 'pass'.",
    Reason.EASY_TEST: "Cannot tell. gpt agrees with the humans clearly less than they do, and the test is so easy here that always answering 'pass'",
    Reason.FEW_CASES: "Cannot tell. gpt might miss half of what a human finds. There are too few cases to rule that out: of the 20 texts that the panel calls 'fail', it finds 8.",
    Reason.FEW_ANNOTATORS: "Cannot tell. gpt did well, but only 3 annotators could be tested.",
    Reason.BELOW_BOUND: "No. gpt finds 40% (95% interval 35% to 45%) of the texts that the panel calls 'fail', and --min-recall asks for 80%.",
    Reason.NEAR_BOUND: "Cannot tell. gpt finds 40% (95% interval 35% to 45%) of the texts that the panel calls 'fail', and --min-recall asks for 80%. That may be chance, but more rated texts are unlikely",
    Reason.WITHIN_BOUNDS: "Yes. gpt is shown to reach a recall of 80% and a precision of 50% on every answer. --min-recall",
    Reason.NOT_RANDOM: "Cannot tell. gpt was tested on texts that are no random sample, so it may do better or worse on the rest. Rate a random sample, or leave the unrated texts out of the file. On the rated ones alone it gets a no: gpt is clearly behind",
    Reason.EARLIER_RELEASE: "Cannot tell. gpt was tested by an earlier release",
}  # fmt: skip


@pytest.mark.parametrize("reason", Reason)
def test_the_printed_answer_is_the_verdict(reason):
    found = results(judge(reason), recall=[recall(), recall("pass", texts=80)])
    assert verdicts.verdict(found).startswith(VERDICTS[reason])
    said = " ".join([verdicts.verdict(found), *verdicts.on_each(found)])
    assert ("passes" in said) == (reason is Reason.APPROVED)


@pytest.mark.parametrize(
    ("found", "ending"),
    [
        (results(judge(Reason.MISSES, winning_rate=0), recall=[recall(texts=0)]), "misses 10%. Nor does it pass the alternative annotator test, with an allowance of ε = 0.15."),
        (results(judge(Reason.MAY_MISS), recall=[recall()]), "That may be chance: rate more such texts."),
        (results(judge(Reason.FEW_CASES), recall=[recall()]), "so there is nothing to find."),
        (results(judge(Reason.FEW_CASES, unproven="tie"), recall=[recall(texts=2), recall("tie", texts=9, human_recall=0.5)]), "of the 9 texts that the panel calls 'tie', it finds 8. A judge as good as a human needs about 53 such texts."),
        (results(judge(Reason.FEW_CASES, unproven="fail"), recall=[recall()]), "it finds 8. Rate more such texts."),
        (results(judge(Reason.FEW_CASES, unproven="fail"), recall=[recall(texts=0, human_recall=NAN)]), "some raters answer 'fail', but it is no text's commonest answer. Rate more such texts."),
        (results(judge(Reason.NEAR_BOUND, short=0.9), about={"clusters": 0}), "it takes about 62 such texts to show it, and there are 20."),
        (results(judge(Reason.NEAR_BOUND, short_in="precision", **figure("short", 0.8))), "is right about 80% (95% interval 75% to 85%) of the texts that it calls 'fail', and --min-precision asks for 50%. Rate more such texts, from as many sources as you can."),
        (results(*(judge(Reason.WITHIN_BOUNDS, n) for n in "ab"), about={"single": True}, recall=[recall("1", judge="a", bounded=False), recall("1 to 2", 0.9, judge="a")]), "a and b are shown to reach a recall of 80% and a precision of 50% on the scale's ends, '1 to 2'. --min-recall and --min-precision set those bounds."),
        (results(judge(Reason.WITHIN_BOUNDS, unproven="odd")), "except the rarest, such as 'odd': they have too few cases. --min-recall and --min-precision set those bounds."),
        (results(judge(Reason.BEHIND, tested=0)), "behind the humans by clearly more than ε = 0.15."),
        (results(judge(Reason.UNREAD, problem="The scales differ.")), "scale. The scales differ."),
        (results(judge(Reason.UNTESTED), about={"most_items": 9}), "shares more than 9 texts here."),
        (results(judge(Reason.UNTESTED)), "It answered too few of their texts."),
    ],
)  # fmt: skip
def test_the_answer_gives_its_cause(found, ending):
    assert verdicts.verdict(found).endswith(ending)


def test_each_of_several_judges_gets_its_verdict():
    behind = judge(Reason.BEHIND, "c", winning_rate=0.0, least_epsilon=NAN)
    found = results(judge(name="a", missing=2), judge(name="b", least_epsilon=0.1), behind)
    assert verdicts.verdict(found).startswith("Yes. a and b pass the")
    first, second, third = verdicts.on_each(found)
    assert first.endswith("With its 2 missing answers counted as lost, the rate is 0.33.")
    assert second == "b: yes. Its winning rate in the published test is 1.00: 3 of 3 tested annotators. Reaching 0.5 takes ε ≥ 0.1."  # fmt: skip
    assert third.startswith("c: no. It is clearly behind the humans")
    assert third.endswith("0 of 3 tested annotators. No allowance brings that to 0.5.")
    assert next(verdicts.on_each(results(judge(rounded=5)))).endswith("takes each at the nearest.")
    none = verdicts.verdict(results(behind, judge(Reason.GAPS)))
    assert none.startswith("Cannot tell. None of the 2 judges is approved. gpt has too many")
    assert not [*verdicts.on_each(results(judge(Reason.UNREAD, tested=0)))]


def test_the_weakest_answer_is_given_with_what_a_yes_leaves_open():
    rows = [recall("pass", 0.95), recall("fail", 0.8), recall("rare", 0.9, recall_low=0.2)]
    assert [*verdicts.on_recall(results(judge(), judge(name="other"), recall=rows))] == [
        "gpt does least well, beside a human, on 'fail'. Its recall is 80% (95% interval 75% to 85%) against a human's 90%, and its "
        "precision 80% (95% interval 75% to 85%) against 70%. There are too few cases to vouch for it on 'rare'."
    ]
    (never,) = verdicts.on_recall(results(judge(Reason.MISSES), recall=[recall(precision=NAN)]))
    assert never.endswith("Its recall is 40% (95% interval 35% to 45%) against a human's 90%.")


def test_the_ranking_says_whether_the_leader_is_approved():
    pairs = [{"first": "gpt", "second": "b", "p": 0.5}]
    found = results(judge(loss=NAN), pairs=pairs)
    assert ranking.on_ranking(found) == "gpt leads. It cannot be told apart from b."
    assert ranking.advice(found) == "Go on with gpt, though its lead is not clear"
    pairs[0]["p"] = 0.001
    found = results(judge(Reason.GAPS, missing=5), about={"constant_loss": 0.1}, pairs=pairs)
    assert ranking.on_ranking(found) == (
        "gpt leads, but is not approved. It matches 80% of the ratings. It is clearly ahead of b. A missing or "
        "unreadable answer counts as the worst here. But always answering 'pass' would do as well: 90%."
    )
    assert ranking.advice(found) == "Work on gpt, which is clearly the best judge"
    assert not ranking.advice(results(judge(Reason.MISSES), judge(name="b"), pairs=pairs))
    assert ranking.on_ranking(results(judge())) == ""


@pytest.mark.parametrize(
    ("clusters", "others", "ending"),
    [(0, 0, "McNemar's p = 0.00082."), (25, 2, "Allowing for the texts' 25 groups and 3 comparisons, p = 0.08.")],
)  # fmt: skip
def test_two_prompts_are_compared_on_the_texts_that_only_one_gets_right(clusters, others, ending):
    pair = {"first": "a", "second": "b", "only_first": 204, "only_second": 141, "mcnemar_p": 0.000819, "p": 0.08}  # fmt: skip
    found = results(judge(name="a"), judge(name="b"), about={"clusters": clusters}, pairs=[pair] * (1 + others))  # fmt: skip
    (said,) = ranking.on_each_rival(found)
    assert said.startswith("a alone is right on 204 texts, and b alone on 141")
    assert said.endswith(ending)


@pytest.mark.parametrize(
    ("name", "score", "human", "words"),
    [
        ("accuracy", 0.7, 0.8, "not as good: gpt matches 70.0% of the ratings, and a human 80.0%."),
        ("rmse", 0.9, 0.8, "not as good: gpt has an RMSE of 0.90, and a human 0.80."),
        ("accuracy", 0.8, 0.7, ""),
        ("rmse", 0.8, 0.9, ""),
    ],
)
def test_a_yes_says_what_it_concedes(name, score, human, words):
    about = {"scoring": "neg_rmse" if name == "rmse" else "accuracy"}
    said = verdicts.verdict(results(judge(), about=about, agreement=[measure(name, score, human)]))
    assert words in said
    assert ("allowance accepts" in said) == bool(words)


def test_the_first_screen_gives_the_decision():
    groups = [group("gpt", FACTION, "1", 0.001), group("gpt", FACTION, "2", 0.001, -0.1)]
    use, side = decision.actions([results(judge(favours=1), groups=groups)])
    assert (use.title, use.words[:4]) == ("Use gpt in place of a rater", "Yes.")
    assert side.title == "Decide whether faction 1 should speak for everyone"
    pairs = [{"first": "gpt", "second": "b", "p": 0.5}]
    keep, choose = decision.actions([results(judge(Reason.BEHIND), judge(Reason.BEHIND, "b"), pairs=pairs)])  # fmt: skip
    assert keep.title == "Keep your raters: none of the 2 judges is good enough"
    assert choose.words.startswith("gpt leads, but is not approved.")
    several = [results(judge(), about={"question": name}) for name in "abcde"]
    several.insert(1, results(judge(Reason.BEHIND)))
    yes, no = decision.actions(several)
    assert yes.title == "Use a judge on a, b, c and 2 more questions"
    assert (no.title, no.evidence) == ("Keep your raters on q", "question-2")
    assert next(decision.headlines(several)).figure == "5 of 6"


@pytest.mark.parametrize("humans", [1, 3])
def test_the_first_screen_shows_what_the_best_judge_finds(humans):
    panel = simulated("yes/no", 0, humans=humans)
    found = computed(panel, {name: panel.judges[name] for name in ("random", "better")})
    verdict, agrees = decision.headlines([found])
    assert verdict.detail.startswith("better: ")
    assert agrees.detail.startswith("95% interval" if humans == 1 else "a human's is")
    chart = decision.picture(found).chart
    assert (len(chart.labels), chart.mark) == ((2, 80) if humans == 1 else (4, None))
    assert chart.panels["Recall, %"].iloc[0, 0] == 100 * found.rows(tables.RECALL)[0]["recall"]
    assert decision.picture(computed(panel, {"gpt": np.full(300, np.inf)})) is None


def test_the_page_beside_one_human_says_nothing_of_a_panel(monkeypatch):
    panel = simulated("yes/no", 0, humans=1)
    judges = {name: panel.judges[name] for name in ("better", "constant")}
    said, blocks = page(monkeypatch, computed(panel, judges))
    shown = [*said, *(str(heading) for block in blocks.values() for heading in block.frame)]
    assert not [words for words in shown if re.search("panel|[Aa] human's|Winning|serve", words)]
    assert "constant does least well on 'fail': it finds 0 of" in " ".join(said)
    assert "McNemar's p" in blocks["judge-pairs"].frame
    ordered = simulated(ORDERED, 0, humans=1)
    _, blocks = page(monkeypatch, computed(ordered, {"gpt": ordered.judges["better"]}))
    assert [*blocks["judge-habits"].frame] == ["Judge", "Rates above the humans by"]
    assert not [*verdicts.on_recall(results(judge(), about={"single": True}))]


def measure(name, score, human):
    row = {"judge": "gpt", "measure": name} | figure("score", score) | figure("human", human)
    return row | figure("difference", score - human)


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([measure("kappa", 0.5, 0.3), measure("accuracy", 0.7, 0.6), measure("decided", 0.9, NAN)], "gpt: κ = 0.50 (95% interval 0.45 to 0.55), above a human's 0.30 (95% interval 0.25 to 0.35). It matches 70% of the ratings (a human: 60%), and 90% where neither says tie."),
        ([measure("kappa", 0.3, 0.5)], "gpt: κ = 0.30 (95% interval 0.25 to 0.35), below a human's 0.50 (95% interval 0.45 to 0.55)."),
        ([measure("correlation", 0.5, 0.5)], "gpt: r = 0.50 (95% interval 0.45 to 0.55), not clearly different from a human's 0.50 (95% interval 0.45 to 0.55)."),
        ([measure("correlation", 0.5, NAN)], "gpt: r = 0.50 (95% interval 0.45 to 0.55)."),
        ([measure("correlation", NAN, 0.5)], ""),
    ],
)  # fmt: skip
def test_agreement_stands_beside_a_humans(rows, said):
    about = {"scoring": "accuracy" if rows[0]["measure"] == "kappa" else "neg_rmse"}
    assert "".join(verdicts.on_agreement(results(judge(), about=about, agreement=rows))) == said


@pytest.mark.parametrize(
    ("facts", "stray", "ending"),
    [
        ({"missing": 4}, "", "Missing: 4; a yes must hold with those counted as wrong."),
        ({"missing": 4, "absent": 0, "unmatched": 9}, "", "with those counted as wrong."),
        ({"off_scale": 4}, "Hm", "such as 'Hm'. Those count as wrong."),
        ({"off_scale": 4}, "0.7", "pass --scoring neg_rmse."),
        ({"off_scale": 4, "answered": 0}, "safe", "say which with --judge-labels."),
        ({"off_scale": 4, "answered": 0, "problem": "Codes."}, "1", "such as '1'."),
        ({"repeated": 4}, "", "Further answers to a text: 4; one was drawn at random for each."),
        (
            {"unmatched": 1, "missing": 1},
            "",
            "1 answer about texts that no human rated: check that the ids agree.",
        ),
    ],
)
def test_faulty_answers_are_named(facts, stray, ending):
    found = results(judge(**facts), judge(name="b"), strays=[{"judge": "gpt", "answer": stray}])
    (said,) = verdicts.on_answers(found)
    assert said.endswith(ending)


def group(name, attribute, level, p, nearness=0.1):
    row = {"judge": name, "attribute": attribute, "level": level, "p": p, "annotators": 5}
    return row | figure("nearness", nearness) | {"judge_loss": 0.2 - nearness, "human_loss": 0.25}


def test_factions_are_named_only_where_they_were_found_and_tested():
    groups = [group("a", FACTION, "1", 0.001), group("a", FACTION, "2", 0.001, -0.1), group("b", FACTION, "1", 0.5)]  # fmt: skip
    judges = judge(name="a", favours=1), judge(name="b"), judge(name="c")
    assert portraits.on_factions(results(*judges, groups=groups)) == (
        "a sides with faction 1 (5 annotators). The share of ratings that it matches is 90% for faction 1 (other "
        "humans: 75%) and 70% for faction 2 (other humans: 75%). There is no evidence that b sides with a faction. "
        "Whether c may side with a faction is unknown. That needs 10 answered texts that two members of each faction rated."
    )
    even = results(*judges[1:], groups=[groups[2], group("c", FACTION, "1", 0.5)])
    assert portraits.on_factions(even) == "There is no evidence that b and c side with a faction."
    ordered = results(judges[0], about={"scoring": "neg_rmse"}, groups=groups)
    assert "Its RMSE is 0.32 for faction 1 (other humans: 0.50)" in portraits.on_factions(ordered)
    assert "No factions were found" in portraits.on_factions(
        results(judge(), about={"factions": 1})
    )
    assert "too few" in portraits.on_factions(results(judge(), about={"factions_sought": False}))
    assert "without a readable answer" in portraits.on_factions(results(judge(answered=0)))


def test_groups_and_people_who_are_served_differently():
    groups = [group("a", "age", "old", 0.001), group("a", "age", "young", 0.001, -0.1), group("b", "age", "old", 0.5)]  # fmt: skip
    people = [{"judge": "a", "compared": 40} | figure("gap", gap) for gap in (0.2, 0.2, 0)]
    found = results(*(judge(name=each) for each in "abc"), groups=groups, people=people)
    nearer, even = portraits.on_groups(found)
    assert nearer.startswith("a is nearer to age = old and further from age = young")
    assert even == "No group by attribute is clearly served better or worse by b."
    (said,) = portraits.on_people(found)
    assert said.endswith("a serves none of 3 annotators clearly better, and 2 clearly worse. Its yes allows for that: ε = 0.15 is how far behind a human you let it be.")  # fmt: skip
    assert not [*portraits.on_groups(results(judge()))]


def test_contested_texts_and_overruling():
    rows = [
        {"judge": "gpt", "kind": "contested", "texts": 40, "judge_loss": 0.6, "human_loss": 0.5}
    ]
    found = results(judge(united=50, overruled=1), judge(name="b"), consensus=rows)
    assert [*portraits.on_contested(found)] == [
        "gpt: against the other raters, it matches 40% where they are split (a human: 50%).",
        "Of the 50 texts on which the whole panel is united, gpt overrules it on 1.",
        "b: that needs 30 answered texts with three raters.",
    ]


@pytest.mark.parametrize(
    ("leaning", "words"),
    [(0.3, "is lenient, if high is good: it rates above"), (-0.3, "is harsh, if high is good: it rates below"), (0, "does not clearly rate")],
)  # fmt: skip
def test_a_leaning_has_its_direction(leaning, words):
    found = results(judge(**figure("leaning", leaning)), about={"scoring": "neg_rmse"})
    assert next(portraits.on_leaning(found)).startswith(f"gpt {words}")


def test_a_rare_answer_is_overused_at_twice_the_humans_rate():
    shares = [
        {"judge": "gpt", "answer": "spam", "share": 0.05, "human_share": 0.02, "error": 0.001}
    ]
    (said,) = portraits.on_leaning(results(judge(), shares=shares))
    assert said == "gpt answers 'spam' 5% of the time (the humans: 2%)."


def test_an_answer_is_overused_only_beyond_its_error():
    shares = [
        {"judge": name, "answer": "tie", "share": 0.1, "human_share": 0.4, "error": error}
        for name, error in (("a", 0.01), ("b", 0.5))
    ]
    assert [*portraits.on_leaning(results(judge(name="a"), judge(name="b"), shares=shares))] == [
        "a answers 'tie' 10% of the time (the humans: 40%).",
        "b is not shown to give any answer much more or less often than the humans do.",
    ]


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        ({"both_orders": 20, "to_first": 9, "to_second": 1, "position_p": 0.02}, "gpt favours the side shown first. Of 20 pairs shown in both orders, its answer changes on 50%"),
        ({"both_orders": 20, "to_first": 1, "to_second": 9, "position_p": 0.02}, "gpt favours the side shown second."),
        ({"both_orders": 20, "to_first": 2, "to_second": 1, "position_p": 1}, "gpt shows no clear position bias."),
        ({"both_orders": 0, "first_excess": NAN}, "That cannot be measured."),
        ({"both_orders": 0, "first_share": 0.7, "human_first_share": 0.5} | figure("first_excess", 0.2), "A hint: where both pick a side, gpt picks the first 70% of the time, and the humans 50%."),
    ],
)  # fmt: skip
def test_position_bias_has_its_direction(facts, words):
    assert [*portraits.on_position(results(judge(**facts)))][-1].startswith(words)


def test_the_reservations():
    profiles = pd.DataFrame({"flag": ["random", None, None]})
    left_out, few, flagged = _reservations(2, profiles)
    assert left_out.startswith("The test leaves out 1 annotator with fewer than 30")
    assert few.startswith("Only 2 annotators could be tested.")
    assert flagged.startswith("Flagged as worth a look: 1 annotator.")
    assert not [*_reservations(2, profiles[1:])][1:]


def computed(panel, judges, question="q", levels=None):
    """The results for some judges of a simulated panel."""
    bench = panel.bench()
    texts = bench.ratings.texts.names
    answers = pd.DataFrame(judges, texts).melt(ignore_index=False, var_name="judge")
    answers = answers.reset_index(names="text").assign(answer="Hm", problem="", pair="", swapped=False, turned=False)  # fmt: skip
    is_unread = np.isinf(answers["value"])
    answers["status"] = np.select([is_unread, answers["value"].isna()], ["unparseable", "missing"], "answered")  # fmt: skip
    answers["value"] = answers["value"].mask(is_unread)
    levels = pd.DataFrame({FACTION: levels}, bench.ratings.annotators.names)
    parts = _tables(assess_judges(bench, answers, levels, 0.15, 0), factions_sought=False)
    names = {"dataset": question, "question": question}
    outputs = (("judges", Rows(schema, rows.assign(**names))) for schema, rows in parts)
    stored = {schema: schema.checked(rows) for schema, rows in collected(outputs, tables.TABLES, 1).items()}  # fmt: skip
    return Results(stored[tables.QUESTIONS].iloc[0].to_dict(), stored)


def page(monkeypatch, *every):
    """The words of the findings, and the report's other blocks by name."""
    for module in (findings, report):
        monkeypatch.setattr(module, "results_of", lambda _: every)
    said = [
        words
        for block in findings.findings(None)
        for words in (block.points if isinstance(block, Points) else [block.words])
    ]
    blocks = (block for section in report.sections(None) for block in section.blocks)
    shown = (each.table if isinstance(each, Roster) else each for each in blocks)
    return said, {each.name: each for each in shown if isinstance(each, Table)}


def test_the_page_of_one_question(monkeypatch):
    panel = simulated(ORDERED, 0, humans=4)
    gaps = np.r_[NAN, np.inf, panel.judges["better"][2:]]
    found = computed(panel, panel.judges | {"gaps": gaps}, levels=[1, 1, 2, 2])
    said, blocks = page(monkeypatch, found)
    assert "Is it harsh or lenient?" in said
    assert said[-1].startswith("Agreement and habits are given for the 3 leading judges.")
    judges = blocks["judges"].frame.set_index("Judge")
    assert judges.loc[["better", "constant"], "Verdict"].tolist() == ["yes", "no"]
    assert blocks["judges"].caption.endswith("*With missing answers counted as lost.")
    assert blocks["epsilon"].frame.set_index("Judge").loc["better", "ε = 0.15"] == "1.00: yes"
    constant = blocks["judge-confusion"].frame.query("Judge == 'constant'").filter(like="Said")
    assert [*constant.columns[constant.any()]] == ["Said 3"]
    recalls = blocks["judge-recall"].frame.set_index(["Judge", "Answer"])["Recall"]
    assert recalls["constant", "1 to 2"].startswith("0% (0% to ")
    assert blocks["judge-agreement"].folded == "Every measure of agreement"
    assert {*blocks["judge-groups"].frame["Group"]} == {"faction 1", "faction 2"}
    assert blocks["off-scale"].cells() == [["gaps", "Hm", "1"]]
    assert "Rates above the humans by" in blocks["judge-habits"].frame


def test_the_page_of_several_questions(monkeypatch):
    panel, alone = simulated("yes/no", 0), simulated("yes/no", 0, humans=1)
    safe = computed(panel, {"gpt": panel.judges["better"]}, "safe")
    lone = computed(alone, {"gpt": alone.judges["better"]}, "lone")
    unread = computed(panel, {"gpt": np.full(300, np.inf)}, "unread")
    said, blocks = page(monkeypatch, safe, lone, unread)
    openings = [words.split(".")[0] for words in said[1:4]]
    assert openings == ["safe: Yes", "lone: Cannot tell", "unread: No verdict"]
    assert blocks["judge-agreement-2"].caption.startswith("Each judge against single ratings")
    assert blocks["judges-3"].cells()[0][1:4] == ["no verdict", "no readable answers", "–"]
    assert "judge-annotators-1" in blocks
    assert "Whom does it serve?" not in page(monkeypatch, lone, lone)[0]
    page(monkeypatch, safe, lone, unread)
    sections = [block for each in report.sections(None) for block in each.blocks]
    assert Text("Does it overuse an answer?", "heading") in sections
    assert not any(isinstance(block, Plot) for block in sections)


def test_many_answers_get_no_wide_matrix_and_old_folders_no_verdict_by_allowance():
    cells = [{"judge": "gpt", "panel": f"c{n}", "answer": "c0", "texts": 1} for n in range(20)]
    names = [block.name for block in report._recall(results(judge(), confusion=cells))]
    assert names == ["judge-recall", "judge-confusion-cells"]
    rates = pd.DataFrame([{"judge": "gpt", "epsilon": 0.1, "winning_rate": 1.0, "verdict": None}])
    assert report._allowances(rates).cells() == [["gpt", "1.00"]]


def test_texts_that_come_in_groups_are_said_not_to_be_independent():
    table = simulate_project("swapped-pairs", "preference", seed=0).table
    table = table[table["prompt"].isin(table["prompt"].unique()[:20])]
    pairs = table.drop_duplicates("item").drop(columns=["annotator", "winner"])
    judged = read_judged(table, pairs.assign(gpt="A"), ReadOptions(), ())
    note = next(
        Judges(Setting(judged.answers, judged.texts)).measure(Subject(*judged.humans.datasets))
    )
    assert note.words.startswith("The texts come in 20 groups by 'prompt', so they are not")
