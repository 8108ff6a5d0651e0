"""From a corpus's files to one table of strings, parsed once for all its datasets."""

from functools import lru_cache
from pathlib import Path

import pandas as pd

from perspectivist.catalog.copies import Copy
from perspectivist.catalog.declarations import Corpus
from perspectivist.catalog.sources import File
from perspectivist.catalog.tables import damaged
from perspectivist.errors import quote

_CORPORA_KEPT = 24


def parse(copy: Copy) -> pd.DataFrame:
    """Read a usable copy, unless the same content has been read before.

    Returns:
        The strings `text`, `annotator` and each label, and the `file` of each row. The table is
        shared, and must not be changed.
    """
    return _parse(copy.corpus, tuple(copy.paths.items()), tuple(copy.checksums.values()))


@lru_cache(maxsize=_CORPORA_KEPT)
def _parse(
    corpus: Corpus, places: tuple[tuple[File, Path], ...], _checksums: tuple[str, ...]
) -> pd.DataFrame:
    paths = dict(places)
    parts = [_read_part(corpus, paths[part]) for part in corpus.parts if part in paths]
    rows = pd.concat(parts, ignore_index=True).astype({"file": "category"})
    rows["annotator"] = _plain(rows["annotator"])
    if corpus.texts and corpus.texts_layout:
        wordings = corpus.texts_layout(paths[corpus.texts])
        rows["text"] = _look_up(rows["text"], wordings, paths[corpus.texts])
    if corpus.platform_ids:
        rows["annotator"] = _pseudonyms(rows["annotator"])
    return rows


def _read_part(corpus: Corpus, path: Path) -> pd.DataFrame:
    rows = corpus.layout(path, corpus.labels)
    if rows.empty:
        raise damaged(path, "holds no ratings")
    return rows.assign(file=str(path))


def _plain(ids: pd.Series) -> pd.Series:
    """Ids without padding, and `7` for the `7.0` that a table of floats makes of it."""
    return ids.str.strip().str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)


def _look_up(ids: pd.Series, wordings: pd.DataFrame, path: Path) -> pd.Series:
    """The wording of each id, or the empty string if there is none."""
    distinct = wordings.assign(id=_plain(wordings["id"])).drop_duplicates()
    by_id = distinct[distinct["id"] != ""].set_index("id")["text"]
    if by_id.index.has_duplicates:
        repeated = by_id.index[by_id.index.duplicated()][0]
        raise damaged(path, f"gives several texts the id {quote(repeated)}")
    texts = by_id.reindex(_plain(ids))
    if texts.isna().all():
        raise damaged(path, "holds none of the texts that were rated")
    return texts.fillna("").set_axis(ids.index)


def _pseudonyms(ids: pd.Series) -> pd.Series:
    """Number the ids in sorted order. A hash could be matched against a list of known ids."""
    codes, distinct = pd.factorize(ids, sort=True)
    numbers = (distinct != "").cumsum()
    names = pd.Index([f"worker-{number:04d}" if number else "" for number in numbers], dtype="str")
    return pd.Series(names[codes], index=ids.index)
