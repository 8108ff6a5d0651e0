"""A pretrained transformer that gives one vector for each text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from perspectivist.algorithms.text.hub import Pooling
from perspectivist.algorithms.text.packing import PADDING, Packed, pack
from perspectivist.errors import PerspectivistError, quote

Tokens = Sequence[Sequence[int]]

# The models that are known to take each token's position and a full mask, with the first position.
_FIRST_POSITION = {"albert": 0, "bert": 0, "distilbert": 0, "gpt2": 0, "roberta": 2, "xlm-roberta": 2}


class Encoder(nn.Module):
    """Loads a model by its name on the Hugging Face Hub, or from a folder."""

    def __init__(self, name: str, pooling: Pooling) -> None:
        super().__init__()
        self.pooling = pooling
        self.tokenizer, self.model = _load(name)
        config = self.model.config
        self.width: int = config.hidden_size
        self._first_position = _FIRST_POSITION.get(config.model_type)
        self._is_causal = config.model_type == "gpt2"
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
        packed = pack(texts, share_rows=self._first_position is not None)
        states = self.model(**self._inputs(packed)).last_hidden_state.flatten(0, 1)
        owners, positions = packed.texts.ravel(), packed.positions.ravel()
        lengths = np.array([len(each) for each in texts])
        if self.pooling == "mean":
            shares = (owners == np.arange(len(texts))[:, None]) / lengths[:, None]
            return torch.from_numpy(shares.astype(np.float32)).to(states) @ states  # type: ignore[no-any-return]
        starts = np.flatnonzero((positions == 0) & (owners != PADDING))
        places = starts[owners[starts].argsort()] + (lengths - 1 if self.pooling == "last" else 0)
        return states[torch.from_numpy(places).to(states.device)]  # type: ignore[no-any-return]

    def _inputs(self, packed: Packed) -> dict[str, Any]:
        tokens, owners, positions = (
            torch.from_numpy(each).to(self.model.device) for each in vars(packed).values()
        )
        if self._first_position is None:
            return {"input_ids": tokens, "attention_mask": (owners != PADDING).long()}
        sees = owners[:, None, :, None] == owners[:, None, None, :]
        sees = sees.tril() if self._is_causal else sees
        inputs = {"input_ids": tokens, "position_ids": positions + self._first_position}
        inputs["attention_mask"] = torch.where(sees, 0.0, -torch.inf)
        return inputs | ({"use_cache": False} if self._is_causal else {})


def _load(name: str) -> tuple[Any, Any]:
    """From the cache if it is there, so that only the first use needs a network."""
    for cached in (True, False):
        try:
            with _quietly():
                model = transformers.AutoModel.from_pretrained(
                    name, local_files_only=cached, dtype=torch.float32
                )
                tokenizer = transformers.AutoTokenizer.from_pretrained(name, local_files_only=cached)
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
    """Loading lists the pretraining head's weights as unused, which is as it should be."""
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
