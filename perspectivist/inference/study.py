"""All the statistics of a study."""

from collections.abc import Iterator, Sequence

import pandas as pd

from perspectivist.data.splits import cross_fits
from perspectivist.inference.comparison import compare, fifths_by_disagreement, paired_comparisons
from perspectivist.inference.design import KEY
from perspectivist.inference.halves import Half
from perspectivist.inference.regression import paper_tests
from perspectivist.inference.summary import Summary
from perspectivist.inference.within_text import within_text_tests
from perspectivist.tasks import Gather, in_turn

_NEEDS_THE_RUN = (
    "These errors are cross-fitted. The paper's regression would find H1 true even of identical "
    "annotators, and the within-text test needs each rating's error. Analyse the run's folder."
)


def analyse(
    table: pd.DataFrame, seed: int = 0, gather: Gather = in_turn, halves: Sequence[Half] = ()
) -> Summary:
    """Test both hypotheses in the way that suits the split, and compare the algorithms.

    Args:
        table: A valid per-annotator table with at least one row, in any row order.
        seed: Decides the bootstrap draws.
        gather: Makes independent calls and returns their results in order.
        halves: The within-text fits of every dataset and seed, if the errors are cross-fitted.
    """
    table = table.sort_values(list(KEY), ignore_index=True)
    warnings = list(_origin_warnings(table))
    if "split" in table and any(map(cross_fits, table["split"].unique())):
        tests = within_text_tests(halves, seed)
        fifths = [half.fifths.assign(dataset=half.dataset) for half in halves]
        warnings += [] if halves else [_NEEDS_THE_RUN]
    else:
        tests, fifths = paper_tests(table, seed, gather), [fifths_by_disagreement(table)]
    algorithms, of_algorithms = compare(table, pd.concat(fifths) if fifths else None, seed)
    return Summary(
        **dict(tests) | {"warnings": (*warnings, *tests.warnings, *of_algorithms)},
        algorithms=algorithms,
        comparisons=paired_comparisons(table, [*algorithms]),
    )


def _origin_warnings(table: pd.DataFrame) -> Iterator[str]:
    for column, label in (("simulated", "Simulated ratings"), ("partial", "Partial copies")):
        if names := sorted(table.loc[table[column], "dataset"].unique()):
            yield f"{label}: {', '.join(names)}."
