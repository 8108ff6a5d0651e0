"""A saved model: a folder of JSON, Parquet and plain arrays. Opening one runs no code."""

import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any, get_type_hints
from uuid import uuid4

import numpy as np
import pandas as pd

from perspectivist.algorithms.chorus.algorithm import Chorus, ChorusConfig
from perspectivist.algorithms.chorus.parameters import Parameters
from perspectivist.data.origin import Origin
from perspectivist.errors import InputError, listing, quote
from perspectivist.io.files import contents, write_frame
from perspectivist.records import Record

FORMAT = "perspectivist-model"
FORMAT_VERSION = 1

_ABOUT, _ARRAYS = "model.json", "parameters.npz"
_TEXTS, _ANNOTATORS, _ATTRIBUTES = "texts.parquet", "annotators.parquet", "attributes.parquet"
_DATA = (_ARRAYS, _TEXTS, _ANNOTATORS, _ATTRIBUTES)


class About(Record):
    """What a model was fitted on."""

    origin: Origin
    scale: tuple[float, float]
    ratings: int
    seed: int


@dataclass(frozen=True, eq=False)
class Fitted:
    """All that a model consists of. It holds no rating.

    Attributes:
        texts: A row for each training text: its `text`, after its `item` if there are items.
        attributes: What is known of the annotators, with a row for each, in their order.
    """

    about: About
    chorus: Chorus
    texts: pd.DataFrame
    attributes: pd.DataFrame


def require_free(path: Path) -> None:
    """Refuse a place that holds anything but a saved model."""
    if not path.exists():
        return
    if not path.is_dir():
        raise InputError(f"{path} is a file, and a model is a folder. Give a new or empty one.")
    names = contents(path)
    if names and (set(names) - {_ABOUT, *_DATA} or not _header(path)):
        raise InputError(
            f"{path} holds {listing(names)}, and not just a model. Nothing was changed. "
            "Give a new or empty folder."
        )


def save(fitted: Fitted, path: Path) -> None:
    """Write the folder whole, and only then put it in the place of an earlier model."""
    require_free(path)
    draft, earlier = (path.with_name(f".{path.name}.{uuid4().hex}") for _ in range(2))
    draft.mkdir(parents=True)
    try:
        np.savez(draft / _ARRAYS, allow_pickle=False, **dict(_arrays(fitted.chorus.parameters)))
        write_frame(draft / _TEXTS, fitted.texts)
        write_frame(draft / _ANNOTATORS, pd.DataFrame({"annotator": fitted.chorus.annotators}))
        write_frame(draft / _ATTRIBUTES, fitted.attributes)
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "algorithm": Chorus.slug}
        sums = {name: sha256((draft / name).read_bytes()).hexdigest() for name in _DATA}
        about = fitted.about.model_dump(mode="json")
        (draft / _ABOUT).write_text(json.dumps(header | {"about": about, "sha256": sums}, indent=1))
        if path.exists():
            path.rename(earlier)
        draft.rename(path)
    finally:
        if earlier.exists() and not path.exists():
            earlier.rename(path)
        for leftover in (draft, earlier):
            shutil.rmtree(leftover, ignore_errors=True)


def load(path: Path) -> Fitted:
    """Open a saved model, if it is whole."""
    if not (header := _header(path)):
        raise InputError(f"{path} is not a saved model. Give the folder that `fit` wrote.")
    if header.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {quote(header.get('format_version'))}, and this release "
            f"reads up to {FORMAT_VERSION}. Upgrade perspectivist."
        )
    try:
        files = {name: BytesIO((path / name).read_bytes()) for name in _DATA}
        for name, content in files.items():
            if sha256(content.getbuffer()).hexdigest() != header["sha256"][name]:
                raise ValueError(f"{name} has changed")
        chorus, texts = Chorus(ChorusConfig()), pd.read_parquet(files[_TEXTS])
        chorus.parameters = _rebuilt(Parameters, np.load(files[_ARRAYS], allow_pickle=False))
        chorus.texts = pd.Index(texts.iloc[:, 0])
        chorus.annotators = pd.Index(pd.read_parquet(files[_ANNOTATORS])["annotator"])
        about = About.model_validate(header["about"])
        return Fitted(about, chorus, texts, pd.read_parquet(files[_ATTRIBUTES]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The model {path} is damaged: {quote(error)}. Copy it again, or fit it again."
        ) from None


def _header(path: Path) -> dict[str, Any] | None:
    try:
        header = json.loads((path / _ABOUT).read_bytes())
    except (OSError, ValueError):
        return None
    return header if isinstance(header, dict) and header.get("format") == FORMAT else None


def _arrays(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for field in fields(value):
        part, name = getattr(value, field.name), prefix + field.name
        yield from _arrays(part, f"{name}.") if is_dataclass(part) else [(name, part)]


def _rebuilt(kind: Any, arrays: Mapping[str, Any], prefix: str = "") -> Any:
    parts = {
        name: _rebuilt(of, arrays, f"{prefix}{name}.")
        if is_dataclass(of)
        else arrays[prefix + name]
        for name, of in get_type_hints(kind).items()
    }
    return kind(**parts)
