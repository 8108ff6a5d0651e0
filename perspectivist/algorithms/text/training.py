"""Training a network, and keeping its best epoch."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.network import Examples, Network
from perspectivist.algorithms.text.recipes import Recipe
from perspectivist.arrays import IntArray
from perspectivist.stats.seeds import generator

if TYPE_CHECKING:
    from perspectivist.algorithms.protocol import Context
    from perspectivist.algorithms.text.checkpoint import Checkpoint, State

# A state holds the weights, the best epoch's weights and Adam's two moments.
_BYTES_PER_WEIGHT, _COPIES_IN_A_STATE = 4, 4


class Training:
    """Trains a network, and leaves it as it was after the epoch with the least validation loss.

    Each epoch has random draws of its own, and a state holds the CPU's generator. On a CPU, a
    resumed fit therefore ends like an undisturbed one.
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
        self._best: dict[str, Any] = {"loss": np.inf}
        self._epoch = self._step = 0

    def run(self, fitted: Examples, validation: Examples, checkpoint: Checkpoint | None) -> None:
        network, details = self._network, self._context.details
        if checkpoint and (state := checkpoint.load()):
            self.restore(state)
            details["resumed_after_epoch"] = self._epoch
            del state
        was_finished = self._epoch == self._recipe.epochs
        while self._epoch < self._recipe.epochs:
            self.train_epoch(fitted, checkpoint)
            loss = self.validate(validation) if len(validation.texts) else np.nan
            if loss < self._best["loss"]:
                weights = network.state_dict()
                copies = {name: each.to("cpu", copy=True) for name, each in weights.items()}
                self._best = {"loss": loss, "epoch": self._epoch, "weights": copies}
        if len(validation.texts):
            if "epoch" not in self._best:
                raise ArithmeticError("Training diverged. Lower the learning rate.")
            details.update(epoch=self._best["epoch"], validation_loss=self._best["loss"])
        if chosen := self._best.pop("weights", None):
            network.load_state_dict(chosen)
        network.zero_grad()
        network.eval()
        self._optimiser.state.clear()
        if checkpoint and not was_finished:
            checkpoint.finish(self.state, _BYTES_PER_WEIGHT * network.size)

    def batches(self, fitted: Examples, epoch: int) -> list[IntArray]:
        """An epoch's batches. Unshuffled, they repeat one random order, not the alphabet's."""
        order = generator(self._seed, "order", epoch if self._recipe.shuffles else 0)
        return list(fitted.batches(self._recipe.batch, order))

    def train_epoch(self, fitted: Examples, checkpoint: Checkpoint | None = None) -> None:
        """Take the steps that remain of the current epoch."""
        epoch, batches = self._epoch, self.batches(fitted, self._epoch)
        size = _COPIES_IN_A_STATE * _BYTES_PER_WEIGHT * self._network.size
        if not self._step:
            torch.manual_seed(int(generator(self._seed, "dropout", epoch).integers(2**62)))
        self._network.train()
        for batch in batches[self._step :]:
            done = (epoch + self._step / len(batches)) / self._recipe.epochs
            if checkpoint:
                checkpoint.offer(self.state, size, done)
            self.step(fitted, batch, done)
            self._step += 1
        self._epoch, self._step = epoch + 1, 0

    def step(self, fitted: Examples, batch: IntArray, done: float) -> None:
        """Take one step of the optimiser. `done` is the share of the training that is over."""
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=False):
            group["lr"] = rate * (1 - done if self._recipe.rate_falls else 1)
        self._loss(fitted, batch)
        self._optimiser.step()
        self._context.progress(done)

    def validate(self, validation: Examples) -> float:
        """The mean loss of the batches."""
        self._network.eval()
        batches = validation.batches(self._recipe.batch, generator(self._seed, "validation"))
        with torch.no_grad():
            return float(torch.stack([self._loss(validation, each) for each in batches]).mean())

    def state(self) -> State:
        """All that `restore` needs to go on from here. Its tensors are not copies."""
        return {
            "place": (self._epoch, self._step),
            "best": self._best,
            "weights": self._network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "draws": torch.get_rng_state(),
        }

    def restore(self, state: State) -> None:
        (self._epoch, self._step), self._best = state["place"], state["best"]
        self._network.load_state_dict(state["weights"])
        self._optimiser.load_state_dict(state["optimiser"])
        torch.set_rng_state(state["draws"])

    def _loss(self, examples: Examples, batch: IntArray) -> Tensor:
        """A batch's loss, summed over chunks that fit in memory. Backpropagates in training."""
        network, device = self._network, self._device

        def add_up(parts: list[IntArray]) -> Tensor:
            self._optimiser.zero_grad()
            total = torch.zeros((), device=device.name)
            for part in parts:
                with device.autocast():
                    cells = examples.cells(batch, part, device)
                    loss = network.head.loss(network.vectors(batch[part]), cells)
                if network.training:
                    torch.autograd.backward(loss)
                total += loss.detach()
            return total

        return device.in_chunks(network.lengths(batch), add_up)
