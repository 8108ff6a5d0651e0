"""Texts that a report quotes, with their votes."""

from collections.abc import Iterator

from perspectivist.measures.texts.kinds import FACTIONS, LEANINGS, UNCLEAR
from perspectivist.reporting.blocks import Block, Quote, Quotes
from perspectivist.topics.panels import Panel

MOST_QUOTED = 12
_CAPTIONS = {
    FACTIONS: "Texts that divide the factions",
    LEANINGS: "Texts that divide those who usually rate higher from those who rate lower",
    UNCLEAR: "Texts whose votes differ most, and follow neither factions nor leanings",
}


def quoted(panel: Panel, kind: str, n: int, *, fold: bool) -> Iterator[Block]:
    """The clearest texts of one kind, for the n-th panel that a section shows."""
    quotes = [
        Quote(
            rows["text"].iloc[0] or f"Item {item}",
            {
                str(voters): dict(zip(own["label"], own["count"], strict=True))
                for voters, own in rows.groupby("voters", sort=False)
            },
        )
        for item, rows in panel.votes[panel.votes["kind"] == kind].groupby("item", sort=False)
    ]
    caption = f"{_CAPTIONS[kind]}, on “{panel.title}”"
    folded = ""
    if fold:
        folded = caption
    yield Quotes(f"{kind}-texts-{n + 1}", f"{caption}.", quotes, folded)
