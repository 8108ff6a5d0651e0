"""Writing a dataset's cleaned ratings to a file."""

from pathlib import Path

from perspectivist.catalog.copies import data_root, find_copy
from perspectivist.catalog.loading import load_dataset
from perspectivist.catalog.registry import DATASETS
from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import Ratings
from perspectivist.readers.converting import require_parquet, write_questions
from perspectivist.readers.repeats import Question


def export(slug: str, out: Path, *, data_dir: Path | None, seed: int) -> Ratings:
    """Write `text`, `annotator` and `rating` as Parquet, which remembers a partial copy."""
    copies = (find_copy(dataset.corpus, data_root(data_dir)) for dataset in DATASETS.values())
    require_parquet(out, [raw for copy in copies for raw in copy.paths.values()])
    ratings = clean(load_dataset(slug, data_dir), seed)
    write_questions([Question("", ratings)], out)
    return ratings
