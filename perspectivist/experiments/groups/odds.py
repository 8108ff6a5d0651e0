"""Which groups rate differently: the odds of an answer, for `groups` and `run` alike."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Ratings
from perspectivist.errors import counted, listing
from perspectivist.inference.same_texts import SameTexts
from perspectivist.inference.signal import why_nothing_to_tell
from perspectivist.inference.summary import LEVEL
from perspectivist.people.attributes import Groups
from perspectivist.people.odds import PER_UNIT, even_cut, odds_ratios
from perspectivist.reporting.blocks import P_VALUE, Block, Plot, Table
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.provenance import worded

ODDS = "odds_ratios"
QUESTION = "Which groups rate differently?"
METHOD = (
    "Following Agis Lerner et al. (2024), we fitted one unpenalised logistic regression of a yes "
    "or no outcome on all attributes of the annotators."
)
TESTS = (
    " We report t-intervals with jackknife errors over annotators, and Bonferroni-adjusted "
    "p-values. We claim a difference between groups only if a linear model with a fixed effect for "
    "each text finds it too."
)

_RAREST = 0.05
_MOST_PLOTS = 6
_FIT = ["question", "outcome"]
_COLUMNS = {
    "attribute": ("Attribute", ""),
    "level": ("Level", ""),
    "reference": ("Against", ""),
    "odds_ratio": ("Odds ratio", ".2f"),
    "ci_low_jackknife": ("From", ".2f"),
    "ci_high_jackknife": ("To", ".2f"),
    "adjusted": ("p", P_VALUE),
    "if_independent": ("p if independent", P_VALUE),
}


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
        if len(values) == 2 and len(above) == 1:
            word = dict(scale.words).get(above[0])
            if word:
                return cls({f"“{word}”": above}, [])
            return cls({f"a rating of {above[0]:g}": above}, [])
        return cls({f"a rating above {worded(scale, threshold)}": above}, [])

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
    found["nothing_to_tell"] = why_nothing_to_tell(ratings)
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


def adjusted(odds: pd.DataFrame) -> pd.DataFrame:
    """A stored table with the p-values that decide.

    `on_all_texts` is adjusted over all questions and outcomes. `adjusted` is the larger of that
    and `p_same_texts`, since a difference must pass both. Questions with nothing to tell have none.
    """
    odds = odds.assign(outcome=odds.get("outcome", "a positive rating"))
    if "p_jackknife" not in odds:  # Formats 1 and 2 hold only tests that reject too often.
        return odds
    # Odds between kinds of text have neither column.
    tells = odds.get("nothing_to_tell", pd.Series("", odds.index)) == ""
    on_same_texts = odds.get("p_same_texts", pd.Series(0.0, odds.index)).fillna(1)
    fits = odds[tells].groupby(_FIT).ngroups
    on_all_texts = (odds["p_bonferroni_jackknife"] * fits).clip(upper=1).where(tells)
    return odds.assign(
        on_all_texts=on_all_texts,
        adjusted=np.maximum(on_all_texts, on_same_texts),
        if_independent=(odds["p_bonferroni"] * fits).clip(upper=1).where(tells),
    )


def answer(odds: pd.DataFrame) -> str:
    """The answer to `QUESTION`, from `adjusted` odds."""
    tested = odds.dropna(subset="adjusted")
    if tested.empty:
        return ""
    real = tested[tested["adjusted"] < LEVEL].sort_values("p_jackknife")
    doubtful = tested[(tested["on_all_texts"] < LEVEL) & (tested["adjusted"] >= LEVEL)]
    comparisons = counted(len(tested), "comparison")
    if len(real):
        said = [f"{len(real)} of {comparisons} went beyond chance."]
    elif len(doubtful):
        said = ["This data cannot tell."]
    elif tested["question"].nunique() == 1:
        outcomes = ", of ".join(tested["outcome"].unique())
        said = [f"There is no evidence that any does, in {comparisons} of the odds of {outcomes}."]
    else:
        said = [f"There is no evidence that any does, in {comparisons} of their odds."]
    said += [
        f"For {label}, the odds of {row['outcome']} on “{row['question']}” are "
        f"{row['odds_ratio']:.2f} times as high (95% interval {row['ci_low_jackknife']:.2f} to "
        f"{row['ci_high_jackknife']:.2f})."
        for label, (_, row) in zip(_labels(real[:3]), real[:3].iterrows(), strict=True)
    ]
    if len(doubtful):
        said.append(
            f"The odds differ for {listing(_labels(doubtful).unique())}, but the texts that both "
            "rated do not show it, so they may only have been dealt different texts. Have them "
            "rate more of the same ones."
        )
    return " ".join(said)


def figures(odds: pd.DataFrame) -> Iterator[Block]:
    """A figure for each question and outcome of `adjusted` odds; of many, the clearest."""
    if "adjusted" not in odds:
        return
    fits = [rows for _, rows in odds.dropna(subset="odds_ratio").groupby(_FIT)]
    fits.sort(key=lambda rows: rows["adjusted"].fillna(1).min())
    for number, rows in enumerate(fits[:_MOST_PLOTS], 1):
        panel = {"Odds ratio": rows[["odds_ratio", "ci_low_jackknife", "ci_high_jackknife"]]}
        clear = {"Odds ratio": [*(rows["adjusted"] < LEVEL)]}
        names = rows["attribute"] + ": " + rows["level"]
        question, outcome = rows[_FIT].iloc[0]
        caption = f"The odds of {outcome} on “{question}”"
        if rows["reference"].notna().any():
            caption += f", against {', '.join(rows['reference'].dropna().unique())}"
        caption += (
            ". Each 95% interval is for one comparison alone; only filled points are beyond chance "
            "when all are counted, and hold on the texts that both groups rated."
        )
        yield Plot(f"odds-{number}", caption, Forest([*names], panel, 1.0, True, clear))


def numbers(name: str, odds: pd.DataFrame, folded: str) -> Table:
    """`adjusted` odds as a table."""
    varying = {each: (each.capitalize(), "") for each in _FIT if odds[each].nunique() > 1}
    outcome = odds["outcome"].iloc[0]
    if "outcome" in varying:
        outcome = "each outcome"
    caption = f"The odds of {outcome}, with the other attributes held equal."
    if "adjusted" in odds:
        caption += (
            " Intervals and p allow for one person giving many ratings, and the last column does "
            "not. Both of those p-values are Bonferroni-adjusted."
        )
    if "p_same_texts" in odds:
        caption += " Where a test on the same texts is weaker, p is that test's, or 1 without one."
    return Table.picked(name, caption, odds, varying | _COLUMNS, folded)


def _labels(odds: pd.DataFrame) -> "pd.Series[str]":
    against = (" against " + odds["reference"].astype("str")).fillna("")
    return odds["attribute"] + ": " + odds["level"] + against
