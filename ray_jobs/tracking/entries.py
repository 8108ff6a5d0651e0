"""A trial's parameters, metrics and table, in the forms that MLflow accepts and shows well."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any, TypeVar

import pyarrow as pa

from perspectivist.runs.manifest import DatasetRecord, TrialRecord

_Value = TypeVar("_Value")
# MLflow refuses other characters in a name, and what a path would normalise away.
_UNFIT_FOR_A_NAME = re.compile(r"[^\w.:/ -]|/(?=[./]|$)|^[./]")
_LONGEST_NAME = 240
_SHOWN = ["annotator", "nmse", "n_test", "disagreement", "sparsity"]
_MOST_SORTED_AS_TEXT = 10


def parameters(trial: TrialRecord, dataset: DatasetRecord) -> dict[str, str]:
    """What a trial was given, and what its algorithm chose."""
    params = trial.model_dump(include={"dataset", "algorithm", "algorithm_family", "seed"})
    params |= {"dataset_family": dataset.family, "simulated": dataset.simulated}
    params |= {"partial": bool(dataset.partial), **trial.condition}
    params |= {f"option.{name}": value for name, value in trial.options.items()}
    # Named to sort after `dataset`: MLflow's comparison plots the first three parameters.
    params |= {f"selected.{name}": value for name, value in trial.details.items()}
    # Those that were tuned are named to sort first.
    params |= {f"_{name}": trial.options[name] for name in trial.tuned if trial.is_candidate}
    return fitly_named({name: as_text(value) for name, value in params.items()})


def metrics(trial: TrialRecord) -> dict[str, float]:
    """A trial's errors, their intervals and its cost."""
    found = {}
    if "nmse" in trial.metrics:
        # The comparison plots the metric that was logged first, and lists them by the alphabet.
        found = dict.fromkeys(["nmse", "_nmse"], trial.metrics["nmse"])
    found |= trial.metrics
    for name, (low, high) in trial.intervals.items():
        found |= {f"{name}_ci_low": low, f"{name}_ci_high": high}
    if trial.is_candidate:
        # So that no chart or sorted table puts a score of dev among those of test.
        found = {re.sub("^_?", r"\g<0>dev_", name, count=1): value for name, value in found.items()}
    return fitly_named(found | trial.model_dump(include={"seconds", "gpu_share"}))


def shown_table(errors: pa.Table) -> str:
    """A trial's errors as the JSON that MLflow's pages show as a table, the worst served first."""
    return sortable_table(errors.sort_by([("nmse", "descending")]).select(_SHOWN))


def sortable_table(table: pa.Table) -> str:
    """A column of annotators, and others of numbers that are not negative, as such JSON."""
    annotators, *numbers = table.columns
    rows = zip(annotators.to_pylist(), *map(_sortable, numbers), strict=True)
    return json.dumps({"columns": table.column_names, "data": [*rows]})


def as_text(value: Any) -> str:
    """A value as a parameter or a tag."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _sortable(column: "pa.ChunkedArray[Any]") -> list[str | None]:
    """Write numbers that are not negative so that MLflow's table puts them in order.

    It sorts every cell as text, in which a run of digits counts as a whole number: 0.05 would
    follow 0.1, but not 0.10. In a short table it compares letter by letter, so 9 would follow 10.
    """
    digits = 0 if pa.types.is_integer(column.type) else 6
    values = column.to_pylist()
    cells = [None if each is None or math.isnan(each) else f"{each:z.{digits}f}" for each in values]
    width = max(len(each or "") for each in cells) if 0 < len(cells) <= _MOST_SORTED_AS_TEXT else 0
    return [each and each.zfill(width) for each in cells]


def fitly_named(values: Mapping[str, _Value]) -> dict[str, _Value]:
    """Mend the names that MLflow refuses. None takes the place of another, even in another case."""
    fit = {name: _UNFIT_FOR_A_NAME.sub("_", name)[:_LONGEST_NAME] for name in values}
    taken: set[str] = set()
    for name in sorted(values, key=lambda name: fit[name] != name):
        stem, number = fit[name], 1
        while fit[name].casefold() in taken:
            fit[name] = f"{stem}_{(number := number + 1)}"
        taken.add(fit[name].casefold())
    return {fit[name]: value for name, value in values.items()}
