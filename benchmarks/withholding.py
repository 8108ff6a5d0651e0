"""The anonymised arm on ratings shuffled among each text's raters: it should find nothing."""

from pathlib import Path

import typer

import perspectivist
from benchmarks.held import held_datasets
from benchmarks.shuffles import shuffled
from perspectivist.data.cleaning import clean


def main(
    data: Path,
    algorithms: str = "bias",
    only: str = "",
    out: Path = Path("runs/benchmarks/withholding"),
) -> None:
    """Print the range of the costs, and every point beyond ±2%. `only` lists slugs."""
    held = [each for each in held_datasets(data) if not only or each.origin.name in only.split(",")]
    datasets = [shuffled(clean(each, seed=0), seed=0) for each in held]
    curves = perspectivist.withhold(datasets, out=out, algorithms=algorithms)
    points = curves[curves["arm"] == "anonymised"]
    beyond = points[points["cost"].abs() > 0.02]
    print(
        f"{len(points)} points on {points['dataset'].nunique()} datasets: costs from "
        f"{points['cost'].min():+.1%} to {points['cost'].max():+.1%}; {len(beyond)} beyond ±2%, "
        f"{points['claimed'].sum()} claimed"
    )
    print(beyond[["dataset", "algorithm", "kept", "cost", "ci_low", "ci_high"]].to_string())


if __name__ == "__main__":
    typer.run(main)
