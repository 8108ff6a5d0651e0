"""Each answer's rating on the humans' scale, or why it has none."""

from typing import Any

import numpy as np
import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.readers.judges.numbering import how_read, numbering_of
from perspectivist.readers.judges.vocabulary import Meaning, Vocabulary
from perspectivist.readers.ledger import Ledger

ANSWERED, MISSING, OFF_SCALE, UNPARSEABLE = "answered", "missing", "off scale", "unparseable"
_SHORT_LABEL = 2


def on_scale(
    rows: pd.DataFrame, ratings: Ratings, vocabulary: Vocabulary, ledger: Ledger
) -> pd.DataFrame:
    """Add `value`, `status` and `problem` to rows of `judge`, `text`, `answer` and `mirrored`."""
    scale = ratings.scale
    codes, distinct = pd.factorize(rows["answer"])
    meanings = pd.DataFrame(vocabulary.read(distinct), columns=Meaning._fields, dtype=float)
    rows = pd.concat([rows, meanings.iloc[codes].set_axis(rows.index)], axis=1).assign(problem="")
    for judge, own in rows[rows["number"].notna()].groupby("judge"):
        numbering = numbering_of(own, ratings)
        if numbering.problem:
            rows.loc[own.index, "problem"] = numbering.problem
        elif numbering.codes:
            rows.loc[own.index, "value"] = own["number"].map(numbering.codes)
            ledger.note(how_read(str(judge), numbering.codes, scale))
        else:
            is_out_of_other = own["top"].notna() & (own["top"] != scale.high)
            rows.loc[own.index, "value"] = own["number"].mask(is_out_of_other)
    values = rows["value"].mask(rows["mirrored"], scale.mirrored(rows["value"].to_numpy()))
    # A word or two is a label of the judge's own. Anything longer is an answer that was not read.
    longest = max([_SHORT_LABEL, *(len(word.split()) for _, word in scale.words)])
    is_label = rows["answer"].str.fullmatch(rf"\s*[^\s:{{<]+(\s+[^\s:]+){{0,{longest - 1}}}\s*")
    cases: dict[str, Any] = {
        MISSING: rows["is_skipped"] > 0,
        ANSWERED: scale.holds(values.to_numpy()),
        OFF_SCALE: values.notna() | (is_label & bool(scale.words) & (rows["problem"] == "")),
    }
    statuses = np.array([*cases, UNPARSEABLE])
    first = np.select([*cases.values()], np.arange(len(cases)), len(cases))
    return rows.assign(value=values, status=statuses[first])
