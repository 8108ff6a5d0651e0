"""A language model's answers on categories, as they really come back."""

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.reporting.leads import choice_of_model
from perspectivist.study.result import manifest_of, summary_of

pytestmark = pytest.mark.usefixtures("_no_page")
ANIMALS = np.array(["cat", "dog", "eel"])


@pytest.fixture
def ratings():
    rng = np.random.default_rng(0)
    rows = [
        (f"text {text}", f"p{who}", ANIMALS[who % 3 if rng.random() < 0.7 else rng.integers(3)])
        for text in range(100)
        for who in range(24)
    ]
    return pd.DataFrame(rows, columns=["text", "annotator", "rating"])


@pytest.fixture
def run(ratings, tmp_path):
    twin = {"twin": {"algorithm": "user-mean"}}
    study = {"algorithms": "user-mean", "variants": twin, "split": "new-texts", "seeds": 2}
    return perspectivist.run(ratings, out=tmp_path / "run", **study)


def asked(run):
    return run.ratings.query("split == 'test'")[["seed", "text_id", "annotator"]]


def test_a_poor_model_does_not_make_one_of_two_equals_the_choice(run):
    scored = perspectivist.score(run, asked(run).assign(prediction="Dog."), name="llm")
    assert {*scored.predictions.query("algorithm == 'llm'")["predicted_label"]} == {"dog"}
    title = choice_of_model(summary_of(scored)).title
    assert title in ("Prefer “user-mean” to “llm”", "Prefer “twin” to “llm”")
    assert any("gives only labels" in warning for warning in manifest_of(scored).warnings())


def test_what_is_missing_or_unreadable_is_counted(run):
    answers = asked(run).assign(prediction="dog")
    with pytest.raises(InputError, match=r"480 pairs missing: .* under seed 1;"):
        perspectivist.score(run, answers.query("seed == 0"), name="llm")
    answers.loc[answers["annotator"] == "p0", "prediction"] = "I cannot tell"
    with pytest.raises(InputError, match="20 of 480 answers"):
        perspectivist.score(run, answers, name="llm")


def test_categories_are_no_submission_and_are_not_to_be_numbered(ratings, tmp_path):
    model = perspectivist.fit(ratings, algorithm="user-mean")
    blind = ratings.assign(id=ratings["text"]).drop(columns="rating")
    blind.to_csv(tmp_path / "blind.csv", index=False)
    with pytest.raises(InputError, match=r"not categories\. Use a table"):
        model.write_submission(tmp_path / "blind.csv", tmp_path / "entry")
