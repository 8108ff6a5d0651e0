"""The one training loop of the models that read the text."""

from collections.abc import Callable
from pickle import UnpicklingError
from typing import Any

import numpy as np
import torch
from torch import Tensor

from perspectivist.algorithms.protocol import NO_VALIDATION, Context
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.network import Examples, Network
from perspectivist.algorithms.text.recipe import Recipe
from perspectivist.arrays import IntArray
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
        """Unshuffled batches keep the first epoch's order: the texts' own is alphabetical."""
        order = generator(self._seed, "order", epoch if self._recipe.shuffles else 0)
        return list(fitted.batches(self._recipe.batch, order))

    def train_epoch(self, fitted: Examples, epoch: int) -> None:
        batches = self.batches(fitted, epoch)
        torch.manual_seed(int(generator(self._seed, "dropout", epoch).integers(2**62)))
        self._network.train()
        for number, batch in enumerate(batches):
            self.step(fitted, batch, (epoch + number / len(batches)) / self._recipe.epochs)

    def step(self, fitted: Examples, batch: IntArray, done: float) -> None:
        """One step of the optimiser, when this share of the training is done."""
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
        """A batch's loss; in training, its gradients too. Its parts' add up to the whole."""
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

        return device.in_parts(network.lengths(batch), add_up)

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
