"""The learning curve for new annotators."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import perspectivist
from perspectivist.data.newcomers import Newcomers, are_of_new_texts
from perspectivist.errors import InputError
from perspectivist.evaluation.known import Known
from perspectivist.measures.learning import learning_curve
from perspectivist.reporting.numbers import with_interval
from perspectivist.stats.estimate import Estimate
from perspectivist.topics.learning import _spec
from tests.panels import ratings_of

KNOWN = [0, 5, 10, 20]


def panel(people=110, texts=200, each=50, spread=0.9, seed=0):
    """Everyone adds an offset of their own to the text's value."""
    rng = np.random.default_rng(seed)
    values, offsets = rng.normal(3, 0.7, texts), rng.normal(0, spread, people)
    rows = [
        (
            f"text number {text}",
            f"p{who}",
            np.clip(round(values[text] + offsets[who] + rng.normal(0, 0.5)), 1, 5),
        )
        for who in range(people)
        for text in rng.choice(texts, each, replace=False)
    ]
    return pd.DataFrame(rows, columns=["text", "annotator", "rating"])


def pairs_of(ratings):
    return set(ratings.to_pandas()[["text", "annotator"]].itertuples(False, None))


@pytest.mark.parametrize(("people", "texts", "each"), [(110, 200, 50), (4, 60, 60), (30, 3000, 40)])
def test_only_the_newcomers_known_ratings_differ_between_points(people, texts, each):
    split = Newcomers(20).split(ratings_of(panel(people, texts, each).to_numpy()), 0)
    tested, earlier = pairs_of(split.test()), None
    newcomers, test_texts = {who for _, who in tested}, {text for text, _ in tested}
    assert len(newcomers) == max(1, people // 5)
    for count in KNOWN:
        (fold,) = Known(count).folds(split, 0)
        train = pairs_of(fold.train)
        assert pairs_of(split.ratings.take(fold.tested)) == tested
        assert [sum(who == newcomer for _, who in train) for newcomer in newcomers] == [
            count
        ] * len(newcomers)
        if earlier:
            assert earlier < train
            assert all(who in newcomers and text not in test_texts for text, who in train - earlier)
        earlier = train
    new = {text for text, _ in pairs_of(split.ratings.take(are_of_new_texts(split)))}
    assert new == test_texts - {text for text, _ in train}
    assert 0 < len(new) < len(test_texts)
    assert len(split.ratings) + sum(split.ratings.origin.dropped.values()) == people * each


@pytest.fixture(scope="module")
def curve_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("curve") / "run"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
        return perspectivist.run(panel(), out=out, known=KNOWN, algorithms="example-mean,bias")


def test_a_model_of_people_gains_and_a_model_of_texts_does_not(curve_run):
    curves = (
        curve_run.learning_curve.query("metric == 'nmse'")
        .set_index(["algorithm", "texts"])
        .sort_index()
    )
    for texts in ("seen", "new"):
        assert curves.loc[("bias", texts), "is_gain"].tolist() == [False, True, True, True]
        assert curves.loc[("bias", texts), "ratings"].nunique() == 1
    assert curves.loc[("example-mean", "seen"), "change"].tolist() == [0, 0, 0, 0]
    assert curves["clustered_by"].unique().tolist() == ["annotator and text"]
    assert (curve_run.path / "learning_curve.csv").exists()


def test_the_points_are_the_metrics_of_the_stored_predictions(curve_run):
    rows = curve_run.predictions.merge(curve_run.trials[["trial_id", "known"]]).query(
        "algorithm == 'bias'"
    )
    trained = curve_run.ratings.query("split == 'train'")["text_id"]
    rows = rows[~rows["text_id"].isin(trained) & (rows["known"] == 5)]
    by_text = (rows["rating"] - rows["predicted_rating"]).groupby(rows["text_id"].astype(str))
    points = curve_run.learning_curve.query("algorithm == 'bias' and texts == 'new' and known == 5")
    assert points.set_index("metric")["value"].to_dict() == pytest.approx(
        {
            "nmse": (((rows["rating"] - rows["prediction"]) / 4) ** 2).mean(),
            "error_rate": by_text.agg(lambda gaps: (gaps != 0).mean()).mean(),
            "absolute_distance": by_text.agg(lambda gaps: gaps.abs().mean()).mean() / 5,
        }
    )
    assert curve_run.metrics.query("metric == 'nmse'")["known"].tolist() == KNOWN * 2


def test_with_one_newcomer_a_change_has_the_paired_t_interval():
    rng = np.random.default_rng(0)
    losses = pd.DataFrame({0: rng.random(30), 5: rng.random(30) - 0.3})
    pairs = pd.DataFrame({"seed": 0, "text_id": range(30), "document": range(30), "annotator": "a"})
    expected = stats.ttest_rel(losses[5], losses[0]).confidence_interval()
    assert learning_curve(pairs, losses, by_text=True)[1].change[1:] == pytest.approx(expected)
    # The same ratings under a second seed are no more evidence.
    twice = pd.concat([pairs, pairs.assign(seed=1)]), pd.concat([losses, losses])
    assert learning_curve(*twice, by_text=True)[1].change[1:] == pytest.approx(expected)


def test_texts_about_one_document_count_as_one():
    of_documents = np.random.default_rng(0).random(10)
    losses = pd.DataFrame({0: np.zeros(30), 5: of_documents.repeat(3)})
    pairs = pd.DataFrame(
        {"seed": 0, "text_id": range(30), "document": np.arange(30) // 3, "annotator": "a"}
    )
    expected = stats.ttest_1samp(of_documents, 0).confidence_interval()
    assert learning_curve(pairs, losses, by_text=True)[1].change[1:] == pytest.approx(expected)


def test_a_gain_that_does_not_last_is_not_claimed():
    noise = np.random.default_rng(0).normal(0, 0.01, 30)
    losses = pd.DataFrame(
        {0: np.ones(30), 5: 0.5 + noise, 10: 1 + noise - noise.mean(), 20: 0.5 + noise}
    )
    pairs = pd.DataFrame({"seed": 0, "text_id": range(30), "document": range(30), "annotator": "a"})
    assert [point.is_gain for point in learning_curve(pairs, losses, by_text=False)] == [
        False,
        False,
        False,
        True,
    ]


class Contrary:
    """Predicts the opposite of what it knows of a person, and fails if told to."""

    class Config(perspectivist.records.Record):
        fails_with: int = -1

    def __init__(self, config):
        self.config = config

    def fit(self, train, context):
        if train.annotators.sizes().min() == self.config.fails_with:
            raise ValueError("too few")
        self.means = train.to_pandas().groupby("annotator")["rating"].mean()

    def predict(self, pairs):
        return 6 - pairs.to_pandas()["annotator"].map(self.means).fillna(3)


@pytest.fixture
def command(cli, tmp_path):
    def command(table, *flags):
        table.to_csv(tmp_path / "panel.csv", index=False)
        outcome = cli("run", tmp_path / "panel.csv", "--out", tmp_path / "run", "--serial", *flags)
        return outcome.status, " ".join((outcome.out + outcome.err).split())

    return command


def test_the_command_says_who_gains_and_who_does_not(command, tmp_path):
    algorithms = f"user-mean,example-mean,{__name__}:Contrary"
    status, said = command(panel(), "--known", "10, 0,5", "--algorithms", algorithms)
    assert status == 0
    assert "And on texts that nobody has rated?" in said
    for verdict in ("The gain is clear from 5 on.", "No gain is clear.", "makes this model worse."):
        assert verdict in said
    assert "fewer than 20 new annotators" not in said
    assert "set aside 10 ratings of each" in (tmp_path / "run/report.html").read_text()


@pytest.mark.usefixtures("_no_page")
def test_an_outside_model_gets_a_curve_of_its_own(tmp_path):
    out, table = tmp_path / "run", panel(10, 60, 40)
    perspectivist.run(table, out=out, known=[0, 5, 10], algorithms="user-mean")
    answers = []
    for folder in map(Path, perspectivist.tasks(out, out=tmp_path / "tasks")["folder"]):
        known, asked = (pd.read_json(folder / f"{n}.jsonl", lines=True) for n in ("known", "asked"))
        means = known.groupby("annotator")["rating"].mean()
        answers.append(
            asked.assign(prediction=asked["annotator"].map(means).fillna(known["rating"].mean()))
        )
    with pytest.raises(InputError, match="'known' that has each of 0, 5, 10"):
        perspectivist.score(out, pd.concat(answers[1:]), name="mine")
    curves = perspectivist.score(out, pd.concat(answers), name="mine").learning_curve
    mine, ours = (
        rows["value"].tolist() for _, rows in curves.query("metric == 'nmse'").groupby("algorithm")
    )
    assert len(mine) == 6
    assert mine == pytest.approx(ours)
    for known, algorithms in (([0, 10], {"mine", "user-mean"}), ([0, 7, 10], {"user-mean"})):
        again = perspectivist.run(
            table, out=out, known=known, algorithms="user-mean"
        ).learning_curve
        assert ({*again["algorithm"]}, {*again["known"]}) == (algorithms, {*known})


def test_few_people_and_no_shared_text(command):
    table = panel(6, 50, 30).assign(text=lambda rows: rows["text"] + " for " + rows["annotator"])
    _, said = command(
        table, "--known", "0,5", "--algorithms", "user-mean", "--split", "new-annotators"
    )
    assert "hold only for these people" in said
    assert "texts that others have rated" not in said


def test_a_continuous_scale_has_a_curve_of_nmse(command):
    table = panel(6, 50, 50)
    table["rating"] += np.random.default_rng(0).random(len(table))
    assert (
        "the NMSE is"
        in command(table, "--known", "0,5", "--algorithms", "user-mean", "--seeds", 2)[1]
    )


def test_a_model_that_lacks_a_seed_gets_no_curve_beside_those_of_other_people(command, tmp_path):
    table, out, flags = panel(6, 50, 50), tmp_path / "run", ("--known", "0,5")
    command(table, *flags, "--algorithms", "user-mean")
    pairs = perspectivist.open_run(out).predictions[["text_id", "annotator"]].drop_duplicates()
    asked = pd.concat(pairs.assign(known=known) for known in (0, 5))
    perspectivist.score(out, asked.assign(prediction=3), name="mine")
    _, said = command(table, *flags, "--algorithms", "user-mean", "--seeds", 2)
    assert {*perspectivist.open_run(out).learning_curve["algorithm"]} == {"user-mean"}
    assert "No curve, for lack of a point or a seed: “mine” on panel." in said


def test_a_curve_with_a_failed_point_is_left_out(command):
    flags = "--algorithms", f"{__name__}:Contrary", "--set", "contrary.fails_with=5"
    status, said = command(panel(6, 50, 50), "--known", "0,5", *flags)
    assert status == 1
    assert "No model has finished every point" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"known": "0,many"}, "several like 0,5,20"),
        ({"known": [-1, 5]}, "several like 0,5,20"),
        ({"known": [0, 50]}, "Lower --known"),
        ({"known": [0, 5], "split": "crossfit"}, "cannot use the crossfit split"),
        ({"known": [0, 5], "metric": "macro_f1"}, "has no macro_f1"),
        ({"known": [0, 5], "split_column": "part"}, "would train on its test ratings"),
    ],
)
def test_a_curve_that_cannot_be_drawn_is_refused(tmp_path, options, message):
    table = panel(6, 50, 30)
    if "split_column" in options:
        table["part"] = np.where(table["text"].str.endswith("1"), "test", "train")
    with pytest.raises(InputError, match=message):
        perspectivist.run(table, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_bound_that_is_just_below_zero_is_shown_so():
    change = Estimate(-0.01, -0.02, -0.000494)
    assert with_interval(change, _spec(change)).endswith("-0.0200 to -0.0005)")
