"""Writing a dataset's cleaned ratings to a file."""

from pathlib import Path

from perspectivist.catalog.copies import data_root, find_copy
from perspectivist.catalog.loading import load_dataset
from perspectivist.catalog.registry import DATASETS
from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import Ratings, to_arrow
from perspectivist.errors import InputError
from perspectivist.files import write_parquet


def export(slug: str, out: Path, *, data_dir: Path | None, seed: int) -> Ratings:
    """Write `text`, `annotator` and `rating` as Parquet, with the origin in its metadata."""
    _require_writable(out, data_root(data_dir))
    ratings = clean(load_dataset(slug, data_dir), seed)
    write_parquet(out, to_arrow(ratings), {"origin": ratings.origin.model_dump_json()})
    return ratings


def _require_writable(out: Path, root: Path) -> None:
    if out.suffix.lower() != ".parquet" or out.is_dir():
        raise InputError(f"--out must name a file that ends in .parquet, which {out} does not.")
    copies = (find_copy(dataset.corpus, root) for dataset in DATASETS.values())
    if out.exists() and any(out.samefile(raw) for copy in copies for raw in copy.paths.values()):
        raise InputError(f"{out} is one of the catalogue's raw files. Give another --out.")
