"""`datasets list`, `fetch` and `export`: the catalogue."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from perspectivist.cli.console import AsJson, err, print_json, print_table, say
from perspectivist.cli.files import ParquetOut
from perspectivist.cli.flags import Overwrite
from perspectivist.errors import InputError
from perspectivist.io.paths import Location, locate

if TYPE_CHECKING:
    from perspectivist.catalog.copies import Copy
    from perspectivist.catalog.declarations import Corpus, Dataset
    from perspectivist.data.ratings import Ratings

app = typer.Typer(no_args_is_help=True, help="List, fetch and export the public datasets.")

DataDir = Annotated[
    Path | None,
    typer.Option(
        "--data-dir",
        help="Read the catalogue's raw files from this folder or s3://…, and fetch nothing.",
        show_default=False,
    ),
]


@app.command("list")
def list_datasets(data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Show every dataset, and whether its files are here. Nothing is downloaded."""
    from perspectivist.catalog.copies import data_root, find_copy
    from perspectivist.catalog.registry import DATASETS

    root = data_root(data_dir)
    copies = {corpus: find_copy(corpus, root) for corpus in {it.corpus for it in DATASETS.values()}}
    entries = [_entry(dataset, copies[dataset.corpus]) for dataset in DATASETS.values()]
    if as_json:
        print_json(entries)
        return
    print_table(("Dataset", "Paper", "Scale", "Split", "Licence", "Files"), map(_row, entries))
    say(f"\n{sum(entry['available'] for entry in entries)} of {len(entries)} are in {root}.")
    say("Split: the parts that its makers published, which --split given keeps.")
    say("* The loader is unchecked against real files.")


@app.command("fetch")
def fetch_datasets(
    names: Annotated[list[str] | None, typer.Argument(help="Datasets or families.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Fetch the whole catalogue.")] = False,
    to: Annotated[Path | None, typer.Option(help="A folder or s3://… to fill.")] = None,
) -> None:
    """Download missing files, and say how to obtain those that need a request or a browser."""
    from perspectivist.catalog.copies import cache_dir, reachable
    from perspectivist.catalog.registry import DATASETS, find_datasets

    if bool(names) == everything:
        raise InputError("Either name the datasets to fetch, or give --all.")
    datasets = [it for name in names for it in find_datasets(name)] if names else DATASETS.values()
    corpora = dict.fromkeys(dataset.corpus for dataset in datasets)
    root = reachable(to or cache_dir())
    failed = [corpus for corpus in corpora if not _fetch(corpus, root)]
    # No download could supply what must be obtained by hand, so --all only mentions it.
    if any(names or not corpus.by_hand for corpus in failed):
        raise typer.Exit(2)


@app.command("export")
def export_dataset(
    slug: Annotated[str, typer.Argument(help="The dataset.")],
    out: ParquetOut,
    data_dir: DataDir = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides among repeats, and the sample.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Write a dataset's cleaned ratings as text, annotator and rating."""
    from perspectivist.catalog.copies import data_root, find_copy
    from perspectivist.catalog.loading import export
    from perspectivist.catalog.registry import find_dataset
    from perspectivist.io.overwriting import Guard, ResultFile

    raw_files = find_copy(find_dataset(slug).corpus, data_root(data_dir)).paths.values()
    ResultFile.claim(out, "ratings", Guard.of(raw_files, overwrite=overwrite))
    ratings = export(slug, out, data_dir=data_dir, seed=seed)
    say(
        f"Wrote {ratings.origin.label} to {locate(out)}: {len(ratings):,} ratings of "
        f"{ratings.texts.count:,} texts by {ratings.annotators.count:,} annotators, "
        f"scale {ratings.scale}."
    )
    _say_caveats(ratings)


def _entry(dataset: "Dataset", copy: "Copy") -> dict[str, Any]:
    return {
        "slug": dataset.slug,
        "family": dataset.family,
        "in_paper": dataset.in_paper,
        "scale": [dataset.scale.low, dataset.scale.high],
        **dataset.corpus.credit.model_dump(),
        "official_split": dataset.corpus.official is not None,
        "available": copy.usable,
        "partial": copy.partial if copy.usable else None,
        "downloadable": not dataset.corpus.by_hand,
        "checked": dataset.corpus.checked,
        "paper_counts": dataset.paper and dataset.paper.model_dump(),
        "folder": str(copy.folder),
    }


def _row(entry: dict[str, Any]) -> tuple[str, ...]:
    if entry["available"]:
        files = "partial" if entry["partial"] else "here"
    else:
        files = "to fetch" if entry["downloadable"] else "by hand"
    name = entry["slug"] + ("" if entry["checked"] else " *")
    scale = "{:g}:{:g}".format(*entry["scale"])
    in_paper, has_split = ("yes" if entry[key] else "no" for key in ("in_paper", "official_split"))
    return name, in_paper, scale, has_split, entry["licence"], files


def _fetch(corpus: "Corpus", root: Location) -> bool:
    from perspectivist.catalog.copies import UnavailableError
    from perspectivist.catalog.fetching import fetch
    from perspectivist.catalog.registry import DATASETS

    slugs = [slug for slug, dataset in DATASETS.items() if dataset.corpus == corpus]
    name = slugs[0] if len(slugs) == 1 else corpus.family
    try:
        copy = fetch(corpus.with_every_file(), root)
    except UnavailableError as error:
        say(f"{name}: {error}", "red", console=err)
        return False
    say(f"{name} is in {copy.folder}. Cite: {corpus.credit.citation}.")
    for note in copy.alterations():
        say(f"{name}: {note}", "yellow", console=err)
    return True


def _say_caveats(ratings: "Ratings") -> None:
    if ratings.origin.partial:
        say(f"This copy is partial: {ratings.origin.partial}.", "yellow")
    for reason, rows in ratings.origin.dropped.items():
        say(f"Dropped {rows:,}: {reason}.")
    for note in ratings.origin.notes:
        say(note)
