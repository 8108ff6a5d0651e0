"""The field's metrics for each dataset and algorithm, with their intervals."""

from collections.abc import Iterator

import pandas as pd

from perspectivist.data.splits import cross_fits
from perspectivist.evaluation.scores import LABEL_METRICS
from perspectivist.measures.hypotheses.summary import Summary
from perspectivist.reporting.blocks import ERROR, Block, Table, Text
from perspectivist.reporting.numbers import NOTHING, in_cell, with_interval
from perspectivist.reporting.provenance import scored_part, span, titles
from perspectivist.runs.manifest import Manifest
from perspectivist.stats.estimate import Estimate

_MOST_ROWS = 30
_INTERVALS = "In brackets, 95% intervals from resampling the texts."
_NO_SHARES = (
    "Cross-entropy, Manhattan and Wasserstein are left out. Cross-fitting predicts each of a "
    "text's ratings from its others, so a model that only repeats those would get the text's "
    "shares right. Use --split new-texts or given for them."
)
# By the name of its table: a caption, and each metric's heading.
_TABLES = {
    "scores": (
        "Each algorithm on the {part} ratings. A lower NMSE is better.",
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
_HEADINGS = {metric: name for _, table in _TABLES.values() for metric, name in table.items()}


def in_units(manifest: Manifest, summary: Summary, constants: pd.DataFrame) -> str:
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
        own = Estimate.in_row(accuracy.to_dict("index")[summary.subject], "value", "ci")
        constant = constants.loc[constants["metric"] == "accuracy", "value"].mean()
        said.append(
            f"Its label is the annotator's own in {with_interval(own, '.1%')} of the "
            f"{scored_part(manifest)} ratings; one label for all of them gets {constant:.1%}, if "
            "it is the commonest in training."
        )
    return " ".join(said)


def score_tables(manifest: Manifest, summary: Summary) -> Iterator[Block]:
    """Every metric: a row for each trial or, if those are many, a grid for each metric."""
    cells = _cells(manifest, summary)
    if len(cells) <= _MOST_ROWS:
        yield from (_long(manifest, name, cells) for name in _TABLES)
    else:
        for metric in cells.filter([*_HEADINGS]):
            grid = cells[metric].dropna().unstack("Algorithm", sort=False).reset_index()
            what = f"{_HEADINGS[str(metric)]} by dataset and algorithm"
            yield Table(f"scores-{metric}", f"{what}. {_INTERVALS}", grid, folded=what)
    if cross_fits(manifest.config["split"]) and "accuracy" in cells:
        yield Text(_NO_SHARES, "muted")


def constant_table(manifest: Manifest, constants: pd.DataFrame) -> Iterator[Table]:
    """What one label for every rating scores, as a mean over the seeds."""
    if constants.empty:
        return
    means = constants.groupby(["dataset", "metric"])["value"].mean().unstack("metric")
    columns = {"dataset": ("Dataset", "")} | {m: (_HEADINGS[m], ".3f") for m in LABEL_METRICS}
    caption = (
        "The scores to beat: one label for every rating. Each metric gets the label that was best "
        "for it on the training ratings."
    )
    yield Table.picked("constants", caption, means.rename(titles(manifest)).reset_index(), columns)


def brief_scores(manifest: Manifest, summary: Summary, *, every_metric: bool) -> Iterator[Table]:
    """The tables that fit a terminal. Of many trials, they hold only the subject's."""
    cells, more = _cells(manifest, summary), " metrics.csv has every metric."
    if len(cells) > _MOST_ROWS:
        subject = manifest.algorithms().get(summary.subject or "")
        own = cells[cells.index.get_level_values("Algorithm") == subject]
        table = _long(manifest, "scores", own, " metrics.csv has every algorithm and metric.")
        caption = table.caption.replace("Each algorithm", f"“{subject}”")
        yield Table(table.name, caption, table.frame.drop(columns="Algorithm"))
    elif every_metric and not cross_fits(manifest.config["split"]):
        yield from (_long(manifest, name, cells) for name in _TABLES)
    else:
        yield _long(manifest, "scores", cells, more)


def _cells(manifest: Manifest, summary: Summary) -> pd.DataFrame:
    """Each metric as it is shown, by dataset and algorithm, the best first."""
    scores = manifest.scores()
    scores["cell"] = [
        in_cell(Estimate.in_row(row, "value", "ci"), ERROR if row["metric"] == "nmse" else ".3f")
        for row in scores.to_dict("records")
    ]
    cells = scores.pivot(index=["dataset", "algorithm"], columns="metric", values="cell")
    order = pd.MultiIndex.from_product(
        [[*manifest.labels()], [*dict.fromkeys([*summary.algorithms, *manifest.algorithms()])]]
    )
    cells = cells.loc[order[order.isin(cells.index)]].rename_axis(["Dataset", "Algorithm"])
    return cells.rename(titles(manifest), level=0).rename(manifest.algorithms(), level=1)


def _long(manifest: Manifest, name: str, cells: pd.DataFrame, more: str = "") -> Table:
    caption, headings = _TABLES[name]
    caption = caption.format(part=scored_part(manifest))
    shown = cells.filter([*headings]).dropna(how="all").rename(columns=headings).fillna(NOTHING)
    frame = shown.rename_axis(columns=None).reset_index()
    if frame["Dataset"].nunique() == 1:
        frame = frame.drop(columns="Dataset")
    if shown.map(lambda cell: "(" in cell).any(axis=None):
        caption += f" {_INTERVALS}"
    return Table(name, caption + more, frame)
