"""A saved model: a folder of JSON, Parquet and plain arrays. Opening one runs no code of its own.

A model of several labels has the same files. Its header lists each label's entries under `labels`,
and that label's number starts the names of its arrays and marks its rows.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.state import Arrays
from perspectivist.data.categories import Categories
from perspectivist.data.origin import Origin
from perspectivist.data.preferences import Preferences
from perspectivist.data.scale import Scale, Words
from perspectivist.errors import InputError, quote
from perspectivist.io.authorship import is_as_written, is_cut_short
from perspectivist.io.files import replacing, write_frame
from perspectivist.io.guard import FolderFormat, require_free
from perspectivist.io.paths import Location, local_copy, require_reachable
from perspectivist.prediction.algorithms import AlgorithmName, is_chorus, trusted
from perspectivist.prediction.chorus import ChorusPredictor
from perspectivist.prediction.general import GeneralPredictor
from perspectivist.prediction.predictor import Predictor
from perspectivist.records import Record

FORMAT = FolderFormat("perspectivist-model", 4, "model.json")

_ARRAYS = "parameters.npz"
_TEXTS, _ANNOTATORS, _ATTRIBUTES = "texts.parquet", "annotators.parquet", "attributes.parquet"
_TABLES = (_TEXTS, _ANNOTATORS, _ATTRIBUTES)
_DATA = (_ARRAYS, *_TABLES)
_LABEL = "@label"


class About(Record):
    """The dataset and the seed that a model was fitted on.

    Attributes:
        categories: The word of each code, if the ratings are categories.
        refit_on_dev: Whether the ratings include the dev part of a given split.
        is_preference: Whether the scale is one of preferences.
        sides: The two fields of a text between which those choose.
        spellings: How the file wrote each value, if not as its number.
        item_column: What the file called its ids.
    """

    origin: Origin
    scale: tuple[float, float]
    ratings: int
    seed: int
    categories: tuple[str, ...] = ()
    refit_on_dev: bool = False
    is_preference: bool = False
    sides: tuple[str, ...] = ()
    spellings: Words = ()
    item_column: str = ""

    def to_scale(self) -> Scale:
        if self.categories:
            return Categories.of(self.categories)
        return Preferences(*self.scale) if self.is_preference else Scale(*self.scale)


@dataclass(frozen=True, eq=False)
class Fitted:
    """Everything that is saved of one question's model. It holds no rating.

    Attributes:
        texts: A row for each training text: its `text`, after its `item` if there are items.
        attributes: What is known of the annotators, with a row for each, in their order.
    """

    about: About
    predictor: Predictor
    texts: pd.DataFrame
    attributes: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Content:
    """What a folder holds of one question, or of all: its tables are by their files' names."""

    header: Mapping[str, Any]
    arrays: Arrays
    tables: Mapping[str, pd.DataFrame]


def require_replaceable(path: Location) -> None:
    """Refuse a place that holds anything but a saved model, since saving replaces it whole."""
    require_free(
        path, "model", lambda names: names <= {FORMAT.file, *_DATA} and FORMAT.header(path)
    )
    for file in (path / name for name in _TABLES):
        if file.is_file() and not (
            is_as_written(local_copy(file)) or is_cut_short(local_copy(file))
        ):
            raise InputError(
                f"{file} has been edited since the model was saved, so it was left as it is. Move "
                "it, or save the model elsewhere."
            )


def save(questions: Sequence[Fitted], path: Location) -> None:
    """Write the folder whole, and only then put it in the place of an earlier model."""
    require_replaceable(path)
    content = _joined([*map(_content_of, questions)])
    with replacing(path) as draft:
        draft.mkdir()
        np.savez(draft / _ARRAYS, allow_pickle=False, **content.arrays)
        for name, table in content.tables.items():
            write_frame(draft / name, table)
        header = {
            "format": FORMAT.name,
            "format_version": FORMAT.version,
            "algorithm": questions[0].predictor.slug,
            **content.header,
            "sha256": {name: sha256((draft / name).read_bytes()).hexdigest() for name in _DATA},
        }
        (draft / FORMAT.file).write_text(json.dumps(header, indent=1))


def is_model(path: Location) -> bool:
    """Whether a place holds a saved model, whole or not."""
    require_reachable(path)
    return bool(FORMAT.header(path))


def load(path: Location, algorithm: AlgorithmName | None = None) -> list[Fitted]:
    """Open a saved model, if it is whole, and its algorithm is ours or the one that is named."""
    require_reachable(path)
    if not (header := FORMAT.header(path)):
        raise InputError(f"{path} is not a saved model. Give the folder that `fit` wrote.")
    choice = trusted(str(header.get("algorithm", ChorusPredictor.slug)), algorithm)
    try:
        files = {name: BytesIO((path / name).read_bytes()) for name in _DATA}
        for name, content in files.items():
            if sha256(content.getbuffer()).hexdigest() != header["sha256"][name]:
                raise ValueError(f"{name} has changed")
        arrays = np.load(files[_ARRAYS], allow_pickle=False)
        whole = _Content(header, arrays, {name: pd.read_parquet(files[name]) for name in _TABLES})
        return [_fitted(content, choice) for content in _apart(whole)]
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"The model {path} is damaged: {quote(error)}. Copy it again, or fit it again."
        ) from None


def _content_of(fitted: Fitted) -> _Content:
    header, arrays = fitted.predictor.stored()
    annotators = pd.DataFrame({"annotator": fitted.predictor.annotators})
    tables = {_TEXTS: fitted.texts, _ANNOTATORS: annotators, _ATTRIBUTES: fitted.attributes}
    return _Content(header | {"about": fitted.about.model_dump(mode="json")}, arrays, tables)


def _fitted(content: _Content, choice: Choice) -> Fitted:
    header, arrays, texts = content.header, content.arrays, content.tables[_TEXTS]
    about = About.model_validate(header["about"])
    annotators, scale = pd.Index(content.tables[_ANNOTATORS]["annotator"]), about.to_scale()
    predictor: Predictor
    if is_chorus(choice):
        names = pd.Index(texts.iloc[:, 0]), annotators
        predictor = ChorusPredictor.load(header, arrays, names, scale, about.seed)
    else:
        predictor = GeneralPredictor.load(choice, header, arrays, texts, annotators, scale)
    return Fitted(about, predictor, texts, content.tables[_ATTRIBUTES])


def _joined(labels: Sequence[_Content]) -> _Content:
    if len(labels) == 1:
        return labels[0]
    arrays = {
        f"{number}.{name}": cells
        for number, label in enumerate(labels)
        for name, cells in label.arrays.items()
    }
    tables = {
        name: pd.concat(label.tables[name].assign(**{_LABEL: n}) for n, label in enumerate(labels))
        for name in _TABLES
    }
    return _Content({"labels": [label.header for label in labels]}, arrays, tables)


def _apart(whole: _Content) -> list[_Content]:
    """The inverse of `_joined`."""
    if not whole.header.get("labels"):
        return [whole]
    labels = []
    for number, header in enumerate(whole.header["labels"]):
        start = f"{number}."
        arrays = {
            n.removeprefix(start): whole.arrays[n] for n in whole.arrays if n.startswith(start)
        }
        tables = {
            name: table[table[_LABEL] == number].drop(columns=_LABEL).reset_index(drop=True)
            for name, table in whole.tables.items()
        }
        labels.append(_Content(header, arrays, tables))
    return labels
