"""Turning a study's sources into datasets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from perspectivist.catalog.loading import UnavailableError, load_dataset
from perspectivist.catalog.registry import DATASETS, find_dataset
from perspectivist.data.ratings import Ratings, fingerprint
from perspectivist.data.simulate import simulate_panel
from perspectivist.errors import InputError, quote
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import Reading, read_source
from perspectivist.study.config import PAPER, Settings, Source, looks_like_slug


@dataclass
class Datasets:
    """The datasets of a study, by name.

    Attributes:
        found: The uncleaned ratings of those that could be read.
        skipped: Why each of the others could not.
    """

    found: dict[str, Ratings] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    def add(self, ratings: Ratings) -> None:
        """Add a dataset once. Other ratings under the same name get a number."""
        wanted = name = ratings.origin.name
        number = 1
        while name in self.found or name in self.skipped:
            if name in self.found and _same(self.found[name], ratings):
                return
            number += 1
            name = f"{wanted}-{number}"
        if name != wanted:
            origin = ratings.origin.noting(f"Named {name}, since another source is {wanted}.")
            ratings = replace(ratings, origin=origin.model_copy(update={"name": name}))
        self.found[name] = ratings


def gather_datasets(
    settings: Settings,
    given: Iterable[Ratings] = (),
    on_read: Callable[[Reading], None] = lambda _: None,
) -> Datasets:
    """Read every source. A study that names none gets the simulated panel.

    Args:
        settings: The sources, and whether the paper's datasets are wanted.
        given: Ratings that were read already.
        on_read: Told what was read from each of the user's files.
    """
    datasets = _of_paper(settings.data_dir) if settings.study == PAPER else Datasets()
    for source in settings.sources:
        if _is_slug(source):
            datasets.add(_load(source, settings.data_dir))
            continue
        reading = read_source([Path(path) for path in source.paths], source.reading)
        on_read(reading)
        for ratings in reading.datasets:
            datasets.add(ratings)
    for ratings in given:
        datasets.add(ratings)
    if datasets.skipped and not datasets.found:
        name, reason = next(iter(datasets.skipped.items()))
        raise InputError(f"None of the paper's datasets is available. For {name}: {reason}")
    if not datasets.found:
        datasets.add(simulate_panel())
    return datasets


def _of_paper(data_dir: Path | None) -> Datasets:
    datasets = Datasets()
    for slug in (slug for slug, dataset in DATASETS.items() if dataset.in_paper):
        try:
            datasets.add(load_dataset(slug, data_dir))
        except UnavailableError as reason:
            datasets.skipped[slug] = str(reason)
    return datasets


def _is_slug(source: Source) -> bool:
    name, *others = source.paths
    if others or not looks_like_slug(name):
        return False
    # A run folder is often named after its dataset, so only a file hides a slug.
    return not (Path(name).is_file() if name in DATASETS else Path(name).exists())


def _load(source: Source, data_dir: Path | None) -> Ratings:
    slug = find_dataset(source.paths[0]).slug
    if source.reading != ReadOptions():
        raise InputError(
            f"{quote(slug)} is a catalogue dataset, so options for reading files do not apply to "
            "it. Remove them, or give each file its own in a study's YAML file."
        )
    return load_dataset(slug, data_dir)


def _same(first: Ratings, second: Ratings) -> bool:
    return first.scale == second.scale and fingerprint(first) == fingerprint(second)
