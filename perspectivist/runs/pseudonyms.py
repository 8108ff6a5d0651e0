"""Pseudonyms for annotators, so that a report can be passed on."""

import hmac
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from perspectivist.errors import InputError, quote
from perspectivist.io.files import read_frame
from perspectivist.runs.folder import RATINGS, RunFolder
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.parts import read_table
from perspectivist.runs.tables.models import ERRORS
from perspectivist.stats.seeds import generator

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


def pseudonyms_in(sources: Sequence[tuple[str, Iterable[str]]]) -> "pd.Series[str]":
    """The pseudonym of each id, given each dataset's key and its annotators.

    An id is hashed with the first key that has it, which no report shows.
    """
    secrets: dict[str, str] = {}
    for key, ids in reversed(sources):
        secrets |= dict.fromkeys(ids, key)
    hashes = (hmac.digest(key.encode(), who.encode(), "sha256") for who, key in secrets.items())
    long = pd.Series([str(int.from_bytes(each))[::-1] for each in hashes], [*secrets], "str")
    names = long.str[:_DIGITS]
    while (clashing := names.duplicated(keep=False)).any():
        names = names.mask(clashing, long.str[: names.str.len().max() + 2])
    return "A" + names


def annotators_named(names: Iterable[str], known: "pd.Series[str]", option: str) -> set[str]:
    """The ids that these ids or pseudonyms stand for. Nobody is guessed from a near miss.

    Args:
        names: What the user typed.
        known: The pseudonym of each id.
        option: Where they typed it, for the message.

    Raises:
        InputError: If a name fits nobody, or is one person's id and another's pseudonym.
    """
    behind, ids = dict(zip(known, known.index, strict=True)), set()
    for name in names:
        fitting = {name} & set(known.index)
        if name.upper() in behind:
            fitting.add(behind[name.upper()])
        if not fitting:
            raise InputError(
                f"There is no annotator {quote(name)}. Give {option} an id as the file has it, or "
                "a pseudonym from a report on this very file, read with the same options. "
                "Editing a file changes its pseudonyms, and so can an option such as --texts, "
                "--where or --test: that report's pseudonyms.csv has their ids."
            )
        if len(fitting) > 1:
            raise InputError(
                f"{quote(name)} is the id of one annotator, and the pseudonym of another. Give "
                f"{option} the first one's pseudonym, or the second one's id."
            )
        ids |= fitting
    return ids


def _from_sources(folder: RunFolder, manifest: Manifest) -> "pd.Series[str]":
    sources = []
    for dataset in manifest.datasets:
        ids = read_table(folder.part(RATINGS, dataset.key), ["annotator"], ["annotator"])[0]
        sources.append((dataset.source_digest, ids.unique().to_pylist()))
    return pseudonyms_in(sources)
