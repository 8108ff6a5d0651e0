"""How well each algorithm predicts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.errors.comparison import dataset_nmse
from perspectivist.measures.hypotheses.summary import Comparison, Summary
from perspectivist.reporting.blocks import COUNT, ERROR, P_VALUE, Block, Plot, Table
from perspectivist.reporting.charts import Bars, Forest, Heatmap
from perspectivist.reporting.leads import called
from perspectivist.reporting.provenance import scored_part
from perspectivist.runs.manifest import Manifest
from perspectivist.stats.estimate import Estimate
from perspectivist.topics.models.scores import constant_table, score_tables

_LEAD = ".1%"
_MOST_ON_THE_FIRST_SCREEN = 10
_INTERVAL_METRICS = ("coverage", "coverage_off_mode", "interval_width")


def ranking_table(summary: Summary, part: str = "test") -> Table:
    """Each algorithm's error, and how far it is behind the best."""
    best = next(iter(summary.algorithms), None)
    behind = {each.worse: each for each in summary.comparisons if each.better == best}
    rows = []
    for name, (label, errors) in zip(summary.algorithms, summary.labelled().items(), strict=True):
        lead = behind[name].estimate if name in behind else Estimate()
        rows.append((label, errors.nmse.mean, errors.nrmse.mean, *lead))
    columns = {"Algorithm": "", "NMSE": ERROR, "NRMSE": ".3f", "Lead of the best": _LEAD}
    datasets = max((each.datasets for each in summary.algorithms.values()), default=0)
    what = f"{part.capitalize()} error"
    if datasets > 1:
        what = f"Mean {part} error over {datasets:,} datasets"
    caption = f"{what}, and the best one's lead with its paired 95% interval."
    if datasets > 1:
        caption += " A lead is the geometric mean of the datasets' ratios, and may rank otherwise."
    caption += _on_head_starts(summary, behind.values())
    return Table.of("algorithms", caption, columns | {"From": _LEAD, "To": _LEAD}, rows)


def overview(summary: Summary, part: str = "test") -> Plot | None:
    """The errors of the best few algorithms."""
    errors = pd.Series({label: each.nmse.mean for label, each in summary.labelled().items()})
    if len(errors) < 2:
        return None
    drawn = errors.head(_MOST_ON_THE_FIRST_SCREEN)
    caption = f"The {part} error of the best {len(drawn)} of {len(errors)} algorithms."
    return Plot("overview", caption, Bars(drawn, "NMSE (lower is better)"))


def algorithms(
    summary: Summary, manifest: Manifest, errors: pd.DataFrame, constants: pd.DataFrame
) -> Iterator[Block]:
    """The paper's Figures 4, 7, 8 and 9, the field's metrics, and the paired comparisons."""
    if summary.algorithms:
        yield _errors(summary, manifest)
    scores = [*score_tables(manifest, summary), *constant_table(manifest, constants)]
    ranking = ranking_table(summary, scored_part(manifest))
    if len(manifest.labels()) > 1:
        yield from (ranking, *_by_dataset(manifest, errors), *scores)
    else:
        yield from (*scores, replace(ranking, folded="The lead of the best"))
    yield from _checks(summary, manifest)


def _on_head_starts(summary: Summary, leads: Iterable[Comparison]) -> str:
    """A caption's sentence on those of its leads that are no fair test."""
    unfair = [
        f"{called(summary, each.better)} over {called(summary, each.worse)}"
        for each in leads
        if each.head_start
    ]
    if not unfair:
        return ""
    return f" No fair test, as the first may have learnt from more ratings: {'; '.join(unfair)}."


def _errors(summary: Summary, manifest: Manifest) -> Plot:
    found, title = summary.labelled(), "NMSE (lower is better)"
    panels: dict[str, Any]
    if len(manifest.labels()) > 1:
        over = "averaged over the datasets, with 95% intervals from resampling them"
        panels = {
            title: [each.nmse.estimate for each in found.values()],
            "NRMSE": [each.nrmse.estimate for each in found.values()],
        }
    else:
        over = "with 95% intervals from resampling the texts"
        scores = manifest.scores().query("metric == 'nmse'").set_index("algorithm")
        panels = {title: scores.loc[[*summary.algorithms], ["value", "ci_low", "ci_high"]]}
    caption = (
        f"Each algorithm's {scored_part(manifest)} error, {over}. All are tested on the same "
        "ratings, so one can lead another although their intervals overlap."
    )
    focus = manifest.algorithms().get(summary.focus or "")
    return Plot("algorithms", caption, Forest([*found], panels, None, focus=focus))


def _by_dataset(manifest: Manifest, errors: pd.DataFrame) -> Iterator[Block]:
    nrmse = (dataset_nmse(errors).unstack("algorithm") ** 0.5).rename(manifest.labels())
    families = errors.groupby("algorithm")["algorithm_family"].first()
    by_family = nrmse.T.groupby(families).mean().T
    has_families = 1 < by_family.shape[1] < nrmse.shape[1]
    shared = by_family.dropna()
    if has_families and len(shared):
        means = shared.mean().sort_values()
        caption = "Each family's error: the mean of its algorithms."
        yield Plot("families", caption, Bars(means, "Mean NRMSE"))
    if len(nrmse) < 2:
        return
    grids = {"algorithm": nrmse.rename(columns=manifest.algorithms())}
    if has_families:
        grids["family"] = by_family
    for what, grid in grids.items():
        ordered = grid.loc[grid.mean(axis=1).sort_values().index, grid.mean().sort_values().index]
        caption = f"NRMSE by dataset and {what}, both sorted by their means."
        yield Plot(f"datasets-by-{what}", caption, Heatmap(ordered, "NRMSE"))


def _checks(summary: Summary, manifest: Manifest) -> Iterator[Block]:
    labels, datasets = manifest.algorithms(), manifest.labels()
    compared = summary.comparisons
    if len(compared) > 1:
        columns = {"Better": "", "Worse": "", "Lead": _LEAD, "From": _LEAD, "To": _LEAD}
        yield Table.of(
            "comparisons",
            f"Every pair on the same ratings, with 95% intervals over {compared[0].over}. Wins are "
            f"out of {counted(compared[0].trials, 'trial')}, each a dataset and a seed. Holm's "
            f"p is for reading all pairs at once.{_on_head_starts(summary, compared)}",
            columns | {"p": P_VALUE, "p (Holm)": P_VALUE, "Wins": COUNT},
            [
                (labels[c.better], labels[c.worse], *c.estimate, c.p, c.p_holm, c.wins)
                for c in compared
            ],
            folded="Every pair of algorithms",
        )
    with_intervals = [each for each in manifest.with_status("done") if "coverage" in each.metrics]
    shares = dict.fromkeys(["Covered", "Covered off the mode", "Width"], ".1%")
    table = Table.of(
        "intervals",
        f"How many {scored_part(manifest)} ratings lie within their 90% intervals; how many of "
        "those that differ from their text's commonest rating do; and the mean width, as a share "
        "of the scale.",
        {"Algorithm": "", "Dataset": ""} | shares,
        [
            (
                each.label,
                datasets[each.dataset],
                *(each.metrics.get(m, np.nan) for m in _INTERVAL_METRICS),
            )
            for each in with_intervals
        ],
        folded="Prediction intervals",
    )
    means = table.frame.groupby(["Algorithm", "Dataset"], as_index=False).mean()
    yield replace(table, frame=means)
