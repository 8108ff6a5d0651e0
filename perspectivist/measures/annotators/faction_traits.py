"""What marks the members of a faction."""

from itertools import product

import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.measures.attributes import Groups
from perspectivist.stats.significance import LEVEL


def faction_traits(ratings: Ratings, profiles: pd.DataFrame, smallest: int) -> pd.DataFrame:
    """The levels that are commoner in a faction than in the others, by Fisher's exact test.

    P-values are Bonferroni-adjusted. A level is given only if `smallest` members have it.
    """
    faction = profiles.set_index("annotator")["faction"].dropna()
    if ratings.attributes is None or faction.empty:
        return pd.DataFrame()
    from scipy.stats import hypergeom

    levels = Groups.of(ratings.attributes, faction.index, smallest).levels
    tests, rows = levels.nunique().sum() * faction.nunique(), []
    for attribute, own in levels.items():
        counts = pd.crosstab(faction, own)
        everyone = counts.to_numpy().sum()
        for number, level in product(counts.index, counts.columns):
            members = counts[level].to_dict()[number]
            size, have = counts.loc[number].to_numpy().sum(), counts[level].sum()
            p = hypergeom.sf(members - 1, everyone, have, size) * tests
            if p < LEVEL and members >= smallest:
                others = (have - members) / (everyone - size)
                rows.append((number, attribute, level, members / size, others, p))
    return pd.DataFrame(rows, columns=["faction", "attribute", "level", "share", "others", "p"])
