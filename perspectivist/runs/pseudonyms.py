"""Pseudonyms for annotators, so that a report can be passed on."""

import hmac
from collections.abc import Collection

import pandas as pd

from perspectivist.io.files import read_frame
from perspectivist.runs.folder import ERRORS, RATINGS, RunFolder
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.parts import read_table
from perspectivist.seeds import generator

_DIGITS = 6


def pseudonyms(folder: RunFolder, manifest: Manifest, ids: Collection[str]) -> "pd.Series[str]":
    """The pseudonym of each of these annotators of a run, indexed by their distinct ids."""
    wanted = sorted(set(ids))
    if all(each.source_digest for each in manifest.datasets):
        return _from_sources(folder, manifest)[wanted]
    # Before format 3, a run numbered its annotators by itself. Its report keeps those names.
    errors = folder.output(ERRORS)
    everyone = sorted({*wanted, *(read_frame(errors)["annotator"] if errors.exists() else ())})
    numbers = generator(int(manifest.run_id, 16), "pseudonyms").permutation(len(everyone)) + 1
    digits = pd.Series(numbers, everyone).astype("str").str.zfill(len(str(len(everyone))))
    return "A" + digits[wanted]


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
