"""Which known ratings are chosen as examples."""

import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

import perspectivist
from perspectivist.algorithms.chorus.wording.ngrams import count_ngrams
from perspectivist.analyses.tasks import examples, similarity
from perspectivist.analyses.tasks.examples import ExampleIndex
from perspectivist.analyses.tasks.similarity import by_ngrams
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import from_columns
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError
from tests.panels import ratings_of
from tests.tasks.test_tasks import FIXTURES, lines


def nearest_texts(ratings, is_asked, count):
    asked, known = ratings.pairs.take(is_asked), ratings.pairs.take(~is_asked)
    chosen = ExampleIndex.of(ratings.pairs, by_ngrams).nearest(asked, known, count)
    return [known.texts.names[known.texts.codes[rows]].tolist() for rows in chosen]


def test_the_nearest_of_ones_own_come_first():
    own = ["the cat sat down", "stock prices fell", "a cat sat", "the cat sat on a mat"]
    ratings = ratings_of([*((text, "ann", 1) for text in own), ("the cat sat on the mat", "bo", 1), ("the cat sat on a mat!", "ann", 1)])  # fmt: skip
    is_asked = ratings.to_pandas()["text"].str.endswith("!").to_numpy()
    assert nearest_texts(ratings, is_asked, 9)[0][::3] == [own[3], own[1]]


def test_blocks_and_dense_columns_give_the_plain_cosines_order(monkeypatch):
    monkeypatch.setattr(examples, "_COSINES_AT_ONCE", 20)
    monkeypatch.setattr(similarity, "_TEXTS_AT_ONCE", 7)
    monkeypatch.setattr(similarity, "_DENSE_NGRAMS", 30)
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice([*"abcdefgh"], 5)) for _ in range(40)]
    texts = [" ".join(rng.choice(words, 6)) for _ in range(60)]
    ratings = ratings_of((text, who, 1) for text in texts for who in "xyz" if rng.random() < 0.7)
    is_asked, rows = rng.random(len(ratings)) < 0.3, ratings.to_pandas()

    counts = sparse.csr_matrix(count_ngrams(list(ratings.texts.names)))
    shared = counts[:, np.flatnonzero(np.bincount(counts.indices) > 1)]
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(shared.toarray())
    cosines, place = (weights @ weights.T).toarray(), ratings.texts.names.get_loc
    chosen = nearest_texts(ratings, is_asked, 5)
    for row, nearest in zip(rows[is_asked].itertuples(), chosen, strict=True):
        own = rows["text"][~is_asked & (rows["annotator"] == row.annotator)]
        best = np.sort(cosines[place(row.text), [*map(place, own)]])[::-1][:5]
        assert cosines[place(row.text), [*map(place, nearest)]] == pytest.approx(best, abs=2e-5)


def test_texts_without_a_wording_are_tied_and_not_the_same():
    items = ["a", "b", "c", "d"]
    origin = Origin(name="images", family="images")
    ratings = from_columns([""] * 4, ["ann"] * 4, [1, 2, 3, 4], Scale(1, 5), origin, items=items)
    assert nearest_texts(ratings, np.arange(4) == 1, 2) == [["a", "c"]]


def test_an_encoder_decides_what_is_near(tmp_path, monkeypatch):
    def by_number(texts):
        angles = np.array([sum(map(ord, text)) % 97 / 97 for text in texts])
        return np.c_[np.cos(angles), np.sin(angles)].astype(np.float32)

    monkeypatch.setattr(similarity, "encoder_of", lambda *_: by_number)
    with pytest.warns(UserWarning, match="One folder's"):
        written = perspectivist.tasks(
            FIXTURES / "run-format-4", out=tmp_path / "tasks", examples=1, encoder=tmp_path
        )
    known = lines(f"{written['folder'][0]}/known.jsonl")
    for row in lines(f"{written['folder'][0]}/asked.jsonl"):
        own = [it["text"] for it in known if it["annotator"] == row["annotator"]]
        asked, chosen = by_number([row["text"], row["examples"][0]["text"]])
        assert chosen @ asked == pytest.approx((by_number(own) @ asked).max(), abs=2e-5)


def test_a_classifier_is_no_encoder(tmp_path):
    config = {"model_type": "bert", "architectures": ["BertForSequenceClassification"]}
    (tmp_path / "config.json").write_text(json.dumps(config | {"id2label": {0: "no", 1: "yes"}}))
    with pytest.raises(InputError, match="is a classifier"):
        similarity.by_encoder(str(tmp_path))
