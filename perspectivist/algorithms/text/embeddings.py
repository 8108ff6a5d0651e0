"""The vectors of a frozen encoder, computed once for each text and kept in the run's cache."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.encoder import Encoder
from perspectivist.algorithms.text.hub import Pooling
from perspectivist.algorithms.text.loading import load_encoder
from perspectivist.io.files import write_parquet
from perspectivist.io.paths import folder_digest

Vectors = NDArray[np.float32]

_TEXTS_PER_FILE = 1024
_GPU_BATCH = 64


class Embeddings:
    """Gives texts' vectors, loading the encoder only for new ones. Texts are cached by hash."""

    def __init__(self, name: str, pooling: Pooling, device: Device, cache: Path | None) -> None:
        self._name, self._pooling, self._device = name, pooling, device
        self._cache = cache
        self._known: dict[str, Vectors] = {}
        self._read: set[Path] = set()

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """The vectors of one or more texts, of shape (texts, width)."""
        by_key = {_digest(text): text for text in texts}
        while True:
            self._read_new_files()
            if not (new := [key for key in by_key if key not in self._known][:_TEXTS_PER_FILE]):
                return np.stack([self._known[_digest(text)] for text in texts])
            self._add(new, self._encode([by_key[key] for key in new]))

    @cached_property
    def _folder(self) -> Path | None:
        encoder, device = folder_digest(self._name) or self._name, self._device
        key = _digest(repr((encoder, self._pooling, device.name, device.precision)))
        return self._cache and self._cache / "embeddings" / key

    @cached_property
    def _encoder(self) -> Encoder:
        return load_encoder(self._name, self._pooling, self._device)

    def _encode(self, texts: Sequence[str]) -> Vectors:
        # On a CPU one by one: a vector's last digits would otherwise depend on its batch, and so
        # on which trial filled the cache.
        batch = 1 if self._device.name == "cpu" else _GPU_BATCH
        with self._device.in_use():
            vectors = self._encoder.encode(self._encoder.tokenise(texts), batch)
        return vectors.cpu().numpy()

    def _add(self, keys: list[str], vectors: Vectors) -> None:
        self._known.update(zip(keys, vectors, strict=True))
        if self._folder:
            column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
            self._read.add(path := self._folder / f"{uuid4().hex}.parquet")
            write_parquet(path, pa.table({"key": keys, "vector": column}))

    def _read_new_files(self) -> None:
        for path in {*self._folder.glob("*.parquet")} - self._read if self._folder else ():
            self._read.add(path)
            try:
                table = pq.read_table(path)
            except (pa.ArrowInvalid, OSError):
                continue  # Its texts are encoded again.
            vectors = table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
            self._known.update(zip(table["key"].to_pylist(), vectors, strict=True))


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=12).hexdigest()
