"""All the statistics of a study."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from perspectivist.data.splits import cross_fits
from perspectivist.gathering import Gather, in_turn
from perspectivist.measures.errors.comparison import (
    compare,
    fifths_by_disagreement,
    paired_comparisons,
)
from perspectivist.measures.hypotheses.design import KEY
from perspectivist.measures.hypotheses.halves import Half
from perspectivist.measures.hypotheses.regression import paper_tests
from perspectivist.measures.hypotheses.summary import Summary, Tests, no_tests
from perspectivist.measures.hypotheses.within_text import within_text_tests

_NEEDS_THE_RUN = (
    "These errors are cross-fitted. The paper's regression would find H1 true even of identical "
    "annotators, and the within-text test needs each rating's error. Analyse the run's folder."
)
_UNEQUAL_WORKLOADS = 2
_ALIKE = (
    "Nobody rated far fewer texts than others: the busiest annotator rated {:.0%} more than the "
    "least busy, and a verdict on sparsity needs twice as many."
)


def analyse(
    table: pd.DataFrame,
    seed: int = 0,
    gather: Gather = in_turn,
    halves: Sequence[Half] = (),
    by_text: pd.DataFrame | None = None,
    withheld: str = "",
    without_people: Collection[str] = (),
) -> Summary:
    """Test both hypotheses in the way that suits the split, and compare the algorithms.

    Args:
        table: A valid per-annotator table with at least one row, in any row order.
        seed: Decides the bootstrap draws.
        gather: Makes independent calls and returns their results in order.
        halves: The within-text fits of every dataset and seed, if the errors are cross-fitted.
        by_text: The errors by text, as `paired_comparisons` takes them.
        withheld: Why no dataset says anything about its annotators, if so. Nothing is tested then.
        without_people: Datasets whose annotators are no people. They only compare the algorithms.
    """
    table, fifths = table.sort_values(list(KEY), ignore_index=True), None
    is_cross_fitted = "split" in table and any(map(cross_fits, table["split"].unique()))
    of_people = table[~table["dataset"].isin(without_people)]
    halves = [half for half in halves if half.dataset not in without_people]
    if withheld or (is_cross_fitted and not halves):
        tests = no_tests("within-text" if is_cross_fitted else "paper", withheld or _NEEDS_THE_RUN)
    elif is_cross_fitted:
        tests = within_text_tests(halves, seed)
        fifths = pd.concat(half.fifths.assign(dataset=half.dataset) for half in halves)
    else:
        tests, fifths = paper_tests(of_people, seed, gather), fifths_by_disagreement(of_people)
    if not withheld and (halves or not is_cross_fitted):
        tests = _unless_workloads_are_alike(tests, of_people)
    algorithms, of_algorithms = compare(table, fifths, seed)
    return Summary(
        **dict(tests) | {"warnings": (*_origin_warnings(table), *tests.warnings, *of_algorithms)},
        algorithms=algorithms,
        comparisons=paired_comparisons(table, [*algorithms], by_text),
        tells_anything=not withheld,
    )


def _unless_workloads_are_alike(tests: Tests, table: pd.DataFrame) -> Tests:
    """Withhold the verdict on sparsity if nobody rates few texts: its z-score would hide that."""
    if "sparsity" not in table:
        return tests
    fit, rated = (
        tests.regression,
        (1 - table["sparsity"]).groupby([table["dataset"], table["seed"]]),
    )
    if (ratio := (rated.max() / rated.min()).max()) >= _UNEQUAL_WORKLOADS:
        return tests
    reason = _ALIKE.format(ratio - 1) if ratio > 1.005 else "Everyone rated equally many texts."
    replaced = {fit.withheld.get("sparsity")} - {fit.withheld.get("disagreement")}
    others = [each for each in tests.warnings if each not in replaced]
    fit = fit.model_copy(update={"withheld": fit.withheld | {"sparsity": reason}})
    return tests.model_copy(update={"regression": fit, "warnings": (*others, reason)})


def _origin_warnings(table: pd.DataFrame) -> Iterator[str]:
    for column, label in (("simulated", "Simulated ratings"), ("partial", "Partial copies")):
        if names := sorted(table.loc[table[column], "dataset"].unique()):
            yield f"{label}: {', '.join(names)}."
