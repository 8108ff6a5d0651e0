"""NCF as a plain PyTorch loop: the peer of our own, and its reference in the tests."""

from itertools import pairwise, product

import numpy as np
import torch
from torch import Tensor, nn

from perspectivist.algorithms.ncf.algorithm import NCFConfig
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings


class NeuMF(nn.Module):
    """A product of embeddings beside an MLP on wider ones."""

    def __init__(self, annotators: int, texts: int, f: int) -> None:
        super().__init__()
        self.tables = nn.ModuleList(
            nn.Embedding(*shape) for shape in product((annotators, texts), (f, 4 * f))
        )
        self.hidden = nn.ModuleList(
            nn.Linear(*shape) for shape in pairwise((8 * f, 4 * f, 2 * f, f))
        )
        self.output = nn.Linear(2 * f, 1)
        for table in self.tables:
            nn.init.normal_(table.weight, std=0.01)
        for layer in self.hidden:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
        nn.init.uniform_(self.output.weight, -((1.5 / f) ** 0.5), (1.5 / f) ** 0.5)
        nn.init.zeros_(self.output.bias)

    def forward(self, annotators: Tensor, texts: Tensor) -> Tensor:
        p, wide_p, q, wide_q = self.tables
        hidden = torch.cat([wide_p(annotators), wide_q(texts)], dim=1)
        for layer in self.hidden:
            hidden = layer(hidden).relu()
        return self.output(torch.cat([p(annotators) * q(texts), hidden], dim=1))[:, 0]


def search(config: NCFConfig, fitted: Ratings, validation: Ratings, test: Ratings) -> FloatArray:
    """The test predictions of the run and epoch with the least validation error."""

    def ids(ratings: Ratings) -> Tensor:
        annotators = ratings.annotators.positions_in(fitted.annotators.names)
        return torch.tensor(np.stack([annotators, ratings.texts.positions_in(fitted.texts.names)]))

    @torch.no_grad()
    def predict(model: NeuMF, pairs: Tensor) -> FloatArray:
        return model(*pairs).round().clamp(0, fitted.values.max()).numpy()

    pairs, to_validate, to_test = map(ids, (fitted, validation, test))
    ratings, least, best = torch.tensor(fitted.values).float(), np.inf, np.empty(0)
    for width, rate in product(config.widths, config.rates):
        model = NeuMF(fitted.annotators.count, fitted.texts.count, width)
        optimiser = torch.optim.Adam(model.parameters(), rate)
        for _ in range(config.epochs):
            for batch in torch.randperm(len(ratings)).split(config.batch):
                optimiser.zero_grad()
                nn.functional.mse_loss(model(*pairs[:, batch]), ratings[batch]).backward()
                optimiser.step()
            if (error := np.mean((predict(model, to_validate) - validation.values) ** 2)) < least:
                least, best = error, predict(model, to_test)
    return best
