"""Loading a catalogue dataset by its slug, and exporting its cleaned ratings."""

from dataclasses import replace
from math import isclose
from pathlib import Path

from perspectivist.catalog.copies import (
    Copy,
    UnavailableError,
    cache_dir,
    data_root,
    find_copy,
    gather_copy,
    reachable,
)
from perspectivist.catalog.declarations import Counts, Dataset
from perspectivist.catalog.fetching import fetch_unless_just_failed
from perspectivist.catalog.official import (
    ScoredPart,
    read_official,
    require_every_part,
    require_split,
    split_corpus,
)
from perspectivist.catalog.parsing import parse, to_ratings
from perspectivist.catalog.registry import DATASETS, find_dataset
from perspectivist.data.cleaning import clean
from perspectivist.data.origin import Origin, Sample
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, quote
from perspectivist.io.paths import Location, locate
from perspectivist.readers.converting import require_parquet, write_questions
from perspectivist.readers.values.repeats import Question

__all__ = ["UnavailableError", "export", "load", "load_dataset"]

PAPER_SAMPLE = Sample(texts=10_000, annotators=500)
UNCHECKED = "This loader follows the documented layout and is unchecked against real files."

# The paper's seed is unknown, and seeds alone move MD-Agreement's ratings per text by over 10%.
_COUNT_TOLERANCE = 0.15


def load(
    slug: str,
    *,
    split: str | None = None,
    score_on: str | None = None,
    data_dir: str | Path | None = None,
) -> Ratings:
    """Load a public dataset of the catalogue.

    The labels are mapped to the dataset's scale, and rows without a rating, a text or an
    annotator are dropped. Repeated ratings are still there, and no sample has been drawn: a run
    does both, from its seed.

    Args:
        slug: The dataset's name, as `perspectivist datasets list` shows it.
        split: `given` for the train, dev and test parts that its makers published. A shared task
            then has its own ids and values, and no sample is ever drawn.
        score_on: `dev` for that split without its test part, whose file is not needed.
        data_dir: A folder or `s3://…` of raw files, with a subfolder for each source. Nothing
            else is downloaded if it is given.
            Without it the files come from the cache, which the variable
            `PERSPECTIVIST_CACHE` moves, and missing ones are downloaded first.

    Returns:
        The ratings. Their `origin` counts the dropped rows by reason, and says if the copy is
        partial or differs from what is known of the dataset.

    Raises:
        InputError: If the slug is unknown, its files are damaged or cannot be had, or it has no
            official split and one is asked for.
    """
    if split not in (None, "given"):
        raise InputError(
            f"`load` has no split {quote(split)}. Give split='given' for the official train, dev "
            "and test parts, or pass any other split to `run`."
        )
    if score_on not in (None, "test", "dev"):
        raise InputError(f"score_on must be 'test' or 'dev', not {quote(score_on)}.")
    scored: ScoredPart | None = None
    if split or score_on:
        scored = "dev" if score_on == "dev" else "test"
    return load_dataset(slug, None if data_dir is None else Path(data_dir).expanduser(), scored)


def load_dataset(
    slug: str, data_dir: Path | None, scored: ScoredPart | None = None, *, may_fetch: bool = True
) -> Ratings:
    """`load`, with the data folder as a path. With a `scored` part, of the official split."""
    dataset = find_dataset(slug)
    copy = _usable_copy(dataset, data_dir, scored, may_fetch)
    try:
        if scored:
            return read_official(dataset, copy, _origin(dataset, copy))
        sample = PAPER_SAMPLE if dataset.in_paper else None
        origin = _origin(dataset, copy).model_copy(update={"sample": sample})
        ratings = to_ratings(dataset, parse(copy), origin)
    except InputError as error:
        # Name a bucket's file by its address, not by its temporary copy.
        message = str(error)
        for file, local in copy.local_paths.items():
            message = message.replace(str(local), str(copy.paths[file]))
        raise InputError(message) from None
    return _compared_with_paper(ratings, dataset)


def copy_of(dataset: Dataset, data_dir: Path | None, scored: ScoredPart | None) -> Copy:
    """The files that `load_dataset` would read, as far as they are there. None is opened."""
    if scored and dataset.corpus.official:
        return gather_copy(split_corpus(dataset.corpus, scored), data_root(data_dir))
    return find_copy(dataset.corpus, data_root(data_dir))


def export(slug: str, out: Path, *, data_dir: Path | None, seed: int) -> Ratings:
    """Write the cleaned ratings as Parquet, whose metadata says if the copy is partial."""
    require_parquet(out)
    _require_not_raw(locate(reachable(out)), data_root(data_dir))
    ratings = clean(load_dataset(slug, data_dir), seed)
    write_questions([Question(ratings, name="")], out)
    return ratings


def _require_not_raw(out: Location, root: Location) -> None:
    for corpus in {dataset.corpus for dataset in DATASETS.values()}:
        is_namesake = any(file.name == out.name for file in corpus.files)
        if is_namesake and out in map(locate, find_copy(corpus, root).paths.values()):
            raise InputError(f"{out} is one of the files that are read. Give another --out.")


def _usable_copy(
    dataset: Dataset, data_dir: Path | None, scored: ScoredPart | None, may_fetch: bool
) -> Copy:
    if scored:
        require_split(dataset, scored)
    copy = copy_of(dataset, data_dir, scored)
    corpus = copy.corpus
    if scored and corpus.people and corpus.people.url:
        corpus = corpus.with_parts(*corpus.parts, corpus.people)
    is_whole = all(file in copy.paths for file in corpus.files)
    if may_fetch and data_dir is None and not corpus.by_hand and not is_whole:
        fetch_unless_just_failed(corpus, cache_dir())
        copy = copy_of(dataset, data_dir, scored)
    if scored:
        require_every_part(copy)
    if not copy.usable:
        raise copy.unavailable()
    return copy


def _origin(dataset: Dataset, copy: Copy) -> Origin:
    return Origin(
        name=dataset.slug,
        family=dataset.family,
        question=dataset.label if dataset.label_set else "",
        label_set=dataset.label_set,
        partial=copy.partial,
        in_catalogue=True,
        notes=(*copy.corpus.notes, *copy.alterations()),
    )


def _compared_with_paper(ratings: Ratings, dataset: Dataset) -> Ratings:
    """Note the counts beside the paper's, if they differ or the loader is unchecked."""
    origin = ratings.origin if dataset.corpus.checked else ratings.origin.noting(UNCHECKED)
    if dataset.paper is None or origin.partial:
        return replace(ratings, origin=origin)
    found = _counts(clean(ratings, seed=0))
    agrees = all(
        isclose(ours, getattr(dataset.paper, name), rel_tol=_COUNT_TOLERANCE)
        for name, ours in found
    )
    if not (agrees and dataset.corpus.checked):
        verdict = "close to" if agrees else "which differs from"
        origin = origin.noting(
            f"Cleaned with seed 0 it has {found}, {verdict} the paper's {dataset.paper}."
        )
    return replace(ratings, origin=origin)


def _counts(cleaned: Ratings) -> Counts:
    texts = cleaned.texts.count
    per_text = len(cleaned) / max(texts, 1)
    return Counts(texts=texts, annotators=cleaned.annotators.count, per_text=per_text)
