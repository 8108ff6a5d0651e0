"""Pseudonyms for annotators, so that a report can be passed on."""

from collections.abc import Callable, Iterable

import pandas as pd

from dashboards.exports import as_csv
from perspectivist.io.files import write_text
from perspectivist.io.paths import Location
from perspectivist.seeds import generator

KEY = "pseudonyms.csv"

Naming = Callable[["pd.Series[str]"], "pd.Series[str]"]


def naming(folder: Location, annotators: Iterable[str], secret: str, *, real_names: bool) -> Naming:
    """What a report calls each annotator. The key is written beside it, unless there is none.

    Args:
        folder: The report's.
        annotators: Everyone whom it may show.
        secret: Decides the numbers, which therefore say nothing about the ids. It is not shown.
        real_names: Whether to show the ids themselves.
    """
    if real_names:
        (folder / KEY).unlink(missing_ok=True)
        return lambda ids: ids
    ids = pd.Index(annotators).unique().sort_values()
    numbers = pd.Series(generator(int(secret, 16), "pseudonyms").permutation(len(ids)) + 1, ids)
    names = "A" + numbers.astype("str").str.zfill(len(str(len(ids))))
    key = pd.DataFrame({"pseudonym": names.to_numpy(), "annotator": ids})
    write_text(folder / KEY, as_csv(key.sort_values("pseudonym")))
    return lambda ids: ids.map(names)
