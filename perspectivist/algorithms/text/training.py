"""Building a text model's network, training it with checkpoints, and running it on pairs."""

from collections.abc import Callable, Sequence
from pickle import UnpicklingError
from typing import Any

import numpy as np
import torch
from torch import Tensor

from perspectivist.algorithms.protocol import NO_VALIDATION, Context
from perspectivist.algorithms.text.algorithm import Recipe
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.embeddings import Embeddings, encode
from perspectivist.algorithms.text.encoder import Encoder
from perspectivist.algorithms.text.network import HEADS, Examples, Network
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.data.splits import validation_split
from perspectivist.io.files import replacing
from perspectivist.seeds import generator


class Training:
    """Trains a network, and leaves it as it was after the epoch with the least validation loss.

    Each epoch draws from a generator of its own, so a resumed fit ends like an undisturbed one.
    """

    def __init__(self, network: Network, recipe: Recipe, device: Device, context: Context) -> None:
        self._network, self._recipe = network, recipe
        self._device, self._context = device, context
        self._seed = int(context.rng.integers(2**62))
        groups = [{"params": [*network.head.parameters()], "lr": recipe.head_rate}]
        if network.encoder:
            groups.append({"params": [*network.encoder.parameters()], "lr": recipe.encoder_rate})
        self._rates = recipe.head_rate, recipe.encoder_rate
        optimiser: Callable[..., torch.optim.Optimizer] = getattr(torch.optim, recipe.optimiser)
        self._optimiser = optimiser(groups, weight_decay=recipe.decay, fused=True)
        # An epoch on fixed vectors takes less time than saving it.
        folder = context.checkpoints if network.encoder else None
        self._checkpoint = folder and folder / "epoch.pt"

    def run(self, fitted: Examples, validation: Examples) -> None:
        epochs, (done, best) = self._recipe.epochs, self._resume()
        if not len(validation.texts):
            self._context.warnings.append(f"{NO_VALIDATION}: took the last epoch.")
        for epoch in range(done, epochs):
            self.train_epoch(fitted, epoch)
            loss = self._validate(validation) if len(validation.texts) else np.nan
            if loss < best["loss"]:
                weights = self._network.state_dict()
                copies = {name: each.to("cpu", copy=True) for name, each in weights.items()}
                best = {"loss": loss, "epoch": epoch + 1, "weights": copies}
            if epoch + 1 < epochs:
                self._save(epoch + 1, best)
        if len(validation.texts):
            if "weights" not in best:
                raise ArithmeticError("Training diverged. Lower the learning rate.")
            self._network.load_state_dict(best["weights"])
            self._context.details.update(epoch=best["epoch"], validation_loss=best["loss"])
        self._network.zero_grad()
        self._network.eval()

    def batches(self, fitted: Examples, epoch: int) -> list[IntArray]:
        """An epoch's batches. Unshuffled, they repeat one random order, not the alphabet's."""
        order = generator(self._seed, "order", epoch if self._recipe.shuffles else 0)
        return list(fitted.batches(self._recipe.batch, order))

    def train_epoch(self, fitted: Examples, epoch: int) -> None:
        batches = self.batches(fitted, epoch)
        torch.manual_seed(int(generator(self._seed, "dropout", epoch).integers(2**62)))
        self._network.train()
        for number, batch in enumerate(batches):
            self.step(fitted, batch, (epoch + number / len(batches)) / self._recipe.epochs)

    def step(self, fitted: Examples, batch: IntArray, done: float) -> None:
        """Take one step of the optimiser. `done` is the share of the training that is over."""
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=False):
            group["lr"] = rate * (1 - done if self._recipe.rate_falls else 1)
        self._loss(fitted, batch)
        self._optimiser.step()
        self._context.progress(done)

    def _validate(self, validation: Examples) -> float:
        self._network.eval()
        batches = validation.batches(self._recipe.batch, generator(self._seed, "validation"))
        with torch.no_grad():
            return float(torch.stack([self._loss(validation, each) for each in batches]).mean())

    def _loss(self, examples: Examples, batch: IntArray) -> Tensor:
        """A batch's loss, summed over chunks that fit in memory. Backpropagates in training."""
        network, device = self._network, self._device

        def add_up(parts: list[IntArray]) -> Tensor:
            self._optimiser.zero_grad()
            total = torch.zeros((), device=device.name)
            for part in parts:
                with device.autocast():
                    cells = examples.cells(batch, part, device.name)
                    loss = network.head.loss(network.vectors(batch[part]), cells)
                if network.training:
                    torch.autograd.backward(loss)
                total += loss.detach()
            return total

        return device.in_chunks(network.lengths(batch), add_up)

    def _save(self, done: int, best: dict[str, Any]) -> None:
        if self._checkpoint:
            state = self._network.state_dict(), self._optimiser.state_dict()
            with replacing(self._checkpoint) as draft, draft.open("wb") as file:
                torch.save((done, best, *state), file)

    def _resume(self) -> tuple[int, dict[str, Any]]:
        if self._checkpoint and self._checkpoint.exists():
            try:
                done, best, weights, moments = torch.load(
                    self._checkpoint, "cpu", weights_only=True
                )
            except (RuntimeError, EOFError, UnpicklingError, OSError):
                self._context.warnings.append(
                    "The checkpoint was damaged, so training began again."
                )
            else:
                self._network.load_state_dict(weights)
                self._optimiser.load_state_dict(moments)
                self._context.details["resumed_after_epoch"] = done
                return done, best
        return 0, {"loss": np.inf}


_PAIRS_AT_ONCE = 256


class Fit:
    """Builds and trains a network on some ratings, and computes its outputs.

    Args:
        recipe: How the network is built and trained.
        train: The training ratings.
        levels: The classes; for an ordinal head, the lowest and the highest rating.
        context: The trial's context.
    """

    def __init__(
        self, recipe: Recipe, train: Ratings, levels: FloatArray, context: Context
    ) -> None:
        self._recipe, self._train, self._levels, self._context = recipe, train, levels, context
        self._device = device = Device(context)
        self._embeddings = Embeddings(recipe.encoder, recipe.pooling, device, context.cache)
        self._split = validation_split(train, context.rng)
        texts, seed = train.pairs.wordings(), int(context.rng.integers(2**62))
        with device.in_use():
            torch.manual_seed(seed)
            encoder = (
                None if recipe.frozen else Encoder(recipe.encoder, recipe.pooling, device.name)
            )
            inputs = encoder.tokenise(texts) if encoder else self._fixed(texts)
            width = encoder.width if encoder else len(inputs[0])
            # Again, since a frozen encoder is loaded only if the cache lacks a text.
            torch.manual_seed(seed)
            head = HEADS[recipe.head](train.annotators.count, width, len(levels))
            self.network = Network(head, encoder, inputs).to(device.name)
        context.details["parameters"] = sum(each.numel() for each in self.network.parameters())
        self.training = Training(self.network, recipe, device, context)

    def train(self) -> None:
        fitted, validation = self._split
        with self._device.in_use():
            self.training.run(self.examples(fitted), self.examples(validation))
        del self.training  # The optimiser's state is twice the network's size.

    def examples(self, ratings: Ratings) -> Examples:
        """Turn some of the training ratings into the arrays that the network learns from."""
        if self._recipe.head == "OrdinalHead":
            classes = ((ratings.values - self._levels[0]) / (np.ptp(self._levels) or 1)).astype(
                "f4"
            )
        else:
            classes = np.searchsorted(self._levels, ratings.values)
        texts = ratings.texts.positions_in(self._train.texts.names)
        annotators = ratings.annotators.positions_in(self._train.annotators.names)
        order = np.argsort(texts, kind="stable")
        return Examples(texts[order], annotators[order], classes[order])

    def outputs(self, pairs: Pairs) -> FloatArray:
        """The head's outputs for one or more pairs, of shape (pairs, outputs)."""
        device, encoder = self._device, self.network.encoder
        annotators = pairs.annotators.positions_in(self._train.annotators.names)
        rows = torch.from_numpy(np.stack([pairs.texts.codes, annotators])).to(device.name)
        with device.in_use(), torch.no_grad():
            if encoder:
                tokens = encoder.tokenise(pairs.wordings())
                vectors = encode(encoder, tokens, device, self._recipe.batch)
            else:
                vectors = self._fixed(pairs.wordings())
            outputs = [
                self.network.head(vectors[texts], torch.arange(len(texts), device=device.name), who)
                for texts, who in torch.split(rows, _PAIRS_AT_ONCE, dim=1)
            ]
        return torch.cat(outputs).cpu().numpy().astype(np.float64)

    def _fixed(self, texts: Sequence[str]) -> torch.Tensor:
        return torch.from_numpy(self._embeddings(texts)).to(self._device.name)
