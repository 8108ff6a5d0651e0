"""The field's metrics for each dataset and algorithm, with their intervals."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from perspectivist.data.splits import cross_fits
from perspectivist.evaluation.scores import SOFT_LABEL_METRICS
from perspectivist.inference.summary import Summary
from perspectivist.reporting.blocks import NOTHING, Table
from perspectivist.reporting.provenance import span, titles
from perspectivist.runs.manifest import Manifest

_MOST_ROWS = 30
_INTERVALS = "In brackets, 95% intervals from resampling the texts."
_FLATTERY = (
    " Cross-fitting flatters these: a model that repeats a text's other ratings gets its shares "
    "almost right. Compare them under --split new-texts or given."
)
# By the name of its table: a caption, and each metric's heading.
_TABLES = {
    "scores": (
        "Each algorithm on the test ratings. A lower NMSE is better.",
        {"nmse": "NMSE", "accuracy": "Accuracy"},
    ),
    "labels": (
        "How near is the predicted label to each annotator's? Only for macro-F1 is higher better.",
        {
            "macro_f1": "Macro-F1",
            "error_rate": "Error rate",
            "absolute_distance": "Absolute distance",
        },
    ),
    "soft-labels": (
        "How far are a text's predicted shares of each answer from the true ones? Lower is better.",
        {"cross_entropy": "Cross-entropy", "manhattan": "Manhattan", "wasserstein": "Wasserstein"},
    ),
}


def in_units(manifest: Manifest, summary: Summary) -> str:
    """The subject's error in the terms of the ratings, if there is one dataset."""
    (dataset, *others), scores = manifest.first_datasets(), manifest.scores()
    if others or summary.subject not in summary.algorithms:
        return ""
    scale, said = dataset.rating_scale(), []
    accuracy = scores[scores["metric"] == "accuracy"].set_index("algorithm")
    if scale.has_order and scale.width != 1:
        rmse = summary.algorithms[summary.subject].nrmse.mean * scale.width
        said.append(f"Its root mean squared error is {rmse:.3g} on the scale from {span(scale)}.")
    if summary.subject in accuracy.index:
        value, low, high = accuracy[["value", "ci_low", "ci_high"]].loc[summary.subject]
        blind = accuracy["value"].drop(summary.subject).get("global-mean")
        beside = "" if blind is None else f"; one label for all of them gets {blind:.1%}"
        said.append(
            f"Its label is the annotator's own in {value:.1%} of the test ratings (95% interval "
            f"{low:.1%} to {high:.1%}){beside}."
        )
    return " ".join(said)


def score_tables(manifest: Manifest, summary: Summary) -> Iterator[Table]:
    """Every metric: a row for each trial or, if those are many, a grid for each metric."""
    flattery = _FLATTERY * cross_fits(manifest.config["split"])
    if len(cells := _cells(manifest, summary)) <= _MOST_ROWS:
        *tables, soft = (_long(name, cells) for name in _TABLES)
        flattered = replace(soft, caption=soft.caption + flattery, folded="Predicted shares")
        yield from (*tables, flattered if flattery else soft)
        return
    for metric, heading in (pair for _, each in _TABLES.values() for pair in each.items()):
        if metric in cells:
            grid = cells[metric].dropna().unstack("Algorithm", sort=False).reset_index()
            what = f"{heading} by dataset and algorithm"
            caption = f"{what}. {_INTERVALS}" + flattery * (metric in SOFT_LABEL_METRICS)
            yield Table(f"scores-{metric}", caption, grid, folded=what)


def brief_scores(manifest: Manifest, summary: Summary, *, every_metric: bool) -> Iterator[Table]:
    """The tables that fit a terminal. Of many trials, they hold only the subject's."""
    cells, more = _cells(manifest, summary), " metrics.csv has every metric."
    if len(cells) > _MOST_ROWS:
        subject = manifest.algorithms().get(summary.subject or "")
        own = cells[cells.index.get_level_values("Algorithm") == subject]
        table = _long("scores", own, " metrics.csv has every algorithm and metric.")
        caption = table.caption.replace("Each algorithm", f"“{subject}”")
        yield Table(table.name, caption, table.frame.drop(columns="Algorithm"))
    elif every_metric and not cross_fits(manifest.config["split"]):
        yield from (_long(name, cells) for name in _TABLES)
    else:
        yield _long("scores", cells, more)


def _cells(manifest: Manifest, summary: Summary) -> pd.DataFrame:
    """Each metric as it is shown, by dataset and algorithm, the best first."""
    scores = manifest.scores()
    digits = scores["metric"].eq("nmse").map({True: "z.4f", False: "z.3f"})
    scores["cell"] = [
        f"{value:{spec}}" + f" ({low:{spec}}–{high:{spec}})" * bool(pd.notna(low))
        for value, low, high, spec in zip(
            scores["value"], scores["ci_low"], scores["ci_high"], digits, strict=True
        )
    ]
    cells = scores.pivot(index=["dataset", "algorithm"], columns="metric", values="cell")
    order = pd.MultiIndex.from_product(
        [[*manifest.labels()], [*dict.fromkeys([*summary.algorithms, *manifest.algorithms()])]]
    )
    cells = cells.loc[order[order.isin(cells.index)]].rename_axis(["Dataset", "Algorithm"])
    return cells.rename(titles(manifest), level=0).rename(manifest.algorithms(), level=1)


def _long(name: str, cells: pd.DataFrame, more: str = "") -> Table:
    caption, headings = _TABLES[name]
    shown = cells.filter([*headings]).dropna(how="all").rename(columns=headings).fillna(NOTHING)
    frame = shown.rename_axis(columns=None).reset_index()
    if frame["Dataset"].nunique() == 1:
        frame = frame.drop(columns="Dataset")
    # The trials of earlier formats have none.
    has_intervals = shown.map(lambda cell: "(" in cell).any(axis=None)
    return Table(name, f"{caption}{f' {_INTERVALS}' if has_intervals else ''}{more}", frame)
