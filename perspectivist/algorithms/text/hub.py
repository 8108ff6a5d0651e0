"""The pretrained encoders: their sizes, costs and availability, without loading PyTorch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from perspectivist.algorithms.protocol import Cost, Size

Pooling = Literal["first", "last", "mean"]

# Measured on one core of an AMD EPYC. The GPU's figures are assumed: a fifth of an A100's peak.
_CPU_FLOPS, _GPU_FLOPS, _GPU_SECONDS_PER_STEP = 5e10, 6e13, 0.04
_BYTES_PER_TRAINED_WEIGHT = 18
_BYTES_PER_ACTIVATION = 48
_CUDA_OVERHEAD_BYTES = 1e9


@dataclass(frozen=True)
class Pretrained:
    """An encoder on the Hugging Face Hub, and its shape."""

    name: str
    parameters: int
    layers: int = 12
    width: int = 768
    most_tokens: int = 512

    def cost(self, size: Size, passes: int, batch: int, head_weights: int) -> Cost:
        """The cost of fine-tuning for `passes` epochs; with 0, of embedding each text once."""
        tokens = size.texts * min(size.mean_tokens, self.most_tokens)
        flops = 24 * self.layers * self.width**2 * tokens * (3 * passes or 1)
        steps = (passes or 1) * size.texts / batch
        weights = self.parameters + head_weights
        held = batch * min(size.most_tokens, self.most_tokens) * self.width
        memory = _BYTES_PER_TRAINED_WEIGHT * weights + _BYTES_PER_ACTIVATION * held * self.layers
        return cost_of(flops, memory if passes else memory / 4, steps)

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


def cost_of(flops: float, gpu_bytes: float, steps: float) -> Cost:
    """The cost of a computation, from its operations, its GPU memory and its number of steps."""
    return Cost(
        seconds=flops / _CPU_FLOPS,
        gpu_gigabytes=(_CUDA_OVERHEAD_BYTES + gpu_bytes) / 1e9,
        gpu_seconds=flops / _GPU_FLOPS + steps * _GPU_SECONDS_PER_STEP,
    )


def cached(repository: str, file: str) -> Path | None:
    """The path of a Hub file in the local cache, or None if it is not cached."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, file)
    return Path(found) if isinstance(found, str) else None
