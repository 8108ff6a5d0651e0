"""A fitted model as users see it: of one question, or of all the labels of one answer."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.io.overwriting import Guard
from perspectivist.io.paths import Location, locate
from perspectivist.prediction import storage
from perspectivist.prediction.question import QuestionModel
from perspectivist.prediction.submission import SubmissionFiles, listed_rows, name_of
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.queries import (
    QUERY_OPTIONS,
    PairKeywords,
    Queries,
    QueryKeywords,
    read_queries,
)


class Model:
    """An algorithm, fitted on one question. `fit` and `load_model` return one.

    Where an answer may hold several labels, one model answers them all. Its tables then have each
    row once for each label, which the column `question` names.
    """

    def __init__(self, questions: Sequence[storage.Fitted]) -> None:
        self._questions = [*map(QuestionModel, questions)]
        self._first = questions[0]

    def __repr__(self) -> str:
        about, people = (
            self._first.about,
            counted(len(self._first.predictor.annotators), "annotator"),
        )
        name = about.origin.label
        if len(self._questions) > 1:
            name = f"{about.origin.label_set} ({len(self._questions)} labels)"
        return f"<Model of {name}: {counted(about.ratings, 'rating')} by {people}>"

    @property
    def algorithm(self) -> str:
        """The slug of its algorithm."""
        return self._first.predictor.slug

    def predict(
        self,
        pairs: Any,
        *,
        features: Any = None,
        match_wording: bool = True,
        **reading: Unpack[PairKeywords],
    ) -> pd.DataFrame:
        """Predict how each annotator would rate each text.

        Args:
            pairs: A DataFrame or a file with `text` and `annotator`, a list of such pairs, or
                anything that `read` takes. Its ratings are ignored.
            features: A file or a table with those of the new texts, if `fit` was given features.
            match_wording: Whether a known wording under a new id is the known text. In a run's
                test part it is not.
            **reading: Of the options of `read`: `text`, `annotator`, `item`, `texts`, `format`,
                `sheet`, `where` and `encoding`.

        Returns:
            The same rows in the same order, with `label` and the flags `unseen_text`,
            `unseen_annotator` and `unseen`. On a scale, also `prediction` and, if the algorithm
            gives one, the 90% interval from `lower` to `upper`; on two points, the `probability`
            of the higher; on categories, `p_<value>` for each. A `label` that was there becomes
            `given_label`. `label` is spelt as in the ratings; if that is not its number,
            `label_value` is. A wording that several known items share gets their average.
        """
        asked = self._read(pairs, reading, pairs=True)
        answers = self._stacked(
            question.predict(asked, features, match_wording=match_wording)
            for question in self._questions
        )
        rows = asked.rows.iloc[answers.index]
        if "given_label" not in rows:
            rows = rows.rename(columns={"label": "given_label"})
        if taken := [name for name in answers if name in rows]:
            raise InputError(f"The pairs have a column {listing(taken)} already. Rename it.")
        rows = pd.concat([rows, answers.set_axis(rows.index)], axis=1)
        rows.attrs = {"dropped": dict(asked.dropped)} if asked.dropped else {}
        return rows if len(self._questions) == 1 else rows.reset_index(drop=True)

    def write_submission(
        self,
        pairs: Any,
        out: str | os.PathLike[str],
        *,
        name: str | None = None,
        features: Any = None,
        overwrite: bool = False,
        **reading: Unpack[PairKeywords],
    ) -> tuple[Location, ...]:
        """Predict a test file, and write LeWiDi's `NAME_pe.tsv` and `NAME_soft.tsv`.

        Items and their annotators keep the file's order. Someone who is listed twice for an item
        gets one label. A text under a new id is new, as in a run.

        Args:
            pairs: As in `predict`. Each text needs an id.
            out: The folder, which may hold other datasets' files.
            name: The NAME: by default the file's, such as `CSC_test`.
            features: As in `predict`.
            overwrite: Whether to replace files that were edited, or written by something else.
            **reading: As in `predict`.

        Returns:
            The paths of the two files.
        """
        self._require_fit_to_submit()
        inputs = [path for path in (pairs, features) if isinstance(path, str | os.PathLike)]
        guard = Guard.of(map(locate, inputs), overwrite=overwrite)
        files = SubmissionFiles.claim(out, name or name_of(pairs), guard)
        asked = self._read(pairs, reading, pairs=True)
        rows = listed_rows(asked)
        files.write(rows, [question.submitted(asked, features) for question in self._questions])
        return files.places

    def complete(self) -> pd.DataFrame:
        """Fill in the panel: what `predict` gives for every known text and annotator."""
        panels = (question.complete() for question in self._questions)
        return self._stacked(panels).reset_index(drop=True)

    def distribution(
        self,
        texts: Any,
        *,
        by: str | None = None,
        annotators: Iterable[Any] | None = None,
        features: Any = None,
        **reading: Unpack[QueryKeywords],
    ) -> pd.DataFrame:
        """Predict the share of the annotators who would give each rating.

        Each annotator counts once. A group of more than 1,000 is represented by a seeded sample.

        Args:
            texts: A list of texts, or a DataFrame or a file with `text`.
            by: An attribute of the annotators. Each of its levels is a group.
            annotators: Only these, in place of all whom the model knows.
            features: As in `predict`.
            **reading: As in `predict`, but for `texts`.

        Returns:
            A row for each text, `group` and `rating`, with its `probability`, the number of
            `annotators` in the group, and `unseen_text`. Categories are in `label`, not `rating`.
        """
        asked = self._read(texts, reading, pairs=False)
        if annotators is not None and not isinstance(annotators, str):
            annotators = [*annotators]
        return self._stacked(
            question.distribution(asked, by, annotators, features) for question in self._questions
        ).reset_index(drop=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model into a folder that is new or empty, or that holds an earlier model.

        Raises:
            InputError: If its algorithm cannot be saved.
        """
        storage.save([question.fitted for question in self._questions], locate(path))

    def _require_fit_to_submit(self) -> None:
        origin = self._first.about.origin
        if origin.label_set and len(self._questions) == 1:
            raise InputError(
                f"The model answers only {quote(origin.question)}, and a submission has every "
                f"label of {quote(origin.label_set)}. Fit them all in one call."
            )
        if origin.in_catalogue and "item" not in self._first.texts:
            raise InputError(
                f"The model was fitted on all of the catalogue's {quote(origin.name)}, with any "
                "test part and on the catalogue's scale. Fit it on the task's training file."
            )

    def _read(self, source: Any, reading: Mapping[str, Any], *, pairs: bool) -> Queries:
        options, fitted = ReadOptions.checked(**reading), self._first
        if unused := [name for name in reading if name not in QUERY_OPTIONS]:
            raise InputError(
                f"The option {listing(unused)} is for the ratings that a model is fitted on. What "
                f"it is asked is read with {', '.join(QUERY_OPTIONS)} alone."
            )
        return read_queries(
            source,
            options,
            pairs=pairs,
            has_items="item" in fitted.texts,
            fields=fitted.predictor.fields,
            item_column=fitted.about.item_column,
        )

    def _stacked(self, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """Each question's table as one, in the order of their index and then of the questions."""
        parts = [*tables]
        if len(parts) > 1:
            for table, question in zip(parts, self._questions, strict=True):
                table.insert(0, "question", question.fitted.about.origin.question)
        return pd.concat(parts).sort_index(kind="stable")


def load_model(path: str | os.PathLike[str], *, algorithm: str | type[Any] | None = None) -> Model:
    """Open the folder that `Model.save` or the command `fit` wrote.

    Args:
        path: The folder.
        algorithm: If the model is not of a built-in algorithm, that algorithm as `fit` takes it.

    Raises:
        InputError: If it is no model, is damaged, was written by a later release, or needs an
            algorithm that is not named.
    """
    return Model(storage.load(locate(path), algorithm))
