"""A pretrained transformer that gives one vector for each text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from perspectivist.algorithms.text import layers
from perspectivist.algorithms.text.hub import Pooling
from perspectivist.errors import PerspectivistError, quote
from perspectivist.io.paths import is_address, local_copy, locate

Tokens = Sequence[Sequence[int]]

# The models that are known to work with texts end to end, and the number of their first position.
_FIRST_POSITION = {
    "albert": 0,
    "bert": 0,
    "distilbert": 0,
    "gpt2": 0,
    "roberta": 2,
    "xlm-roberta": 2,
}


class Encoder(nn.Module):
    """Loads a model by its name on the Hugging Face Hub, or from a folder, which may be in S3."""

    def __init__(self, name: str, pooling: Pooling, device: str) -> None:
        super().__init__()
        self.pooling = pooling
        self.tokenizer, self.model = _load(name)
        config = self.model.config
        self.width: int = config.hidden_size
        self._first_position = _FIRST_POSITION.get(config.model_type)
        config.use_cache = False
        if self._first_position is not None:
            self.model.set_attn_implementation(layers.ATTENTION)
        if device == "cpu":
            layers.speed_up_on_cpu(self.model)
        self.to(device)
        positions = getattr(config, "max_position_embeddings", 512) - (self._first_position or 0)
        self._most_tokens = min(self.tokenizer.model_max_length, positions)

    def tokenise(self, texts: Sequence[str]) -> Tokens:
        """Each text's token ids, cut at the model's limit."""
        if not len(texts):
            return []
        ids = self.tokenizer(list(texts), truncation=True, max_length=self._most_tokens).input_ids
        return [each or [self.tokenizer.eos_token_id or 0] for each in ids]

    def forward(self, texts: Tokens) -> Tensor:
        """The vectors, of shape (texts, width): the same as if each text were encoded alone."""
        first = self._first_position
        states = self._padded(texts) if first is None else self._end_to_end(texts, first)
        if self.pooling == "mean":
            return torch.stack([each.mean(dim=0) for each in states])
        return torch.stack([each[0 if self.pooling == "first" else -1] for each in states])

    def _end_to_end(self, texts: Tokens, first: int) -> Sequence[Tensor]:
        lengths = [len(each) for each in texts]
        positions = first + np.concatenate([np.arange(length) for length in lengths])
        row = torch.tensor(np.stack([np.concatenate(texts), positions]), device=self.model.device)
        output = self.model(input_ids=row[:1], position_ids=row[1:], lengths=lengths)
        states: Sequence[Tensor] = output.last_hidden_state[0].split(lengths)
        return states

    def _padded(self, texts: Tokens) -> Sequence[Tensor]:
        rows = [torch.tensor(each, device=self.model.device) for each in texts]
        mask = pad_sequence([torch.ones_like(each) for each in rows], batch_first=True)
        output = self.model(input_ids=pad_sequence(rows, batch_first=True), attention_mask=mask)
        return [row[: len(ids)] for row, ids in zip(output.last_hidden_state, texts, strict=True)]


def _load(name: str) -> tuple[Any, Any]:
    """Load the tokeniser and the model, trying the cache first so that it needs no network."""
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
                return tokenizer, model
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
