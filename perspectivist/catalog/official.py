"""A dataset with the train, dev and test parts that its makers published."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from perspectivist.catalog.copies import Copy, UnavailableError
from perspectivist.catalog.declarations import Corpus, Dataset, File
from perspectivist.catalog.parsing import parse, to_ratings
from perspectivist.catalog.registry import DATASETS
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import PARTS, Ratings
from perspectivist.errors import InputError, quote
from perspectivist.readers.formats.load import Loaded
from perspectivist.readers.gathering import load_parts
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import reading_of

ScoredPart = Literal["test", "dev"]

IN_A_LATER_PART = "also in a later part of the split"
# LeWiDi's `other_info` may explain each answer. Only this entry, of a train file, is used.
_GROUPS = "other_info.annotators group"


def require_split(dataset: Dataset, scored: ScoredPart) -> None:
    """Refuse a dataset whose makers published no such part."""
    official, name = dataset.corpus.official, quote(dataset.slug)
    if official is None:
        others = {it.label_set or slug: None for slug, it in DATASETS.items() if it.corpus.official}
        raise UnavailableError(
            f"The catalogue has no official split of {name}. Choose another --split, such as "
            f"new-texts, or one of the datasets that have one: {', '.join(others)}."
        )
    if scored == "dev" and not official.dev:
        raise UnavailableError(f"The split of {name} has no dev part. Drop --score-on dev.")


def split_corpus(corpus: Corpus, scored: ScoredPart) -> Corpus:
    """The corpus with its split's files and notes. To score dev, the test files are left out."""
    parts = _parts_of_files(corpus)
    files = [file for file, part in parts.items() if part != "test" or scored == "test"]
    notes = corpus.official.notes if corpus.official else ()
    return corpus.with_parts(*files).model_copy(update={"notes": notes})


def require_every_part(copy: Copy) -> None:
    """Refuse a copy that lacks a file: its scores would not compare with published ones."""
    if not copy.missing:
        return
    parts = _parts_of_files(copy.corpus)
    if "dev" in parts.values() and {parts.get(file) for file in copy.missing} == {"test"}:
        raise UnavailableError(
            f"{copy.unavailable()} Or add --score-on dev, which needs no test file."
        )
    raise copy.unavailable()


def read_official(dataset: Dataset, copy: Copy, origin: Origin) -> Ratings:
    """Read a whole copy of a `split_corpus`."""
    unverified = [file.name for file in copy.corpus.parts if not file.sha256]
    if unverified:
        origin = origin.noting(f"No checksum is known for {', '.join(unverified)}.")
    if copy.corpus.is_shared_task:
        return _read_shared_task(dataset, copy, origin)
    return _read_by_layout(dataset, copy, origin)


def _parts_of_files(corpus: Corpus) -> dict[File, str]:
    return {file: part for part in PARTS for file in getattr(corpus.official, part, ())}


def _read_shared_task(dataset: Dataset, copy: Copy, origin: Origin) -> Ratings:
    """Read as `run TRAIN --dev DEV --test TEST` does, on the scale of the files' own values."""
    corpus, paths = copy.corpus, copy.local_paths
    files = {part: paths[file] for file, part in _parts_of_files(corpus).items() if file in paths}
    if corpus.people and corpus.people not in paths:
        origin = origin.noting(f"{corpus.people.name} is absent, so annotators have no attributes.")
    options = ReadOptions(
        dev=files["dev"],
        test=files.get("test"),
        attributes=paths.get(corpus.people) if corpus.people else None,
        scale=(dataset.scale.low - dataset.shift, dataset.scale.high - dataset.shift),
        format="lewidi",
    )
    ledger = Ledger()
    try:
        parts = load_parts(files["train"], options, ledger)
        parts = {part: _without_other_info(loaded, part) for part, loaded in parts.items()}
        questions = reading_of(parts, options, ledger).in_own_order().datasets
    except InputError as error:
        raise _not_as_published(dataset, copy, str(error)) from None
    matching = [
        it for it in questions if not dataset.label_set or it.origin.question == dataset.label
    ]
    if len(matching) != 1:
        raise _not_as_published(dataset, copy, "They hold other labels.")
    (ratings,) = matching
    read = {"dropped": ratings.origin.dropped, "notes": (*origin.notes, *ratings.origin.notes)}
    return replace(ratings, origin=origin.model_copy(update=read))


def _without_other_info(loaded: Loaded, part: str) -> Loaded:
    tables = []
    for table in loaded.tables:
        names = [name for name in table.columns if name.partition(".")[0] == "other_info"]
        unread = [name for name in names if (part, name) != ("train", _GROUPS)]
        tables.append(table.with_columns({}, unread))
    return replace(loaded, tables=tables)


def _not_as_published(dataset: Dataset, copy: Copy, problem: str) -> InputError:
    files = ", ".join(map(str, copy.paths.values()))
    return InputError(
        f"The files of {quote(dataset.slug)} cannot be read as its official split: {files}. Put "
        f"the published ones in their place, or give them by path with --dev and --test. {problem}"
    )


def _read_by_layout(dataset: Dataset, copy: Copy, origin: Origin) -> Ratings:
    """Without ids a text is its wording, so a pair that two parts rate stays in the later alone."""
    rows, paths = parse(copy), copy.local_paths
    parts = _parts_of_files(copy.corpus)
    codes = {str(paths[file]): PARTS.index(parts[file]) for file in copy.corpus.parts}
    part_of_row = rows["file"].map(codes).astype(np.intp)
    by_pair = part_of_row.groupby([rows["text"], rows["annotator"]])
    is_kept = part_of_row == by_pair.transform("max")
    origin = origin.dropping(IN_A_LATER_PART, int((~is_kept).sum()))
    ratings = to_ratings(dataset, rows[is_kept], origin)
    pairs = pd.MultiIndex.from_frame(ratings.pairs.to_pandas())
    return replace(ratings, parts=np.asarray(by_pair.max().reindex(pairs), np.intp))
