"""What the comparison of batches finds on three real projects. Nobody knows who truly changed.

As a control, each person's ratings are shuffled among their batches. Nobody should be named there.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

import perspectivist
from perspectivist.measures.batches.changes import STEADY
from perspectivist.measures.batches.people import work_by_batch
from perspectivist.runs.tables.project import PANEL_SHIFTS
from perspectivist.study.subject import Subject
from perspectivist.topics.batches import Batches

_OF_DOCCANO = ["Pozytywne", "Negatywne", "Ironiczny", "Obraża mnie"]


def _projects(data: Path) -> Iterator[tuple[str, list[perspectivist.Ratings]]]:
    yield "CrowdTruth", perspectivist.read_all(data / "crowdtruth-medical-relex/judgments.csv.gz")
    doccano = data / "doccano-perspectives/annotations.csv"
    yield (
        "Doccano",
        perspectivist.read_all(doccano, item="text_id", rating=_OF_DOCCANO, labels="-1=skip"),
    )
    pairs = {"text": ["arg1", "arg2"], "rating": "value", "labels": "a1=0,equal=1,a2=2"}
    ukp = data / "ukpconvarg1/comparisons.csv.gz"
    yield "UKPConvArg1", perspectivist.read_all(ukp, **pairs, time="submitted")


def main(data: Path) -> None:
    """Print, for each project, how many people and questions changed."""
    warnings.simplefilter("ignore")
    for name, datasets in _projects(data):
        compared, named, by_chance, shifted, batches = set(), set(), set(), 0, 0
        for ratings in datasets:
            subject = Subject(ratings, datasets=len(datasets))
            work, real = subject.work, subject.details.batches
            judged = work.dropna(subset="correlation")["annotator"]
            compared |= {*judged[judged.duplicated()]}
            named |= {*work["annotator"][work["change"] != STEADY]}
            outputs = Batches().measure(subject)
            shifted += any(each.schema is PANEL_SHIFTS and len(each.rows) for each in outputs)
            people, lots = (
                subject.ratings.annotators.codes,
                np.random.default_rng(0).random(len(real.codes)),
            )
            codes = real.codes.copy()
            codes[np.argsort(people, kind="stable")] = real.codes[np.lexsort((lots, people))]
            flags = subject.assessment.profiles["flag"]
            control = work_by_batch(
                subject.ratings, replace(real, codes=codes), flags, len(datasets)
            )
            by_chance |= {*control["annotator"][control["change"] != STEADY]}
            batches = max(batches, len(real.names))
        print(
            f"{name}: {batches} batches. Named {len(named)} of {len(compared)}, and "
            f"{len(by_chance)} in the control. The panel changed on {shifted} of "
            f"{len(datasets)} questions.",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
