"""The tables for a paper: models by datasets, with the best marked."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from perspectivist.evaluation.baselines import MOST_FREQUENT
from perspectivist.evaluation.scores import HIGHER_IS_BETTER
from perspectivist.measures.errors.standings import BEST, DISSENTERS, OWN, SOFT, TIED, UNTESTED
from perspectivist.reporting.blocks import ERROR, Block, ScoreTable, Table, Text
from perspectivist.reporting.numbers import NOTHING, number
from perspectivist.reporting.own_metrics import METRIC_NAMES
from perspectivist.reporting.provenance import scored_part, titles
from perspectivist.runs.manifest import Manifest
from perspectivist.topics.models.contests import tasks_of

_MODEL = "Model"
_MOST_COLUMNS_IN_A_TERMINAL = 4
_FEWEST_IN_A_FIFTH = 5
_LABELS = "each annotator their most frequent training label"
# By the stored `table`: its file, what it shows, and what the baseline gives.
_TABLES = {
    OWN: ("paper-table", "scores of each annotator's label", _LABELS),
    SOFT: (
        "paper-table-soft",
        "scores of each text's soft label",
        "every text the mean of the training texts' soft labels",
    ),
    DISSENTERS: (
        "paper-table-dissenters",
        "scores for the fifth of annotators who disagree most with the other raters",
        _LABELS,
    ),
}
_TEST = "paired test on the same texts, Holm-adjusted in each column, p ≥ 0.05"
_STYLES = {BEST: "Bold", TIED: "Underlined"}
_SIGNS = {BEST: "*", TIED: "†"}


def paper_tables(manifest: Manifest, cells: pd.DataFrame) -> Iterator[ScoreTable]:
    """Those of the three tables that the run has."""
    for table in _TABLES:
        own = cells[cells["table"] == table]
        if len(own):
            yield _table(manifest, own, table, _STYLES)


def brief_paper_table(manifest: Manifest, cells: pd.DataFrame) -> Iterator[Block]:
    """The first table as a terminal shows it. Of many datasets, it has only each one's best."""
    cells = cells[cells["table"] == OWN]
    if cells.empty:
        return
    if cells["dataset"].nunique() > _MOST_COLUMNS_IN_A_TERMINAL:
        yield _winners(manifest, cells)
    else:
        table = _table(manifest, cells, OWN, _SIGNS)
        signed = table.frame + table.marks.map(lambda m: f" {_SIGNS[m]}" if m in _SIGNS else "")
        yield Table(table.name, table.caption, signed)
    yield Text("For a paper: tables/paper-table.tex and .csv, in the run's folder.", "muted")


def task_titles(manifest: Manifest) -> dict[str, str]:
    """What tables call each dataset, and each set of labels."""
    names = titles(manifest)
    for dataset in manifest.first_datasets():
        if dataset.label_set:
            names.setdefault(
                dataset.label_set, dataset.label.replace(dataset.name, dataset.label_set, 1)
            )
    return names


def _shown(cell: Mapping[Any, Any]) -> str:
    """A cell's mean, with its SD if it has one."""
    spec = ERROR if cell["metric"] == "nmse" else ".3f"
    words = number(cell["value"], spec)
    if pd.notna(cell["sd"]):
        words += f" ± {number(cell['sd'], spec)}"
    return words


def _table(
    manifest: Manifest, cells: pd.DataFrame, table: str, legend: Mapping[str, str]
) -> ScoreTable:
    names, part, models = task_titles(manifest), scored_part(manifest), _models(manifest, cells)
    first = {_MODEL: [*models.values()]}
    frame, sheet, marks = pd.DataFrame(first), pd.DataFrame(first), {_MODEL: [""] * len(models)}
    headings, parts = [(_MODEL, "")], [sheet]
    for (dataset, metric), rows in cells.groupby(["dataset", "metric"], sort=False):
        rows = rows.set_index("algorithm").reindex([*models]).reset_index(drop=True)
        title, name = names[str(dataset)], METRIC_NAMES[str(metric)]
        heading, mark = f"{title} ({name})", rows["mark"].fillna("")
        words = pd.Series([*map(_shown, rows.to_dict("records"))])
        frame[heading], marks[heading] = words.mask(mark == UNTESTED, words + " ?"), [*mark]
        headings.append((title, name))
        numbers = {f"{title} ({part} {name})": rows["value"]}
        if rows["sd"].notna().any():
            numbers[f"{title} SD"] = rows["sd"]
        parts.append(pd.DataFrame(numbers | {f"{title} mark": mark}))
    sentences = [*_legend(cells, table, part, legend), *_reservations(manifest, cells, table)]
    is_one_run = cells["value"].notna() & cells["sd"].isna() & (cells["seeds"] > 1)
    if is_one_run.any():
        who = _quoted(models[name] for name in cells["algorithm"][is_one_run])
        sentences.append(f"No SD for {who}: the predictions score the same under every seed.")
    if (frame == NOTHING).any(axis=None):
        sentences.append("A dash: no score, or none under some seed or label that the others have.")
    return ScoreTable(
        _TABLES[table][0],
        " ".join(sentences),
        frame,
        marks=pd.DataFrame(marks),
        headings=headings,
        sheet=pd.concat(parts, axis=1),
        baselines=int(MOST_FREQUENT in models),
    )


def _models(manifest: Manifest, cells: pd.DataFrame) -> dict[str, str]:
    """The label of each row: the baseline, and then the models in the run's order."""
    if MOST_FREQUENT in {*cells["algorithm"]}:
        return {MOST_FREQUENT: MOST_FREQUENT} | manifest.algorithms()
    return manifest.algorithms()


def _legend(cells: pd.DataFrame, table: str, part: str, legend: Mapping[str, str]) -> Iterator[str]:
    _, what, baseline = _TABLES[table]
    yield f"{part.capitalize()} {what}."
    yield _direction(cells)
    seeds = cells.dropna(subset="sd").groupby("dataset")["seeds"].min()
    if len(seeds):
        counts = " or ".join(map(str, sorted({*seeds})))
        yield f"Mean ± SD over {counts} seeds."
    yield f"{legend[BEST]}: the best. {legend[TIED]}: not significantly worse ({_TEST})."
    if UNTESTED in {*cells["mark"]}:
        yield "A question mark: not tested, for lack of texts or of stored predictions."
    if MOST_FREQUENT in {*cells["algorithm"]}:
        yield f"“{MOST_FREQUENT}” gives {baseline}."


def _direction(cells: pd.DataFrame) -> str:
    is_higher = cells["metric"].isin(HIGHER_IS_BETTER)
    if not is_higher.any():
        return "Lower is better."
    if is_higher.all():
        return "Higher is better."
    return f"Lower is better, except for {METRIC_NAMES[cells['metric'][is_higher].iloc[0]]}."


def _reservations(manifest: Manifest, cells: pd.DataFrame, table: str) -> Iterator[str]:
    names, chosen = task_titles(manifest), manifest.config.get("metric")
    labels = {dataset.name: dataset.question for dataset in manifest.datasets if dataset.label_set}

    def where(rows: "pd.Series[bool]") -> str:
        return ", ".join(names[dataset] for dataset in cells["dataset"][rows].unique())

    for task in tasks_of(manifest):
        if task.datasets[0] in labels and task.name in {*cells["dataset"]}:
            what = "the mean over its labels" if len(task.datasets) > 1 else "only one label"
            own = ", ".join(labels[dataset] for dataset in task.datasets)
            yield f"{names[task.name]} is {what}: {own}."
    if table == OWN and chosen and (cells["metric"] != chosen).any():
        yield f"There is no {METRIC_NAMES[chosen]} on {where(cells['metric'] != chosen)}."
    is_few = cells["annotators"] < _FEWEST_IN_A_FIFTH
    if is_few.any():
        yield f"On {where(is_few)}, that fifth is fewer than {_FEWEST_IN_A_FIFTH} people."
    if (cells["over"] == "documents").any():
        on = where(cells["over"] == "documents")
        yield f"On {on}, the test counts texts about one document as one."
    if not cells["is_fair"].all():
        on = where(~cells["is_fair"])
        yield f"On {on} the best may have learnt from more ratings, so its lead is no fair test."
    tuned = [trial.label for trial in manifest.with_status("done") if trial.tuned]
    if tuned and scored_part(manifest) == "dev":
        yield f"Tuned on these dev ratings, and so flattered: {_quoted(tuned)}."


def _quoted(labels: Iterable[str]) -> str:
    return ", ".join(f"“{label}”" for label in dict.fromkeys(labels))


def _winners(manifest: Manifest, cells: pd.DataFrame) -> Table:
    names, models, rows = task_titles(manifest), _models(manifest, cells), []
    for dataset, own in cells.groupby("dataset", sort=False):
        level = own[own["mark"].isin([BEST, TIED])].sort_values("mark", kind="stable")
        for best in level.head(1).to_dict("records"):
            what = names[str(dataset)], METRIC_NAMES[best["metric"]], models[best["algorithm"]]
            rows.append((*what, _shown(best), len(level) - 1))
    caption = (
        f"The best {scored_part(manifest)} score on each dataset, and how many others are not "
        f"significantly worse ({_TEST})."
    )
    caption = " ".join([caption, *_reservations(manifest, cells, OWN)])
    columns = dict.fromkeys(["Dataset", "Metric", "Best", "Score"], "") | {"Tied": ",.0f"}
    return Table.of("paper-table", caption, columns, rows)
