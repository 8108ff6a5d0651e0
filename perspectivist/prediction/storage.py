"""A saved model: a folder of JSON, Parquet and plain arrays. Opening one runs no code."""

import json
import os
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO

import numpy as np
import pandas as pd

from perspectivist.algorithms.chorus.algorithm import Chorus, ChorusConfig, Inputs
from perspectivist.algorithms.chorus.ordered import Ordered
from perspectivist.algorithms.chorus.unordered import Unordered
from perspectivist.algorithms.chorus.wording.meaning import layers_of
from perspectivist.algorithms.protocol import Context
from perspectivist.data.categories import Categories
from perspectivist.data.origin import Origin
from perspectivist.data.preferences import Preferences
from perspectivist.data.scale import Scale, Words
from perspectivist.errors import InputError, quote
from perspectivist.io.authorship import is_as_written, is_cut_short
from perspectivist.io.files import replacing, write_frame
from perspectivist.io.guard import FolderFormat, require_free
from perspectivist.io.paths import Location, folder_digest, local_copy, require_reachable
from perspectivist.prediction.parameters import flattened, rebuilt
from perspectivist.records import Record
from perspectivist.stats.seeds import generator

FORMAT = FolderFormat("perspectivist-model", 4, "model.json")

_ARRAYS = "parameters.npz"
_TEXTS, _ANNOTATORS, _ATTRIBUTES = "texts.parquet", "annotators.parquet", "attributes.parquet"
_DATA = (_ARRAYS, _TEXTS, _ANNOTATORS, _ATTRIBUTES)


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
    """Everything that is saved of a model. It holds no rating.

    Attributes:
        texts: A row for each training text: its `text`, after its `item` if there are items.
        attributes: What is known of the annotators, with a row for each, in their order.
    """

    about: About
    chorus: Chorus
    texts: pd.DataFrame
    attributes: pd.DataFrame


def require_replaceable(path: Location) -> None:
    """Refuse a place that holds anything but a saved model, since saving replaces it whole."""
    require_free(
        path, "model", lambda names: names <= {FORMAT.file, *_DATA} and FORMAT.header(path)
    )
    for file in (path / name for name in (_TEXTS, _ANNOTATORS, _ATTRIBUTES)):
        if file.is_file() and not (
            is_as_written(local_copy(file)) or is_cut_short(local_copy(file))
        ):
            raise InputError(
                f"{file} has been edited since the model was saved, so it was left as it is. Move "
                "it, or save the model elsewhere."
            )


def save(fitted: Fitted, path: Location) -> None:
    """Write the folder whole, and only then put it in the place of an earlier model."""
    require_replaceable(path)
    with replacing(path) as draft:
        draft.mkdir()
        np.savez(draft / _ARRAYS, allow_pickle=False, **dict(flattened(fitted.chorus.parameters)))
        write_frame(draft / _TEXTS, fitted.texts)
        write_frame(draft / _ANNOTATORS, pd.DataFrame({"annotator": fitted.chorus.annotators}))
        write_frame(draft / _ATTRIBUTES, fitted.attributes)
        header = {
            "format": FORMAT.name,
            "format_version": FORMAT.version,
            "algorithm": Chorus.slug,
            "options": fitted.chorus.config.model_dump(mode="json"),
            "inputs": fitted.chorus.inputs.model_dump(mode="json"),
            "weights": _weights(fitted.chorus),
            "about": fitted.about.model_dump(mode="json"),
            "sha256": {name: sha256((draft / name).read_bytes()).hexdigest() for name in _DATA},
        }
        (draft / FORMAT.file).write_text(json.dumps(header, indent=1))


def load(path: Location) -> Fitted:
    """Open a saved model, if it is whole."""
    require_reachable(path)
    if not (header := FORMAT.header(path)):
        raise InputError(f"{path} is not a saved model. Give the folder that `fit` wrote.")
    try:
        files = {name: BytesIO((path / name).read_bytes()) for name in _DATA}
        for name, content in files.items():
            if sha256(content.getbuffer()).hexdigest() != header["sha256"][name]:
                raise ValueError(f"{name} has changed")
        about, texts = About.model_validate(header["about"]), pd.read_parquet(files[_TEXTS])
        # Format 1 has neither options nor inputs, and their defaults are what it assumed.
        chorus = Chorus(ChorusConfig.model_validate(header.get("options", {})), local(about.seed))
        chorus.inputs = Inputs.model_validate(header.get("inputs", {}))
        kind = Ordered if about.to_scale().has_order else Unordered
        chorus.parameters = rebuilt(kind, np.load(files[_ARRAYS], allow_pickle=False))
        chorus.texts = pd.Index(texts.iloc[:, 0])
        chorus.annotators = pd.Index(pd.read_parquet(files[_ANNOTATORS])["annotator"])
        fitted = Fitted(about, chorus, texts, pd.read_parquet(files[_ATTRIBUTES]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The model {path} is damaged: {quote(error)}. Copy it again, or fit it again."
        ) from None
    if header.get("weights") != _weights(chorus) or _has_other_layers(chorus):
        raise InputError(
            f"The model {path} was fitted with the encoder in {chorus.config.encoder}, which has "
            "changed or is gone. Put it back, or fit the model again."
        )
    return fitted


def local(seed: int) -> Context:
    """The context of a fit or a prediction outside a run: an encoder may use every core."""
    return Context(generator(seed, "algorithm", Chorus.slug), threads=os.cpu_count() or 1)


def _has_other_layers(chorus: Chorus) -> bool:
    name, encoding = chorus.config.encoder, chorus.inputs.encoding
    return bool(name and encoding and encoding.layers != layers_of(name))


def _weights(chorus: Chorus) -> str | None:
    """A hash of the encoder, if it is a folder."""
    return folder_digest(chorus.config.encoder) if chorus.config.encoder else None
