"""Chorus on the LeWiDi shared tasks' own splits, beside the published figures.

The 2025 figures are from Leonardelli et al., LeWiDi-2025 at NLPerspectives (arXiv 2510.08460), and
Sorensen and Choi, Opt-ICL at LeWiDi-2025 (arXiv 2510.07105).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import pandas as pd
import typer

import perspectivist
from perspectivist.data.ratings import DEV, TEST, TRAIN, Ratings
from perspectivist.study.result import manifest_of

ENCODERS = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
)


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
    "VariErrNLI": Task(("error_rate",), 0.345, 0.270),
    "MD-Agreement": Task(),
    "HS-Brexit": Task(),
    "ArMIS": Task(),
    "ConvAbuse": Task(threshold=0),
}


def main(
    data: Annotated[Path, typer.Argument(help="Searched for LeWiDi's files.")] = Path(
        "../shared/data"
    ),
    encoder: Annotated[
        list[str] | None, typer.Option(help="Repeatable. An empty name for none.")
    ] = None,
    only: Annotated[str, typer.Option(help="Such as CSC,MP.")] = ",".join(TASKS),
    on_dev: Annotated[bool, typer.Option(help="Leave the test files unread.")] = False,
    folds: Annotated[int, typer.Option(help="Cross-validate on train and dev instead.")] = 0,
) -> None:
    """Print a row for each dataset and metric. One that has no test file is scored on dev.

    VariErrNLI's figure is the mean over its three labels. A mean has no interval here.
    """
    rows, encoders = [], [name for name in encoder or ENCODERS if name]
    for name in only.split(","):
        task, files = TASKS[name], _files(data, name)
        part = "test" if "test" in files and not (on_dev or folds) else "dev"
        dev = {"dev": files["dev"]} if part == "test" else {}
        labels = {} if task.threshold is None else {"labels": _yes_or_no(task.threshold)}
        splits = perspectivist.read_all(files["train"], test=files[part], **dev, **labels)
        if folds:
            part = f"{folds} folds"
            splits = [split for ratings in splits for split in _folds(ratings, folds)]
        scores = pd.concat(_scores(split, encoders, refit=bool(dev or folds)) for split in splits)
        published = {"baseline": task.baseline, "Opt-ICL": task.opt_icl}
        for metric in task.metrics:
            own = scores[scores["metric"] == metric]
            row = {"dataset": name, "part": part, "metric": metric}
            row |= {"chorus": f"{own['value'].mean():.4f}", "95%": _interval(own)}
            row |= {"seconds": round(own["seconds"].sum())}
            rows.append(row | (published if metric == task.metrics[0] else {}))
    print(pd.DataFrame(rows).to_string(index=False, na_rep=""))
    print("\nBaselines and Opt-ICL are on test." + __doc__.partition("\n")[2])


def _scores(ratings: Ratings, encoders: list[str], *, refit: bool) -> pd.DataFrame:
    """A run's metrics, with its seconds. Its warnings tell of a classifier that was left out."""
    with TemporaryDirectory() as out:
        run = perspectivist.run(
            ratings,
            out=out,
            split="given",
            refit_on_dev=refit,
            algorithms="chorus",
            encoder=encoders or None,
        )
        for trial in manifest_of(run).trials:
            for warning in trial.warnings:
                print(f"{ratings.origin.name}: {warning}", flush=True)
        metrics = run.metrics[run.metrics["algorithm"] == "chorus"]
        return metrics.assign(seconds=run.trials["seconds"].sum())


def _folds(ratings: Ratings, folds: int) -> Iterator[Ratings]:
    """Each fold of the texts as the test part, with the next as dev."""
    fold = (np.random.default_rng(0).permutation(ratings.texts.count) % folds)[ratings.texts.codes]
    for number in range(folds):
        is_held = [fold == number, fold == (number + 1) % folds]
        yield replace(ratings, parts=np.select(is_held, [TEST, DEV], TRAIN).astype(np.int8))


def _interval(scores: pd.DataFrame) -> str:
    if len(scores) > 1:
        return ""
    return f"{scores['ci_low'].item():.3f} to {scores['ci_high'].item():.3f}"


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
