"""Pseudonyms for annotators, so that a report can be passed on."""

import hmac
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from perspectivist.errors import InputError, counted, quote
from perspectivist.io.files import read_frame
from perspectivist.runs.folder import RATINGS, RunFolder
from perspectivist.runs.manifest import DatasetRecord, Manifest
from perspectivist.runs.parts import read_table
from perspectivist.runs.schema import ANNOTATOR, Schema, text
from perspectivist.runs.tables.models import ERRORS
from perspectivist.stats.seeds import generator

KEY = Schema(
    "pseudonym_key",
    "A row for everyone whom the folder has ever named.",
    {"pseudonym": text("Their name in reports."), **ANNOTATOR},
)

_DIGITS = 6
_NOBODY = pd.Series(index=pd.Index([], dtype="str"), dtype="str")


def pseudonyms(folder: RunFolder, manifest: Manifest, ids: Collection[str]) -> "pd.Series[str]":
    """The pseudonym of each of these annotators of a run, indexed by their distinct ids."""
    wanted = sorted(set(ids))
    if folder.output(KEY).exists():
        return stored_key(folder)[wanted]
    if all(each.source_digest for each in manifest.datasets):
        return _from_sources(folder, manifest.datasets)[wanted]
    # Before format 3, a run numbered its annotators by itself. Its report keeps those names.
    errors = folder.output(ERRORS)
    everyone = sorted({*wanted, *(read_frame(errors)["annotator"] if errors.exists() else ())})
    numbers = generator(int(manifest.run_id, 16), "pseudonyms").permutation(len(everyone)) + 1
    digits = pd.Series(numbers, everyone).astype("str").str.zfill(len(str(len(everyone))))
    return "A" + digits[wanted]


def stored_key(folder: RunFolder) -> "pd.Series[str]":
    """The pseudonym of everyone whom a folder has named, by their id."""
    if folder.output(KEY).exists():
        return folder.table(KEY).set_index("annotator")["pseudonym"].rename_axis(None).rename(None)
    manifest = folder.read_manifest()
    if manifest is None:
        return _NOBODY
    stored = [
        d for d in manifest.datasets if d.source_digest and folder.part(RATINGS, d.key).exists()
    ]
    return _from_sources(folder, stored)


def keep_key(
    folder: RunFolder, datasets: Sequence[DatasetRecord], given: "pd.Series[str] | None"
) -> None:
    """Store the folder's key with these datasets' annotators. The `given` names replace its own."""
    earlier = stored_key(folder)
    known = earlier
    if given is not None:
        is_given = earlier.index.isin(given.index) | earlier.isin(given)
        changed = int((is_given & (earlier != given.reindex(earlier.index))).sum())
        if changed and not folder.guard.overwrite:
            raise InputError(
                f"--pseudonyms would rename {counted(changed, 'annotator')} whom {folder.path} has "
                "named already, so that its earlier reports would mislead. Give another --out, or "
                "pass --overwrite."
            )
        known = pd.concat([given, earlier[~is_given]])
    key = _from_sources(folder, datasets, known)
    if len(key) and not (key.equals(earlier) and folder.output(KEY).exists()):
        folder.store({KEY: pd.DataFrame({"pseudonym": key, "annotator": key.index})})


def pseudonyms_in(
    sources: Sequence[tuple[str, Iterable[str]]], known: "pd.Series[str] | None" = None
) -> "pd.Series[str]":
    """The pseudonym of each id, given each dataset's key and its annotators.

    Those who are `known` keep theirs. Any other id is hashed with the first key that has it, which
    no report shows.
    """
    known = _NOBODY if known is None else known
    secrets: dict[str, str] = {}
    for key, ids in reversed(sources):
        secrets |= dict.fromkeys(ids, key)
    for who in known.index:
        secrets.pop(who, None)
    if not secrets:
        return known
    hashes = (hmac.digest(key.encode(), who.encode(), "sha256") for who, key in secrets.items())
    long = pd.Series([str(int.from_bytes(each))[::-1] for each in hashes], [*secrets], "str")
    names = "A" + long.str[:_DIGITS]
    while (clashing := names.duplicated(keep=False) | names.isin(known)).any():
        names = names.mask(clashing, "A" + long.str[: names.str.len().max() + 1])
    return pd.concat([known, names])


def annotators_named(
    names: Iterable[str], known: "pd.Series[str]", option: str, whence: str = " from its report."
) -> set[str]:
    """The ids that these ids or pseudonyms stand for. Nobody is guessed from a near miss.

    Args:
        names: What the user typed.
        known: The pseudonym of each id.
        option: Where they typed it, for the message.
        whence: How that message ends, on where a pseudonym must come from.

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
                f"a pseudonym{whence}"
            )
        if len(fitting) > 1:
            raise InputError(
                f"{quote(name)} is the id of one annotator, and the pseudonym of another. Give "
                f"{option} the first one's pseudonym, or the second one's id."
            )
        ids |= fitting
    return ids


def _from_sources(
    folder: RunFolder, datasets: Sequence[DatasetRecord], known: "pd.Series[str] | None" = None
) -> "pd.Series[str]":
    sources = []
    for dataset in datasets:
        ids = read_table(folder.part(RATINGS, dataset.key), ["annotator"], ["annotator"])[0]
        sources.append((dataset.source_digest, ids.unique().to_pylist()))
    return pseudonyms_in(sources, known)
