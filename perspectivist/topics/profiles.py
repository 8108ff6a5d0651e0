"""A person's profile in words, always with its evidence."""

import re
from collections.abc import Iterable, Iterator
from typing import Protocol, cast

import pandas as pd

from perspectivist.data.scale import Scale
from perspectivist.measures.annotators.flags import CONSTANT, COPIED, FLAGS, NONE, RANDOM, TOO_FEW
from perspectivist.reporting.blocks import SHARE, person
from perspectivist.reporting.numbers import bounds, interval
from perspectivist.stats.estimate import Estimate
from perspectivist.study.result import Run
from perspectivist.topics.panels import TOO_LITTLE, Panel, panels_of, with_people

COLUMNS = {
    "sign": ("Sign of carelessness", ""),
    "reliability": ("Reliability", ".2f"),
    "gold_accuracy": ("Right on gold", SHARE),
    "median_seconds": ("Seconds", ".1f"),
    "changed": ("Changed in", ""),
    "leaning": ("Leaning", "+.2f"),
    "leaning_words": ("Leans", ""),
    "faction_words": ("Faction", ""),
}
LEGEND = "What the columns mean"
MEANINGS = (
    "A sign of carelessness is a reason to look at someone's work, and no proof.",
    "Reliability ranks people for review. Where each text is taken to have one right answer, it is "
    "their estimated accuracy; otherwise, their correlation with their own faction or the panel.",
    "Leaning is how far above or below the typical (median) annotator someone rates the same "
    "texts, in the scale's own units. Leans gives its 95% interval, and a direction if that is "
    "sizeable and holds with everyone counted.",
    "Faction gives the probability that they belong to it.",
)

_FAULT = re.compile(
    r"((very|extremely|highly|severely|clearly|definitely) )?"
    r"(abus(e|ive)|aggressive|hate(ful| speech)?|harmful|offensive|toxic|unsafe|rude|bad|poor)"
)


class Profile(Protocol):
    """The columns of a row of `PROFILES` that are put into words."""

    annotator: str
    ratings: int
    shared: int
    flag: str
    usual: str
    usual_share: float
    contrary: float
    unmoved: float
    correlation: float
    correlation_low: float
    correlation_high: float
    copies: str
    same_as_copies: float
    same_as_others: float
    leaning: float
    leaning_low: float
    leaning_high: float
    leans: str
    gold_fails: bool
    faction: int
    faction_confidence: float


def profiles_in(people: pd.DataFrame) -> Iterator[Profile]:
    """The rows of a table of profiles."""
    return cast(Iterator[Profile], people.itertuples())


def harsh_side(scale: Scale) -> str:
    """`higher` or `lower`, if the word at just that end of the scale finds fault; else empty."""
    low, high = (bool(_FAULT.fullmatch(scale.word(end).lower())) for end in (scale.low, scale.high))
    if low == high:
        return ""
    if high:
        return "higher"
    return "lower"


def direction(scale: Scale, leans: str) -> str:
    """`harsh` or `lenient` if the scale's words tell which is which; else `leans` itself."""
    harsh = harsh_side(scale)
    if not leans or not harsh:
        return leans
    if leans == harsh:
        return "harsh"
    return "lenient"


def evidence(panel: Panel, who: Profile) -> str:
    """Why a row of the profiles is flagged."""
    if who.flag == CONSTANT:
        return (
            f"gave “{who.usual}” in {who.usual_share:.0%} of {who.ratings:,} ratings, and on "
            f"{who.unmoved:,.0f} of the {who.contrary:,.0f} texts where another answer was likelier"
        )
    if who.flag == COPIED:
        source = panel.people["annotator"][panel.people["pseudonym"] == who.copies].item()
        return (
            f"gave the same answers as {person(source)}: within their group, "
            f"{who.same_as_copies:.0%} of the time, against {who.same_as_others:.0%} with other "
            "raters. The ratings do not show who copied whom, or whether all pasted one source"
        )
    if who.flag == RANDOM:
        pattern = "show little or no relation to the texts"
    elif panel.scale.has_order and who.correlation_high < 0:
        pattern = "fall as the others' rise"
    elif panel.scale.has_order:
        pattern = "seem to fall as the others' rise"
    else:
        pattern = "seem to swap the labels"
    correlation = Estimate(who.correlation, who.correlation_low, who.correlation_high)
    return (
        f"gave answers that {pattern}: their correlation with the others is "
        f"{who.correlation:z.2f} ({interval(correlation)}, on {who.shared:,} texts), where "
        f"{panel.people['correlation'].median():.2f} is typical"
    )


def in_words(panels: Iterable[Panel]) -> pd.DataFrame:
    """The profiles of all panels with the `COLUMNS` that they allow, and their `title`."""
    parts = [_in_words(panel) for panel in with_people(panels)]
    if not parts:
        return pd.DataFrame()
    people = pd.concat(parts, ignore_index=True).dropna(axis=1, how="all")
    if (people["sign"] == "none").all():
        return people.drop(columns="sign")
    return people


def _in_words(panel: Panel) -> pd.DataFrame:
    people = panel.people
    sign = people["flag"].replace({NONE: "none", TOO_FEW: TOO_LITTLE})
    sign[panel.flagged.index] = [
        f"{who.flag}: {evidence(panel, who)}" for who in profiles_in(panel.flagged)
    ]
    people = people.assign(title=panel.title, sign=sign)
    if panel.scale.has_order:
        people["leaning_words"] = [_leans(panel, who) for who in profiles_in(people)]
    if len(panel.factions):
        people["faction_words"] = [_placed(who) for who in profiles_in(people)]
    return people


def _leans(panel: Panel, who: Profile) -> str:
    if pd.isna(who.leaning_low):
        return TOO_LITTLE
    if who.leans:
        way = direction(panel.scale, who.leans)
    elif who.leaning_low <= 0 <= who.leaning_high:
        way = "no clear leaning"
    elif abs(who.leaning) < panel.row["least_leaning"]:
        way = "too small to count"
    else:
        way = "could be chance, among so many"
    # Their answers may well lie clearly higher, but that is no leaning.
    if pd.notna(who.gold_fails) and who.gold_fails:
        way = "often wrong"
    elif who.flag in FLAGS:
        way = "not judged, since flagged"
    return f"{way} ({bounds(Estimate(who.leaning, who.leaning_low, who.leaning_high), '+.2f')})"


def columns_for_roster(run: Run) -> pd.DataFrame:
    """A row for each `dataset` and `annotator`, with those of `COLUMNS` that apply."""
    people = in_words(panels_of(run))
    return people.reindex(
        columns=["dataset", "annotator", *people.columns.intersection([*COLUMNS])]
    )


def _placed(who: Profile) -> str:
    if pd.isna(who.faction):
        return "cannot be placed"
    return f"{who.faction:.0f} ({min(who.faction_confidence, 0.99):.0%})"
