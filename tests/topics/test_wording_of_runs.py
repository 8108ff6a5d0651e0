"""The rarer sentences about a run, from one small run and changed copies of its records."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.cli import findings
from perspectivist.data.categories import Categories
from perspectivist.data.scale import Scale
from perspectivist.data.simulate import simulate_panel
from perspectivist.evaluation.dev import REFIT_ON_DEV
from perspectivist.evaluation.withholding import ANONYMISED, DELETED
from perspectivist.measures.errors import fairness
from perspectivist.measures.screening import Silence
from perspectivist.reporting import provenance
from perspectivist.reporting.blocks import Quote, Quotes, Table, person
from perspectivist.reporting.silences import nothing_to_tell
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import REPEATS_RATINGS, SCORED, SCORED_COLUMNS
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, manifest_of, summary_of
from perspectivist.topics import group_errors, served, statistics, withholding
from perspectivist.topics.models import Models
from perspectivist.topics.panels import panels_of
from tests.panels import paper_split
from tests.stand_ins import Raising


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Two datasets, on which one algorithm is done and one has failed."""
    panel = simulate_panel(texts=60, annotators=8, per_text=5)
    datasets = [
        replace(panel, origin=panel.origin.model_copy(update={"name": name, "simulated": False}))
        for name in ("first", "second")
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
        out = tmp_path_factory.mktemp("run")
        return perspectivist.run(datasets, out=out, algorithms=["example-mean", Raising])


def changed(record, **fields):
    return record.model_copy(update=fields)


def with_manifest(run, **fields):
    return Run(RunFolder(run.path), changed(manifest_of(run), **fields))


def test_the_terminal_names_failed_and_skipped_trials(run, capsys):
    done, (failed, other) = map(manifest_of(run).with_status, ("done", "failed"))
    skipped = changed(other, status="skipped", reason="It needs a card.")
    (run.path / "mlflow.db").touch()
    findings.Findings(is_verbose=True).print_rest(
        with_manifest(run, trials=(*done, failed, skipped))
    )
    (run.path / "mlflow.db").unlink()
    out, err = (" ".join(printed.split()) for printed in capsys.readouterr())
    assert "MLflow: perspectivist ui " in out
    assert "Skipped raising: It needs a card." in out
    assert "Trials: 2 done, 1 failed, 1 skipped." in out
    assert "Failed: raising on first, seed 0: RuntimeError" in err
    (notice,) = provenance.notices(manifest_of(run))
    assert notice.words.startswith("Failed trials: 2.")


def test_one_simulated_dataset_is_warned_of_first(run):
    real, other = manifest_of(run).datasets
    manifest = changed(manifest_of(run), datasets=(real, changed(other, simulated=True)))
    assert next(provenance.notices(manifest)).words.startswith("Simulated data.")


def test_categories_have_no_ends():
    assert provenance.span(Scale(1, 5)) == "1 to 5"
    assert provenance.span(Categories.of("abc")) == str(Categories.of("abc"))


def test_without_trials_nothing_is_said_of_them_or_of_test_ratings(run, capsys):
    datasets = tuple(changed(dataset, test_ratings=0) for dataset in manifest_of(run).datasets)
    bare = with_manifest(run, trials=(), datasets=datasets)
    findings.Findings(is_verbose=True).print_rest(bare)
    assert "Trials:" not in capsys.readouterr().out
    assert "Tested" not in next(provenance.provenance(manifest_of(bare))).frame
    assert "Tested" in next(provenance.provenance(manifest_of(run))).frame


def test_the_terminal_shows_a_quotes_votes_and_no_empty_table(capsys):
    quote = Quote("A text.", {"Everyone": {"no": 1200, "perhaps": 0, "yes": 3}})
    findings._print_blocks(
        [Quotes("texts", "", [quote]), Table.of("none", "Empty.", {"A": ""}, [])]
    )
    assert capsys.readouterr().out == "- A text.\n    Everyone: no 1,200, yes 3\n\n"


def test_a_summarys_warnings_are_printed_after_it(run, capsys):
    findings.print_summary(summary_of(run).warned("Take care."))
    printed = capsys.readouterr().out
    assert "Which model predicts best?" in printed
    assert printed.endswith("Note: Take care.\n")


def test_the_methods_tell_of_scored_models_and_of_learning_from_dev(run):
    manifest = manifest_of(run)
    trials = tuple(changed(trial, trial_id=SCORED + trial.trial_id) for trial in manifest.trials)
    scored = with_manifest(run, trials=trials, config=manifest.config | {"refit_on_dev": True})
    for words in ("fitted no model", "of example-mean were made elsewhere", "the dev part too"):
        assert words in Models().method(scored).words
        assert words not in Models().method(run).words


@pytest.mark.parametrize(("count", "folded"), [(3, ""), (4, "What is missing or was dropped")])
def test_the_losses_of_many_datasets_are_folded(count, folded, run):
    dataset = manifest_of(run).datasets[0].dropping("missing rating", 2)
    losses, _ = provenance._losses([changed(dataset, name=f"d{n}") for n in range(count)])
    assert (losses.points[0], losses.title) == ("d0: Dropped 2 (missing rating).", folded)


@pytest.mark.parametrize(
    ("silences", "start"),
    [
        ({"a": Silence.ONE_VALUE}, "There is nothing to tell: every rating is the same."),
        ({"a": Silence.ONE_VALUE, "b": None}, "There is nothing to tell about 'a': every"),
        ({"a": Silence.POSITIONS}, "There is nothing to tell about the raters: the columns"),
    ],
)
def test_what_there_is_nothing_to_tell_about(silences, start):
    assert nothing_to_tell(silences).startswith(start)


def test_among_several_datasets_the_worst_served_is_named_with_theirs(run):
    people = served.people_of(run, summary_of(run))[:1]
    people = people.assign(worse=True, nmse=0.2, nmse_low=0.15, nmse_high=0.3, nmse_all=0.1)
    *_, named = served.served_worst(run, people.assign(dataset="second", n_ratings=40), "")
    assert named.points[0].startswith(
        f"{person(people['annotator'].item())}: 2.0 times the whole panel's error on “second” "
        "(95% interval 1.5 to 3.0, from 40 ratings)."
    )


@pytest.mark.parametrize(
    ("split", "p_values", "end"),
    [
        ("crossfit", [np.nan], "nobody has 10 that were tested."),
        ("paper", [np.nan], "were tested. --split crossfit tests them all."),
        ("crossfit", [0.5, np.nan], "their error is not above the whole panel's beyond chance."),
    ],
)
def test_too_few_ratings_to_tell_who_is_served_worse(split, p_values, end, run):
    manifest = changed(manifest_of(run), config=manifest_of(run).config | {"split": split})
    people = pd.DataFrame({"p_worse": p_values, "worse": False, "algorithm": "example-mean"})
    assert served._how_many_worse(manifest, people).endswith(end)


@pytest.mark.parametrize(
    ("traits", "words"),
    [
        ({}, ""),
        ({"flag": "random"}, " Their answers look random, which is a reason to read them."),
        ({"faction": 2, "leans": "lower"}, " They are in faction 2 and rate lower than the rest."),
        ({"leans": "higher", "scale": Scale(0, 1, ((0, "not toxic"), (1, "toxic")))}, " They are harsh."),
    ],
)  # fmt: skip
def test_what_sets_the_worst_served_apart(traits, words, run):
    who = {"annotator": "a", "flag": "none", "faction": None, "leans": "", "scale": Scale(1, 5)}
    who |= traits
    panel = replace(panels_of(run)[0], scale=who.pop("scale"), people=pd.DataFrame([who]))
    assert served._profile(panel, "a") == words
    assert served._profile(None, "a") == ""


def gaps(values, datasets="d"):
    figures = [f"{name}{end}" for name in ("gap", "adjusted_gap", "nmse") for end in ("", "_low", "_high")]  # fmt: skip
    rows = pd.DataFrame(dict.fromkeys([*figures, "gap_p", "adjusted_gap_p"], values))
    return rows.assign(
        dataset=datasets, attribute="age", level="old", annotators=9, worse=False, remains=False
    )


@pytest.mark.parametrize(
    ("values", "which"),
    [
        ([0.1, 0.2], "each group,"),
        ([0.1, np.nan], "each group that has figures,"),
        ([0.1] * 41, "40 groups, the worst served,"),
    ],
)
def test_the_figure_of_groups_says_which_it_shows(values, which):
    (plot,) = group_errors._gap_figure(gaps(values), "bias")
    assert plot.caption.startswith(f"The error of bias on “d” for {which}")
    assert not [*group_errors._gap_figure(gaps([np.nan]), "bias")]


def test_groups_of_several_datasets_are_told_apart(run):
    rows = gaps([0.1, np.nan], ["d", "e"])
    (plot,) = group_errors._gap_figure(rows, "bias")
    assert plot.chart.labels == ["d, age: old"]
    table = group_errors._gap_table(rows, "bias", Disclosure.of(run))
    assert table.frame[["Dataset", "Served"]].to_numpy().tolist() == [
        ["d", "no clear gap"],
        ["e", "cannot tell"],
    ]


def test_groups_with_too_few_tested_members_are_hidden_with_a_warning(run):
    errors = run.annotator_errors
    levels = errors[["dataset", "annotator"]].assign(attribute="side", level=[*"ew"] * 8)
    summary, groups = statistics._with_groups(summary_of(run), errors, levels, manifest_of(run))
    assert groups.empty
    assert summary.groups is None
    assert summary.warnings[-1].startswith("Groups with fewer than 5 annotators")


def test_a_focus_without_a_finished_trial_gives_way_to_the_best(run):
    manifest = changed(manifest_of(run), config={"focus": "raising"})
    summary = statistics._with_focus(summary_of(run), manifest)
    assert summary.subject == "example-mean"
    assert summary.warnings[-1].startswith("The focus, raising, has no trial that is done")


def test_a_seed_without_a_finished_trial_is_left_out(run):
    manifest = manifest_of(run)
    shard, trials = manifest.datasets[0], manifest.with_status("done")[:1]
    shards = [shard, changed(shard, seed=1, key="absent")]
    dataset = statistics._of_dataset(RunFolder(run.path), shards, trials, False)
    assert dataset.served["n_ratings"].sum() == shard.ratings


@pytest.mark.parametrize(
    ("trial_id", "details", "source"),
    [
        ("ours", {}, fairness.TRAIN),
        ("ours", {REFIT_ON_DEV: "yes"}, fairness.TRAIN_AND_DEV),
        (SCORED, {REPEATS_RATINGS: "yes"}, fairness.PERHAPS_TEST),
        (SCORED, {REFIT_ON_DEV: "no"}, fairness.PERHAPS_DEV),
        (SCORED, {REFIT_ON_DEV: "no", SCORED_COLUMNS: "label"}, fairness.TRAIN),
    ],
)
def test_what_a_trial_learnt_from(trial_id, details, source, run):
    trial = changed(manifest_of(run).trials[0], trial_id=trial_id, details=details)
    assert statistics._learnt_from(trial) == source


def test_why_a_curve_of_withholding_has_no_cost(monkeypatch):
    split = paper_split(simulate_panel(texts=60, annotators=8, per_text=5), 0)
    full = pd.DataFrame({"annotator": split.ratings.annotators.names})
    assert withholding._why_no_cost(split, full.assign(full=0.0)) == ""
    assert "errs twice as much" in withholding._why_no_cost(split, full.assign(full=1.0))
    monkeypatch.setattr(withholding, "were_dealt_different_texts", lambda _: True)
    assert "dealt different kinds" in withholding._why_no_cost(split, full.assign(full=0.0))


def test_a_curve_with_nothing_to_tell_says_so_once():
    curves = pd.DataFrame(
        {"arm": [ANONYMISED, DELETED], "kept": 0, "nothing_to_tell": "it is flat"}
    )
    curves = curves.assign(dataset="d", algorithm="a")
    said = [words for arm in curves["arm"] for *_, words in withholding.advice(curves, arm)]
    assert said == ["There is nothing to tell: it is flat."]
