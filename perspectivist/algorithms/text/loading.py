"""Loading a pretrained encoder by its name on the Hugging Face Hub, or from a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.encoder import Encoder
from perspectivist.algorithms.text.hub import Pooling
from perspectivist.errors import PerspectivistError, quote
from perspectivist.io.paths import is_address, local_copy, locate


def load_encoder(name: str, pooling: Pooling, device: Device) -> Encoder:
    """Load an encoder, trying the cache first so that it needs no network. It may be in S3."""
    folder = local_copy(name)
    if is_address(name) and not folder.is_dir():
        raise PerspectivistError(f"There is no folder {locate(name)}. Check the encoder's address.")
    source = str(folder) if folder.is_dir() else name
    for cached in (True, False):
        try:
            with _quietly():
                model = transformers.AutoModel.from_pretrained(
                    source, local_files_only=cached, dtype=torch.float32
                )
                tokenizer = transformers.AutoTokenizer.from_pretrained(
                    source, local_files_only=cached
                )
            # Without its files, a tokeniser loads with nothing but its special tokens.
            if len(tokenizer) > len(tokenizer.all_special_ids):
                return Encoder(model, tokenizer, pooling, device)
            cause = "its tokeniser has no vocabulary"
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
    raise PerspectivistError(
        f"The encoder {quote(name)} cannot be loaded: {cause.rstrip('.')}. Check its name and the "
        "connection, or set the option `encoder` to a folder that holds it."
    )


@contextmanager
def _quietly() -> Iterator[None]:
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
