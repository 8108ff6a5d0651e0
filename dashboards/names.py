"""Giving each annotator whom a report mentions a name: a pseudonym, or their own id."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from dashboards.redaction import as_printed, redacted
from perspectivist.reporting.blocks import Actions, Block, Points, Text, mentioned, person, renamed
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.pseudonyms import pseudonyms
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, manifest_of


def for_readers(
    parts: Iterable[Iterable[Block]], run: Run, *, for_a_page: bool = False
) -> tuple[list[list[Block]], dict[str, str]]:
    """Lists of blocks as people read them, and the pseudonym of each id that they mention.

    Every block passes here on its way to a page, a file or a terminal. Those of a `PrivateRun`
    get real names and lose nothing. For a page, names in prose stay mentions, to become links.
    """
    disclosure = Disclosure.of(run)
    if disclosure.is_private:
        lists = [[*blocks] for blocks in parts]
        names = {who: who for who in _mentioned(lists)}
        return [[_named(block, names, for_a_page) for block in blocks] for blocks in lists], {}
    lists = [[*redacted(blocks, disclosure)] for blocks in parts]
    names = {}
    if ids := _mentioned(lists):
        found = pseudonyms(RunFolder(run.path), manifest_of(run), ids)
        names = dict(zip(found.index.tolist(), found.tolist(), strict=True))
    shown = [[_named(as_printed(b, names), names, for_a_page) for b in blocks] for blocks in lists]
    return shown, names


def key_of(names: dict[str, str]) -> pd.DataFrame:
    """The table that says who is behind each pseudonym."""
    key = pd.DataFrame({"pseudonym": [*names.values()], "annotator": [*names]})
    return key.sort_values("pseudonym")


def _named(block: Block, names: Mapping[str, str], for_a_page: bool) -> Block:
    is_heading = isinstance(block, Text) and block.tone == "heading"
    if for_a_page and isinstance(block, Text | Points | Actions) and not is_heading:
        return renamed(block, {who: person(names[who]) for who in mentioned(block)})
    return renamed(block, names)


def _mentioned(lists: Sequence[Sequence[Block]]) -> set[str]:
    return {who for blocks in lists for block in blocks for who in mentioned(block)}
