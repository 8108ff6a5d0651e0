"""A sentence encoder used by its own recipe: its prompt, longest text, pooling and later layers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.finding import MODULES, hub_file
from perspectivist.algorithms.text.hub import Source, cached
from perspectivist.algorithms.text.loading import MODEL_OPTIONS, quietly, require_vocabulary

# The list of layers comes last, so that it is cached only once the others are.
_RECIPE = ("config_sentence_transformers.json", "sentence_bert_config.json", MODULES)


class SentenceEncoder:
    """A model of the `sentence-transformers` package. It runs no code that comes with a model.

    Args:
        source: Its files.
        prefix: What is put before each text, unless the model names a prompt of its own.
        device: The trial's device.
    """

    def __init__(self, source: Source, prefix: str, device: Device) -> None:
        self._model = _loaded(source, device)
        self._prompt = prefix if prefix and not self._model.default_prompt_name else None

    def __call__(self, texts: Sequence[str], batch: int) -> NDArray[np.float32]:
        """The vectors, of shape (texts, width)."""
        vectors = self._model.encode(
            list(texts), prompt=self._prompt, batch_size=batch, show_progress_bar=False
        )
        return np.asarray(vectors, np.float32)


def _loaded(source: Source, device: Device) -> SentenceTransformer:
    if source.revision and not cached(source.place, MODULES, source.revision):
        # The package would take a file that is not cached for one that the model lacks.
        for file in _RECIPE:
            hub_file(source, file)
    for is_cached in (True, False):
        try:
            with quietly():
                model = SentenceTransformer(
                    source.place,
                    revision=source.revision,
                    local_files_only=is_cached,
                    device=device.name,
                    model_kwargs=dict(MODEL_OPTIONS),
                )
            if hasattr(model.tokenizer, "all_special_ids"):  # A table of word vectors has none.
                require_vocabulary(model.tokenizer)
                # GPT-2 has none. Which it is does not matter, since padding is masked.
                model.tokenizer.pad_token = model.tokenizer.pad_token or model.tokenizer.eos_token
        # A layer whose settings are missing raises a `TypeError`.
        except (OSError, ValueError, TypeError) as error:
            cause = error
        else:
            return model
    raise source.refusal(cause)
