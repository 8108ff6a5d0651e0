"""How well `reliability` ranks raters by their true accuracy, beside cleanlab and crowd-kit.

No score sees the right answers. FOLDER holds `answers.csv` and `truth.csv`, as crowd-gold's do.
"""

import warnings
from pathlib import Path

import pandas as pd
import typer

import perspectivist
from perspectivist.study.subject import Subject


def _peers(answers: pd.DataFrame) -> dict[str, pd.Series]:
    from cleanlab.multiannotator import get_label_quality_multiannotator
    from crowdkit.aggregation import DawidSkene, MajorityVote, OneCoinDawidSkene

    # There are no features to train a classifier on, so cleanlab is given the smoothed votes.
    votes = pd.crosstab(answers["task"], answers["label"]).to_numpy() + 0.5
    wide = answers.pivot(index="task", columns="worker", values="label")
    shares = votes / votes.sum(axis=1, keepdims=True)
    quality = get_label_quality_multiannotator(wide, shares, verbose=False)["annotator_stats"]
    model = DawidSkene(n_iter=100).fit(answers)
    hits = [model.errors_.xs(label, level=1)[label] * p for label, p in model.priors_.items()]
    return {
        "cleanlab": quality["annotator_quality"],
        "crowd-kit, majority": MajorityVote().fit(answers).skills_,
        "crowd-kit, Dawid-Skene": pd.concat(hits, axis=1).sum(axis=1),
        "crowd-kit, one coin": OneCoinDawidSkene(n_iter=100).fit(answers).skills_,
    }


def main(folders: list[Path]) -> None:
    """Print Spearman's correlation for all raters, and for those with 20 answers."""
    warnings.simplefilter("ignore")
    for folder in folders:
        answers = pd.read_csv(folder / "answers.csv").set_axis(["task", "worker", "label"], axis=1)
        truth = pd.read_csv(folder / "truth.csv", index_col=0)["truth"]
        is_right = (answers["label"] == answers["task"].map(truth)).groupby(answers["worker"])
        accuracy, is_busy = is_right.mean(), is_right.size() >= 20
        ratings = perspectivist.read(answers, item="task")
        ours = Subject(ratings).profiles().astype({"annotator": int}).set_index("annotator")
        scores = pd.DataFrame({"ours": ours["reliability"], **_peers(answers)}).loc[accuracy.index]
        table = {
            f"all {len(accuracy)}": scores.corrwith(accuracy, method="spearman"),
            f"the {is_busy.sum()} with 20": scores[is_busy].corrwith(accuracy, method="spearman"),
        }
        holds = accuracy.between(
            *(ours.loc[accuracy.index, f"reliability_{end}"] for end in ("low", "high"))
        )
        print(f"{folder.name}\n{pd.DataFrame(table).round(3)}")
        print(
            f"Our interval holds the true accuracy of {holds[is_busy].mean():.0%} of the latter.\n"
        )


if __name__ == "__main__":
    typer.run(main)
