"""Whether two models learnt from the same ratings, without which a lead proves nothing."""

import pandas as pd

# The per-annotator table's column, and its values.
LEARNT_FROM = "learnt_from"
TRAIN = "train"
TRAIN_AND_DEV = "train and dev"
PERHAPS_DEV = "train, perhaps dev"
PERHAPS_TEST = "perhaps test"
CHOSEN_ON_SCORED = "train, tuned on the scored ratings"

# The least and the most that a model learnt from: 0 is train, 1 adds dev, and 2 adds test.
_EXTENT = {
    TRAIN: (0, 0),
    TRAIN_AND_DEV: (1, 1),
    PERHAPS_DEV: (0, 1),
    PERHAPS_TEST: (0, 2),
    CHOSEN_ON_SCORED: (0, 1),
}
SOURCES = tuple(_EXTENT)


def head_starts(table: pd.DataFrame) -> dict[tuple[str, str], str]:
    """The ordered pairs of algorithms of which the first may have learnt from more ratings.

    Only the leader's head start spoils a lead: whoever wins with fewer ratings has won.

    Args:
        table: The per-annotator table.

    Returns:
        For each such pair, what the first learnt from on the dataset where it is most.
    """
    if LEARNT_FROM not in table:
        return {}
    sources = table[["dataset", "algorithm", LEARNT_FROM]].drop_duplicates()
    pairs = sources.merge(sources, on="dataset").drop(columns="dataset").drop_duplicates()
    found: dict[tuple[str, str], str] = {}
    for first, own, second, other in pairs.itertuples(index=False):
        if first != second and _EXTENT[own][1] > _EXTENT[other][0]:
            earlier = found.get((first, second), own)
            found[first, second] = max(own, earlier, key=lambda source: _EXTENT[source][1])
    return found
