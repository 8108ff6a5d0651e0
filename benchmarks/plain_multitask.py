"""Multitask as a plain PyTorch loop: the peer of our own, and its reference in the tests."""

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from perspectivist.arrays import IntArray
from perspectivist.data.ratings import Ratings


class Multitask(nn.Module):
    """Tokenises and pads each batch, and loops over the annotators' heads."""

    def __init__(
        self, name: str, train: Ratings, rate: float, steps: int, device: str = "cpu"
    ) -> None:
        super().__init__()
        self.padding: bool | str = True
        self.tokenizer, self.encoder = (
            AutoTokenizer.from_pretrained(name),
            AutoModel.from_pretrained(name),
        )
        classes, width = (
            (train.values - train.values.min()).astype(int),
            self.encoder.config.hidden_size,
        )
        self.heads = nn.ModuleList(
            nn.Linear(width, classes.max() + 1) for _ in train.annotators.names
        )
        labels = np.full((train.texts.count, train.annotators.count), -100)
        labels[train.texts.codes, train.annotators.codes] = classes
        self.labels, self.texts = (
            torch.tensor(labels, device=device),
            np.array(train.pairs.wordings()),
        )
        self.to(device).train()
        self.optimiser = torch.optim.AdamW(self.parameters(), rate)
        self.schedule = get_linear_schedule_with_warmup(self.optimiser, 0, steps)

    def logits(self, batch: IntArray) -> Tensor:
        """Of shape (texts, annotators, classes)."""
        texts = self.texts[batch].tolist()
        inputs = self.tokenizer(texts, padding=self.padding, truncation=True, return_tensors="pt")
        vectors = self.encoder(**inputs.to(self.labels.device)).last_hidden_state[:, 0]
        return torch.stack([head(vectors) for head in self.heads], dim=1)

    def step(self, batch: IntArray) -> None:
        self.optimiser.zero_grad()
        logits = self.logits(batch).transpose(1, 2)
        loss = nn.functional.cross_entropy(logits, self.labels[batch], reduction="sum")
        (loss / len(batch)).backward()
        self.optimiser.step()
        self.schedule.step()
