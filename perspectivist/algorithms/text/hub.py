"""The pretrained encoders: their sizes, costs and availability, without loading PyTorch."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from perspectivist.errors import PerspectivistError, quote

if TYPE_CHECKING:
    from perspectivist.algorithms.protocol import Cost, Size

Pooling = Literal["first", "last", "mean"]

# Measured on one core of an AMD EPYC. The GPU's figures are assumed: a fifth of an A100's peak.
_CPU_FLOPS, _GPU_FLOPS, _GPU_SECONDS_PER_STEP = 5e10, 6e13, 0.04
_CUDA_OVERHEAD_BYTES = 1e9
# A weight, its gradient and Adam's two moments in float32, and a copy in bfloat16.
BYTES_PER_TRAINED_WEIGHT, _BYTES_PER_FROZEN_WEIGHT = 18, 6
# What a layer keeps for the backward pass, for each unit of its width: of a token, and of a place
# in the padded batch that attention sees.
_BYTES_PER_TOKEN, _BYTES_PER_PLACE = 44, 10
_FEWEST_COLUMNS = 16


@dataclass(frozen=True)
class Source:
    """Where an encoder's files are.

    Attributes:
        name: What the user called it.
        place: A folder on this machine, or its name on the Hub.
        revision: Its commit on the Hub. A folder has none.
    """

    name: str
    place: str
    revision: str | None = None

    def refusal(self, error: object) -> PerspectivistError:
        """The error to raise if it cannot be loaded."""
        cause = str(error).partition("\n")[0].rstrip(".")
        return PerspectivistError(
            f"The encoder {quote(self.name)} cannot be loaded: {cause}. Check its name, the "
            "connection and HF_TOKEN, or set the option `encoder` to a folder that holds it."
        )


@dataclass(frozen=True)
class Pretrained:
    """An encoder on the Hugging Face Hub, and its shape."""

    name: str
    parameters: int
    layers: int = 12
    width: int = 768
    most_tokens: int = 512

    def cost(self, size: Size, passes: int, batch: int, head_weights: int = 0) -> Cost:
        """The cost of fine-tuning for `passes` epochs; with 0, of embedding each text once."""
        tokens = size.texts * min(size.mean_tokens, self.most_tokens)
        flops = 24 * self.layers * self.width**2 * tokens * (3 * passes or 1)
        memory = self.gpu_bytes(size, batch, passes > 0) + BYTES_PER_TRAINED_WEIGHT * head_weights
        return cost_of(flops, memory, steps=(passes or 1) * size.texts / batch)

    def gpu_bytes(self, size: Size, batch: int, is_trained: bool) -> float:
        """The memory for its weights and a batch of two longest texts and others twice the mean."""
        longest = min(size.most_tokens, self.most_tokens)
        tokens = min(batch * longest, 2 * longest + 2 * batch * size.mean_tokens)
        rows, columns = padded_shape(batch, longest)
        layer = self.width * (_BYTES_PER_TOKEN * tokens + _BYTES_PER_PLACE * rows * columns)
        if is_trained:
            # The backward pass works in about as much again as one layer kept.
            return BYTES_PER_TRAINED_WEIGHT * self.parameters + (self.layers + 1) * layer
        vectors = 4 * size.texts * self.width
        return _BYTES_PER_FROZEN_WEIGHT * self.parameters + 2 * layer + vectors

    def unavailable(self) -> str | None:
        """Why the encoder cannot be loaded, if that is certain without trying."""
        from huggingface_hub import constants

        if constants.HF_HUB_OFFLINE and not cached(self.name, "config.json"):
            return f"{self.name} is not cached, and HF_HUB_OFFLINE forbids downloading it."
        return None


ALBERT = Pretrained("albert/albert-base-v2", 11_683_584)
BERT = Pretrained("google-bert/bert-base-uncased", 109_482_240)
DISTILBERT = Pretrained("distilbert/distilbert-base-uncased", 66_362_880, layers=6)
GPT2 = Pretrained("openai-community/gpt2", 124_439_808, most_tokens=1024)
ROBERTA = Pretrained("FacebookAI/roberta-base", 124_645_632)
MINILM = Pretrained("sentence-transformers/all-MiniLM-L6-v2", 22_713_216, layers=6, width=384)


def padded_shape(texts: int, longest: int) -> tuple[int, int]:
    """A batch's rows and columns in attention: powers of two, since cuDNN plans for each shape."""
    return 1 << (texts - 1).bit_length(), max(1 << (longest - 1).bit_length(), _FEWEST_COLUMNS)


def gigabytes(gpu_bytes: float) -> float:
    """The GPU memory of a process that holds tensors of this size."""
    return (_CUDA_OVERHEAD_BYTES + gpu_bytes) / 1e9


def cost_of(flops: float, gpu_bytes: float, steps: float) -> Cost:
    """The cost of a computation, from its operations, its GPU memory and its number of steps."""
    from perspectivist.algorithms.protocol import Cost

    return Cost(
        seconds=flops / _CPU_FLOPS,
        gpu_gigabytes=gigabytes(gpu_bytes),
        gpu_seconds=flops / _GPU_FLOPS + steps * _GPU_SECONDS_PER_STEP,
    )


def cached(repository: str, file: str, revision: str | None = None) -> Path | None:
    """The path of a Hub file in the local cache, or None if it is not cached."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, file, revision=revision)
    return Path(found) if isinstance(found, str) else None
