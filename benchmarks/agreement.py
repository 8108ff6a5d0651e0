"""κ and τ for all pairs of 500 annotators, beside a loop over scikit-learn and SciPy."""

import time
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import typer
from scipy.stats import kendalltau
from sklearn.metrics import cohen_kappa_score

from perspectivist.data.simulate import simulate_panel
from perspectivist.measures.agreement import pair_agreement


def by_loop(rows: pd.DataFrame, *, binarised: bool = False) -> pd.DataFrame:
    """The pairs that share an item, one at a time. A NaN rating is no decision."""
    codes = rows.assign(code=rows["rating"].factorize(use_na_sentinel=False)[0])
    wide = codes.pivot(index="annotator", columns="item")
    code, rating, found = wide["code"].to_numpy(), wide["rating"].to_numpy(), []
    with warnings.catch_warnings(action="ignore"):
        for pair in combinations(range(len(wide)), 2):
            if not (shared := ~np.isnan(code[pair, :]).any(axis=0)).any():
                continue
            both = rating[pair, :][:, shared]
            row = dict(zip(("first", "second"), wide.index[[*pair]], strict=True))
            row |= {"shared": shared.sum(), "kappa": cohen_kappa_score(*code[pair, :][:, shared])}
            row["tau"] = kendalltau(*both[:, ~np.isnan(both).any(axis=0)]).statistic
            if binarised:
                row["kappa_binarised"] = cohen_kappa_score(*np.where(np.isnan(both), 2, both > 0))
            found.append(row)
    return pd.DataFrame(found)


def main(annotators: int = 500, texts: int = 2000, per_text: int = 100) -> None:
    """Print the CPU time of each side. Ours also computes the binarised κ."""
    panel = simulate_panel(texts=texts, annotators=annotators, per_text=per_text)
    rows, found, seconds = panel.to_pandas().rename(columns={"text": "item"}), [], []
    for side in (lambda: pair_agreement(rows, 1), lambda: by_loop(rows)):
        started = time.process_time()
        found.append(side()[["kappa", "tau"]])
        seconds.append(time.process_time() - started)
    print(f"{len(found[0]):,} pairs: ours {seconds[0]:.2f} s, the loop {seconds[1]:.0f} s")
    gap = (found[0] - found[1]).abs().max(axis=None)
    print(f"{seconds[1] / seconds[0]:.0f}× faster; the largest difference is {gap:.1g}")


if __name__ == "__main__":
    typer.run(main)
