"""Chorus beside the other quick algorithms, on five seeds that played no part in developing it."""

from pathlib import Path

import typer
from scipy.stats import gmean

import perspectivist
from benchmarks.held import held_datasets
from perspectivist.measures.errors.comparison import dataset_nmse


def main(
    data: Path,
    out: Path = Path("runs/benchmarks/chorus"),
    algorithms: str = "mean,bias,kmf,ncf,chorus",
    encoder: list[str] | None = None,
    skip: str = "",
) -> None:
    """Print each algorithm's error, its β_D and its time. Repeat the command to resume.

    `--skip` names datasets to leave out, with commas between them.
    """
    skipped = skip.split(",")
    datasets = [ratings for ratings in held_datasets(data) if ratings.origin.name not in skipped]
    study = {"algorithms": algorithms, "encoder": encoder or None, "seed": 101, "seeds": 5}
    run = perspectivist.run(datasets, out=out, **study)
    errors = dataset_nmse(run.annotator_errors).unstack("algorithm")
    seconds = run.trials.groupby("algorithm")["seconds"].sum()
    for name, found in run.summary["algorithms"].items():
        beta = run.summary["by_algorithm"][name]["disagreement"]
        low, high = beta["ci"]
        print(
            f"{name}: {gmean(errors[name] / errors['example-mean']):.3f} of example-mean's NMSE; "
            f"chorus is lower on {(errors['chorus'] < errors[name]).sum()} of {len(errors)}; "
            f"NMSE of the fifth who disagree most {found['nmse_by_disagreement'][-1]:.4f}; "
            f"β_D {beta['coef']:.4f} [{low:z.4f}, {high:z.4f}]; {seconds[name]:.0f} s"
        )
    print(f"chorus is the lowest of all on {(errors.idxmin(axis=1) == 'chorus').sum()}")


if __name__ == "__main__":
    typer.run(main)
