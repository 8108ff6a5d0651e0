"""A made-up panel of annotators, for trying the tool without any data."""

import numpy as np

from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings, from_columns
from perspectivist.data.scale import Scale
from perspectivist.stats.seeds import generator

_CUTS = (-1.2, -0.4, 0.4, 1.2)
_SHIFT = 2.0


def simulate_panel(
    *,
    texts: int = 2000,
    annotators: int = 100,
    per_text: int = 10,
    noise: float = 0.5,
    seed: int = 0,
) -> Ratings:
    """Simulate ratings from 1 to 5 by a panel in which three annotators in ten differ.

    A rating is the text's value, N(0, 1), plus noise, cut into five levels. A tenth of the panel
    is shifted up or down, a tenth reverses the value of texts about politics, and a tenth
    ignores the text.
    """
    rng = generator(seed, "simulation")
    text = np.repeat(np.arange(texts), per_text)
    annotator = rng.random((texts, annotators)).argsort(axis=1)[:, :per_text].ravel()
    shifted, reversing, random = (annotator % 10 == kind for kind in (7, 8, 9))
    political = text % 2 == 0

    seen = rng.normal(size=texts)[text]
    seen += shifted * np.where(annotator % 20 < 10, _SHIFT, -_SHIFT)
    seen[reversing & political] *= -1
    seen[random] = rng.normal(size=random.sum())
    values = 1 + np.digitize(seen + rng.normal(scale=noise, size=len(text)), _CUTS)

    wording = np.array(
        [f"Simulated text {i} about {'cooking' if i % 2 else 'politics'}" for i in range(texts)]
    )
    names = np.array([f"simulated-{j:03d}" for j in range(annotators)])
    origin = Origin(name="simulated-panel", family="simulated-panel", simulated=True)
    return from_columns(wording[text], names[annotator], values, Scale(1, 5), origin)
