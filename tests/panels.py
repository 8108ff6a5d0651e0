"""Small tables of ratings to test with."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.registry import choose
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import from_columns
from perspectivist.data.scale import Scale
from perspectivist.data.simulate import simulate_panel
from perspectivist.data.splits import Splitter


def ratings_of(rows, scale=(1, 5), **origin):
    """Ratings from (text, annotator, rating) rows."""
    texts, annotators, values = zip(*rows, strict=True)
    origin = Origin(**{"name": "panel", "family": "panel"} | origin)
    return from_columns(list(texts), list(annotators), values, Scale(*scale), origin)


def rows_of(ratings):
    return list(ratings.to_pandas()[["text", "annotator", "rating"]].itertuples(False, None))


def small_panel(seed=0, texts=120):
    return simulate_panel(texts=texts, annotators=30, per_text=6, seed=seed)


def paper_split(ratings, seed):
    return Splitter.named("paper").split(ratings, seed)


def panel_file(path, seed=0, shuffle=None):
    table = small_panel(seed).to_pandas()
    path.parent.mkdir(parents=True, exist_ok=True)
    (table if shuffle is None else table.sample(frac=1, random_state=shuffle)).to_csv(
        path, index=False
    )
    return path


def fitted(name, train, seed=0, **options):
    """A fitted model, and the context that it reported to."""
    (choice,) = choose([name], {name: options} if options else {})
    model, context = choice.build(), Context(np.random.default_rng(seed))
    model.fit(train, context)
    return model, context


def results(run):
    """Everything in a run that must not depend on how it was computed."""
    by = ["dataset", "algorithm", "seed", "text_id", "annotator"]
    return run.predictions.sort_values(by, ignore_index=True), run.annotator_errors, run.summary


def assert_same_results(first, second):
    *tables, summary = results(first)
    *others, other_summary = results(second)
    for table, other in zip(tables, others, strict=True):
        pd.testing.assert_frame_equal(table, other, check_exact=True)
    assert summary == other_summary


@st.composite
def panels(draw):
    """Ratings of any density, each pair once, with enough of them to split."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rated = rng.random((draw(st.integers(8, 40)), draw(st.integers(3, 15)))) < draw(st.floats(0, 1))
    rated[:8, :3] = True
    return ratings_of((f"t{i}", f"a{j}", rng.integers(1, 6)) for i, j in np.argwhere(rated))
