"""Turning a study's sources into datasets, whose ratings may stay where they were read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Protocol

from perspectivist.catalog.copies import Copy
from perspectivist.catalog.families import lewidi_2025
from perspectivist.catalog.loading import UnavailableError, copy_of, load_dataset
from perspectivist.catalog.official import ScoredPart
from perspectivist.catalog.registry import DATASETS, LABEL_SETS, datasets_of_source
from perspectivist.data.ratings import Ratings
from perspectivist.data.simulate import simulate_panel
from perspectivist.errors import InputError, quote
from perspectivist.io.paths import Location, is_address, local_copy, stamp
from perspectivist.readers.features.rated import read_rated
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.receipt import Receipt, receipt_of
from perspectivist.runs.shards import Dataset
from perspectivist.study.config import GIVEN, LEWIDI, PAPER, Settings, Source, looks_like_slug


class NoPaperDataError(InputError):
    """Every dataset of the paper's study had to be skipped."""


@dataclass(frozen=True)
class Contents:
    """What a source held.

    Attributes:
        skipped: Why each absent dataset of a published study could not be read.
    """

    datasets: Sequence[Dataset] = ()
    skipped: dict[str, str] = field(default_factory=dict)
    receipt: Receipt | None = None


class SourceJob(Protocol):
    """Reading one source, in whichever process sees its files."""

    def stamps(self) -> list[object]:
        """The `stamp` of each place that it reads, as this process sees it."""

    def size(self) -> int | None:
        """The bytes that it reads, if they are on this machine."""

    def run(self) -> Contents: ...


Read = Callable[[Sequence[SourceJob]], Iterable[Contents]]


def read_here(jobs: Sequence[SourceJob]) -> Iterator[Contents]:
    """Read the sources one after another, in this process."""
    return (job.run() for job in jobs)


@dataclass
class Datasets:
    """The datasets of a study, by name.

    Attributes:
        held: Those that could be read.
        skipped: Why each of the others could not.
    """

    held: dict[str, Dataset] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def found(self) -> dict[str, Ratings]:
        """The uncleaned ratings, brought into this process."""
        return {name: each.ratings() for name, each in self.held.items()}

    def add(self, dataset: Dataset) -> None:
        """Add a dataset once. Other ratings under the same name get a number."""
        wanted = name = dataset.origin.name
        number = 1
        while name in self.held or name in self.skipped:
            if name in self.held and self.held[name].is_same(dataset):
                return
            number += 1
            name = f"{wanted}-{number}"
        if name != wanted:
            origin = dataset.origin.noting(f"Named {name}, since another source is {wanted}.")
            dataset = dataset.with_origin(origin.model_copy(update={"name": name}))
        self.held[name] = dataset


def gather_datasets(
    settings: Settings,
    given: Iterable[Ratings] = (),
    on_read: Callable[[Receipt], None] | None = None,
    read: Read = read_here,
) -> Datasets:
    """Read every source. A study that names none gets the simulated panel.

    Args:
        settings: The sources, and any published study whose datasets are wanted.
        given: Ratings that were read already.
        on_read: Told what was read from each of the user's files.
        read: Decides where the sources are read.
    """
    datasets = Datasets()
    for contents in read([*_jobs(settings, with_receipts=on_read is not None)]):
        if on_read and contents.receipt:
            on_read(contents.receipt)
        datasets.skipped |= contents.skipped
        for dataset in contents.datasets:
            datasets.add(dataset)
    for ratings in given:
        datasets.add(Dataset.of(ratings, is_given=True))
    if datasets.skipped and not datasets.held:
        name, reason = next(iter(datasets.skipped.items()))
        remedy = "If you have their files, name the folder with --data-dir."
        if settings.data_dir:
            remedy = "Check the folder that --data-dir names."
        if settings.study == LEWIDI:
            raise InputError(f"No dataset of {LEWIDI} is available. {remedy} For {name}: {reason}")
        raise NoPaperDataError(
            f"None of the paper's datasets is available. {remedy} For {name}: {reason}"
        )
    if not datasets.held:
        datasets.add(Dataset.of(simulate_panel(), is_given=True))
    return datasets


def inputs_of(settings: Settings) -> "list[str | Location]":
    """The files and folders that a study's sources name, or that its slugs stand for."""
    inputs: list[str | Location] = [*settings.other_inputs]
    for source in settings.sources:
        if is_slug(source):
            first = datasets_of_source(source.paths[0])[0]
            inputs += copy_of(first, settings.data_dir, _scored(settings, source)).paths.values()
        else:
            inputs += [*source.paths, *source.reading.files.values()]
    return inputs


@dataclass(frozen=True)
class _FilesJob:
    source: Source
    with_receipt: bool

    def stamps(self) -> list[object]:
        return [*map(stamp, self.source.paths), *map(stamp, self.source.reading.files.values())]

    def size(self) -> int | None:
        return _size([*self.source.paths, *self.source.reading.files.values()])

    def run(self) -> Contents:
        reading = read_rated([Path(path) for path in self.source.paths], self.source.reading)
        receipt = receipt_of(reading) if self.with_receipt else None
        return Contents([*map(Dataset.of, reading.datasets)], receipt=receipt)


@dataclass(frozen=True)
class _CatalogueJob:
    """Loading datasets of one corpus, whose files are then parsed once."""

    slugs: tuple[str, ...]
    data_dir: Path | None
    scored: ScoredPart | None = None
    may_skip: bool = False
    may_fetch: bool = True

    def stamps(self) -> list[object]:
        copy = self._copy()
        if copy.missing and not self.data_dir:
            return [None]  # A download is left to the process that the user watches.
        if all(copy.folder in path.parents for path in copy.paths.values()):
            return [stamp(copy.folder)]
        return [*map(stamp, copy.paths.values())]

    def size(self) -> int | None:
        if self.data_dir and is_address(self.data_dir):
            return None
        return _size(self._copy().paths.values())

    def run(self) -> Contents:
        datasets, skipped = [], {}
        for slug in self.slugs:
            try:
                ratings = load_dataset(slug, self.data_dir, self.scored, may_fetch=self.may_fetch)
                datasets.append(Dataset.of(ratings))
            except UnavailableError as reason:
                if not self.may_skip:
                    raise
                skipped[slug] = str(reason)
        return Contents(datasets, skipped)

    def _copy(self) -> Copy:
        return copy_of(DATASETS[self.slugs[0]], self.data_dir, self.scored)


def _size(places: "Iterable[str | Location]") -> int | None:
    """What is not there counts as nothing, since it is refused or downloaded by the driver."""
    total = 0
    for place in places:
        if is_address(place):
            return None
        path = local_copy(place)
        files = path.rglob("*") if path.is_dir() else [path]
        total += sum(each.stat().st_size for each in files if each.is_file())
    return total


def _jobs(settings: Settings, *, with_receipts: bool) -> Iterator[SourceJob]:
    if settings.are_sources_read:
        return
    data_dir, may_fetch = settings.data_dir, not settings.dry_run
    for _, slugs in groupby(_slugs_of(settings.study), key=lambda slug: DATASETS[slug].corpus):
        yield _CatalogueJob(
            tuple(slugs), data_dir, _scored(settings), may_skip=True, may_fetch=may_fetch
        )
    for source in settings.sources:
        if is_slug(source):
            yield _CatalogueJob(_slugs(source), data_dir, _scored(settings, source))
        else:
            yield _FilesJob(source, with_receipts)


def _slugs_of(study: str | None) -> list[str]:
    if study == PAPER:
        return [slug for slug, dataset in DATASETS.items() if dataset.in_paper]
    if study == LEWIDI:
        return [dataset.slug for dataset in lewidi_2025.DATASETS]
    return []


def _scored(settings: Settings, source: Source | None = None) -> ScoredPart | None:
    """The part to score, if a catalogue dataset is wanted with its official split."""
    if settings.split == GIVEN or (source and source.reading.gives_split):
        return settings.score_on
    return None


def is_slug(source: Source) -> bool:
    """Whether a source names a catalogue dataset, and not files."""
    name, *others = source.paths
    if others or not looks_like_slug(name):
        return False
    # A run folder is often named after its dataset, so only a file hides a slug.
    if name in DATASETS or name in LABEL_SETS:
        return not Path(name).is_file()
    return not Path(name).exists()


def _slugs(source: Source) -> tuple[str, ...]:
    name, reading = source.paths[0], source.reading
    slugs = tuple(dataset.slug for dataset in datasets_of_source(name))
    # `--split given` reaches every source as an option for reading.
    only_split = ReadOptions(beside_features=reading.beside_features).with_split()
    if not reading.are_defaults and reading != only_split:
        raise InputError(
            f"{quote(name)} is a catalogue dataset, so options for reading files do not apply to "
            "it. Remove them, or give each file its own in a study's YAML file."
        )
    return slugs
