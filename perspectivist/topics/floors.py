"""Do they agree with themselves? In the long run, no model is surer of someone than they are."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from perspectivist.data.categories import Categories
from perspectivist.data.cleaning import noise_floors
from perspectivist.data.scale import Scale
from perspectivist.errors import counted
from perspectivist.reporting.blocks import Block, answered
from perspectivist.reporting.provenance import titles
from perspectivist.runs.tables.panel import FLOORS
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Need, Topic
from perspectivist.topics.panels import MOST_SPELT_OUT


class NoiseFloors(Topic):
    """How far people's repeated ratings differ, on the datasets that have most of them."""

    name = "noise floors"
    needs = (Need.ANNOTATIONS,)
    tables = (FLOORS,)

    def measure(self, subject: Subject) -> Iterator[Output]:
        yield Rows(FLOORS, noise_floors(subject.given))

    def answer(self, run: Run) -> Iterator[Block]:
        manifest, people = manifest_of(run), table_of(run, FLOORS)
        names = titles(manifest)
        scales = {dataset.name: dataset.rating_scale() for dataset in manifest.datasets}
        datasets = sorted(people.groupby("dataset"), key=lambda pair: -pair[1]["repeats"].sum())
        said = [
            f"On “{names[str(name)]}”, {_repeats(own, scales[str(name)])}."
            for name, own in datasets[:MOST_SPELT_OUT]
        ]
        if len(datasets) > MOST_SPELT_OUT:
            said.append(f"{FLOORS.name}.parquet has all {len(datasets)} questions with repeats.")
        return answered({"Do they agree with themselves?": " ".join(said)})


def _repeats(people: pd.DataFrame, scale: Scale) -> str:
    # A floor is half the mean loss between two ratings.
    loss = 2 * np.average(people["floor"], weights=people["repeats"])
    how = f"differed from themselves by {scale.width * loss**0.5:.2g} (root mean square)"
    is_yes_or_no = scale.width == 1 and len(scale.words) == 2
    if isinstance(scale, Categories) or is_yes_or_no:
        how = f"changed their answer {loss:.0%} of the time"
    repeats = counted(people["repeats"].sum(), "repeated rating")
    return f"in {repeats}, {counted(len(people), 'annotator')} {how}"
