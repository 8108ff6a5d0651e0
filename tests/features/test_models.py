"""`fit`, `predict` and `run` with features."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import perspectivist
from perspectivist.algorithms.chorus.outside import regression
from perspectivist.algorithms.chorus.outside.design import (
    Scaling,
    as_numbers,
    detail_columns,
    features_in,
)
from perspectivist.errors import InputError
from tests.features.simulated import project

pytestmark = pytest.mark.filterwarnings("ignore:.*lies outside")

EVERY, RATED, FEATURES = project()
NEW = EVERY.drop(RATED.index)


@pytest.fixture(scope="module")
def model():
    return perspectivist.fit(RATED, features=FEATURES.assign(tone=["kind", "rude"] * 60))


@pytest.fixture(scope="module")
def features():
    return FEATURES.assign(tone=["kind", "rude"] * 60)


def rmse(found):
    return np.sqrt(np.mean((found["prediction"] - found["rating"]) ** 2))


def test_left_out_predictions_are_those_of_refitted_ridge_regressions():
    rng = np.random.default_rng(0)
    design, roots = rng.normal(size=(12, 3)).astype(np.float32), rng.uniform(0.5, 1, 12)
    targets, rows = rng.normal(size=(12, 2)), np.arange(12)
    fit = regression.Problem(design, rows, targets, roots, [rows])._fit(np.ones(3), 2.0)

    def ridge(kept):
        return Ridge(2.0, fit_intercept=False).fit(design[kept], targets[kept], roots[kept] ** 2)

    np.testing.assert_allclose(fit.coefficients[0], ridge(rows).coef_.T, atol=1e-5)
    refitted = [ridge(rows != row).predict(design[[row]])[0] for row in rows]
    np.testing.assert_allclose(fit.held_out, refitted, atol=1e-5)


def test_probabilities_are_summed_up_by_their_mean_and_a_sample_of_them_is_a_detail():
    table = pd.DataFrame(
        {"Q: p1": [1, 0], "Q: p2": [0, 0.5], "Q: p3": [0, 0.5], "Q: said": [1, 3], "size": [7, 9]}
    )
    found = features_in(table)
    assert as_numbers(table, found)[:, ~detail_columns(found)].tolist() == [[0, 7], [0.75, 9]]


def test_each_annotator_has_their_own_use_of_the_features(model, features):
    # The noise and the rounding alone come to 0.49, and `humour` would add 0.6 in quadrature.
    assert rmse(model.predict(NEW, features=features)) < 0.6
    joke = pd.DataFrame({"item": ["joke"], "quality": 0, "humour": 1.5, "tone": "kind"})
    asked = pd.DataFrame({"item": "joke", "annotator": ["ann", "someone new", "dan"]})
    ann, typical, dan = model.predict(asked, features=joke)["prediction"]
    assert ann - 0.4 > typical > dan + 0.4


def test_a_few_good_features_are_found_among_many_useless_ones():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(120, 60))).add_prefix("x")
    many = FEATURES.join(noise)
    assert rmse(perspectivist.fit(RATED, features=many).predict(NEW, features=many)) < 0.65


@pytest.mark.parametrize("size", [np.random.default_rng(1).normal(size=120), 1])
def test_useless_features_are_dropped_with_a_warning(size):
    useless = FEATURES[["item"]].assign(size=size)
    with pytest.warns(UserWarning, match="chorus does without them"):
        model = perspectivist.fit(RATED, features=useless)
    plain = perspectivist.fit(RATED)
    pd.testing.assert_frame_equal(model.predict(NEW, features=useless), plain.predict(NEW))
    pd.testing.assert_frame_equal(model.predict(NEW), plain.predict(NEW))
    with pytest.raises(InputError, match="fitted without features"):
        plain.predict(NEW, features=useless)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*range(40), 1e9], (0, 39)),
        ([1, 2, 3, 4, 5] * 8 + [-999], (1, 5)),
        ([0.1, 0.9] * 20 + [85], (0.1, 0.9)),
        ([0] * 90 + [10, 20, 30, 40, 9999], (0, 40)),
        ([9, 10] * 20 + [0], (0, 10)),
        ([0, 1, 2, 3, 4] * 20 + [80, 90, 99], (0, 99)),
    ],
)
def test_an_outlier_is_no_part_of_a_features_range(values, expected):
    scaling = Scaling.of(np.array([*values, np.nan])[:, None])
    assert (scaling.low[0], scaling.high[0]) == expected


def test_one_outlier_does_not_disable_a_feature():
    wild = FEATURES.assign(quality=FEATURES["quality"].mask(FEATURES.index == 3, 1e6))
    assert rmse(perspectivist.fit(RATED, features=wild).predict(NEW, features=wild)) < 0.65


def test_nothing_is_extrapolated(model, features):
    def with_first(quality):
        return features.assign(quality=features["quality"].mask(features.index == 80, quality))

    at_the_end = model.predict(NEW, features=with_first(FEATURES["quality"][:80].max()))
    with pytest.warns(UserWarning, match="For 2 of 40 new texts, a feature lies outside"):
        pd.testing.assert_frame_equal(model.predict(NEW, features=with_first(99)), at_the_end)


def test_probabilities_of_another_kind_of_texts_are_predicted_with_a_warning():
    chance = 0.2 + FEATURES["quality"] / 20 + np.where(FEATURES.index < 80, 0, 0.6)
    judge = FEATURES[["item"]].assign(chance=chance)
    with pytest.warns(UserWarning, match="For 40 of 40 new texts"):
        found = perspectivist.fit(RATED, features=judge).predict(NEW, features=judge)
    assert found["prediction"].min() > RATED["rating"].mean()


def test_one_judge_of_a_long_file_is_read_as_in_the_fit_whatever_its_case():
    long = FEATURES.melt("item", var_name="judge", value_name="score")
    model = perspectivist.fit(RATED, features=long.assign(score=long["score"][:120]))
    expected = model.predict(NEW, features=long)
    retyped = long[:120].assign(judge="QUALITY").rename(columns={"score": "Score"})
    pd.testing.assert_frame_equal(model.predict(NEW, features=retyped), expected)


@pytest.mark.filterwarnings("ignore:.*own answers")
def test_the_humans_rows_among_the_features_reach_no_prediction():
    judge = FEATURES[["item"]].assign(annotator="gpt", rating=FEATURES["quality"])
    model = perspectivist.fit(RATED, features=judge)
    with pytest.warns(UserWarning, match="the ratings of 4 annotators"):
        found = model.predict(NEW, features=pd.concat([EVERY, judge]))
    pd.testing.assert_frame_equal(found, model.predict(NEW, features=judge))


def test_a_saved_model_needs_features_for_new_texts_only(model, features, cli, tmp_path):
    model.save(tmp_path / "model")
    NEW.to_csv(tmp_path / "pairs.csv", index=False)
    features[:-1].to_csv(tmp_path / "judge.csv", index=False)
    command = "predict", tmp_path / "model", tmp_path / "pairs.csv", "--out", tmp_path / "out.csv"
    refused = cli(*command)
    assert refused.status == 2
    assert "needs them for 40 new texts" in " ".join(refused.err.split())
    assert (
        "no features for 1 of 40 new texts"
        in cli(*command, "--features", tmp_path / "judge.csv").out
    )
    expected = model.predict(NEW, features=features)["prediction"]
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["prediction"][:-3], expected[:-3])
    assert len(perspectivist.load_model(tmp_path / "model").complete()) == 80 * 4
    assert rmse(model.predict(RATED)) < 0.55


def test_features_that_do_not_fit_the_model_are_refused_or_counted(model, features):
    for changed, cause in [
        (features.drop(columns="humour"), "lacks: 'humour'"),
        (features.assign(humour="high"), "takes numbers for the feature 'humour'"),
        (features[:80], "about none of the 40 new texts"),
        (features.assign(quality=100 * features["quality"]), "Give it on the same scale"),
        (features.assign(item=np.roll(features["item"], 7)), "ids of 80 texts, with quite other"),
    ]:
        with pytest.raises(InputError, match=cause):
            model.predict(EVERY, features=changed)
    with pytest.warns(UserWarning, match="never saw for 40 texts"):
        model.predict(NEW, features=features.assign(tone="odd"))
    with pytest.warns(UserWarning, match="knows 1 text with other features"):
        model.predict(RATED[:1], features=features.assign(quality=-2, humour=-2))
    with pytest.warns(UserWarning, match="knows 80 texts with other features"):
        model.predict(RATED, features=features.assign(quality=0.0))


def test_new_ids_with_one_wording_keep_their_own_features(model):
    asked = pd.DataFrame({"item": ["x", "y"], "text": "The same words."})
    features = asked.assign(quality=[-1.5, 1.5], humour=0, tone="kind")
    shares = model.distribution(asked, features=features)
    means = (shares["rating"] * shares["probability"]).groupby(shares["item"]).sum()
    assert means["y"] > means["x"] + 1.5


class FollowsQuality:
    def fit(self, train, context):
        context.details["features"] = ",".join(train.pairs.text_features())

    def predict(self, pairs):
        return 3 + pairs.text_features()["quality"].to_numpy()[pairs.texts.codes].clip(-2, 2)


@pytest.mark.thorough
@pytest.mark.usefixtures("_no_page")
def test_a_run_gives_features_to_plug_ins_and_redoes_only_the_trials_that_read_them(tmp_path):
    EVERY.to_csv(tmp_path / "ratings.csv", index=False)
    study = {"algorithms": ["bias", "chorus", FollowsQuality], "split": "new-texts"}

    def run(**options):
        return perspectivist.run(out=tmp_path / "run", **study, **options)

    first = run(ratings=tmp_path / "ratings.csv", features=FEATURES)
    ids, rows = first.trials.set_index("algorithm")["trial_id"], first.predictions
    errors = {name: rmse(each) for name, each in rows.groupby("algorithm")}
    assert errors["chorus"] < 0.6 < errors["follows-quality"] < errors["bias"]

    FEATURES.assign(humour=FEATURES["humour"].round()).to_csv(tmp_path / "judge.csv", index=False)
    (tmp_path / "study.yaml").write_text("sources: [ratings.csv]\nfeatures: judge.csv\n")
    again = run(study=tmp_path / "study.yaml").trials.set_index("algorithm")["trial_id"]
    assert (again == ids).to_dict() == {"bias": True, "chorus": False, "follows-quality": False}
    config = json.loads((tmp_path / "run/manifest.json").read_text())["config"]
    assert config["features"].endswith("judge.csv")


def test_the_features_file_is_never_overwritten(cli, tmp_path):
    RATED.to_csv(tmp_path / "ratings.csv", index=False)
    FEATURES.to_csv(file := tmp_path / "judge.csv", index=False)
    outcome = cli(
        "labels", tmp_path / "ratings.csv", "--features", file, "--out", file, "--overwrite"
    )
    assert outcome.status == 2
    assert "files that are read" in " ".join(outcome.err.split())


@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore:.*no features for")
def test_llm_rubric_is_taken_as_it_is_and_predicts_new_dialogues(data_dir):
    judge = data_dir / "llm-rubric/judge.tsv"
    rows = pd.read_csv(data_dir / "llm-rubric/humans.tsv", sep="\t").query("Q0 > 0")
    is_tested = rows["text_id"].str[-1].isin([*"0123"])
    errors = []
    for features in (None, judge):
        model = perspectivist.fit(rows[~is_tested], rating="Q0", features=features)
        found = model.predict(rows[is_tested], features=features)
        errors.append(rmse(found.assign(rating=found["Q0"])))
    assert errors[1] < 0.98 * errors[0]
