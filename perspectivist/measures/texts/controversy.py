"""How divided each item's raters are, and how often each annotator sides with them."""

import numpy as np
import pandas as pd

_TOP = 5
# Each of the three rankings fills a third of the budget: two parts from its top, one from its end.
_PARTS = {
    (ranking, end): 2 if end == "top" else 1
    for ranking in ("mean", "top five", "maximum")
    for end in ("top", "bottom")
}


def controversy(rows: pd.DataFrame) -> pd.DataFrame:
    """For each item: `raters`, `mean`, `sd`, `controversy` (in nats) and `unalikeability`."""
    by_item, counts = rows.groupby("item")["rating"], rows.groupby(["item", "rating"]).size()
    shares = counts / counts.groupby("item").transform("sum")
    columns = {
        "raters": by_item.size(),
        "mean": by_item.mean(),
        "sd": by_item.std(ddof=0),
        "controversy": (shares * np.log(1 / shares)).groupby("item").sum(),
        "unalikeability": 1 - (shares**2).groupby("item").sum(),
    }
    return pd.DataFrame(columns)


def conformity(rows: pd.DataFrame) -> pd.DataFrame:
    """Kanclerz et al.'s (2021) measures by annotator, from `positive` as 0 or 1.

    `conformity` is the share of their labels that equal the item's majority, in which a tie is 0.
    `weighted_conformity` is the mean share of an item's raters who gave their label. The versions
    for one class take items by their majority, and by the annotator's own label, respectively.
    A class without items is NaN, where the authors put 1.
    """
    label, share = rows["positive"], rows.groupby("item")["positive"].transform("mean")
    majority = (share > 0.5).astype(float)
    columns: dict[str, pd.Series] = {}
    for name, score, by in (
        ("conformity", (label == majority).astype(float), majority),
        ("weighted_conformity", share.where(label == 1, 1 - share), label),
    ):
        columns |= {name: score} | {f"{name}_{c}": score.where(by == c) for c in (0, 1)}
    return pd.DataFrame(columns).groupby(rows["annotator"]).mean()


def select_texts(scores: pd.DataFrame, budget: int) -> pd.DataFrame:
    """Choose items to annotate next: mostly divisive ones, and some clear ones.

    Args:
        scores: The controversy of each item, with a column for each question.
        budget: How many to choose, at most.
    """
    descending = pd.DataFrame(-np.sort(-scores.to_numpy(), axis=1), scores.index)
    rankings = {
        "mean": scores.mean(axis=1),
        "top five": descending.iloc[:, :_TOP].mean(axis=1),
        "maximum": scores.max(axis=1),
    }
    ids = scores.index.to_series()
    by_id = ids.sort_values(key=lambda s: s.str.zfill(20) if s.str.isdecimal().all() else s).index
    chosen: dict[str, tuple[str, str, float]] = {}
    for (ranking, end), quota in zip(_PARTS, _quotas(min(budget, len(scores))), strict=True):
        # Rounded, so that equal shares which were summed in other orders tie.
        left = rankings[ranking][by_id].drop([*chosen]).round(12)
        best = left.sort_values(ascending=end == "bottom", kind="stable").head(quota)
        chosen |= {str(item): (ranking, end, score) for item, score in best.items()}
    rows = [(item, *why) for item, why in chosen.items()]
    return pd.DataFrame(rows, columns=["item", "ranking", "end", "controversy"])


def _quotas(budget: int) -> list[int]:
    """Divide the budget among the `_PARTS`, rounding by largest remainder."""
    whole, remainders = np.divmod(budget * np.array([*_PARTS.values()]), sum(_PARTS.values()))
    whole[np.argsort(-remainders, kind="stable")[: budget - whole.sum()]] += 1
    return [int(each) for each in whole]
