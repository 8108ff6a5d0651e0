"""Measure the tables of docs/explanations/reproduction.md again, and write them into that page."""

import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

import perspectivist
from benchmarks import encoders
from perspectivist.measures.hypotheses.summary import Summary
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.significance import LEVEL
from perspectivist.study.result import summary_of
from ray_jobs import RayExecutor

PAGE = Path(__file__).parents[1] / "docs" / "explanations" / "reproduction.md"

_SEED = 101
_TERMS = {"β_D": "disagreement", "β_S": "sparsity"}
# From Sivakumar et al. (2026).
_PUBLISHED = {
    "β_D": ["0.025 [0.016, 0.033]", "3.8e-8", "0.025 [0.012, 0.040]", "100%"],
    "β_S": ["0.001 [−0.001, 0.003]", "0.158", "0.001 [−0.003, 0.005]", "66%"],
}


@dataclass(frozen=True)
class Bench:
    """Where the raw files are, where the runs go, and how many seeds they have."""

    data: Path
    out: Path
    seeds: int

    def study(self, folder: str) -> dict[str, object]:
        places = {"data_dir": self.data, "out": self.out / folder}
        return {"study": "paper", "executor": RayExecutor(), **places}

    def ranked(self, algorithms: str) -> perspectivist.Run:
        """All share one folder, so no trial runs twice."""
        seeds = {"seed": _SEED, "seeds": self.seeds}
        return perspectivist.run(algorithms=algorithms, **seeds, **self.study("paper"))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _with_interval(estimate: Estimate, digits: int = 3) -> str:
    value, low, high = (f"{x:z.{digits}f}" for x in (estimate.value, estimate.low, estimate.high))
    return f"{value} [{low}, {high}]".replace("-", "−")


def _test_of(summary: Summary, term: str) -> list[str]:
    found, drawn = getattr(summary.regression, term), getattr(summary.bootstrap, term)
    spread = _with_interval(Estimate(drawn.median, *drawn.ci))
    p = f"{found.p_holm:.2g}".replace("e-0", "e-")
    return [_with_interval(found.estimate), p, spread, f"{drawn.positive_rate:.0%}"]


def hypotheses(bench: Bench) -> str:
    """Both coefficients, under the paper's algorithms alone and with ours."""
    theirs = summary_of(bench.ranked("mean,kmf,ncf"))
    with_ours = summary_of(bench.ranked("mean,kmf,ncf,bias,chorus"))
    rows = []
    for symbol, term in _TERMS.items():
        names = [f"{symbol}, 95% interval", "p, one-sided, Holm", "Bootstrap median and interval"]
        columns = _PUBLISHED[symbol], _test_of(theirs, term), _test_of(with_ours, term)
        rows += zip([*names, "Draws above zero"], *columns, strict=True)
    without = [each.disagreement.coef for each in with_ours.leave_one_out.values()]
    header = "", "The paper", "Its five algorithms that we ran", "With `bias` and `chorus`"
    return (
        f"{_table(header, rows)}\n\nLeaving out any one family of the seven algorithms keeps β_D "
        f"between {min(without):.3f} and {max(without):.3f}."
    )


def ranking(bench: Bench) -> str:
    """Each algorithm's error, as a mean over the datasets, and its time."""
    run = bench.ranked("mean,kmf,ncf,bias,chorus")
    summary, seconds = summary_of(run), run.trials.groupby("algorithm")["seconds"].sum()
    rows = [
        (
            f"`{name}`",
            _with_interval(errors.nmse.estimate),
            f"{errors.nrmse.mean:.3f}",
            _with_interval(summary.by_algorithm[name].disagreement.estimate),
            f"{errors.nmse_by_disagreement[-1]:.3f}",
            f"{seconds[name] / bench.seeds:,.0f}",
        )
        for name, errors in summary.algorithms.items()
    ]
    header = "Algorithm", "NMSE, 95% interval", "NRMSE", "β_D alone"
    return _table((*header, "NMSE of the fifth who disagree most", "Seconds for a seed"), rows)


def within_text(bench: Bench) -> str:
    """The test that compares people on the same texts."""
    study = {"algorithms": "mean,bias,chorus", "split": "crossfit", "seed": _SEED}
    summary = summary_of(perspectivist.run(**study, **bench.study("crossfit")))
    tests = {name: each.disagreement for name, each in summary.by_dataset.items()}
    p_values = {name: test.p_holm for name, test in tests.items() if test}
    shown = [name for name, p in p_values.items() if p is not None and p < LEVEL]
    pooled = (
        summary.regression.disagreement,
        summary.by_distance.disagreement,
        summary.regression.sparsity,
    )
    cells = [*(_with_interval(each.estimate) for each in pooled), f"{len(shown)} of {len(tests)}"]
    header = "β_D", "β_D by distance", "β_S", "Datasets that show β_D by themselves"
    others = ", ".join(f"`{name}`" for name in tests if name not in shown)
    return f"{_table(header, [cells])}\n\nThe others are {others}."


def withholding(bench: Bench) -> str:
    """What sharing fewer ratings costs. Its figure is copied beside the page."""
    curves = perspectivist.withhold(algorithms="bias", **bench.study("withholding"))
    figure = bench.out / "withholding" / "figures" / "withholding-1.svg"
    shutil.copy(figure, PAGE.with_name("withholding.svg"))
    points = curves.groupby(["arm", "kept"]).agg({"cost": "median", "claimed": "sum"})
    cells = points.apply(lambda row: f"{row['cost']:.0%}, {row['claimed']:.0f}", axis=1).unstack()
    title = (
        f"Rise in a person's error: median of {curves['dataset'].nunique()} datasets, and those "
        "with a claimed cost"
    )
    rows = [(arm, *row) for arm, row in cells.iterrows()]
    return _table((title, *(f"{kept} kept" for kept in cells)), rows)


def text_models(bench: Bench) -> str:
    """The seven that read the text, on one small dataset."""
    formats = {
        "nmse_of_mean": "{:.3f}",
        "at_lowest": "{:.0%}",
        "epoch": "{:.0f}",
        "minutes": "{:.0f}",
    }
    rows = [
        (
            f"`{slug}`",
            f"{row['nmse']:.3f}",
            _with_interval(Estimate(row["ratio"], row["low"], row["high"]), 2),
            *(
                "" if pd.isna(row[name]) else form.format(row[name])
                for name, form in formats.items()
            ),
        )
        for slug, row in encoders.compared(bench.data, bench.out / "encoders").iterrows()
    ]
    header = "Algorithm", "NMSE", "Over `global-mean`'s [95%]", "NMSE of the distribution's mean"
    return _table((*header, "Predictions of 0", "Epoch kept", "CPU minutes"), rows)


TABLES: dict[str, Callable[[Bench], str]] = {
    each.__name__: each for each in (hypotheses, ranking, within_text, withholding, text_models)
}


def with_table(page: str, name: str, table: str) -> str:
    """The page, with this between the marks of that name."""
    (old,) = re.findall(rf"<!-- {name} -->\n.*?<!-- end -->", page, re.DOTALL)
    return page.replace(old, f"<!-- {name} -->\n\n{table}\n\n<!-- end -->")


def main(
    data: Path,
    only: Annotated[str, typer.Option(help="The tables to measure.")] = ",".join(TABLES),
    seeds: int = 3,
    out: Path = Path("runs/benchmarks/reproduction"),
) -> None:
    """Measure each table, and put it on the page. Repeat the command to resume."""
    if unknown := [name for name in only.split(",") if name not in TABLES]:
        raise typer.BadParameter(
            f"There is no table {unknown[0]}. Choose from {', '.join(TABLES)}."
        )
    for name in only.split(","):
        table = TABLES[name](Bench(data, out, seeds))
        PAGE.write_text(with_table(PAGE.read_text("utf-8"), name, table), "utf-8")
        print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
