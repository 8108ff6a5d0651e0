"""10,000 bootstrap draws, beside refitting with pyfixest. Only a few of its refits are timed."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyfixest
import typer
from threadpoolctl import threadpool_limits

from perspectivist.analyses.analyze import read_errors
from perspectivist.measures.hypotheses.bootstrap import BLOCKS, DRAWS, Units, draw_block
from perspectivist.measures.hypotheses.design import Design

_MODEL = "nmse ~ z_disagreement + z_sparsity + z_log_test_count | cell"


def _refit(table: pd.DataFrame, times: np.ndarray) -> np.ndarray:
    drawn = table.loc[table.index.repeat(times)].reset_index(drop=True)
    return pyfixest.feols(_MODEL, drawn, weights="weight", vcov="iid", lean=True).coef().to_numpy()


def main(errors: Path, refits: int = 30) -> None:
    """Time both sides on a per-annotator table, and check that they agree."""
    table = read_errors(errors).dropna()
    with threadpool_limits(1):
        started = time.perf_counter()
        design = Design.of(table)
        units = Units.of(design)
        for block in range(BLOCKS):
            draw_block(units, 0, block)
        ours = time.perf_counter() - started

        table = table.assign(cell=design.cells, weight=design.weights)
        counts = units.draw(refits, np.random.default_rng(0))
        _refit(table, counts[design.families, 0])  # Leaves its start-up out of the timing.
        started = time.perf_counter()
        coefficients = [_refit(table, times[design.families]) for times in counts.T]
        peer = (time.perf_counter() - started) / refits * DRAWS
    print(f"ours: {ours:.3f} s for {DRAWS:,} draws")
    print(f"pyfixest: {peer:.0f} s, extrapolated from {refits} refits")
    print(f"{peer / ours:,.0f}× faster")
    print(f"coefficients differ by {np.abs(units.refit(counts) - coefficients).max():.1e} at most")


if __name__ == "__main__":
    typer.run(main)
