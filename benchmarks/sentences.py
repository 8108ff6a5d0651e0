"""A sentence encoder by its own recipe, beside the plain mean of its tokens."""

import time
from pathlib import Path

import numpy as np
import typer

import perspectivist
from perspectivist.algorithms.chorus.wording.meaning import MOST_CHARACTERS, Encoding
from perspectivist.algorithms.chorus.wording.ngrams import ends
from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.embeddings import Embeddings, OwnRecipe


def main(data: Path, encoders: list[str], texts: int = 200, threads: int = 1) -> None:
    """Print each encoder's texts a second both ways, and how their similarities correlate."""
    wordings = perspectivist.load("md-agreement", data_dir=data).pairs.wordings()
    sample = [ends(each, MOST_CHARACTERS) for each in wordings[:: len(wordings) // texts][:texts]]
    context = Context(np.random.default_rng(0), threads=threads)
    for name in encoders:
        encoding, speeds, similarities = Encoding.of(name, context), [], []
        for pooling in (OwnRecipe(encoding.prefix), "mean"):
            embed = Embeddings(name, encoding.revision, pooling, Device(context), None, batch=16)
            embed(["This loads it."])
            started = time.process_time()
            vectors = embed(sample)
            speeds.append(len(sample) / (time.process_time() - started))
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            similarities.append((vectors @ vectors.T)[np.triu_indices(len(sample), 1)])
        print(
            f"{name}: {speeds[0]:.0f} texts a CPU second, against {speeds[1]:.0f} for the mean "
            f"({speeds[0] / speeds[1]:.2f}×); r = {np.corrcoef(similarities)[0, 1]:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
