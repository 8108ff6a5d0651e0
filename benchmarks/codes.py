"""How often reading doubts a true scale, and how often it finds a skip code or unordered codes.

All panels are simulated: `python -m benchmarks.codes [PANELS]`.
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd

import perspectivist
from perspectivist.data.categories import Categories

SCALES = [(0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (0, 10), (1, 4), (1, 5), (1, 6), (1, 7), (-1, 1)]
SKIPS = [((1, 5), 0), ((1, 5), 6), ((1, 7), 0), ((1, 4), 0), ((0, 1), -1), ((1, 7), 8)]
ODD_RATERS = ("none", "constant", "random", "reversed", "collapses", "harsh", "all slip")


def panel(rng: np.random.Generator, low: int, high: int) -> pd.DataFrame:
    """Ratings of 40 to 600 texts, of any skew and noise, by 3 to 40 people who each lean a bit."""
    texts, people = rng.choice([40, 150, 600]), rng.choice([3, 6, 12, 40])
    each = min(people, rng.choice([2, 3, 5, 8]))
    text = np.repeat(np.arange(texts), each)
    who = rng.random((texts, people)).argsort(axis=1)[:, :each].ravel()
    place = rng.normal(rng.uniform(0.2, 0.8), rng.uniform(0.12, 0.35), texts)[text]
    place += rng.normal(0, 0.06, people)[who] + rng.normal(0, rng.uniform(0.05, 0.25), len(text))
    value = np.clip(np.floor(low + place * (high - low + 1)), low, high).astype(int)
    return pd.DataFrame({"item": text, "annotator": who, "label": value})


def with_odd_rater(
    rng: np.random.Generator, rows: pd.DataFrame, kind: str, low: int, high: int
) -> pd.DataFrame:
    """The panel with one rater of this kind, or with everyone slipping one time in twenty."""
    own, value, end = rows["annotator"] == 0, rows["label"], rng.choice([low, high])
    anything = rng.integers(low, high + 1, len(rows))
    changed = {
        "none": value,
        "constant": value.mask(own, end),
        "random": value.mask(own, anything),
        "reversed": value.mask(own, low + high - value),
        "collapses": value.mask(own & (rows["item"] > 0.7 * rows["item"].max()), end),
        "harsh": value.mask(own, (value - max(1, (high - low) // 4)).clip(low)),
        "all slip": value.mask(rng.random(len(rows)) < 0.05, anything),
    }
    return rows.assign(label=changed[kind])


def with_skips(
    rng: np.random.Generator, rows: pd.DataFrame, code: int, by_all: bool
) -> pd.DataFrame:
    """The panel with one rater skipping a quarter of their texts, or everyone one in twenty."""
    rate = 0.05 if by_all else 0.25 * (rows["annotator"] == 0)
    return rows.assign(label=rows["label"].mask(rng.random(len(rows)) < rate, code))


def coded(rng: np.random.Generator) -> pd.DataFrame:
    """Answers among 4 to 10 categories, of which 60% to 90% are right."""
    rows, count = panel(rng, 0, 1), rng.integers(4, 11)
    truth = rng.integers(count, size=rows["item"].max() + 1)[rows["item"]]
    is_right = rng.random(len(rows)) < rng.uniform(0.6, 0.9)
    return rows.assign(label=np.where(is_right, truth, rng.integers(count, size=len(rows))))


def outcome(rows: pd.DataFrame) -> str:
    """What reading made of them."""
    try:
        scale = perspectivist.read(rows).scale
    except perspectivist.InputError as error:
        return "stopped" if "skip" in str(error) else "refused otherwise"
    return "categories" if isinstance(scale, Categories) else "ordered"


def main(panels: int) -> None:
    """Print the outcomes for each kind of panel."""
    rng = np.random.default_rng(0)
    for kind in ODD_RATERS:
        scales = [SCALES[n % len(SCALES)] for n in range(panels)]
        drawn = [with_odd_rater(rng, panel(rng, *ends), kind, *ends) for ends in scales]
        # If nobody chose a point between the ends, an older rule about gaps may stop it.
        whole = [rows for rows in drawn if np.diff(np.unique(rows["label"])).max(initial=0) == 1]
        print(f"true scale, {kind}:", dict(Counter(map(outcome, whole))))
    for by_all in (False, True):
        found: Counter[tuple[str, str]] = Counter()
        for n in range(panels):
            ends, code = SKIPS[n % len(SKIPS)]
            rows = with_skips(rng, panel(rng, *ends), code, by_all)
            if uses := (rows["label"] == code).sum():
                found["20 or more" if uses >= 20 else "fewer", outcome(rows)] += 1
        print(f"skips by {'everyone' if by_all else 'one rater'}:", dict(sorted(found.items())))
    print("unordered codes:", dict(Counter(outcome(coded(rng)) for _ in range(panels))))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 220)
