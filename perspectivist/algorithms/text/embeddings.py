"""The vectors of a frozen encoder, computed once for each text and kept in the run's cache."""

from collections.abc import Callable, Container, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import blake2b
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.encoder import Encoder
from perspectivist.algorithms.text.finding import find_encoder, folders_of
from perspectivist.algorithms.text.hub import Pooling
from perspectivist.algorithms.text.loading import load_encoder
from perspectivist.io.files import write_parquet
from perspectivist.io.paths import folder_digest

Vectors = NDArray[np.float32]

_TEXTS_PER_FILE = 1024
_GPU_BATCH = 64


@dataclass(frozen=True)
class OwnRecipe:
    """In place of a pooling: whatever a sentence encoder's own files say, after this prefix."""

    prefix: str = ""


@dataclass(frozen=True)
class ClassifierHead:
    """In place of a pooling: a sequence classifier's logits, and the state behind them."""


class Embeddings:
    """Gives texts' vectors, loading the encoder only for new ones. Texts are cached by hash.

    Args:
        name: The encoder's name on the Hub, or its folder.
        revision: Its commit on the Hub.
        pooling: How its tokens become one vector.
        device: The trial's device.
        cache: Where vectors are kept.
        batch: The number of texts that a CPU encodes at once. With more than one it is quicker,
            but a vector's last digits depend on its batch, and so on which trial filled the cache.
    """

    def __init__(
        self,
        name: str,
        revision: str | None,
        pooling: Pooling | OwnRecipe | ClassifierHead,
        device: Device,
        cache: Path | None,
        batch: int = 1,
    ) -> None:
        self._name, self._revision, self._pooling, self._device = name, revision, pooling, device
        self._cache, self._batch = cache, batch if device.name == "cpu" else _GPU_BATCH
        self._known: dict[str, Vectors] = {}

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """The vectors of one or more texts, of shape (texts, width)."""
        keys = [_digest(text) for text in texts]
        lacking, seen = dict(zip(keys, texts, strict=True)), set[Path]()
        while lacking := {key: text for key, text in lacking.items() if key not in self._known}:
            # Other trials may be filling the cache too.
            files = {*self._folder.glob("*.parquet")} - seen if self._folder else set()
            seen |= files
            self._read(sorted(files), lacking)
            if new := [key for key in lacking if key not in self._known][:_TEXTS_PER_FILE]:
                self._add(new, self._encode([lacking[key] for key in new]))
        return np.stack([self._known[key] for key in keys])

    @cached_property
    def _folder(self) -> Path | None:
        files: object = self._name, self._revision
        if not self._revision:
            files = [folder_digest(each) for each in folders_of(self._name)]
        device = self._device
        key = _digest(repr((files, self._pooling, device.name, device.precision, self._batch)))
        return self._cache and self._cache / "embeddings" / key

    @cached_property
    def _encoder(self) -> Callable[[Sequence[str], int], Vectors]:
        source = find_encoder(self._name, self._revision)
        if isinstance(self._pooling, OwnRecipe):
            from perspectivist.algorithms.text.sentences import SentenceEncoder

            return SentenceEncoder(source, self._pooling.prefix, self._device)
        if isinstance(self._pooling, ClassifierHead):
            from perspectivist.algorithms.text.classifier import Classifier

            return Classifier(source, self._device)
        return partial(_pooled, load_encoder(source, self._pooling, self._device), self._device)

    def _encode(self, texts: Sequence[str]) -> Vectors:
        with self._device.in_use():
            return self._encoder(texts, self._batch)

    def _add(self, keys: list[str], vectors: Vectors) -> None:
        self._known.update(zip(keys, vectors, strict=True))
        if self._folder:
            column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
            path = self._folder / f"{uuid4().hex}.parquet"
            write_parquet(path, pa.table({"key": keys, "vector": column}))

    def _read(self, files: list[Path], wanted: Container[str]) -> None:
        """Keep only the wanted vectors, since a cache may hold those of many datasets."""
        for path in files:
            try:
                with pq.ParquetFile(path) as file:
                    keys = file.read(["key"])["key"].to_pylist()
                    if not (rows := [row for row, key in enumerate(keys) if key in wanted]):
                        continue
                    column = file.read(["vector"])["vector"].take(rows).combine_chunks()
            except (pa.ArrowInvalid, OSError):
                continue  # Its texts are encoded again.
            vectors = column.flatten().to_numpy().reshape(len(rows), -1)
            self._known.update(zip((keys[row] for row in rows), vectors, strict=True))


def _pooled(encoder: Encoder, device: Device, texts: Sequence[str], batch: int) -> Vectors:
    tokens = encoder.tokenise(texts)
    if device.name != "cpu" or (threads := torch.get_num_threads()) == 1:
        return encoder.encode(tokens, batch).cpu().numpy()
    # A thread for each batch: PyTorch's pool and NumPy's would fight over the cores.
    torch.set_num_threads(1)
    batches = [tokens[first : first + batch] for first in range(0, len(tokens), batch)]
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        return torch.cat([*pool.map(partial(encoder.encode, batch=batch), batches)]).numpy()


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=12).hexdigest()
