"""A pretrained sequence classifier, which can read two fields together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.hub import Source
from perspectivist.algorithms.text.loading import MODEL_OPTIONS, quietly, require_vocabulary

_MOST_TOKENS = 512
# RoBERTa and its kin spend two positions on padding.
_UNUSABLE_POSITIONS = 2


class Classifier:
    """A sequence classifier of `transformers`. It runs no code that comes with a model.

    Args:
        source: Its files.
        device: The trial's device.
    """

    def __init__(self, source: Source, device: Device) -> None:
        model, self._tokenizer = _loaded(source)
        self._model, self._device = model.to(device.name).eval(), device
        positions = getattr(model.config, "max_position_embeddings", None) or 0
        self._most_tokens = min(_MOST_TOKENS, self._tokenizer.model_max_length)
        if positions > 0:
            self._most_tokens = min(self._most_tokens, positions - _UNUSABLE_POSITIONS)
        self._pads = None not in (self._tokenizer.pad_token, model.config.pad_token_id)
        self._state = torch.empty(0)
        linear = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear)]
        heads = [layer for layer in linear if layer.out_features == model.config.num_labels]
        if not heads:
            raise source.refusal("no linear layer gives its logits")
        heads[-1].register_forward_pre_hook(self._keep_state)

    def __call__(self, texts: Sequence[str], batch: int) -> NDArray[np.float32]:
        """Each text's logits, then the state from which the last layer computed them.

        A text of two lines is read as a pair.
        """
        tokens = [self._tokenised(text) for text in texts]
        order = np.argsort([len(one["input_ids"]) for one in tokens], kind="stable")
        batch = batch if self._pads else 1
        outputs = [
            self._outputs([tokens[row] for row in order[start : start + batch]])
            for start in range(0, len(order), batch)
        ]
        return np.concatenate(outputs)[np.argsort(order)]

    def _outputs(self, tokens: list[Any]) -> NDArray[np.float32]:
        with quietly():
            inputs = self._tokenizer.pad(tokens, padding=self._pads, return_tensors="pt")
        with torch.inference_mode(), self._device.autocast():
            logits = self._model(**inputs.to(self._device.name)).logits
        state = self._state
        if state.ndim == 3:
            # A decoder scores every token, and keeps the last that is no padding.
            last = inputs["attention_mask"].cumsum(dim=1).argmax(dim=1)
            state = state[torch.arange(len(state)), last]
        return torch.hstack([logits, state]).float().cpu().numpy()

    def _keep_state(self, _: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        self._state = inputs[0]

    def _tokenised(self, text: str) -> Any:
        # A `</s>` in a text stays text: BART refuses a batch whose rows differ in their number.
        # And in a list, an empty second field is still a field.
        with quietly():
            tokens = self._tokenizer(
                *([field] for field in text.split("\n", 1)),
                truncation="longest_first",
                max_length=self._most_tokens,
                split_special_tokens=True,
            )
        return {name: values[0] for name, values in tokens.items()}


def _loaded(source: Source) -> tuple[Any, Any]:
    """The model and its tokeniser, from the cache if they are there."""
    for is_cached in (True, False):
        where: dict[str, Any] = {"revision": source.revision, "local_files_only": is_cached}
        where["trust_remote_code"] = False
        try:
            with quietly():
                model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
                    source.place, output_loading_info=True, **where, **MODEL_OPTIONS
                )
                tokenizer = transformers.AutoTokenizer.from_pretrained(source.place, **where)
            require_vocabulary(tokenizer)
        except (OSError, ValueError) as error:
            cause = error
            continue
        if report["missing_keys"]:
            # They would be random, and other ones at each start.
            raise source.refusal(f"its files lack the weights {min(report['missing_keys'])}")
        return model, tokenizer
    raise source.refusal(cause)
