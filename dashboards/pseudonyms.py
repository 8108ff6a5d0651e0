"""Pseudonyms for annotators, so that a report can be passed on."""

import hmac
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from dashboards.exports import as_csv
from perspectivist.reporting.blocks import ANNOTATOR, Block, Roster, Section
from perspectivist.runs.folder import PSEUDONYMS, RATINGS, RunFolder
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.parts import read_table
from perspectivist.seeds import generator

_DIGITS = 6


def with_pseudonyms(
    sections: Sequence[Section], folder: RunFolder, manifest: Manifest
) -> tuple[list[Section], dict[str, bytes]]:
    """Replace the annotators' ids in every roster. Also returns the key's file, if it has rows."""
    tables = (each.table for part in sections for each in part.blocks if isinstance(each, Roster))
    if not (ids := sorted({who for table in tables for who in table.frame.get(ANNOTATOR, ())})):
        return [*sections], {}
    if all(each.source_digest for each in manifest.datasets):
        names = _from_sources(folder, manifest)[ids]
    else:
        # Before format 3, a run numbered its annotators by itself. Its report keeps those names.
        numbers = generator(int(manifest.run_id, 16), "pseudonyms").permutation(len(ids)) + 1
        names = "A" + pd.Series(numbers, ids).astype("str").str.zfill(len(str(len(ids))))
    key = pd.DataFrame({"pseudonym": names.to_numpy(), "annotator": ids}).sort_values("pseudonym")
    renamed = [replace(part, blocks=[_renamed(b, names) for b in part.blocks]) for part in sections]
    return renamed, {PSEUDONYMS: as_csv(key).encode()}


def _from_sources(folder: RunFolder, manifest: Manifest) -> "pd.Series[str]":
    """Hash each id with the first source that has it as the key, which no report shows."""
    secrets: dict[str, str] = {}
    for dataset in reversed(manifest.datasets):
        ids = read_table(folder.part(RATINGS, dataset.key), ["annotator"], ["annotator"])[0]
        secrets |= dict.fromkeys(ids.unique().to_pylist(), dataset.source_digest)
    hashes = (hmac.digest(key.encode(), who.encode(), "sha256") for who, key in secrets.items())
    long = pd.Series([str(int.from_bytes(each))[::-1] for each in hashes], [*secrets], "str")
    names = long.str[:_DIGITS]
    while (clashing := names.duplicated(keep=False)).any():
        names = names.mask(clashing, long.str[: names.str.len().max() + 2])
    return "A" + names


def _renamed(block: Block, names: "pd.Series[str]") -> Block:
    if not isinstance(block, Roster) or ANNOTATOR not in (frame := block.table.frame):
        return block
    caption = f"{block.table.caption} The names are pseudonyms; {PSEUDONYMS} has the key."
    frame = frame.assign(**{ANNOTATOR: frame[ANNOTATOR].map(names)})
    return replace(block, table=replace(block.table, frame=frame, caption=caption))
