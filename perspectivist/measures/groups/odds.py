"""Which groups rate differently: the odds of an answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Ratings
from perspectivist.errors import counted, listing
from perspectivist.measures.attributes import Groups
from perspectivist.measures.groups.binary import is_cut
from perspectivist.measures.groups.logistic import PER_UNIT, even_cut, odds_ratios
from perspectivist.measures.groups.same_texts import SameTexts

_RAREST = 0.05


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The yes or no questions that a dataset's ratings answer.

    Attributes:
        values: By each outcome's name, the ratings that count as yes.
        notes: What is left out.
    """

    values: dict[str, FloatArray]
    notes: list[str]

    @classmethod
    def of(cls, ratings: Ratings, threshold: float | None = None) -> Self:
        """Each common category, or a rating above the threshold: by default the most even cut."""
        scale, (values, counts) = ratings.scale, np.unique(ratings.values, return_counts=True)
        if not scale.has_order:
            is_common = counts >= min(_RAREST * counts.sum(), counts.max())
            named = {f"“{scale.word(each)}”": np.array([each]) for each in values[is_common]}
            notes = []
            if not is_common.all():
                rare = listing(sorted(map(scale.word, values[~is_common])))
                notes.append(f"Categories under {_RAREST:.0%} of the ratings get no odds: {rare}.")
            return cls(dict(sorted(named.items())), notes)
        if threshold is None:
            threshold = even_cut(ratings.values)
        above = values[values > threshold]
        if is_cut(scale):
            return cls({f"a rating {scale.word(1)}": np.ones(1)}, [])
        if len(values) == 2 and len(above) == 1:
            word = dict(scale.words).get(above[0])
            if word:
                return cls({f"“{word}”": above}, [])
            return cls({f"a rating of {above[0]:g}": above}, [])
        return cls({f"a rating above {scale.with_word(threshold)}": above}, [])

    def odds(
        self, rows: pd.DataFrame, terms: pd.DataFrame, references: Mapping[str, str]
    ) -> tuple[pd.DataFrame, list[str]]:
        """The odds ratios of each `outcome`, and notes.

        Args:
            rows: `rating`, and the columns of `terms`' index.
            terms: The attributes of each `annotator`, or of each `annotator` and `item`.
            references: The level that an attribute's others are compared with.
        """
        key, tables, notes = [*map(str, terms.index.names)], [], []
        for name, values in self.values.items():
            yes = rows["rating"].isin(values).groupby([rows[each] for each in key])
            cells = yes.agg(ratings="size", positives="sum").loc[terms.index].reset_index()
            found, problems = odds_ratios(cells, terms.reset_index(drop=True), references)
            tables.append(found.assign(outcome=name))
            if len(self.values) > 1:
                problems = [f"For {name}: {each}" for each in problems]
            notes += problems
        return pd.concat(tables, ignore_index=True), [*self.notes, *notes]


def by_attribute(
    ratings: Ratings, groups: Groups, outcomes: Outcomes, references: Mapping[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    """The odds ratios of all attributes together, for cleaned ratings; and notes."""
    people = ratings.annotators
    terms = groups.levels.assign(**{str(name): each for name, each in groups.traits.items()})
    terms = terms.dropna().rename_axis("annotator")
    rows = pd.DataFrame({"annotator": people.names[people.codes], "rating": ratings.values})
    found, notes = outcomes.odds(rows, terms[terms.index.isin(people.names)], references)
    found["p_same_texts"] = _p_on_same_texts(ratings, terms, outcomes, found)
    if lacking := len(groups.levels) - len(terms):
        notes.append(
            f"The odds ratios leave out {counted(lacking, 'annotator')} with a missing or hidden "
            "level. --attribute chooses fewer attributes."
        )
    return found, notes


def _p_on_same_texts(
    ratings: Ratings, terms: pd.DataFrame, outcomes: Outcomes, odds: pd.DataFrame
) -> FloatArray:
    """For each odds ratio, the p-value of `SameTexts`; 1 if that finds the opposite."""
    p_values = np.full(len(odds), np.nan)
    if odds["odds_ratio"].isna().all():
        return p_values
    columns = {}
    for name, values in terms.items():
        if pd.api.types.is_numeric_dtype(values):
            columns[name, PER_UNIT] = values / (values.abs().max() or 1)
        else:
            columns |= {(name, level): values == level for level in values.unique()}
    person = ratings.annotators.positions_in(terms.index)
    kept = person != UNSEEN
    design = np.column_stack([*columns.values()]).astype(np.float64)[person[kept]]
    same_texts = SameTexts(ratings.texts.codes[kept], person[kept], design)
    is_yes = {name: np.isin(ratings.values[kept], yes) for name, yes in outcomes.values.items()}
    for number, row in enumerate(odds.to_dict("records")):
        if pd.isna(row["odds_ratio"]):
            continue
        signs = {(row["attribute"], row["level"]): 1.0, (row["attribute"], row["reference"]): -1.0}
        contrast = np.array([signs.get(term, 0.0) for term in columns])
        difference, p = same_texts.test(is_yes[row["outcome"]].astype(np.float64), contrast)
        p_values[number] = 1.0 if difference * np.log(row["odds_ratio"]) < 0 else p
    return p_values


def adjusted(odds: pd.DataFrame, is_telling: "pd.Series[bool]") -> pd.DataFrame:
    """Odds ratios with the p-values that decide. Rows that are not telling have none.

    `on_all_texts` is Bonferroni-adjusted over all datasets and outcomes. `adjusted` is the larger
    of that and any `p_same_texts`, since a difference must pass both tests.
    """
    fits = odds[is_telling].groupby(["dataset", "outcome"]).ngroups
    on_all_texts = (odds["p_bonferroni_jackknife"] * fits).clip(upper=1).where(is_telling)
    deciding = on_all_texts
    if "p_same_texts" in odds:
        deciding = on_all_texts.clip(lower=odds["p_same_texts"].fillna(1))
    if_independent = (odds["p_bonferroni"] * fits).clip(upper=1).where(on_all_texts.notna())
    return odds.assign(on_all_texts=on_all_texts, adjusted=deciding, if_independent=if_independent)
