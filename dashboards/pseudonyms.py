"""Pseudonyms for annotators, so that a report can be passed on."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from dashboards.exports import as_csv
from perspectivist.io.files import write_text
from perspectivist.io.paths import Location
from perspectivist.reporting.blocks import ANNOTATOR, Block, Roster, Section
from perspectivist.seeds import generator

KEY = "pseudonyms.csv"


def with_pseudonyms(sections: Sequence[Section], folder: Location, secret: str) -> list[Section]:
    """Replace the annotators' ids in every roster, and write the key into the folder."""
    tables = (each.table for part in sections for each in part.blocks if isinstance(each, Roster))
    ids = sorted({who for table in tables for who in table.frame.get(ANNOTATOR, ())})
    numbers = pd.Series(generator(int(secret, 16), "pseudonyms").permutation(len(ids)) + 1, ids)
    names = "A" + numbers.astype("str").str.zfill(len(str(len(ids))))
    if ids:
        key = pd.DataFrame({"pseudonym": names.to_numpy(), "annotator": ids})
        write_text(folder / KEY, as_csv(key.sort_values("pseudonym")))
    return [
        replace(part, blocks=[_renamed(each, names) for each in part.blocks]) for part in sections
    ]


def _renamed(block: Block, names: "pd.Series[str]") -> Block:
    if not isinstance(block, Roster) or ANNOTATOR not in (frame := block.table.frame):
        return block
    caption = f"{block.table.caption} The names are pseudonyms; {KEY} has the key."
    frame = frame.assign(**{ANNOTATOR: frame[ANNOTATOR].map(names)})
    return replace(block, table=replace(block.table, frame=frame, caption=caption))
