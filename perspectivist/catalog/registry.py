"""Every dataset of the catalogue, by slug."""

from collections.abc import Iterable

from perspectivist.catalog.declarations import Dataset
from perspectivist.catalog.families import (
    affective_text,
    awa,
    cockamamie,
    commitmentbank,
    dynasent,
    ghc,
    lewidi_2023,
    lewidi_2025,
    mhs,
    personal_bias,
    politeness,
    popquorn,
    sbic,
    schem,
    sentiment,
    wiki_detox,
)
from perspectivist.errors import InputError, listing, quote, suggestion

_LIST_THEM = " `perspectivist datasets list` shows them all."


def by_slug(*datasets: Dataset) -> dict[str, Dataset]:
    """Index declarations in their order, refusing a slug that occurs twice."""
    indexed = {dataset.slug: dataset for dataset in datasets}
    if len(indexed) < len(datasets):
        raise ValueError("two datasets have the same slug")
    return indexed


DATASETS = by_slug(
    *affective_text.DATASETS,
    cockamamie.DATASET,
    *personal_bias.DATASETS,
    *wiki_detox.DATASETS,
    *schem.DATASETS,
    sbic.DATASET,
    ghc.DATASET,
    sentiment.DATASET,
    politeness.WIKIPEDIA,
    lewidi_2023.CONVABUSE,
    lewidi_2023.HS_BREXIT,
    lewidi_2023.MD_AGREEMENT,
    commitmentbank.DATASET,
    *mhs.DATASETS,
    *awa.DATASETS,
    dynasent.DATASET,
    popquorn.DATASET,
    politeness.STACK_EXCHANGE,
    lewidi_2023.ARMIS,
    *lewidi_2025.DATASETS,
)
LABEL_SETS = frozenset(dataset.label_set for dataset in DATASETS.values()) - {""}


def find_dataset(slug: str) -> Dataset:
    """The declaration of a dataset.

    Raises:
        InputError: If there is none. The message offers the nearest slug.
    """
    if slug not in DATASETS:
        if family := [dataset.slug for dataset in DATASETS.values() if dataset.family == slug]:
            raise InputError(f"{quote(slug)} is a family. Name its dataset: {listing(family)}.")
        raise _unknown(slug, DATASETS)
    return DATASETS[slug]


def find_datasets(name: str) -> list[Dataset]:
    """The dataset with this slug, and those of the family with this name."""
    found = [dataset for dataset in DATASETS.values() if name in (dataset.slug, dataset.family)]
    if not found:
        raise _unknown(name, [*DATASETS, *(dataset.family for dataset in DATASETS.values())])
    return found


def datasets_of_source(name: str) -> list[Dataset]:
    """The dataset with this slug, or each label's if the name is that of a label set."""
    if name in LABEL_SETS:
        return [dataset for dataset in DATASETS.values() if dataset.label_set == name]
    return [find_dataset(name)]


def _unknown(name: str, known: Iterable[str]) -> InputError:
    return InputError(f"There is no dataset {quote(name)}.{suggestion(name, known)}{_LIST_THEM}")
