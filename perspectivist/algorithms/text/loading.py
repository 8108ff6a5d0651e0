"""Loading a pretrained encoder from a folder, or by its name on the Hugging Face Hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.encoder import Encoder
from perspectivist.algorithms.text.hub import Pooling, Source

# Otherwise the first step on CUDA fetches native code from the Hub. That fails without a network,
# and replaces the activation that our memory estimates count on.
MODEL_OPTIONS: dict[str, Any] = {"use_kernels": False, "dtype": torch.float32}


def load_encoder(source: Source, pooling: Pooling, device: Device) -> Encoder:
    """Load an encoder, trying the cache first so that it needs no network."""
    for cached in (True, False):
        where: dict[str, Any] = {"revision": source.revision, "local_files_only": cached}
        try:
            with quietly():
                model = transformers.AutoModel.from_pretrained(
                    source.place, **where, **MODEL_OPTIONS
                )
                tokenizer = transformers.AutoTokenizer.from_pretrained(source.place, **where)
            require_vocabulary(tokenizer)
        except (OSError, ValueError) as error:
            cause = error
        else:
            return Encoder(model, tokenizer, pooling, device)
    raise source.refusal(cause)


def require_vocabulary(tokenizer: Any) -> None:
    """Without its files, a tokeniser loads with nothing but its special tokens."""
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("its tokeniser has no vocabulary")


@contextmanager
def quietly() -> Iterator[None]:
    """Hide the progress bars, and the harmless warning that a pretraining head is unused."""
    logging: Any = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
