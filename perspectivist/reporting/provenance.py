"""Where a report's results come from: the data, what was left out, and the works cited."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from perspectivist.catalog.registry import DATASETS
from perspectivist.data.origin import Origin
from perspectivist.data.scale import Scale
from perspectivist.data.splits import Splitter
from perspectivist.errors import by_reason, counted
from perspectivist.reporting.blocks import COUNT, Block, Points, Table, Text
from perspectivist.runs.manifest import Manifest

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
OWN_SPLIT = "The split that came with the ratings is not used: this analysis draws its own."
_MOST_UNFOLDED = 3
_SCORED = (
    " The predictions of {} were made elsewhere. We only scored them, on the same {} ratings, "
    "and could not check that they were made without those ratings."
)


def provenance(manifest: Manifest) -> Iterator[Block]:
    """The datasets of a run, and the trials that are not in its results."""
    seed, datasets = manifest.config["seed"], manifest.first_datasets()
    rows = pd.DataFrame(each.model_dump() for each in datasets).assign(
        label=[each.label for each in datasets],
        scale=[span(each.rating_scale()) for each in datasets],
    )
    counts = {name: (name.capitalize(), COUNT) for name in ("texts", "annotators", "ratings")}
    if rows["test_ratings"].any():
        counts["test_ratings"] = ("Tested", COUNT)
    columns = {"label": ("Dataset", "")} | counts | {"scale": ("Scale", "")}
    yield Table.picked("datasets", f"After cleaning, under seed {seed}.", rows, columns)
    yield from _losses(datasets)
    skipped = [f"{name}: {reason}" for name, reason in manifest.skipped_datasets().items()]
    yield Points(skipped, f"Skipped datasets: {len(skipped)}")
    yield Points([*skipped_algorithms(manifest)])
    yield Points([*failures(manifest)])


def notices(manifest: Manifest) -> Iterator[Block]:
    """Warn, before anything else, of simulated data and of failed trials."""
    if any(each.simulated for each in manifest.datasets):
        words = "A program made these ratings up: they say nothing about real people."
        yield Text(f"Simulated data. {words}", "notice")
    if failed := len(manifest.with_status("failed")):
        words = f"Failed trials: {failed}. The figures leave them out; their reasons are below."
        yield Text(words, "notice")


def failures(manifest: Manifest) -> Iterator[str]:
    """A sentence for each trial that failed."""
    labels = manifest.labels()
    for trial in manifest.with_status("failed"):
        yield f"Failed: {trial.label} on {labels[trial.dataset]}, {trial.case}: {trial.reason}"


def skipped_algorithms(manifest: Manifest) -> Iterator[str]:
    """A sentence for each reason that algorithms were skipped."""
    for reason, algorithms in manifest.skipped_algorithms().items():
        yield f"Skipped {', '.join(algorithms)}: {reason}"


def references(works: Iterable[str], origins: Iterable[Origin]) -> Points:
    """The works that the methods cite, and the makers of any public dataset."""
    credits = [
        DATASETS[o.name].corpus.credit for o in origins if o.in_catalogue and o.name in DATASETS
    ]
    datasets = sorted({f"{credit.citation}. Labelled by {credit.labellers}" for credit in credits})
    return Points([f"{work}." for work in (*works, *datasets)])


def setup(manifest: Manifest) -> str:
    """The methods' opening sentences, on the data, the algorithms and the split."""
    config, first, done = manifest.config, manifest.first_datasets(), manifest.with_status("done")
    if len(first) > _MOST_UNFOLDED:
        named = f"{len(first)} datasets"
    else:
        named = ", ".join(each.label for each in first)
    splitter = Splitter.named(first[0].split, first[0].known)
    fitted, scored = (
        ", ".join(dict.fromkeys(each.label for each in done if each.is_scored == wanted))
        for wanted in (False, True)
    )
    said = (
        f"Using perspectivist {manifest.versions.get('perspectivist', '')}, we fitted "
        f"{fitted or 'no model'} to {sum(each.ratings for each in first):,} individual ratings "
        f"({named}), under {counted(config['seeds'], 'seed')}. "
    ) + splitter.method.format(known=counted(splitter.known, "rating"))
    if scored:
        said += _SCORED.format(scored, scored_part(manifest))
    return said


def _losses(origins: Sequence[Origin]) -> Iterator[Block]:
    """What each dataset lacks, and the choices made in reading it."""
    said = {each.label: f"{each.partial or ''} {each.losses}".strip() for each in origins}
    lacking = [f"{label}: {words}" for label, words in said.items() if words]
    noted = by_reason((each.name, note) for each in origins for note in each.notes)
    if not lacking:
        yield Points(["No row was dropped."])
    elif len(lacking) > _MOST_UNFOLDED:
        yield Points(lacking, "What is missing or was dropped")
    else:
        yield Points(lacking)
    yield Points(
        [f"{', '.join(names)}: {note}" for note, names in noted.items()], "Notes on reading"
    )


def scored_part(manifest: Manifest) -> str:
    """What sentences call the ratings that were scored: `test` or `dev`."""
    return str(manifest.config.get("score_on") or "test")


def span(scale: Scale) -> str:
    """A scale in a few words."""
    if not scale.has_order:
        return str(scale)
    return " to ".join(scale.with_word(end) for end in (scale.low, scale.high))


def titles(manifest: Manifest) -> dict[str, str]:
    """What sentences call each dataset: its question, if the run's questions tell them apart."""
    datasets = manifest.first_datasets()
    questions = {each.question for each in datasets}
    if "" in questions or len(questions) < len(datasets):
        return manifest.labels()
    return {each.name: each.label.replace(each.name, each.question, 1) for each in datasets}


def with_titles(table: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """A stored table, with each `question` under the name that sentences give it."""
    return table.assign(question=table["dataset"].map(titles(manifest)).astype("str"))
