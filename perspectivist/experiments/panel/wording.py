"""A person's profile in words, always with its evidence."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from perspectivist.data.scale import Scale
from perspectivist.errors import counted
from perspectivist.experiments.panel.results import Panel
from perspectivist.people.flags import CONSTANT, COPIED, NONE, RANDOM, TOO_FEW
from perspectivist.reporting.blocks import person

TOO_LITTLE = "too few ratings to tell"
UNKNOWN = f"there are {TOO_LITTLE}."
COLUMNS = {
    "sign": ("Sign of carelessness", ""),
    "leaning": ("Leaning", "+.2f"),
    "leaning_words": ("Leans", ""),
    "faction_words": ("Faction", ""),
}
MEANINGS = (
    "A sign of carelessness is a reason to look at someone's work, and no proof.",
    "Leaning is how far above or below the typical (median) annotator someone rates the same "
    "texts, in the scale's own units. Leans gives its 95% interval, and a direction if that is "
    "clear and sizeable.",
    "Faction gives the probability that they belong to it.",
)

_MOST_NAMED = 6
_FAULT = re.compile(
    r"((very|extremely|highly|severely|clearly|definitely) )?"
    r"(abus(e|ive)|aggressive|hate(ful| speech)?|harmful|offensive|toxic|unsafe|rude|bad|poor)"
)


def sentence(words: str) -> str:
    """The words with a capital to begin with."""
    return words[:1].upper() + words[1:]


def first_few(names: Sequence[str], most: int) -> str:
    """Some names, and the number of the rest."""
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return ", ".join(names)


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


def leaning(panel: Panel, who: Any) -> str:
    """A row of the profiles as in `rates 0.42 higher (95% interval 0.20 to 0.66)`."""
    sign, comparison = {"higher": (1, "more"), "lower": (-1, "less")}[who.leans]
    size, low, high = sign * who.leaning, *sorted([sign * who.leaning_low, sign * who.leaning_high])
    scale = panel.scale
    # With two answers, a leaning is a share of the texts.
    if scale.width == 1 and panel.about["level"] == "nominal":
        return (
            f"says “{scale.word(scale.high)}” {100 * size:.0f} percentage points "
            f"{comparison} often (95% interval {100 * low:z.0f} to "
            f"{100 * high:.0f})"
        )
    return f"rates {size:.2f} {who.leans} (95% interval {low:z.2f} to {high:.2f})"


def evidence(panel: Panel, who: Any) -> str:
    """Why a row of the profiles is flagged."""
    if who.flag == CONSTANT:
        return (
            f"gave “{who.usual}” in {who.usual_share:.0%} of {who.ratings:,} ratings, and on "
            f"{who.unmoved:,.0f} of the {who.contrary:,.0f} texts where another answer was likelier"
        )
    if who.flag == COPIED:
        return (
            f"gave the same answers as {person(who.copies_id)}: within their group, "
            f"{who.same_as_copies:.0%} of the time, against {who.same_as_others:.0%} with other "
            "raters. The ratings do not show who copied whom, or whether all pasted one source"
        )
    if who.flag == RANDOM:
        pattern = "show little or no relation to the texts"
    elif panel.scale.has_order:
        pattern = "fall as the others' rise"
    else:
        pattern = "seem to swap the labels"
    return (
        f"gave answers that {pattern}: their "
        f"correlation with the others is {who.correlation:z.2f} (95% interval "
        f"{who.correlation_low:z.2f} to {who.correlation_high:z.2f}, on {who.shared:,} texts), "
        f"where {panel.typical:.2f} is typical"
    )


def in_words(panels: Iterable[Panel]) -> pd.DataFrame:
    """The profiles of all panels with the `COLUMNS` that they allow, and their `title`."""
    parts = [_in_words(each) for each in panels if each.has_people]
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
        f"{who.flag}: {evidence(panel, who)}" for who in panel.flagged.itertuples()
    ]
    people = people.assign(title=panel.title, sign=sign)
    if panel.scale.has_order:
        people["leaning_words"] = [_leans(panel.scale, who) for who in people.itertuples()]
    if len(panel.factions):
        people["faction_words"] = [_placed(who) for who in people.itertuples()]
    return people


def _leans(scale: Scale, who: Any) -> str:
    if pd.isna(who.leaning_low):
        return TOO_LITTLE
    way = direction(scale, who.leans) or "small or uncertain"
    return f"{way} ({who.leaning_low:+z.2f} to {who.leaning_high:+z.2f})"


def _placed(who: Any) -> str:
    if pd.isna(who.faction):
        return "cannot be placed"
    return f"{who.faction} ({min(who.faction_confidence, 0.99):.0%})"


def factions(panel: Panel) -> list[str]:
    """Who is in each faction, how surely, and what marks them."""
    return [_faction(panel, int(number)) for number in panel.factions.index]


def _faction(panel: Panel, number: int) -> str:
    members = panel.people[panel.people["faction"] == number]
    named = members.sort_values("ratings", ascending=False, kind="stable")["annotator"]
    said = (
        f"Faction {number} has {counted(len(members), 'annotator')}: "
        f"{first_few([*map(person, named)], _MOST_NAMED)}. "
        "Each belongs with a probability of at least "
        f"{min(members['faction_confidence'].min(), 0.99):.0%}."
    )
    if members["leaning"].notna().any():
        low, high = members["leaning"].min(), members["leaning"].max()
        said += f" Their leanings run from {low:+z.2f} to {high:+z.2f}."
    for trait in panel.traits.itertuples():
        if trait.faction == number:
            said += (
                f" “{trait.attribute}” is “{trait.level}” for {trait.share:.0%} of them, against "
                f"{trait.others:.0%} of the others (p = {trait.p:.2g}, adjusted)."
            )
    return said
