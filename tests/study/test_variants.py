"""Variants of one algorithm in a study, and their tuning on dev."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import perspectivist
from perspectivist.algorithms.variants import Variant
from perspectivist.data.annotations import without_test_part
from perspectivist.errors import InputError
from perspectivist.evaluation.candidates import best_of
from perspectivist.study.result import manifest_of
from perspectivist.topics.models.paper import paper_tables

CONSTANT = f"{Path(__file__).with_name('tuned_models.py')}:Constant"
LEVELS = [1, 2, 3, 4, 5]


def split_table(train=3, dev=2, test=4):
    """Each part has its own usual rating: 120 ratings of train, 40 of dev and 80 of test."""
    rng, rows = np.random.default_rng(0), []
    for part, texts, usual in (("train", 30, train), ("dev", 10, dev), ("test", 20, test)):
        for text in range(texts):
            for who in "abcd":
                rating = usual if rng.random() < 0.8 else rng.integers(1, 6)
                rows.append((f"a {part} text, number {text}", who, rating, part))
    return pd.DataFrame(rows, columns=["text", "annotator", "rating", "split"])


def tuned(levels=LEVELS, **fixed):
    return {"mine": {"algorithm": CONSTANT, "set": fixed, "tune": {"level": levels}}}


@pytest.fixture
def run(tmp_path, _no_page):
    def run(variants, table=None, out="run", **options):
        table = split_table() if table is None else table
        options = {"split": "given", "scale": "1:5"} | options
        return perspectivist.run(table, out=tmp_path / out, variants=variants, **options)

    return run


@pytest.fixture
def notes(tmp_path):
    return tmp_path / "notes"


def fits(notes):
    """The level, the training ratings and the dev ratings of each fit so far."""
    return [tuple(map(float, line.split())) for line in notes.read_text().splitlines()]


def test_two_settings_of_one_algorithm_are_in_one_run(run):
    done = run(
        {
            "low": {"algorithm": CONSTANT, "set": {"level": 2}},
            "high": {"algorithm": CONSTANT, "set": {"level": 4}},
        },
        algorithms="user-mean",
    )
    assert done.trials["algorithm"].tolist() == ["user-mean", "low", "high"]
    predicted = done.predictions.groupby("algorithm")["prediction"].mean()
    assert predicted[["low", "high"]].tolist() == [2, 4]
    families = done.annotator_errors.groupby("algorithm")["algorithm_family"].first()
    assert families["low"] == families["high"] == "constant"
    assert done.tuning.empty


@pytest.mark.parametrize("refit", [False, True])
@pytest.mark.parametrize("base", ["chorus", "bias"])
def test_a_variant_that_sets_nothing_is_its_algorithm(run, base, refit):
    done = run({"twin": {"algorithm": base}}, algorithms=base, refit_on_dev=refit)
    own, twin = (rows["prediction"].tolist() for _, rows in done.predictions.groupby("algorithm"))
    assert own == twin


def test_a_variant_is_redone_when_its_algorithm_changes(run):
    ids = [
        run({"m": {"algorithm": base}}).trials["trial_id"][0]
        for base in ("user-mean", "global-mean")
    ]
    assert ids[0] != ids[1]


def test_a_variants_options_override_its_algorithms_and_flags_override_both(run):
    variants = {"a": {"algorithm": CONSTANT, "set": {"level": 2}}, "b": {"algorithm": CONSTANT}}
    variants["c"] = variants["a"]
    done = run(variants, options={"constant.level": 5, "constant.steps": 7, "c.level": 1})
    assert [(each["level"], each["steps"]) for each in done.trials["options"]] == [
        (2, 7),
        (5, 7),
        (1, 7),
    ]


def test_dev_chooses_and_test_is_scored_once(run, notes):
    done = run(tuned(notes=str(notes)), seeds=2)
    # No candidate is given dev, and only the winner is fitted again, once for each seed.
    assert fits(notes) == [*((level, 120, 0) for level in LEVELS), (2, 120, 40), (2, 120, 40)]
    assert [options["level"] for options in done.trials["options"]] == [2, 2]
    assert len(done.predictions) == 2 * 80
    dev = split_table().query("split == 'dev'")["rating"]
    assert done.tuning["metric"].unique().tolist() == ["absolute_distance"]
    assert done.tuning["value"].tolist() == pytest.approx(
        [(dev - level).abs().mean() / 5 for level in LEVELS]
    )
    assert done.tuning["is_chosen"].tolist() == [False, True, False, False, False]
    assert [json.loads(options)["level"] for options in done.tuning["options"]] == LEVELS


def test_other_test_ratings_change_nothing_in_the_search(run):
    first = run(tuned(), out="first").tuning
    pd.testing.assert_frame_equal(first, run(tuned(), split_table(test=1), out="second").tuning)


def test_the_winner_may_then_learn_from_dev(run, notes):
    run(tuned([1, 2], notes=str(notes)), refit_on_dev=True)
    assert fits(notes) == [(1, 120, 0), (2, 120, 0), (2, 160, 0)]


def test_the_metric_that_is_asked_for_chooses(run):
    dev = split_table(dev=1).query("split == 'dev'")["rating"]
    levels = [1, float(dev.mean()) + 0.2]
    chosen = [
        run(tuned(levels), split_table(dev=1), metric=metric).trials["options"][0]["level"]
        for metric in ("accuracy", "nmse")
    ]
    assert chosen == levels


def test_ties_go_to_the_lower_nmse_and_then_to_the_first():
    scores = [{"error_rate": 0.2, "nmse": nmse} for nmse in (0.3, 0.1, 0.1)]
    assert best_of([{"error_rate": 0.3, "nmse": 0.0}, *scores], "error_rate") == 2


def test_a_wider_search_or_more_seeds_fit_only_what_is_new(run, notes):
    run(tuned([1, 3], notes=str(notes)))
    done = run(tuned([2, 1, 3], notes=str(notes)))
    assert [level for level, *_ in fits(notes)[3:]] == [2, 2]
    assert done.tuning["tuned"].tolist() == ["level=2.0", "level=1.0", "level=3.0"]
    assert done.tuning["candidate"].tolist() == [1, 2, 3]
    run(tuned([2, 1, 3], notes=str(notes)), seeds=2)
    run(tuned([2, 1, 3], notes=str(notes)), seeds=2)
    assert len(fits(notes)) == 6


def test_a_failed_candidate_is_named_and_cannot_change_a_scored_choice(run, notes):
    variants = tuned([1, 2], fails_at=2, notes=str(notes))
    done = run(variants)
    assert done.trials["options"][0]["level"] == 1
    assert done.tuning["reason"].tolist() == ["", "ValueError: unlucky"]
    assert "1 of its 2 candidates did not finish" in manifest_of(done).warnings()[0]
    run(variants, seeds=2)
    assert [level for level, *_ in fits(notes)] == [1, 2, 1, 1]


def test_without_a_candidate_the_trial_fails_with_the_cause(run):
    done = run(tuned([2], fails_at=2), algorithms="user-mean")
    trial = done.trials.iloc[1]
    assert (trial["status"], trial["reason"]) == (
        "failed",
        "No candidate finished. The first: ValueError: unlucky",
    )
    assert "level" not in trial["options"]
    assert not done.tuning["is_chosen"].any()


def test_dev_alone_is_scored_and_no_test_rating_is_stored(run):
    done = run({"two": {"algorithm": CONSTANT, "set": {"level": 2}}}, score_on="dev")
    dev = split_table().query("split == 'dev'")
    assert done.trials["nmse"][0] == pytest.approx((((dev["rating"] - 2) / 4) ** 2).mean())
    assert len(done.ratings) == 160
    assert not done.ratings["text"].astype(str).str.contains("test").any()


def test_a_choice_that_is_scored_on_its_own_dev_is_called_flattered(run):
    done = run(tuned(), score_on="dev")
    assert done.trials["options"][0]["level"] == 2
    assert any("its score is too good" in warning for warning in manifest_of(done).warnings())
    table = next(paper_tables(manifest_of(done), done.paper_table))
    assert "Tuned on these dev ratings, and so flattered: “mine”." in table.caption


def test_a_lead_that_was_tuned_on_the_scored_ratings_is_no_fair_test(run):
    tests = run(tuned(), score_on="dev", algorithms="global-mean").metric_comparisons
    lead = tests.query("algorithm == 'mine' and metric == 'absolute_distance'").iloc[0]
    assert lead["difference"] < 0
    assert not lead["is_fair"]


def test_train_and_dev_without_a_test_file_score_dev(cli, tmp_path):
    for part, rows in split_table().groupby("split"):
        rows.drop(columns="split").to_csv(tmp_path / f"{part}.csv", index=False)
    flags = "--algorithms", "user-mean", "--serial", "--out", tmp_path / "run"
    outcome = cli("run", tmp_path / "train.csv", "--dev", tmp_path / "dev.csv", *flags)
    assert outcome.status == 0
    assert "Every score is of the dev part" in " ".join(outcome.out.split())
    assert len(perspectivist.open_run(tmp_path / "run").predictions) == 40
    page = (tmp_path / "run/report.html").read_text()
    assert "were scored on its dev part" in page
    assert "Test error" not in page


def test_dev_is_scored_from_a_file_or_a_column_that_has_no_test_part(run):
    table, plain = split_table().query("split != 'test'"), {"m": {"algorithm": "user-mean"}}
    by_column = run(plain, table, out="column")
    train, dev = (table[table["split"] == part].drop(columns="split") for part in ("train", "dev"))
    dev.to_csv(file := by_column.path.parent / "dev.csv", index=False)
    by_file = run(plain, train, split=None, dev=file, score_on="dev")
    assert len(by_file.predictions) == 40
    assert by_file.trials["nmse"][0] == by_column.trials["nmse"][0]


def study_file(folder, variants, **options):
    split_table().to_csv(folder / "ratings.csv", index=False)
    sources = [{"path": "ratings.csv", "split-column": "split"}]
    content = {"sources": sources, "out": "run", "variants": variants} | options
    (folder / "study.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    return folder / "study.yaml"


def test_a_study_file_is_tuned_reported_and_narrowed_by_a_flag(cli, tmp_path):
    (tmp_path / "mine.py").write_text(Path(CONSTANT.rpartition(":")[0]).read_text())
    variants = {
        "mine": {"algorithm": "mine.py:Constant", "set": {"steps": 3}, "tune": {"level": LEVELS}}
    }
    study = study_file(tmp_path, variants | {"plain": {"algorithm": "bias"}})
    outcome = cli("run", "--study", study, "--serial")
    assert "Tuning first scores 5 candidates on dev." in outcome.out
    assert "level=2.0" in outcome.out
    page = (tmp_path / "run/report.html").read_text()
    assert "“mine” is constant (steps=3)" in page
    assert "we tuned “mine” (5 candidates)" in page
    assert cli("run", "--study", study, "--serial", "--algorithms", "plain").status == 0
    assert perspectivist.open_run(tmp_path / "run").trials["algorithm"].tolist() == ["plain"]


@pytest.mark.thorough
def test_a_killed_search_resumes(cli, tmp_path, notes):
    study = study_file(tmp_path, tuned(kills_at=4, notes=str(notes)))
    command = [sys.executable, "-m", "perspectivist", "run", "--study", study, "--serial"]
    assert (
        subprocess.run(command, env=os.environ | {"MAY_KILL": "1"}, capture_output=True).returncode
        == -9
    )
    assert "3 done already, 3 to run." in cli("run", "--study", study, "--serial").out
    assert [level for level, *_ in fits(notes)] == [1, 2, 3, 4, 4, 5, 2]


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        (
            {"algorithm": "kmf", "set": {"epocs": 2}},
            "v has no option 'epocs'. Did you mean 'epochs'",
        ),
        (
            {"algorithm": "kmf", "tune": {"epocs": [2]}},
            "v has no option 'epocs'. Did you mean 'epochs'",
        ),
        ({"algorithm": "kmf", "tune": {"epochs": [2, -1]}}, "epochs must be greater than 0"),
        (
            {"algorithm": "kmf", "tune": {"decay": {"low": -1, "high": 9e9}}},
            "decay must be greater than",
        ),
        (
            {"algorithm": "kmf", "tune": {"epochs": {"low": 1.2, "high": 1.8}}},
            "epochs must be a whole number",
        ),
        ({"algorithm": "kmf", "tune": {"decay": {"low": 1, "high": 1}}}, "low must be below high"),
        (
            {"algorithm": "kmf", "tune": {"decay": {"low": 0, "high": 1, "log": True}}},
            "low must be above 0",
        ),
        (
            {"algorithm": "kmf", "tune": {"decay": {"min": 0, "max": 1}}},
            "tune.decay.low is missing",
        ),
        ({"algorithm": "kmf", "tune": {"decay": 3}}, "tune.decay must be a list"),
        ({"algorithm": "kmf", "tune": {"decay": []}}, "tune.decay must"),
        (
            {"algorithm": "kmf", "tune": {"decay": [1]}, "set": {"decay": 1}},
            "under both set and tune",
        ),
        ({"algorithm": "kmf", "tune": dict.fromkeys("abcd", [*range(9)])}, "6,561 combinations"),  # noqa: RUF024
        ({"algorithm": "kmf", "candidates": 3}, "candidates needs options to tune"),
        ({"algorithm": "kmf", "tunes": {}}, "did you mean 'tune'"),
        ({"algorithm": "kfm"}, "Unknown algorithm 'kfm'"),
        ({"algorithm": "mean"}, "Name one of its algorithms: global-mean"),
        ({"set": {}}, "algorithm is missing"),
        ("kmf", "give its algorithm"),
    ],
)
def test_a_faulty_variant_is_refused_before_any_work(run, tmp_path, variant, message):
    with pytest.raises(InputError) as error:
        run({"v": variant})
    assert message in str(error.value)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("variants", "options", "message"),
    [
        ({"bias": {"algorithm": "kmf"}}, {}, "has the name of an algorithm"),
        ({"a,b": {"algorithm": "kmf"}}, {}, "at most 64 letters"),
        (["kmf"], {}, "give each variant a name"),
        (tuned(), {"options": {"mine.level": 1}}, "mine.level is both set and tuned"),
        (
            tuned(),
            {"table": split_table().query("split != 'dev'")},
            "on dev ratings, and .* has none",
        ),
        (
            tuned(),
            {"table": split_table().drop(columns="split"), "split": None},
            "none under the crossfit",
        ),
        (
            None,
            {"table": split_table().query("split != 'dev'"), "score_on": "dev"},
            "has no dev ratings",
        ),
        (
            None,
            {"table": split_table().drop(columns="split"), "split": "paper", "score_on": "dev"},
            "no dev part",
        ),
        (None, {"score_on": "dev", "refit_on_dev": True}, "scored on dev, so no model may"),
        (None, {"metric": "f1"}, "choose one of nmse"),
        (None, {"scale": "categories", "metric": "wasserstein"}, "has no wasserstein"),
    ],
)
def test_a_study_that_cannot_be_done_is_refused_before_any_work(
    run, tmp_path, variants, options, message
):
    with pytest.raises(InputError, match=message):
        run(variants, **options)
    assert not (tmp_path / "run").exists()


def test_ranges_are_filled_evenly_and_a_longer_search_begins_with_a_shorter():
    ranges = {
        "rate": {"low": "1e-4", "high": 1, "log": True},
        "depth": {"low": 1, "high": 4},
        "kind": ["a", "b"],
    }
    short, long = (
        Variant(algorithm="x", tune=ranges, candidates=n).points({"depth"}) for n in (None, 120)
    )
    assert short == long[:20]
    points = pd.DataFrame(long)
    assert points["depth"].value_counts().between(28, 32).tolist() == [True] * 4
    assert points["kind"].value_counts().between(58, 62).tolist() == [True] * 2
    assert np.histogram(np.log10(points["rate"]), 4, (-4, 0))[0] == pytest.approx([30] * 4, abs=2)


def test_lists_give_every_combination_and_few_whole_numbers_come_once():
    assert len(Variant(algorithm="x", tune=dict.fromkeys("abc", (1, 2, 3))).points(())) == 27
    points = Variant(algorithm="x", tune={"steps": {"low": 1, "high": 3}}).points({"steps"})
    assert sorted(point["steps"] for point in points) == [1, 2, 3]


def test_the_options_own_type_says_whether_a_range_has_fractions(run):
    ranges = dict.fromkeys(["level", "steps"], {"low": 1, "high": 3})  # noqa: RUF024
    done = run({"mine": {"algorithm": CONSTANT, "tune": ranges, "candidates": 4}})
    options = pd.DataFrame(map(json.loads, done.tuning["options"]))
    assert (options["level"] % 1 != 0).any()
    assert {*options["steps"]} <= {1, 2, 3}


@pytest.mark.usefixtures("_no_page")
def test_variants_from_python_join_a_study_files_algorithms(tmp_path):
    study = study_file(tmp_path, {"a": {"algorithm": "global-mean"}}, algorithms=["user-mean"])
    done = perspectivist.run(study=study, variants={"b": {"algorithm": "user-mean"}})
    assert done.trials["algorithm"].tolist() == ["user-mean", "a", "b"]


def test_a_shared_report_does_not_say_why_a_candidate_failed(run, tmp_path):
    done = run(tuned([1, 2], fails_at=2))
    perspectivist.report(done.path, share=tmp_path / "share")
    assert "the reason is in the full" in (tmp_path / "share/tables/candidates.csv").read_text()
    assert "ValueError" not in (tmp_path / "share/report.html").read_text()
    perspectivist.report(done.path)
    assert "unlucky" in (done.path / "tables/candidates.csv").read_text()


def with_times(test):
    """Some ratings are given again later, and some answers are abstentions."""
    rows = split_table(test=test)
    rows = pd.concat([rows, rows[::7]], ignore_index=True).astype({"rating": "str"})
    rows.loc[5::11, "rating"] = "unsure"
    return rows.assign(day=pd.date_range("2024-01-01", periods=len(rows), freq="h"))


def test_without_the_test_part_the_other_answers_keep_their_times():
    table, options = with_times(4), {"time": "day", "labels": "unsure=skip", "scale": "1:5"}
    kept = without_test_part(perspectivist.read(table, split_column="split", **options))
    alone = perspectivist.read(table.query("split != 'test'"), split_column="split", **options)
    assert kept.annotations.digest() == alone.annotations.digest()
    assert (
        len(kept.annotations.abstentions.every)
        == (table.query("split != 'test' and rating == 'unsure'").shape[0])
    )


def test_no_table_of_a_run_on_dev_depends_on_the_test_ratings(run):
    plain = {"m": {"algorithm": "user-mean"}}
    options = {"time": "day", "labels": "unsure=skip"}
    # The folder was scored on test before, and must keep none of those tables.
    assert run(plain, with_times(4), **options).annotator_profiles["ratings"].sum() > 160
    first = run(plain, with_times(4), score_on="dev", **options)
    second = run(plain, with_times(1), out="second", score_on="dev", **options)
    assert first.annotator_profiles["ratings"].sum() == len(first.ratings)
    for file in first.path.glob("*.parquet"):
        tables = (
            pd.read_parquet(folder / file.name).drop(
                columns=["pseudonym", "trial_id"], errors="ignore"
            )
            for folder in (first.path, second.path)
        )
        pd.testing.assert_frame_equal(*tables, obj=file.name)
