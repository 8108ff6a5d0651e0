"""In plain words: whom each judge serves, and its habits."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from perspectivist.errors import counted, quote
from perspectivist.measures.judges.bench import FEWEST_ITEMS
from perspectivist.measures.judges.serving import FACTION, SIDING_LEVEL
from perspectivist.measures.judges.siding import FEWEST_TEXTS
from perspectivist.measures.judges.signoff import YES
from perspectivist.runs.tables import judges as tables
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.significance import LEVEL
from perspectivist.topics.judges.results import Results, Row, figure, in_words

_MOST_GROUPS = 3
# "United" is kept for a whole panel: these are the raters beside one who is left out.
OTHERS = {"united": "agree", "contested": "are split"}
# Smaller differences in the share of an answer are not worth a sentence.
_NOTABLE_SHARE, _NOTABLE_EXCESS = 0.05, 0.1


def group_name(row: Row) -> str:
    """A faction or a group as a sentence names it."""
    if row["attribute"] == FACTION:
        return f"faction {row['level']}"
    return f"{row['attribute']} = {row['level']}"


def on_factions(found: Results) -> str:
    """Which judges side with a faction, and what that costs the others."""
    found = found.scored()
    if not found.judges:
        return "That is unknown without a readable answer."
    if not found.about["factions_sought"]:
        return (
            "There are too few annotators, or shared texts that they differ on, to find factions."
        )
    if found.about["factions"] < 2:
        return "No factions were found among the annotators, so no judge is said to favour one."
    said, even, untested = list[str](), list[str](), list[str]()
    for judge in found.judges:
        rows = found.rows(tables.GROUPS, judge=judge["judge"], attribute=FACTION)
        if pd.isna(judge["favours"]):
            if any(pd.notna(each["p"]) for each in rows):
                even.append(judge["judge"])
            else:
                untested.append(judge["judge"])
            continue
        said.append(on_siding(found, judge))
    if len(even) == 1:
        said.append(f"There is no evidence that {even[0]} sides with a faction.")
    elif even:
        said.append(f"There is no evidence that {in_words(even)} side with a faction.")
    if untested:
        said.append(
            f"Whether {in_words(untested)} may side with a faction is unknown. That needs "
            f"{FEWEST_TEXTS} answered texts that two members of each faction rated."
        )
    return " ".join(said)


def on_siding(found: Results, judge: Row) -> str:
    """The faction that a judge sides with, and how near it is to each."""
    rows = found.rows(tables.GROUPS, judge=judge["judge"], attribute=FACTION)
    (own,) = (each for each in rows if each["level"] == str(int(judge["favours"])))
    served = _served(found, [own, *(each for each in rows if each is not own)])
    people = counted(own["annotators"], "annotator")
    return f"{judge['judge']} sides with {group_name(own)} ({people}). {served}"


def _served(found: Results, groups: list[Row]) -> str:
    each = in_words(
        f"{found.shown(row['judge_loss'])} for {group_name(row)} "
        f"(other humans: {found.shown(row['human_loss'])})"
        for row in groups
    )
    if found.is_exact:
        return f"The share of ratings that it matches is {each}."
    return f"Its RMSE is {each}."


def on_groups(found: Results) -> Iterator[str]:
    """The groups of annotators to which a judge is clearly nearer, or from which it is further."""
    even = []
    for name in (each["judge"] for each in found.judges):
        rows = [e for e in found.rows(tables.GROUPS, judge=name) if e["attribute"] != FACTION]
        rows = [each for each in rows if pd.notna(each["p"])]
        if not rows:
            continue
        clear = sorted((each for each in rows if each["p"] < SIDING_LEVEL), key=lambda e: e["p"])
        if not clear:
            even.append(name)
        for attribute in [*dict.fromkeys(each["attribute"] for each in clear)][:_MOST_GROUPS]:
            own = sorted(
                (e for e in clear if e["attribute"] == attribute), key=lambda e: -e["nearness"]
            )
            sides = (
                f"{'nearer to' if e['nearness'] > 0 else 'further from'} {group_name(e)}"
                for e in own
            )
            yield f"{name} is {in_words(sides)}, against the other groups. {_served(found, own)}"
    if even:
        yield f"No group by attribute is clearly served better or worse by {in_words(even)}."


def on_people(found: Results) -> Iterator[str]:
    """For how many annotators each judge does better, or worse, than their fellow raters do."""
    for judge in found.judges:
        name, people = judge["judge"], found.tables[tables.PEOPLE]
        people = people[(people["judge"] == name) & (people["compared"] >= FEWEST_ITEMS)]
        if len(people):
            better, worse = (people["gap_high"] < 0).sum(), (people["gap_low"] > 0).sum()
            said = (
                f"Compared with their fellow raters, {name} serves {better or 'none'} of "
                f"{counted(len(people), 'annotator')} clearly better, and {worse or 'none'} "
                "clearly worse."
            )
            if worse and judge["verdict"] == YES:
                said += (
                    f" Its yes allows for that: ε = {judge['epsilon']:g} is how far behind a "
                    "human you let it be."
                )
            yield said


def on_contested(found: Results) -> Iterator[str]:
    """How each judge fares where the other raters are united, and where they are not."""
    measure = "its RMSE is"
    if found.is_exact:
        measure = "it matches"
    for judge in found.judges:
        parts = [
            f"{found.shown(row['judge_loss'])} where they {OTHERS[row['kind']]} "
            f"(a human: {found.shown(row['human_loss'])})"
            for row in found.rows(tables.CONSENSUS, judge=judge["judge"])
            if row["texts"] >= FEWEST_ITEMS
        ]
        if parts:
            yield f"{judge['judge']}: against the other raters, {measure} {in_words(parts)}."
        else:
            yield f"{judge['judge']}: that needs {FEWEST_ITEMS} answered texts with three raters."
        if judge["united"] >= FEWEST_TEXTS:
            yield (
                f"Of the {judge['united']:,} texts on which the whole panel is united, "
                f"{judge['judge']} overrules it on {judge['overruled']:,}."
            )


def on_leaning(found: Results) -> Iterator[str]:
    """Whether each judge rates high or low, or gives some answer more or less than the humans."""
    for judge in found.judges:
        name = judge["judge"]
        if found.is_exact:
            yield f"{name} {_on_shares(found.rows(tables.SHARES, judge=name))}."
        elif Estimate.in_row(judge, "leaning").excludes_zero:
            side, manner = "below", "harsh"
            if judge["leaning"] > 0:
                side, manner = "above", "lenient"
            yield (
                f"{name} is {manner}, if high is good: it rates {side} these humans. The mean "
                f"difference is {figure(judge, 'leaning', '+.2f')}."
            )
        else:
            offset = figure(judge, "leaning", "+.2f")
            yield f"{name} does not clearly rate above or below these humans: {offset}."


def _on_shares(rows: list[Row]) -> str:
    errors = ndtri(1 - LEVEL / 2 / max(len(rows), 1))
    clear = []
    for row in rows:
        gap = abs(row["share"] - row["human_share"])
        # Twice or half as often matters for a rare answer, too.
        notable = min(_NOTABLE_SHARE, row["share"], row["human_share"])
        if gap > np.maximum(notable, errors * row["error"]):
            clear.append((gap, row))
    if not clear:
        return "is not shown to give any answer much more or less often than the humans do"
    clear.sort(key=lambda pair: -pair[0])
    said = (
        f"{quote(each['answer'])} {each['share']:.0%} of the time (the humans: "
        f"{each['human_share']:.0%})"
        for _, each in clear[: 1 if len(rows) == 2 else 2]
    )
    return f"answers {in_words(said)}"


def on_position(found: Results) -> Iterator[str]:
    """Whether the order in which a pair is shown sways each judge."""
    judges = [each for each in found.judges if pd.notna(each["both_orders"])]
    if judges and not any(each["both_orders"] for each in judges):
        yield "That cannot be measured. It needs a judge's answers to pairs in both orders."
    for row in judges:
        pairs = int(row["both_orders"])
        if pairs:
            first, second = int(row["to_first"]), int(row["to_second"])
            if row["position_p"] >= LEVEL:
                bias = "shows no clear position bias"
            elif first > second:
                bias = "favours the side shown first"
            else:
                bias = "favours the side shown second"
            yield (
                f"{row['judge']} {bias}. Of {counted(pairs, 'pair')} shown in both orders, its "
                f"answer changes on {(first + second) / pairs:.0%}: towards the side shown first "
                f"on {first:,}, and the second on {second:,} (p = {row['position_p']:.2g})."
            )
        elif (
            abs(row["first_excess"]) >= _NOTABLE_EXCESS
            and Estimate.in_row(row, "first_excess").excludes_zero
        ):
            yield (
                f"A hint: where both pick a side, {row['judge']} picks the first "
                f"{row['first_share']:.0%} of the time, and the humans "
                f"{row['human_first_share']:.0%}."
            )
