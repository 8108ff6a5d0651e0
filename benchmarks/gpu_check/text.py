"""The text models: the product's own loader, network and training, on random tokens and ratings."""

import io
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from benchmarks.gpu_check.measures import Bench, differences, speed
from perspectivist.algorithms.text import hub, network
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.loading import load_encoder
from perspectivist.algorithms.text.network import HEADS, Examples, Network
from perspectivist.algorithms.text.recipes import BY_SLUG, MULTITASK, Recipe
from perspectivist.algorithms.text.training import Training

RECIPES = BY_SLUG | {"text-bert": MULTITASK}

# Each encoder's architecture, and where it differs from that architecture's default shape.
ARCHITECTURES: dict[hub.Pretrained, tuple[str, dict[str, float]]] = {
    hub.ALBERT: ("albert", {"num_attention_heads": 12, "intermediate_size": 3072}),
    hub.BERT: ("bert", {}),
    hub.DISTILBERT: ("distilbert", {}),
    hub.GPT2: ("gpt2", {}),
    hub.ROBERTA: ("roberta", {"max_position_embeddings": 514, "type_vocab_size": 1}),
    hub.MINILM: ("bert", {"intermediate_size": 1536}),
}
_SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 1000}
_CLASSES, _PER_TEXT = 5, 5
# The loader wants a tokeniser, though the tokens here are drawn at random.
_VOCABULARY = {"[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "[MASK]": 4, "word": 5}


@dataclass(frozen=True, eq=False)
class Task:
    """A recipe, an untrained encoder and head on the CPU, and something to learn.

    The encoder is also saved in `folder`, from which it is loaded as a trial would load it.
    """

    recipe: Recipe
    model: Any
    folder: TemporaryDirectory[str]
    head: network.Head
    tokens: list[list[int]]
    examples: Examples

    def network(self, device: Device) -> Network:
        """A copy of the untrained network on a device."""
        source = hub.Source(self.recipe.pretrained.name, self.folder.name)
        encoder = load_encoder(source, self.recipe.pooling, device)
        return Network(deepcopy(self.head), encoder, self.tokens, device)


def check(slug: str, bench: Bench) -> dict[str, Any]:
    """One algorithm's differences from the CPU, its speed and its memory."""
    recipe, annotators = RECIPES[slug], 1 if slug == "text-bert" else 500
    # Dropout is off here, since devices draw different numbers.
    with patch.object(network, "_DROPOUT", 0.0):
        # At the paper's rate a small encoder would change by less than bfloat16's rounding.
        rate = 1e-3 if bench.small else recipe.encoder_rate
        brief = replace(recipe, batch=6, epochs=2, encoder_rate=rate)
        task = _task(brief, annotators, _lengths(11, 40), bench.small, dropout=False)
        expected = _results(task, replace(bench, device="cpu"))
        found = {
            precision: differences(_results(task, bench, as_gpu=True, halves=halves), expected)
            for precision, halves in bench.precisions.items()
        }
    # With longer texts the plain loop would not fit a card of 16 GB.
    steps, longest = (1, 64) if bench.device == "cpu" else (40, 256)
    lengths = _lengths(steps * recipe.batch, longest)
    task = _task(recipe, annotators, lengths, bench.small, dropout=True)
    size: Any = SimpleNamespace(
        texts=len(lengths),
        annotators=annotators,
        levels=_CLASSES,
        mean_tokens=round(lengths.mean()),
        most_tokens=longest,
    )
    bench.forget_memory()
    ours, batches = _our_epochs(task, bench)
    memory = bench.memory(recipe.gpu_gigabytes(size))
    first, second = map(speed, ours, _plain_epochs(task, bench, batches))
    seconds = {"first_epoch": first, "second_epoch": second}
    return {"difference_from_cpu": found, "seconds": seconds, "gigabytes": memory}


def config_of(pretrained: hub.Pretrained, small: bool = False, dropout: bool = True) -> Any:
    """The shape of one of the paper's encoders, or of a small one like it."""
    kind, shape = ARCHITECTURES[pretrained]
    shape = shape | {"hidden_size": pretrained.width, "num_hidden_layers": pretrained.layers}
    if small:
        # Larger weights, or so narrow a layer would hardly change its input.
        shape |= _SMALL | {"intermediate_size": 128, "hidden_dim": 128, "initializer_range": 0.1}
    config = transformers.AutoConfig.for_model(kind, **shape)
    if not dropout:
        config.update({name: 0.0 for name in config.to_dict() if "drop" in name})
    return config


def _lengths(texts: int, longest: int) -> np.ndarray:
    """About 32 tokens on average, with a long tail. The first text is the longest allowed."""
    lengths = np.random.default_rng(0).lognormal(3.2, 0.7, texts - 1).astype(int).clip(2, longest)
    return np.r_[longest, lengths]


def _task(recipe: Recipe, annotators: int, lengths: np.ndarray, small: bool, dropout: bool) -> Task:
    rng, config = np.random.default_rng(0), config_of(recipe.pretrained, small, dropout)
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config)
    head = HEADS[recipe.head](annotators, config.hidden_size, _CLASSES)
    tokens = [rng.integers(5, config.vocab_size, length).tolist() for length in lengths]
    texts = np.repeat(np.arange(len(tokens)), _PER_TEXT)
    classes = rng.integers(_CLASSES, size=len(texts))
    targets = (classes / (_CLASSES - 1)).astype("f4") if recipe.head == "OrdinalHead" else classes
    examples = Examples(texts, rng.integers(annotators, size=len(texts)), targets)
    folder = TemporaryDirectory(prefix="gpu-check-")
    model.save_pretrained(folder.name)
    transformers.BertTokenizer(vocab=_VOCABULARY).save_pretrained(folder.name)
    return Task(recipe, model, folder, head, tokens, examples)


def _context(bench: Bench) -> Any:
    """What `Device` and `Training` use of a trial's `Context`, whose module needs pandas."""
    place = {"device": bench.device, "threads": bench.threads}
    return SimpleNamespace(rng=np.random.default_rng(0), details={}, progress=float, **place)


def _results(task: Task, bench: Bench, **options: bool) -> dict[str, np.ndarray]:
    """What a short fit computes. With a GPU's code it is resumed halfway from its state."""
    device, examples = Device(_context(bench), **options), task.examples
    built = task.network(device)

    def outputs() -> np.ndarray:
        unseen_too = np.r_[-1, examples.annotators[1:]]
        return built.outputs(task.tokens, examples.texts, unseen_too, task.recipe.batch)

    with device.in_use():
        before, training = outputs(), Training(built, task.recipe, device, _context(bench))
        vectors = built.encoder.encode(task.tokens, task.recipe.batch).cpu().numpy()
        training.train_epoch(examples)
        slopes = [each.grad.flatten() for each in built.parameters() if each.grad is not None]
        gradients = torch.cat(slopes).cpu().numpy()
        if device.is_gpu:
            torch.save(training.state(), file := io.BytesIO())
            file.seek(0)
            training = Training(built, task.recipe, device, _context(bench))
            training.restore(torch.load(file, "cpu", weights_only=True))
        training.run(examples, examples, None)
        changes = outputs() - before
    # Random encoders give all texts much the same vector, which would hide a fault.
    centred = vectors - vectors.mean(axis=0)
    return {"vectors": centred, "gradients": gradients, "changes_by_training": changes}


def _our_epochs(task: Task, bench: Bench) -> tuple[list[float], list[list[np.ndarray]]]:
    """The seconds and the batches of two epochs. The first also plans for each new shape."""
    device = Device(context := _context(bench), as_gpu=True)
    training = Training(task.network(device), task.recipe, device, context)
    with device.in_use():
        seconds = [bench.seconds(partial(training.train_epoch, task.examples)) for _ in range(2)]
    return seconds, [training.batches(task.examples, epoch) for epoch in range(2)]


def _plain_epochs(task: Task, bench: Bench, batches: list[list[np.ndarray]]) -> list[float]:
    """The same batches and head in float32, padded to the longest text, with default Adam."""
    recipe, device = task.recipe, Device(_context(bench))
    model, head = (each.to(bench.device).train() for each in (task.model, task.head))
    weights = [*model.parameters(), *head.parameters()]
    optimiser = getattr(torch.optim, recipe.optimiser)(weights, recipe.encoder_rate)

    def train(epoch: list[np.ndarray]) -> None:
        for batch in epoch:
            rows = [torch.tensor(task.tokens[text]) for text in batch]
            mask = (ids := pad_sequence(rows, batch_first=True).to(bench.device)) > 0
            states = model(input_ids=ids, attention_mask=mask, use_cache=False).last_hidden_state
            if recipe.pooling == "mean":
                vectors = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
            else:
                place = mask.sum(dim=1) - 1 if recipe.pooling == "last" else 0
                vectors = states[torch.arange(len(batch), device=bench.device), place]
            optimiser.zero_grad()
            head.loss(vectors, task.examples.cells(batch, np.arange(len(batch)), device)).backward()
            optimiser.step()

    with device.in_use():
        return [bench.seconds(partial(train, epoch)) for epoch in batches]
