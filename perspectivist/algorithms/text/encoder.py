"""A pretrained transformer that gives one vector for each text."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from perspectivist.algorithms.text import layers
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.hub import Pooling
from perspectivist.algorithms.text.packing import ATTENTION, Packed, Padded, Tokens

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
    """A model and a tokeniser of the `transformers` package, on a trial's device."""

    def __init__(self, model: Any, tokenizer: Any, pooling: Pooling, device: Device) -> None:
        super().__init__()
        self.model, self.tokenizer, self.pooling, self._device = model, tokenizer, pooling, device
        config = self.model.config
        self.width: int = config.hidden_size
        self._first_position = _FIRST_POSITION.get(config.model_type)
        config.use_cache = False
        if self._first_position is not None:
            model.set_attn_implementation(ATTENTION)
        (layers.speed_up_on_gpu if device.is_gpu else layers.speed_up_on_cpu)(model)
        self.to(device.name)

    def tokenise(self, texts: Sequence[str]) -> Tokens:
        """Each text's token ids, cut at the model's limit."""
        if not len(texts):
            return []
        positions = getattr(self.model.config, "max_position_embeddings", 512)
        most = min(self.tokenizer.model_max_length, positions - (self._first_position or 0))
        ids = self.tokenizer(list(texts), truncation=True, max_length=most).input_ids
        return [each or [self.tokenizer.eos_token_id or 0] for each in ids]

    def forward(self, texts: Tokens) -> Tensor:
        """The vectors, of shape (texts, width): the same as if each text were encoded alone."""
        packed = (Padded if self._device.is_gpu else Packed)(texts, self._device)
        if self._first_position is None:
            states = self._padded(torch.split(packed.ids[0], [len(each) for each in texts]))
        else:
            positions = packed.positions + self._first_position
            output = self.model(input_ids=packed.ids, position_ids=positions, packed=packed)
            states = output.last_hidden_state[0]
        return packed.pool(states, self.pooling)

    def encode(self, tokens: Tokens, batch: int) -> Tensor:
        """The vectors of some texts, without dropout or gradients."""
        self.eval()
        device = self._device
        vectors = [torch.empty(0, self.width, device=device.name)]
        with torch.no_grad(), device.autocast():
            for first in range(0, len(tokens), batch):
                some = tokens[first : first + batch]
                vectors += device.in_chunks(
                    [len(each) for each in some],
                    lambda parts: [self([some[at] for at in part]).float() for part in parts],  # noqa: B023
                )
        return torch.cat(vectors)

    def _padded(self, rows: Sequence[Tensor]) -> Tensor:
        """The tokens' states end to end, from a model that must be given a padded batch."""
        mask = pad_sequence([torch.ones_like(each) for each in rows], batch_first=True)
        ids = pad_sequence(list(rows), batch_first=True)
        states: Tensor = self.model(input_ids=ids, attention_mask=mask).last_hidden_state
        return states[mask.bool()]
