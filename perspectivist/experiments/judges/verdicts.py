"""The decision in plain words: may a judge replace a rater, and which judge is best?"""

import re
from collections.abc import Iterator

import pandas as pd

from perspectivist.errors import counted, quote
from perspectivist.experiments.judges import tables
from perspectivist.experiments.judges.alt_test import ADVISED_HUMANS, FEWEST_ITEMS, NEEDS, PASS_MARK
from perspectivist.experiments.judges.results import Results, Row, in_words, is_clear, with_interval
from perspectivist.inference.summary import LEVEL

_MATCHES = {
    "accuracy": ". It matches {:.0%} of the ratings",
    "decided": ", and {:.0%} where neither says tie",
}
_MOST_STRAYS = 3


def verdict(found: Results) -> str:
    """Which judges pass the alternative annotator test."""
    about, tested = found.about, [each for each in found.judges if each["tested"]]
    if not tested:
        if about["annotators"] == 1:
            lack = "There is only one annotator"
        elif not about["shared_texts"]:
            lack = "No text has two raters"
        elif about["most_items"] < FEWEST_ITEMS:
            lack = f"No annotator shares more than {counted(about['most_items'], 'text')} here"
        else:
            lack = "The judges answered too few of their texts"
        return f"That cannot be tested. {NEEDS} {lack}."
    allowance = f"the alternative annotator test, with an allowance of ε = {tested[0]['epsilon']:g}"
    if not (passing := [each for each in tested if each["passes"]]):
        who = f"{tested[0]['judge']} does not pass" if len(tested) == 1 else "None passes"
        return f"No. {who} {allowance}. To pass, a judge must be fit to replace half of the raters."
    names = in_words(f"{each['judge']}{_only_by_skipping(each)}" for each in passing)
    said = f"{names} {'passes' if len(passing) == 1 else 'pass'} {allowance}."
    if not any(each["strict_passes"] for each in passing):
        return f"Only on the texts that got an answer. {said}"
    if (most := max(each["tested"] for each in passing)) < ADVISED_HUMANS:
        return f"Perhaps. {said} But only {counted(most, 'annotator')} could be tested. {NEEDS}"
    if about["constant_winning_rate"] < PASS_MARK:
        return f"Yes. {said}"
    said += f" But so would always answering {quote(about['constant'])}, without reading the text."
    measure = "κ" if found.is_exact else "correlation"
    if sound := [
        row["judge"]
        for each in passing
        for row in found.rows(tables.AGREEMENT, judge=each["judge"], measure=found.measure)
        if each["strict_passes"] and row["score_low"] > 0 and row["difference_high"] >= 0
    ]:
        whose = f"whose {measure} is above chance and not clearly below a human's"
        return f"Yes: {in_words(sound)}, {whose}. {said}"
    return f"The test cannot tell. {said} Go by the {measure} below."


def _only_by_skipping(row: Row) -> str:
    return "" if row["strict_passes"] else " (only with its missing answers left out)"


def on_each(found: Results) -> Iterator[str]:
    """How each judge fared in the test, and how that depends on the allowance and on gaps."""
    for row in found.judges:
        if not row["tested"]:
            if any(each["tested"] for each in found.judges):
                yield f"{row['judge']} answered too few texts to be tested. {NEEDS}"
            continue
        least = row["least_epsilon"]
        needs = f"It needs ε ≥ {least:g}" if least else "It needs no allowance"
        needs = "No allowance is enough" if pd.isna(least) else needs
        said = (
            f"{row['judge']} may replace {round(row['winning_rate'] * row['tested'])} of "
            f"{counted(row['tested'], 'tested annotator')}, and "
            f"{'passes' if row['passes'] else 'fails'}. {needs}."
        )
        if row["missing"]:
            said += (
                f" With its {counted(row['missing'], 'missing answer')} counted as lost, it may "
                f"replace {round(row['strict_winning_rate'] * row['strict_tested'])} of "
                f"{row['strict_tested']}, and {'passes' if row['strict_passes'] else 'fails'}."
            )
        yield said


def on_ranking(found: Results) -> str:
    """The judge that leads, and those that cannot be told apart from it."""
    if not (pairs := found.rows(tables.PAIRS)):
        return ""
    best = pairs[0]["first"]
    own = [each for each in pairs if each["first"] == best]
    level, behind = ([e["second"] for e in own if (e["p"] < LEVEL) == c] for c in (False, True))
    row = found.rows(tables.JUDGES, judge=best)[0]
    said = f"{best} leads."
    if row["strict_tested"]:
        share = with_interval(row, "strict_advantage_probability", ".0%")
        said += (
            f" It does at least as well as an annotator on {share} of their texts, and they do at "
            f"least as well as it on {row['strict_human_advantage']:.0%}: a draw counts for both."
        )
    said += f" It cannot be told apart from {in_words(level)}." if level else ""
    said += f" It is clearly ahead of {in_words(behind)}." if behind else ""
    if any(each["missing"] for each in found.judges):
        said += " A missing answer counts as lost here."
    if found.about["constant_advantage_probability"] >= row["strict_advantage_probability"]:
        said += (
            f" But always answering {quote(found.about['constant'])} would score "
            f"{found.about['constant_advantage_probability']:.0%}."
        )
    return said


def on_agreement(found: Results) -> Iterator[str]:
    """Each judge's κ or correlation, beside a human's."""
    name = "κ" if found.is_exact else "r"
    for row in found.rows(tables.AGREEMENT, measure=found.measure):
        if pd.isna(row["score"]):
            continue
        said = f"{row['judge']}: {name} = {with_interval(row, 'score')}"
        if pd.notna(row["human"]):
            side = "above" if row["difference"] > 0 else "below"
            side = side if is_clear(row, "difference") else "not clearly different from"
            said += f", {side} a human's {with_interval(row, 'human')}"
        for measure, opening in _MATCHES.items() if found.is_exact else ():
            for matched in found.rows(tables.AGREEMENT, measure=measure, judge=row["judge"]):
                human = f" (a human: {matched['human']:.0%})" * pd.notna(matched["human"])
                said += f"{opening.format(matched['score'])}{human}" * pd.notna(matched["score"])
        yield f"{said}."


def on_answers(found: Results) -> Iterator[str]:
    """The answers that are missing, off the scale, repeated or for unknown texts."""
    for row in found.judges:
        if faults := [*_faults(found, row)]:
            texts = counted(found.about["texts"], "text")
            yield (
                f"{row['judge']} has a usable answer for {row['answered']:,} of {texts}. "
                + " ".join(faults)
            )


def _faults(found: Results, row: Row) -> Iterator[str]:
    if row["missing"]:
        yield f"Missing: {row['missing']:,}; the test leaves those out, which can flatter it."
    if row["off_scale"]:
        strays = found.rows(tables.STRAYS, judge=row["judge"])[:_MOST_STRAYS]
        some = ", ".join(quote(each["answer"]) for each in strays)
        yield f"Unreadable or off the scale, and so wrong: {row['off_scale']:,}, such as {some}."
        if found.is_exact and re.fullmatch(r"0?\.\d+|\d\.5", strays[0]["answer"]):
            yield "For scores between the humans' answers, pass --scoring neg_rmse."
    if row["repeated"]:
        yield f"Further answers to a text: {row['repeated']:,}; one was drawn at random for each."
    if row["unmatched"]:
        yield f"Left out, since no human rated their text: {counted(row['unmatched'], 'answer')}."
