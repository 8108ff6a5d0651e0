"""Chorus on the LeWiDi shared tasks' own splits, beside the published figures.

The 2025 figures are from Leonardelli et al., LeWiDi-2025 at NLPerspectives (arXiv 2510.08460), and
Sorensen and Choi, Opt-ICL at LeWiDi-2025 (arXiv 2510.07105).
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import pandas as pd
import typer

import perspectivist

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True)
class Task:
    """A dataset's metrics, and for the first the organisers' baseline and the winner's score."""

    metrics: tuple[str, ...] = ("cross_entropy",)
    baseline: float | None = None
    opt_icl: float | None = None
    # ConvAbuse is rated from -3 to 1, and scored on whether a rating is below 0.
    threshold: int | None = None


TASKS = {
    "CSC": Task(("absolute_distance", "wasserstein"), 0.239, 0.156),
    "MP": Task(("error_rate", "manhattan"), 0.316, 0.289),
    "Paraphrase": Task(("absolute_distance", "wasserstein"), 0.362, 0.119),
    "MD-Agreement": Task(),
    "HS-Brexit": Task(),
    "ArMIS": Task(),
    "ConvAbuse": Task(threshold=0),
}


def main(
    data: Annotated[Path, typer.Argument(help="Searched for LeWiDi's files.")] = Path(
        "../shared/data"
    ),
    encoder: Annotated[str, typer.Option(help="An empty name for none.")] = ENCODER,
    only: Annotated[str, typer.Option(help="Such as CSC,MP.")] = ",".join(TASKS),
    on_dev: Annotated[bool, typer.Option(help="Leave the test files unread.")] = False,
) -> None:
    """Print a row for each dataset and metric. One that has no test file is scored on dev."""
    rows = []
    for name in only.split(","):
        task, files = TASKS[name], _files(data, name)
        part = "test" if "test" in files and not on_dev else "dev"
        dev = {"dev": files["dev"]} if part == "test" else {}
        labels = {} if task.threshold is None else {"labels": _yes_or_no(task.threshold)}
        ratings = perspectivist.read(files["train"], test=files[part], **dev, **labels)
        with TemporaryDirectory() as out:
            run = perspectivist.run(
                ratings,
                out=out,
                split="given",
                refit_on_dev=bool(dev),
                algorithms="chorus",
                encoder=encoder or None,
            )
            scores, seconds = run.metrics.set_index("metric"), run.trials["seconds"].sum()
        published = {"baseline": task.baseline, "Opt-ICL": task.opt_icl}
        for metric in task.metrics:
            value, low, high = scores.loc[metric, ["value", "ci_low", "ci_high"]]
            row = {"dataset": name, "part": part, "metric": metric, "chorus": f"{value:.4f}"}
            row |= {"95%": f"{low:.3f} to {high:.3f}", "seconds": round(seconds)}
            rows.append(row | (published if metric == task.metrics[0] else {}))
    print(pd.DataFrame(rows).to_string(index=False, na_rep=""))
    print("\nBaselines and Opt-ICL are on test." + __doc__.partition("\n")[2])


def _files(data: Path, name: str) -> dict[str, Path]:
    parts = ("train", "dev", "test")
    files = {part: path for part in parts for path in data.rglob(f"{name}_{part}.json*")}
    if not {"train", "dev"} <= {*files}:
        raise typer.BadParameter(f"{data} lacks {name}_train.json or {name}_dev.json.")
    return files


def _yes_or_no(threshold: int) -> dict[str, int]:
    return {str(rating): int(rating < threshold) for rating in range(-3, 2)}


if __name__ == "__main__":
    typer.run(main)
