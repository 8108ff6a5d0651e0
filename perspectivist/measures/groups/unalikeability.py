"""Where ratings differ most: by category of item, by batch of collection, and within groups."""

from itertools import combinations

import pandas as pd

from perspectivist.measures.attributes import Groups
from perspectivist.measures.texts.controversy import controversy
from perspectivist.stats.significance import kolmogorov_smirnov


def within_groups(rows: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """Each group's share of positive ratings, and its mean unalikeability on them.

    Unalikeability counts the items that two members rated. It grows with the number of raters, so
    their mean number is given too.
    """
    found = []
    for (attribute, level), members in groups.members().items():
        own = rows[rows["annotator"].isin(members)]
        items = controversy(own.assign(rating=own["positive"])).query("raters > 1")
        means = items["unalikeability"].mean(), items["raters"].mean()
        found.append((attribute, level, len(members), own["positive"].mean(), *means))
    columns = ["attribute", "level", "annotators", "positive_share", "unalikeability", "raters"]
    return pd.DataFrame(found, columns=columns)


def between_categories(rows: pd.DataFrame) -> pd.DataFrame:
    """Two-sided Kolmogorov–Smirnov tests between the items of each two values of `category`."""
    return _compared(
        {name: each["unalikeability"] for name, each in _items_by(rows, "category").items()}
    )


def between_batches(rows: pd.DataFrame) -> pd.DataFrame:
    """Kolmogorov–Smirnov tests between values of `batch`, among items with equally many raters."""
    batches = _items_by(rows, "batch")
    counts = sorted({n for each in batches.values() for n in each["raters"] if n > 1})
    parts = [
        _compared(
            {name: each["unalikeability"][each["raters"] == n] for name, each in batches.items()}
        ).assign(raters=n)
        for n in counts
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def batch_labels(rows: pd.DataFrame) -> pd.DataFrame:
    """Each batch's share of each rating, and how many items' majority changes without the batch."""
    majority = _majority(rows)
    changed = {
        name: int((left != majority[left.index]).sum())
        for name in rows["batch"].unique()
        for left in [_majority(rows[rows["batch"] != name])]
    }
    shares = rows.groupby("batch")["rating"].value_counts(normalize=True, sort=False)
    table = shares.reset_index(name="share")
    return table.assign(majorities_changed=table["batch"].map(changed))


def coincidence(first: pd.DataFrame, second: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """For each group, the share of rows in which its answers to two questions are equal."""
    both = first.merge(second, on=["item", "annotator"])
    rows = both[["annotator"]].assign(same=both["rating_x"] == both["rating_y"])
    by_group = rows.merge(groups.long()).groupby(["attribute", "level"], as_index=False)
    return by_group.agg(rows=("same", "size"), coincidence=("same", "mean"))


def _items_by(rows: pd.DataFrame, column: str) -> dict[str, pd.DataFrame]:
    return {str(name): controversy(own) for name, own in rows.groupby(column)}


def _majority(rows: pd.DataFrame) -> "pd.Series[bool]":
    return rows.groupby("item")["positive"].mean() > 0.5


def _compared(samples: dict[str, pd.Series]) -> pd.DataFrame:
    found = []
    for first, second in combinations([name for name, each in samples.items() if len(each)], 2):
        test = kolmogorov_smirnov(samples[first], samples[second])
        medians = samples[first].median(), samples[second].median()
        found.append((first, second, *medians, *test))
    return pd.DataFrame(
        found, columns=["first", "second", "first_median", "second_median", "ks", "p"]
    )
