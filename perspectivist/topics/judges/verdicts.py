"""The decision in plain words: may a judge replace a rater, and which judge is best?"""

import re
from collections.abc import Iterator

import pandas as pd

from perspectivist.errors import counted, listing, quote
from perspectivist.measures.judges.alt_test import NEEDS, PASS_MARK
from perspectivist.measures.judges.bench import FEWEST_ITEMS
from perspectivist.measures.judges.recall import texts_needed
from perspectivist.measures.judges.signoff import CANNOT_TELL, NO, YES, Reason
from perspectivist.reporting.numbers import number, with_interval
from perspectivist.runs.tables import judges as tables
from perspectivist.stats.estimate import Estimate
from perspectivist.topics.judges import bounded
from perspectivist.topics.judges.results import Results, Row, figure, in_words

NO_VERDICT = "no verdict"
_MOST_STRAYS = 3
_TEST = "the alternative annotator test, with an allowance of ε = {epsilon:g}"
# Each follows the judge's name.
_REASONS = {
    Reason.APPROVED: f"passes {_TEST}, and misses no answer clearly more often than a human does.",
    Reason.UNREAD: "has no answer that could be read on the humans' scale.",
    Reason.BEHIND: f"is clearly behind the humans, and does not pass {_TEST}.",
    Reason.GAPS: "has too many missing or unreadable answers to be approved. Get its answers to "
    "those texts.",
    Reason.FEW_TEXTS: f"does not pass {_TEST}, but is not clearly behind the humans either. More "
    "rated texts would tell.",
    Reason.CARELESS: "holds its own only against annotators who are flagged as worth a look.",
    Reason.FEW_CLUSTERS: "cannot be approved on texts that come in only {clusters}, and so are not "
    "independent. Rate texts from more groups.",
    Reason.CHANCE: "is not shown to agree with the humans more than chance does.",
    Reason.CONSTANT: "meets the bounds at the ends of the scale, but over all the texts it is no "
    "nearer than always answering {constant}.",
    Reason.EASY_TEST: "agrees with the humans clearly less than they do, and the test is so easy "
    "here that always answering {constant} would meet it.",
    Reason.FEW_ANNOTATORS: "did well, but only {tested} could be tested. " + NEEDS,
    Reason.EARLIER_RELEASE: "was tested by an earlier release, which did not check what it misses, "
    "misread some kinds of answer, and kept none. Run judge again.",
}


def verdict(found: Results) -> str:
    """The best verdict of any judge, and the reason for it. `on_each` has the other judges."""
    judges = found.judges
    approved = [each for each in judges if each["verdict"] == YES]
    if len(approved) > 1 and found.is_single:
        return f"Yes. {bounded.reached(found, approved)}"
    if len(approved) > 1:
        names = in_words(each["judge"] for each in approved)
        return (
            f"Yes. {names} pass {_TEST.format_map(judges[0])}, and miss no answer "
            f"clearly more often than a human does.{_allowed_gap(found, best_of(found))}"
        )
    best = best_of(found)
    opening = f"{word_of(best).capitalize()}."
    if len(judges) > 1 and not approved:
        opening += f" None of the {len(judges)} judges is approved."
    return f"{opening} {_why(found, best)}{_allowed_gap(found, best)}"


def _allowed_gap(found: Results, row: Row) -> str:
    """What a yes concedes: the allowance may pass a judge that is clearly behind the humans."""
    if row["reason"] != Reason.APPROVED:
        return ""
    name = "accuracy" if found.is_exact else "rmse"
    for scores in found.rows(tables.AGREEMENT, judge=row["judge"], measure=name):
        if found.is_exact and scores["difference_high"] < 0:
            gap = f"matches {scores['score']:.1%} of the ratings, and a human {scores['human']:.1%}"
        elif not found.is_exact and scores["difference_low"] > 0:
            gap = f"has an RMSE of {scores['score']:.2f}, and a human {scores['human']:.2f}"
        else:
            continue
        return (
            f" That is good enough, but not as good: {row['judge']} {gap}. The allowance accepts "
            "that gap for its lower cost."
        )
    return ""


def best_of(found: Results) -> Row:
    """The first in rank of the judges with the best verdict."""
    return min(
        found.judges, key=lambda row: (YES, CANNOT_TELL, NO, NO_VERDICT).index(_at_face(row))
    )


def _at_face(row: Row) -> str:
    """The verdict on the rated texts, however those were chosen."""
    if row["reason"] == Reason.NOT_RANDOM:
        return str(Reason(row["reason_on_rated"]).verdict)
    return word_of(row)


def word_of(row: Row) -> str:
    """A judge's verdict as it is printed."""
    return NO_VERDICT if pd.isna(row["verdict"]) else str(row["verdict"])


def _why(found: Results, row: Row) -> str:
    name, reason = row["judge"], Reason(row["reason"])
    if reason is Reason.NOT_RANDOM:
        return _on_skewed_sample(found, row)
    if reason in bounded.REASONS:
        return bounded.why(found, row)
    if reason in (Reason.MISSES, Reason.MAY_MISS):
        return _on_missed(found, row)
    if reason is Reason.UNTESTED:
        return f"{name} cannot be tested. {NEEDS} {_lack(found.about)}."
    if reason is Reason.FEW_CASES:
        return f"{name} might miss half of what a human finds. {_on_few_cases(found, row)}"
    if reason is Reason.BEHIND and not row["tested"]:
        return f"{name} is behind the humans by clearly more than ε = {row['epsilon']:g}."
    facts = {"epsilon": row["epsilon"], "tested": counted(row["tested"], "annotator")}
    facts["constant"] = quote(found.about["constant"])
    facts["clusters"] = counted(found.about["clusters"], "group")
    said = f"{name} {_REASONS[reason].format_map(facts)}"
    if reason is Reason.UNREAD and row["problem"]:
        said += f" {row['problem']}"
    return said


def _on_skewed_sample(found: Results, row: Row) -> str:
    on_rated = {**row, **Reason(row["reason_on_rated"]).columns()}
    return (
        f"{row['judge']} was tested on texts that are no random sample, so it may do better or "
        "worse on the rest. Rate a random sample, or leave the unrated texts out of the file. On "
        f"the rated ones alone it gets a {on_rated['verdict']}: {_why(found, on_rated)}"
    )


def _on_missed(found: Results, row: Row) -> str:
    (missed,) = found.rows(tables.RECALL, judge=row["judge"], answer=row["missed"])
    lost_share = Estimate.in_row(missed, "recall").scaled(-1, offset=1)
    said = (
        f"{row['judge']} misses {with_interval(lost_share, '.0%')} of the texts that the other "
        f"raters call {quote(missed['answer'])}, where a human misses "
        f"{1 - missed['human_recall']:.0%}."
    )
    if missed["texts"]:
        lost = missed["texts"] - missed["found"]
        said += (
            f" Of the {counted(missed['texts'], 'text')} that the whole panel calls so, it finds "
            f"{missed['found']:,} and misses {lost:,} ({lost / missed['texts']:.0%})."
        )
    if row["reason"] == Reason.MAY_MISS:
        said += " That may be chance: rate more such texts."
    elif row["winning_rate"] < PASS_MARK:
        said += f" Nor does it pass {_TEST.format_map(row)}."
    return said


def _on_few_cases(found: Results, row: Row) -> str:
    answers = found.rows(tables.RECALL, judge=row["judge"])
    lacking = [each for each in answers if each["answer"] == row["unproven"]]
    if not lacking:
        lacking = [each for each in answers if each["texts"]]
        if len(lacking) < 2:
            return "The raters agree on no more than one answer, so there is nothing to find."
    rarest = min(lacking, key=lambda each: each["texts"])
    answer, texts = quote(rarest["answer"]), rarest["texts"]
    said = "There are too few cases to rule that out: "
    if texts:
        said += (
            f"of the {counted(texts, 'text')} that the panel calls {answer}, it finds "
            f"{rarest['found']:,}."
        )
    else:
        said += f"some raters answer {answer}, but it is no text's commonest answer."
    if pd.notna(rarest["human_recall"]):
        needed = texts_needed(rarest["human_recall"])
        if needed > texts:
            return f"{said} A judge as good as a human needs about {needed:,} such texts."
    return f"{said} Rate more such texts."


def _lack(about: Row) -> str:
    if about["most_items"] < FEWEST_ITEMS:
        return f"No annotator shares more than {counted(about['most_items'], 'text')} here"
    return "It answered too few of their texts"


def on_each(found: Results) -> Iterator[str]:
    """Each judge's verdict, if there are several, and its result in the published test."""
    for row in found.judges:
        said = []
        if len(found.judges) > 1:
            said.append(f"{row['judge']}: {word_of(row)}.")
        # The headline has given the best one's reason.
        if row["verdict"] != YES and row is not best_of(found):
            said.append(f"It{_why(found, row).removeprefix(row['judge'])}")
        if row["tested"]:
            said += _on_the_test(row)
        if said:
            yield " ".join(said)


def _on_the_test(row: Row) -> Iterator[str]:
    rate, least = row["winning_rate"], row["least_epsilon"]
    yield (
        f"Its winning rate in the published test is {rate:.2f}: {round(rate * row['tested'])} of "
        f"{counted(row['tested'], 'tested annotator')}."
    )
    if pd.isna(least):
        yield f"No allowance brings that to {PASS_MARK:g}."
    elif least:
        yield f"Reaching {PASS_MARK:g} takes ε ≥ {least:g}."
    if pd.notna(row["rounded"]) and row["rounded"]:
        yield (
            "That test punishes answers between the scale's points, so the verdict takes each at "
            "the nearest."
        )
    if row["missing"]:
        missing = counted(row["missing"], "missing answer")
        yield f"With its {missing} counted as lost, the rate is {row['strict_winning_rate']:.2f}."


def on_recall(found: Results) -> Iterator[str]:
    """The answer that each judge finds least often beside a human, and what a yes leaves open."""
    for judge in found.judges:
        if found.is_single:
            yield from filter(None, [bounded.on_weakest_answer(found, judge)])
            continue
        name = judge["judge"]
        rows = [each for each in found.rows(tables.RECALL, judge=name) if pd.notna(each["recall"])]
        if not rows:
            continue
        row = min(rows, key=lambda each: (each["recall"] - each["human_recall"], each["recall"]))
        said = (
            f"{name} does least well, beside a human, on {quote(row['answer'])}. Its recall is "
            f"{figure(row, 'recall', '.0%')} against a human's {row['human_recall']:.0%}"
        )
        if pd.notna(row["precision"]):
            said += (
                f", and its precision {figure(row, 'precision', '.0%')} "
                f"against {number(row['human_precision'], '.0%')}"
            )
        unchecked = [e["answer"] for e in rows if e["recall_low"] < e["human_recall"] / 2]
        if judge["verdict"] == YES and unchecked:
            said += f". There are too few cases to vouch for it on {listing(unchecked)}"
        yield f"{said}."


def on_agreement(found: Results) -> Iterator[str]:
    """Each judge's κ or correlation, beside a human's."""
    name = "κ" if found.is_exact else "r"
    for row in found.rows(tables.AGREEMENT, measure=found.measure):
        if pd.isna(row["score"]):
            continue
        said = f"{row['judge']}: {name} = {figure(row, 'score')}"
        if pd.notna(row["human"]):
            said += f", {_side(row)} a human's {figure(row, 'human')}"
        if found.is_exact:
            said += _on_matches(found, row["judge"])
        yield f"{said}."


def _side(row: Row) -> str:
    if not Estimate.in_row(row, "difference").excludes_zero:
        return "not clearly different from"
    if row["difference"] > 0:
        return "above"
    return "below"


def _on_matches(found: Results, judge: str) -> str:
    phrases = {
        "accuracy": ". It matches {:.0%} of the ratings",
        "decided": ", and {:.0%} where neither says tie",
    }
    said = ""
    for row in found.rows(tables.AGREEMENT, judge=judge):
        if row["measure"] in phrases and pd.notna(row["score"]):
            said += phrases[row["measure"]].format(row["score"])
            if pd.notna(row["human"]):
                said += f" (a human: {row['human']:.0%})"
    return said


def on_answers(found: Results) -> Iterator[str]:
    """The answers that are missing, off the scale, repeated or for unknown texts."""
    for row in found.judges:
        faults = [*_faults(found, row)]
        if faults:
            texts = counted(found.about["texts"], "rated text")
            yield (
                f"{row['judge']} has a usable answer for {row['answered']:,} of {texts}. "
                + " ".join(faults)
            )


def _faults(found: Results, row: Row) -> Iterator[str]:
    if row["missing"]:
        yield f"Missing: {row['missing']:,}; a yes must hold with those counted as wrong."
    if row["off_scale"]:
        strays = found.rows(tables.STRAYS, judge=row["judge"])[:_MOST_STRAYS]
        some = ", ".join(quote(each["answer"]) for each in strays)
        yield f"Unreadable or off the scale: {row['off_scale']:,}, such as {some}."
        if found.is_exact and re.fullmatch(r"0?\.\d+|\d\.5", strays[0]["answer"]):
            yield "For scores between the humans' answers, pass --scoring neg_rmse."
        elif row["answered"]:
            yield f"Those count as wrong. {row['problem']}".strip()
        elif not row["problem"]:
            yield "If those are the humans' answers by other names, say which with --judge-labels."
    if row["repeated"]:
        yield f"Further answers to a text: {row['repeated']:,}; one was drawn at random for each."
    # Alone, such answers are what the corrected rate is for.
    if row["unmatched"] and row["missing"] and row["absent"] != 0:
        unrated = counted(row["unmatched"], "answer")
        yield f"It also gave {unrated} about texts that no human rated: check that the ids agree."
