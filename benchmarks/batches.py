"""How often a change between batches is found where it was planted, and claimed elsewhere."""

import pandas as pd
import typer

import perspectivist
from perspectivist.runs.tables.project import PANEL_SHIFTS
from perspectivist.study.subject import Subject
from perspectivist.testing.projects.crowd import ANSWERS
from perspectivist.topics.batches import Batches
from tests.weekly import COLLAPSES, ODD, OF_THE_PANEL, weekly

_PLANTED = {"rater-0", "rater-1"}


def _outcome(event: str, scale: str, seed: int, skill: float | None) -> dict[str, float]:
    subject = Subject(perspectivist.read(weekly(event, scale, seed, skill=skill)))
    changed = subject.work[subject.work["change"] != ""]
    planted = _PLANTED if event in COLLAPSES else set()
    outcome = {"anyone else named": bool({*changed["annotator"]} - planted)}
    if planted:
        in_time = changed[changed["batch"] == str(ODD + 1)]
        return outcome | {"both found": planted <= {*in_time["annotator"]}}
    tables = (output for output in Batches().measure(subject) if output.schema is PANEL_SHIFTS)
    return outcome | {"panel changed": any(len(each.rows) for each in tables)}


def main(runs: int = 40, skill: float | None = None, only: str = "") -> None:
    """Print percentages of `runs` panels on each scale. A `skill` of 0.6 makes a weak panel."""
    for event in only.split(",") if only else (*COLLAPSES, *OF_THE_PANEL):
        outcomes = {
            scale: pd.DataFrame(_outcome(event, scale, seed, skill) for seed in range(runs)).mean()
            for scale in ANSWERS
        }
        table = 100 * pd.DataFrame(outcomes)
        print(f"{event}\n{table.assign(all=table.mean(axis=1)).round(1)}\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
