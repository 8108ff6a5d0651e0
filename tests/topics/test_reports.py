"""What the reports of `run` and `withhold` say of each kind of study."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.analyses.run import Errors
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import TEST, TRAIN
from perspectivist.data.scale import Scale
from perspectivist.data.simulate import simulate_panel
from perspectivist.reporting import questions
from perspectivist.reporting.blocks import Plot, Points, Table, Text
from perspectivist.study.report import Report
from perspectivist.study.result import manifest_of, summary_of
from perspectivist.topics import spreads
from perspectivist.topics.budget import Budget
from perspectivist.topics.floors import NoiseFloors
from perspectivist.topics.models import scores
from tests.panels import small_panel
from tests.stand_ins import Raising


@pytest.fixture(autouse=True)
def _no_page(monkeypatch):
    monkeypatch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)


@pytest.fixture(autouse=True)
def _no_budget(monkeypatch):
    """It fits models of its own, which would take much of these tests' time."""
    topics = tuple(topic for topic in Errors.topics if not isinstance(topic, Budget))
    monkeypatch.setattr(Errors, "topics", topics)


def words(blocks):
    said = []
    for block in blocks:
        if isinstance(block, Text):
            said.append(block.words)
        elif isinstance(block, Points):
            said += block.points
        elif isinstance(block, Table | Plot):
            said.append(block.caption)
    return "\n".join(said)


def parts(run):
    """The words of the terminal, the notes, the page's sections and the methods."""
    report = Report(run)
    return {
        "brief": words([*report.answers(), *report.terminal_tables()]),
        "notes": "\n".join(report.notes()),
        "page": words(block for each in report.sections() for block in each.blocks),
        "methods": words(report.methods()),
    }


def named(ratings, name, **origin):
    return replace(ratings, origin=ratings.origin.model_copy(update={"name": name, **origin}))


def leaning(ratings):
    """Every other annotator rates two steps higher."""
    return replace(ratings, values=(ratings.values + 2 * (ratings.annotators.codes % 2)).clip(1, 5))


def tiny(seed=0, texts=30):
    return simulate_panel(texts=texts, annotators=6, per_text=4, seed=seed)


def test_a_run_without_a_finished_trial_concludes_nothing(tmp_path):
    run = perspectivist.run(tiny(), out=tmp_path, algorithms=[Raising])
    said = parts(run)
    assert said["brief"].startswith(
        "No trial is done, so there is nothing to conclude about models."
    )
    assert not any(word in part for word in ("NMSE", "Which model") for part in said.values())


def test_a_users_cross_fitted_run(tmp_path):
    # The commonest rating is not the median, which is the label of `global-mean`.
    ratings = replace(
        small_panel(), values=np.where(small_panel().values == 4, 5, small_panel().values)
    )
    run = perspectivist.run(ratings, out=tmp_path, algorithms="example-mean,bias,chorus")
    said = parts(run)
    assert np.median(ratings.values) < 5
    assert f"one label for all of them gets {np.mean(ratings.values == 5):.1%}," in said["brief"]
    assert "which gives everyone a text's average" in said["brief"]
    assert said["brief"].index("How good are the labels?") < said["brief"].index("Which model")
    assert "Cross-entropy, Manhattan and Wasserstein are left out" in said["page"]
    assert "The scores to beat: one label for every rating." in said["page"]
    assert "Disagreement is measured on other texts than the error." in said["page"]
    assert "so some slope is inevitable" in said["page"]
    assert (
        "Every pair on the same ratings, with 95% intervals over annotators and texts"
        in said["page"]
    )
    assert "Each algorithm alone, with 95% intervals" in said["page"]


def test_a_replication_on_public_datasets(tmp_path):
    datasets = [named(small_panel(n), f"set-{n}", in_catalogue=True) for n in range(2)]
    said = parts(perspectivist.run(datasets, out=tmp_path, algorithms="mean,bias"))
    assert said["brief"].index("Which model") < said["brief"].index("How good are the labels?")
    assert "Mean test error over 2 datasets" in said["brief"]
    assert "How much higher the NMSE is" in said["brief"]
    assert "How far are a text's predicted shares" in said["brief"]
    assert "averaged over the datasets, with 95% intervals from resampling them" in said["page"]
    assert "Each family's error: the mean of its algorithms." in said["page"]
    assert "NRMSE by dataset and family" in said["page"]
    assert "inevitable" not in said["page"]


def test_many_datasets_are_counted_and_get_grids(tmp_path, monkeypatch):
    monkeypatch.setattr(scores, "_MOST_ROWS", 5)
    monkeypatch.setattr(spreads, "_MOST_PANELS", 2)
    datasets = [named(tiny(n), f"set-{n}") for n in range(6)]
    said = parts(perspectivist.run(datasets, out=tmp_path, algorithms="example-mean"))
    assert "6 questions, with 720 ratings in all, on a scale from 1 to 5." in said["brief"]
    assert "“example-mean” on the test ratings." in said["brief"]
    assert "Macro-F1 by dataset and algorithm" in said["page"]
    assert "NRMSE by dataset and algorithm" in said["page"]
    assert "The first 2 datasets are shown." in said["page"]


class OnlyWords:
    """Takes categories, and fails on an ordered scale."""

    takes_categories = True

    def fit(self, train, context):
        self.points = 0 if train.scale.has_order else len(train.scale.names)

    def distribution(self, pairs):
        return pd.DataFrame(np.full((len(pairs), self.points), 1 / self.points))


class OnlyNumbers:
    def fit(self, train, context):
        pass

    def predict(self, pairs):
        return np.full(len(pairs), 3)


def test_algorithms_that_share_no_dataset_are_not_ranked(tmp_path):
    categories = replace(tiny(), values=tiny().values - 1, scale=Categories.of("abcde"))
    datasets = [tiny(), named(categories, "words")]
    said = parts(perspectivist.run(datasets, out=tmp_path, algorithms=[OnlyWords, OnlyNumbers]))
    assert "Which model predicts best?" not in said["brief"]
    assert "On categories it is half the Brier score." in said["brief"]
    assert "Each algorithm's test error" not in said["page"]
    assert "leave out datasets that some algorithm lacks" in said["notes"]


def test_one_dataset_with_results_among_several_gets_no_grid(tmp_path):
    categories = replace(tiny(), values=tiny().values - 1, scale=Categories.of("abcde"))
    run = perspectivist.run(
        [tiny(), named(categories, "words")], out=tmp_path, algorithms=[OnlyNumbers]
    )
    assert "Test error, and the best one's lead" in parts(run)["page"]
    assert "NRMSE by dataset" not in parts(run)["page"]


def test_a_given_split_with_few_people_and_many_hidden_attributes(tmp_path):
    ratings = simulate_panel(texts=60, annotators=10, per_text=5)
    known = {f"trait {n}": [*"abcdefghij"] for n in range(6)} | {"side": [*"ew"] * 5}
    ratings = replace(
        ratings,
        parts=np.where(ratings.texts.codes % 3, TRAIN, TEST),
        attributes=pd.DataFrame(known, ratings.annotators.names),
    )
    said = parts(perspectivist.run(ratings, out=tmp_path, algorithms="example-mean,bias"))
    assert "which has only the average of all ratings for a text that is new" in said["brief"]
    assert "Some attributes are missing or hidden" in said["notes"]
    assert "For --split crossfit, read the training ratings alone" in said["notes"]
    assert "unpenalised logistic regression" in said["methods"]
    assert "Holm-adjusted for the two hypotheses" not in said["methods"]


def test_one_rating_a_text_on_a_continuous_scale(tmp_path):
    ratings = simulate_panel(texts=90, annotators=6, per_text=1)
    ratings = replace(ratings, values=np.random.default_rng(0).random(90), scale=Scale(0, 1))
    said = parts(perspectivist.run(ratings, out=tmp_path, algorithms="global-mean,user-mean"))
    assert "There is nothing to tell" in said["brief"]
    assert "could be chance" in said["brief"]
    assert not any(each in said["brief"] for each in ("root mean squared", "one label", "Who is"))
    assert "The density of the ratings" in said["page"]
    assert "The scores to beat" not in said["page"]


def test_trials_without_intervals_get_no_word_of_them(tmp_path):
    run = perspectivist.run(tiny(), out=tmp_path, algorithms="global-mean")
    trial = manifest_of(run).trials[0].model_copy(update={"intervals": {}})
    manifest = manifest_of(run).model_copy(update={"trials": (trial,)})
    (table,) = scores.brief_scores(manifest, summary_of(run), every_metric=False)
    assert "intervals" not in table.caption
    assert table.frame["NMSE"].item() == f"{trial.metrics['nmse']:.4f}"


def test_repeats_are_told_for_the_questions_with_most(tmp_path):
    rows = tiny().to_pandas().assign(time=1, a=2, b="no", c=1, d=1)
    rows.loc[::2, [*"abcd"]] = 4, "yes", 5, 5
    again = rows[:8].assign(time=2, a=3, b="no", c=[1] * 4 + [None] * 4, d=1)
    ratings = perspectivist.read_all(pd.concat([rows, again]), rating=[*"abcd"], time="time")
    run = perspectivist.run(ratings, out=tmp_path / "all", algorithms="global-mean")
    said = words(NoiseFloors().answer(run))
    assert "differed from themselves by 1 (root mean square)" in said
    assert "changed their answer 50% of the time" in said
    assert said.endswith("noise_floors.parquet has all 4 questions with repeats.")
    run = perspectivist.run(ratings[0], out=tmp_path / "one", algorithms="global-mean")
    assert words(NoiseFloors().answer(run)).endswith("(root mean square).")


@pytest.mark.parametrize(
    ("scale", "said"),
    [
        (Scale(1, 5), "on a scale from 1 to 5"),
        (Scale(0, 2, ((0, "low"), (1, "mid"), (2, "high"))), "on the scale “low” < “mid” < “high”"),
        (Scale(0, 1, ((1, "yes"),)), "choosing “yes”"),
        (Categories.of("abc"), "choosing “a”, “b” or “c”"),
        (Categories.of("abcdefghijklmn"), "“j”, “k” or 3 others"),
    ],
)
def test_the_answers_that_could_be_given(scale, said):
    assert questions._choices(scale).endswith(said)


def test_of_many_categories_the_rarest_are_drawn_as_one():
    counts = pd.DataFrame({"all": range(14)}, [*"abcdefghijklmn"])
    assert spreads._commonest(counts)["all"][-2:].to_dict() == {"d": 3, "(3 others)": 3}


def withheld(ratings, out, algorithms="bias"):
    perspectivist.withhold(ratings, out=out, kept=[0], algorithms=algorithms)
    return parts(perspectivist.open_run(out))


def test_withholding_among_many_people_and_among_few(tmp_path):
    many = withheld(leaning(small_panel()), tmp_path / "many")
    assert "With 0 ratings under their own id, a person's error is up" in many["brief"]
    assert "Only the first answer says how many ratings to buy" in many["brief"]
    assert "With fewer than 20 annotators" not in many["brief"]
    assert "How much a person's error rises under bias" in many["page"]
    assert "We cut a random fifth of the annotators" in many["methods"]
    assert (
        "With fewer than 20 annotators"
        in withheld(leaning(tiny(texts=90)), tmp_path / "few")["brief"]
    )


def test_withholding_with_nothing_to_tell_or_no_finished_trial(tmp_path):
    said = withheld(simulate_panel(texts=90, annotators=6, per_text=1), tmp_path / "once")
    assert "There is nothing to tell: no two annotators rated the same text" in said["brief"]
    assert ("deleted" in said["brief"], said["page"]) == (False, "")
    with pytest.raises(perspectivist.InputError, match="lacks trials that are done"):
        withheld(tiny(), tmp_path / "failed", [Raising])
    said = parts(perspectivist.open_run(tmp_path / "failed"))
    assert (said["brief"], said["page"]) == (
        "No trial is done, so there is nothing to conclude about models.",
        "",
    )


class NotOnEveryone(OnlyNumbers):
    """Fails on the six annotators of `tiny`, and so only where nothing is withheld."""

    def fit(self, train, context):
        if train.annotators.count == 6:
            raise RuntimeError


def test_withholding_without_the_trial_to_compare_with(tmp_path):
    given = replace(tiny(), parts=np.where(tiny().texts.codes % 3, TRAIN, TEST))
    said = withheld(given, tmp_path, [NotOnEveryone])
    assert "The split that came with the ratings is not used" in said["notes"]
    assert (said["brief"], said["page"]) == (
        "Too few trials are done for any point of a curve.",
        "",
    )


@pytest.mark.thorough
@pytest.mark.parametrize("split", ["crossfit", "paper"])
def test_positions_in_a_row_are_not_pooled_with_another_files_people(split, tmp_path):
    people = small_panel(texts=300)
    places = named(leaning(small_panel(1)), "places", positional=True, family="places")
    alone, beside = (
        perspectivist.run(
            datasets, out=tmp_path / str(len(datasets)), algorithms="bias", split=split
        )
        for datasets in ([people], [people, places])
    )
    assert alone.summary["regression"]["disagreement"]
    assert beside.summary["regression"] == alone.summary["regression"]
