"""Giving each annotator whom a report mentions a name: a pseudonym, or their own id."""

from collections.abc import Iterable

import pandas as pd

from perspectivist.reporting.blocks import Block, mentioned, renamed
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.pseudonyms import pseudonyms
from perspectivist.study.result import Run, manifest_of


def names_in(blocks: Iterable[Block], run: Run, *, real_names: bool) -> dict[str, str]:
    """What to call each annotator whom the blocks mention, by id."""
    ids = {who for block in blocks for who in mentioned(block)}
    if real_names or not ids:
        return {who: who for who in ids}
    found = pseudonyms(RunFolder(run.path), manifest_of(run), ids)
    return dict(zip(found.index.tolist(), found.tolist(), strict=True))


def named(blocks: Iterable[Block], run: Run, *, real_names: bool) -> list[Block]:
    """The blocks as people read them, with the names that the run's report uses."""
    names = names_in(blocks := [*blocks], run, real_names=real_names)
    return [renamed(block, names) for block in blocks]


def key_of(names: dict[str, str]) -> pd.DataFrame:
    """The table that says who is behind each pseudonym."""
    key = pd.DataFrame({"pseudonym": [*names.values()], "annotator": [*names]})
    return key.sort_values("pseudonym")
