"""A person's profile in words, always with its evidence."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from perspectivist.data.scale import Scale
from perspectivist.errors import counted
from perspectivist.experiments.panel.results import Panel
from perspectivist.people.flags import CONSTANT, NONE, RANDOM, TOO_FEW
from perspectivist.reporting.blocks import person

TOO_LITTLE = "too few ratings to tell"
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


def harsh_side(scale: Scale) -> str:
    """`higher` or `lower`, if the word at just that end of the scale finds fault; else empty."""
    low, high = (bool(_FAULT.fullmatch(scale.word(end).lower())) for end in (scale.low, scale.high))
    return "" if low == high else "higher" if high else "lower"


def direction(scale: Scale, leans: str) -> str:
    """`harsh` or `lenient` if the scale's words tell which is which; else `leans` itself."""
    if not leans or not (harsh := harsh_side(scale)):
        return leans
    return "harsh" if leans == harsh else "lenient"


def leaning(panel: Panel, who: Any) -> str:
    """A row of the profiles as in `rates 0.42 higher (95% interval 0.20 to 0.66)`."""
    sign = 1 if who.leans == "higher" else -1
    size, low, high = sign * who.leaning, *sorted([sign * who.leaning_low, sign * who.leaning_high])
    scale = panel.scale
    # With two answers, a leaning is a share of the texts.
    if scale.width == 1 and panel.about["level"] == "nominal":
        return (
            f"says “{scale.word(scale.high)}” {100 * size:.0f} percentage points "
            f"{'more' if sign > 0 else 'less'} often (95% interval {100 * low:z.0f} to "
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
    opposite = "fall as the others' rise" if panel.scale.has_order else "seem to swap the labels"
    return (
        "gave answers that "
        f"{'show little or no relation to the texts' if who.flag == RANDOM else opposite}: their "
        f"correlation with the others is {who.correlation:z.2f} (95% interval "
        f"{who.correlation_low:z.2f} to {who.correlation_high:z.2f}, on {who.shared:,} texts), "
        f"where {panel.typical:.2f} is typical"
    )


def in_words(panels: Iterable[Panel]) -> pd.DataFrame:
    """The profiles of all panels with the `COLUMNS` that they allow, and their `title`."""
    parts = [_in_words(each) for each in panels]
    if not parts:
        return pd.DataFrame()
    people = pd.concat(parts, ignore_index=True).dropna(axis=1, how="all")
    return people.drop(columns=["sign"] * int((people["sign"] == "none").all()))


def _in_words(panel: Panel) -> pd.DataFrame:
    people = panel.people
    sign = people["flag"].replace({NONE: "none", TOO_FEW: TOO_LITTLE})
    sign[panel.flagged.index] = [
        f"{who.flag}: {evidence(panel, who)}" for who in panel.flagged.itertuples()
    ]
    words = {
        each: direction(panel.scale, each) or "small or uncertain"
        for each in ("", "higher", "lower")
    }
    leans = [
        TOO_LITTLE if pd.isna(low) else f"{words[side]} ({low:+z.2f} to {high:+z.2f})"
        for side, low, high in zip(
            people["leans"], people["leaning_low"], people["leaning_high"], strict=True
        )
    ]
    factions = [
        "cannot be placed" if pd.isna(number) else f"{number} ({min(chance, 0.99):.0%})"
        for number, chance in zip(people["faction"], people["faction_confidence"], strict=True)
    ]
    return people.assign(
        title=panel.title,
        sign=sign,
        leaning_words=leans if panel.scale.has_order else None,
        faction_words=factions if len(panel.factions) else None,
    )


def factions(panel: Panel) -> list[str]:
    """Who is in each faction, how surely, and what marks them."""
    return [_faction(panel, int(number)) for number in panel.factions.index]


def _faction(panel: Panel, number: int) -> str:
    members = panel.people[panel.people["faction"] == number]
    named = members.sort_values("ratings", ascending=False, kind="stable")["annotator"][
        :_MOST_NAMED
    ]
    more = f" and {len(members) - len(named):,} more" * (len(members) > len(named))
    said = (
        f"Faction {number} has {counted(len(members), 'annotator')}: "
        f"{', '.join(map(person, named))}{more}. "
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
