"""What was read, dropped and skipped, and what failed."""

from collections.abc import Iterable, Iterator, Sequence

from perspectivist.catalog.registry import DATASETS
from perspectivist.data.origin import Origin
from perspectivist.errors import by_reason
from perspectivist.reporting.blocks import COUNT, Block, Points, Table, Text
from perspectivist.runs.manifest import Manifest


def provenance(manifest: Manifest) -> Iterator[Block]:
    """The datasets of a run, and the trials that are not in its results."""
    seed, datasets = manifest.config["seed"], manifest.first_datasets()
    counts = dict.fromkeys(["Texts", "Annotators", "Ratings", "Tested"], COUNT)
    yield Table.of(
        "datasets",
        f"After cleaning, under seed {seed}.",
        {"Dataset": ""} | counts | {"Scale": ""},
        [
            (
                d.label,
                d.texts,
                d.annotators,
                d.ratings,
                d.test_ratings,
                "{:g} to {:g}".format(*d.scale),
            )
            for d in datasets
        ],
    )
    yield from losses(datasets)
    skipped = [f"{name}: {reason}" for name, reason in manifest.skipped_datasets().items()]
    yield Points(skipped, f"Skipped datasets: {len(skipped)}")
    yield Points([*skipped_algorithms(manifest)])
    yield Points([*failures(manifest)])


def simulation_notice(origins: Iterable[Origin]) -> Iterator[Block]:
    """What a reader must know before anything else, if it applies."""
    if any(each.simulated for each in origins):
        words = "A program made these ratings up: they say nothing about real people."
        yield Text(f"Simulated data. {words}", "notice")


def failures(manifest: Manifest) -> Iterator[str]:
    """A sentence for each trial that failed."""
    labels = manifest.labels()
    for trial in manifest.with_status("failed"):
        yield f"Failed: {trial.label} on {labels[trial.dataset]}, {trial.case}: {trial.reason}"


def skipped_algorithms(manifest: Manifest) -> Iterator[str]:
    """A sentence for each reason."""
    for reason, algorithms in manifest.skipped_algorithms().items():
        yield f"Skipped {', '.join(algorithms)}: {reason}"


def losses(origins: Sequence[Origin]) -> Iterator[Block]:
    """What each dataset lacks, and the choices made in reading it."""
    said = {each.label: f"{each.partial or ''} {each.losses}".strip() for each in origins}
    lacking = [f"{label}: {words}" for label, words in said.items() if words]
    noted = by_reason((each.name, note) for each in origins for note in each.notes)
    yield Points(
        lacking or ["No row was dropped."], "What is missing or was dropped" * (len(lacking) > 3)
    )
    yield Points(
        [f"{', '.join(names)}: {note}" for note, names in noted.items()], "Notes on reading"
    )


PAPER = (
    "Sivakumar, Samaddar, Mundada, Kaur, Gini et al. (2026), Who Do Perspectivist Models Predict "
    "Well?, arXiv 2610.22567"
)
PERSPECTIVES = (
    "Mieleszczenko-Kowszewicz et al. (2023), Capturing Human Perspectives in NLP: Questionnaires, "
    "Annotations, and Biases, 2nd Workshop on Perspectivist Approaches to NLP"
)
PREFERENCES = (
    "Agis Lerner, Dorner, Ash and Goel (2024), Whose Preferences? Differences in Fairness "
    "Preferences and Their Impact on the Fairness of AI Utilizing Human Feedback, ACL"
)


def cited(paragraph: str, works: Iterable[str], origins: Iterable[Origin]) -> Iterator[Block]:
    """A methods paragraph, with its references and the makers of any public dataset."""
    credits = [
        DATASETS[o.name].corpus.credit for o in origins if o.in_catalogue and o.name in DATASETS
    ]
    datasets = sorted({f"{each.citation}. Labelled by {each.labellers}" for each in credits})
    yield Text(paragraph, "quote")
    yield Points([f"{each}." for each in (*works, *datasets)])
