"""Answers without an order."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.categories import MOST_CATEGORIES, Categories
from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import Cells, tidy_ids
from perspectivist.readers.options import labels_option
from perspectivist.readers.values.orders import known_order

_MOST_SUGGESTED = 12
_SPELLINGS = (("yes", "y", "true"), ("no", "n", "false"))


def spelling(answers: Cells) -> Cells:
    """What the spellings of one category share: all but letter case, spacing and a full stop."""
    plain = tidy_ids(answers).str.normalize("NFKC").str.replace(r"\s+|\b\.$", "", regex=True)
    return plain.str.casefold()


def in_one_spelling(names: Cells) -> Cells:
    """Each name in its commonest spelling: `GPT` and `gpt` are one."""
    distinct = pd.Series(names.value_counts().index, dtype="str")
    commonest = distinct.groupby(spelling(distinct)).transform("first")
    return names.map(dict(zip(distinct, commonest, strict=True))).astype("str")


def categories_of(
    answers: Cells, counts: IntArray, numbers: FloatArray, where: str
) -> tuple[FloatArray, Categories]:
    """The code of each distinct answer, and the categories, each in its commonest spelling.

    Args:
        answers: The distinct answers.
        counts: How often each was given.
        numbers: Those that `--labels` gave, or NaN. They come first; the others follow by name.
        where: The place of the first answer, for a message.
    """
    shown = tidy_ids(answers).str.split().str.join(" ")
    keys = _with_one_yes_and_no(spelling(answers)).where(
        np.isnan(numbers), "= " + pd.Series(numbers, answers.index).astype("str")
    )
    if (distinct := keys.nunique()) > MOST_CATEGORIES:
        raise free_text(distinct, answers.iloc[0], where)
    rows = pd.DataFrame({"key": keys, "shown": shown, "number": numbers, "count": counts})
    uses = rows.groupby(["key", "shown"])["count"].transform("sum")
    best = rows.assign(uses=-uses).sort_values(["uses", "shown"]).drop_duplicates("key")
    if distinct < 2:
        raise InputError(
            f"Every rating is {quote(best['shown'].iloc[0])}, so there is nothing to tell. To read "
            "the file anyway, give the answers that were possible to --labels."
        )
    places = zip(
        best["number"].fillna(np.inf),
        map(_natural, best["key"]),
        best["key"],
        best["shown"],
        strict=True,
    )
    names = {key: name for *_, key, name in sorted(places)}
    return pd.Index([*names]).get_indexer(pd.Index(keys)).astype(np.float64), Categories.of(
        names.values()
    )


def free_text(distinct: int, example: str, where: str) -> InputError:
    """The error for answers that are too varied to be categories."""
    return InputError(
        f"There are {distinct:,} different answers, such as {quote(example)} in {where}. That is "
        f"free text, not a set of up to {MOST_CATEGORIES} categories, so errors cannot be "
        "measured. Choose another column with --rating, or sort the answers into categories."
    )


def how_to_order(names: Sequence[str], labels: Mapping[str, float | None]) -> str:
    """A sentence on giving categories an order, with the option where the order is plain."""
    if len(names) <= _MOST_SUGGESTED and (ranks := known_order(names)):
        return f"To read them as a scale, pass {labels_option({**labels, **ranks})}"
    return "If they have an order, give them to --labels, lowest first and separated by commas."


def _with_one_yes_and_no(keys: Cells) -> Cells:
    """The keys with one spelling of yes and one of no. Without both, `N` may be a noun."""
    used = [[word for word in words if (keys == word).any()] for words in _SPELLINGS]
    if not all(used):
        return keys
    return keys.replace({word: words[0] for words in used for word in words})


def _natural(name: str) -> list[tuple[str, int, str]]:
    """A key by which `item 2` sorts before `item 10`."""
    parts = re.findall(r"([^0-9]*)0*([0-9]*)", name)
    return [(letters, len(digits), digits) for letters, digits in parts]
