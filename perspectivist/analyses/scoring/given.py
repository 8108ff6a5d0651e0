"""An outside model as an algorithm, which looks up the answers that it gave."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import ClassVar

import numpy as np
import pandas as pd

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import Context
from perspectivist.analyses.scoring.gold import are_the_ratings
from perspectivist.analyses.scoring.matching import pair_ids
from perspectivist.analyses.scoring.values import Values
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.evaluation.dev import REFIT_ON_DEV
from perspectivist.runs.manifest import REPEATS_RATINGS, SCORED_COLUMNS

_TOO_GOOD = "Every one of its answers equals the test rating, as if the model had seen them."


class _Given:
    """Gives one file's values, which are in the order of the test ratings."""

    takes_categories = True

    test: ClassVar[Ratings]
    values: ClassVar[Values]
    details: ClassVar[dict[str, str]]
    notes: ClassVar[list[str]]

    def fit(self, train: Ratings, context: Context) -> None:
        context.warnings.extend(self.notes)
        context.details.update(self.details)
        self._index, self._scale_in_fit = pair_ids(self.test.pairs), train.scale

    def predict(self, pairs: Pairs) -> FloatArray:
        return self._as_in_fit(self.values.numbers[self._rows(pairs)])

    def stated_labels(self, pairs: Pairs) -> FloatArray | None:
        if self.values.labels is None:
            return None
        return self._as_in_fit(self.values.labels[self._rows(pairs)])

    def _rows(self, pairs: Pairs) -> IntArray:
        return self._index.get_indexer(pair_ids(pairs))

    def _as_in_fit(self, numbers: FloatArray) -> FloatArray:
        """A fit sees the categories renumbered."""
        if not isinstance(self.test.scale, Categories):
            return numbers
        code_of = {word: code for code, word in self._scale_in_fit.words}
        codes = [code_of[word] for word in self.test.scale.names]
        return np.interp(numbers, np.arange(len(codes)), codes)


class _GivenShares(_Given):
    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        rows = pd.DataFrame(self.values.shares).iloc[self._rows(pairs)]
        return rows.set_axis(self._as_in_fit(rows.columns.to_numpy(np.float64)), axis=1)


def choice_of(name: str, test: Ratings, values: Values, notes: Sequence[str]) -> Choice:
    """An algorithm that gives these values for the test ratings, and these notes as warnings."""
    notes = [*notes, *values.notes]
    details = {SCORED_COLUMNS: ", ".join(values.columns), REFIT_ON_DEV: values.refit_on_dev}
    answers = [each for each in (values.numbers, values.labels) if each is not None]
    if any(are_the_ratings(test.scale.nearest(each), test) for each in answers):
        details[REPEATS_RATINGS] = "yes"
        notes.append(_TOO_GOOD)
    digest = blake2b(repr(details).encode(), digest_size=8)
    for each in (*answers, values.shares):
        digest.update(np.asarray(each, np.float64).tobytes())
    # An algorithm is a class, so this file's values become those of a subclass.
    own = {"test": test, "values": values, "details": details, "notes": notes}
    model = type("Given", (_Given if values.shares is None else _GivenShares,), own)
    return Choice(slug=name, family=name, version=digest.hexdigest(), locate=lambda: model)
