"""The tables for a paper, the paired tests behind them, and who gains and who loses."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score

import perspectivist
from dashboards.latex import as_floats
from dashboards.report import sections_of
from perspectivist.algorithms.registry import choose
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import DEV, TEST, TRAIN
from perspectivist.data.scale import Scale
from perspectivist.data.simulate import simulate_panel
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.baselines import most_frequent
from perspectivist.evaluation.scores import METRICS, label_scores
from perspectivist.evaluation.trial import evaluate
from perspectivist.measures.errors.gains import with_verdicts
from perspectivist.reporting.blocks import mentioned
from perspectivist.reporting.own_metrics import second_opinion
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.tables.models import PAPER_TABLE
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.refresh import conclude_again
from perspectivist.study.result import manifest_of, summary_of
from perspectivist.topics.models import Models
from perspectivist.topics.models.gains import gains_answer, gains_table, on_gains
from perspectivist.topics.models.paper import brief_paper_table, paper_tables
from tests.evaluation.test_baselines import given
from tests.test_docs import blocks, commands
from tests.topics.test_wording_of_models import NOTHING, lead, summary

PANEL = simulate_panel(texts=160, annotators=10, per_text=5)
GIVEN = replace(PANEL, parts=np.array([TRAIN, TRAIN, DEV, TEST])[PANEL.texts.codes % 4])
FIRST, SECOND = PANEL.annotators.names[:2]


def run_of(out, ratings=GIVEN, algorithms="global-mean,user-mean,bias", **settings):
    return perspectivist.run(ratings, out=out, algorithms=algorithms, **settings)


def label(name, values):
    about = {"name": f"set/{name}", "family": "set", "question": name, "label_set": "set"}
    origin = GIVEN.origin.model_copy(update=about)
    return replace(GIVEN, values=values.astype(float), scale=Scale(0, 1), origin=origin)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_of(tmp_path_factory.mktemp("paper") / "run", seeds=2)


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    datasets = [label("a", GIVEN.values > 3), label("b", GIVEN.values < 3)]
    return run_of(tmp_path_factory.mktemp("labels") / "run", datasets, "global-mean,user-mean")


@pytest.fixture
def copy(run, tmp_path):
    return shutil.copytree(run.path, tmp_path / "run")


def by_text(run, algorithm, error):
    rows = run.predictions.query("algorithm == @algorithm and seed == 0")
    return error(rows["predicted_rating"] - rows["rating"]).groupby(rows["text_id"]).mean()


def pair(run, metric, dataset=PANEL.origin.name):
    rows = run.metric_comparisons.set_index(["metric", "algorithm", "against", "dataset"])
    return rows.loc[metric, "user-mean", "global-mean", dataset]


def cells(run, table="own"):
    return run.paper_table[run.paper_table["table"] == table].set_index("algorithm")


def without(run, is_lost):
    """The run as if these trials had failed."""
    manifest = manifest_of(run)
    failed = {"status": "failed", "reason": "It broke.", "metrics": {}}
    trials = [t.model_copy(update=failed) if is_lost(t) else t for t in manifest.trials]
    conclude_again(RunFolder(run.path), manifest.model_copy(update={"trials": tuple(trials)}))
    return perspectivist.open_run(run.path)


def caption(run, rows=None):
    return next(paper_tables(manifest_of(run), run.paper_table if rows is None else rows)).caption


def test_every_metric_and_pair_is_compared_and_agrees_with_the_metrics(run):
    tests, values = run.metric_comparisons, run.metrics.set_index(["metric", "algorithm"])["value"]
    assert len(tests) == len(METRICS) * 3 * 2
    for row in tests.itertuples():
        gap = values[row.metric, row.algorithm] - values[row.metric, row.against]
        assert row.difference == pytest.approx(gap, abs=1e-9)
        assert row.ci_low <= row.difference <= row.ci_high
        assert row.p <= row.p_holm


def test_two_seeds_of_a_given_split_give_scipys_test_of_one(run):
    sides = (by_text(run, name, lambda gap: gap.abs() / 5) for name in ("user-mean", "global-mean"))
    expected, row = stats.ttest_rel(*sides), pair(run, "absolute_distance")
    assert row["p"] == pytest.approx(expected.pvalue)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(tuple(expected.confidence_interval()))


def test_macro_f1_is_jackknifed_over_texts(run):
    rows = run.predictions.query("seed == 0")
    texts, gaps = rows["text_id"].unique(), []
    for text in [None, *texts]:
        f1 = {
            name: f1_score(own["rating"], own["predicted_rating"], average="macro")
            for name, own in rows[rows["text_id"] != text].groupby("algorithm")
        }
        gaps.append(f1["user-mean"] - f1["global-mean"])
    error = np.sqrt(np.sum((np.array(gaps[1:]) - gaps[0]) ** 2) * (1 - 1 / len(texts)))
    expected = 2 * stats.t.sf(abs(gaps[0]) / error, len(texts) - 1)
    assert pair(run, "macro_f1")["p"] == pytest.approx(expected)


def test_the_sheet_has_means_and_sds_over_seeds_and_the_marks(tmp_path):
    run = run_of(tmp_path, PANEL, "global-mean,example-mean", split="paper", seeds=3)
    sheet = pd.read_csv(tmp_path / "tables/paper-table.csv", index_col="Model")
    by_seed = run.trials.groupby("algorithm")["absolute_distance"]
    name = "simulated-panel (simulated)"
    assert [*sheet] == [f"{name} (test absolute distance)", f"{name} SD", f"{name} mark"]
    assert sheet.iloc[1:, 0].to_dict() == pytest.approx(by_seed.mean().to_dict())
    assert sheet.iloc[1:, 1].to_dict() == pytest.approx(by_seed.std().to_dict())
    assert sheet.index[sheet.iloc[:, 2] == "best"].tolist() == ["example-mean"]
    others = cells(run).drop("example-mean")
    assert ((others["mark"] == "tied") == (others["p_holm"] >= 0.05)).all()
    assert {*others["mark"]} == {"tied", ""}
    best = cells(run).loc["example-mean"]
    latex = (tmp_path / "tables/paper-table.tex").read_text()
    assert rf"example-mean & \textbf{{{best['value']:.3f} $\pm$ {best['sd']:.3f}}} \\" in latex
    assert "over 3 seeds. Bold: the best." in latex


def test_the_dissenters_are_the_fifth_who_disagree_most(run):
    people = run.annotator_errors.groupby("annotator")["disagreement"].mean().nlargest(2).index
    rows = run.predictions.query("algorithm == 'user-mean' and seed == 0")
    rows = rows[rows["annotator"].isin(people)]
    distances = (rows["predicted_rating"] - rows["rating"]).abs() / 5
    expected = distances.groupby(rows["text_id"]).mean().mean()
    assert cells(run, "dissenters")["value"]["user-mean"] == pytest.approx(expected)
    assert "fewer than 5 people" in (run.path / "tables/paper-table-dissenters.tex").read_text()


def test_the_labels_of_one_answer_are_one_score_on_shared_texts(labelled):
    assert {*labelled.paper_table["dataset"]} == {"set"}
    assert cells(labelled)["sd"].isna().all()
    sides = [by_text(labelled, name, lambda gap: gap != 0) for name in ("user-mean", "global-mean")]
    expected = stats.ttest_rel(*sides).pvalue
    assert pair(labelled, "error_rate", dataset="set")["p"] == pytest.approx(expected)
    rates = labelled.metrics.query("metric == 'error_rate' and algorithm == 'user-mean'")
    a, b, whole = rates.itertuples()
    assert (whole.dataset, whole.value) == ("set", pytest.approx((a.value + b.value) / 2))
    interval = stats.ttest_1samp(sides[0], 0).confidence_interval()
    assert (whole.ci_low, whole.ci_high) == pytest.approx(tuple(interval))
    assert "set (simulated) is the mean over its labels: a, b." in caption(labelled)
    assert labelled.annotator_gains["n_texts"].sum() == (GIVEN.parts == TEST).sum()


def test_a_model_that_lacks_a_label_has_no_score_of_the_whole(labelled, tmp_path):
    run = perspectivist.open_run(shutil.copytree(labelled.path, tmp_path / "run"))
    run = without(run, lambda trial: (trial.algorithm, trial.dataset) == ("user-mean", "set/a"))
    assert cells(run)["value"].isna().to_dict()["user-mean"]
    assert {*run.metrics.query("dataset == 'set'")["algorithm"]} == {"global-mean"}
    assert {*run.metric_comparisons["dataset"]} == {"set/b"}
    assert run.annotator_gains.empty


def test_a_label_that_no_model_finished_leaves_no_score_of_the_whole(labelled, tmp_path):
    run = perspectivist.open_run(shutil.copytree(labelled.path, tmp_path / "run"))
    run = without(run, lambda trial: trial.dataset == "set/a")
    assert run.paper_table.empty
    assert {*run.metrics["dataset"]} == {"set/b"}
    assert perspectivist.report(run).exists()


def test_positions_in_a_row_neither_gain_nor_dissent(tmp_path):
    positions = replace(GIVEN, origin=GIVEN.origin.model_copy(update={"positional": True}))
    run = run_of(tmp_path, positions, "global-mean,user-mean", metric="wasserstein")
    assert {*run.paper_table["table"]} == {"own"}
    assert run.annotator_gains.empty
    assert [*Models().terminal_tables(run)][-1].words.startswith("For a paper")


def test_a_model_that_lacks_a_seed_has_no_cell_and_is_paired_on_the_others(copy):
    run = without(perspectivist.open_run(copy), lambda t: (t.algorithm, t.seed) == ("bias", 1))
    own = cells(run)
    assert own.index[own["value"].isna()].tolist() == ["bias"]
    assert (own["mark"]["bias"], own["seeds"]["user-mean"]) == ("", 2)
    assert {*run.metric_comparisons.query("algorithm == 'bias'")["seeds"]} == {1}
    assert "A dash" in caption(run)


def test_a_scored_model_is_compared_and_its_gainers_and_losers_are_named(copy, cli, tmp_path):
    run = perspectivist.open_run(copy)
    rival = cells(run).drop("most frequent")["value"].sort_index().idxmin()
    rows = run.predictions[run.predictions["algorithm"] == rival]
    labels = rows["predicted_rating"].mask(rows["annotator"] == FIRST, rows["rating"])
    labels = labels.mask(rows["annotator"] == SECOND, np.where(rows["rating"] < 3, 5, 1))
    rows[["seed", "text_id", "annotator"]].assign(prediction=labels).to_csv(tmp_path / "a.csv")
    said = " ".join(cli("score", copy, tmp_path / "a.csv", "--name", "my_model").out.split())
    run = perspectivist.open_run(copy)
    gains = run.annotator_gains.set_index("annotator")
    assert {*gains["algorithm"], *gains["against"]} == {"my_model", rival}
    assert gains["verdict"][[FIRST, SECOND]].tolist() == ["gains", "loses"]
    assert {*gains["verdict"].drop([FIRST, SECOND])} == {"no clear change"}
    assert gains["error"][FIRST] == 0
    assert run.metric_comparisons.query("algorithm == 'my_model'")["p"].notna().all()
    assert "Beyond chance, it falls for 1 and rises for 1." in said
    assert r"my\_model &" in (copy / "tables/paper-table.tex").read_text()
    names = pd.read_csv(copy / "pseudonyms.csv", index_col="annotator")["pseudonym"]
    sheet = (copy / "tables/gains.csv").read_text()
    assert names[FIRST] in sheet
    assert FIRST not in sheet + (copy / "report.html").read_text()


@pytest.mark.usefixtures("_no_page")
def test_one_file_that_stands_for_every_seed_has_no_sd(copy):
    rows = perspectivist.open_run(copy).predictions.query("algorithm == 'bias' and seed == 0")
    run = perspectivist.score(copy, rows[["text_id", "annotator", "prediction"]], name="llm")
    assert cells(run)["sd"].isna().to_dict() == {name: name == "llm" for name in cells(run).index}
    assert "No SD for “llm”" in caption(run)


@pytest.mark.usefixtures("_no_page")
def test_gains_that_set_a_group_apart_are_withheld(tmp_path):
    """The rival fails one group. No figure of the better model tells its members from the rest."""
    panel = simulate_panel(texts=120, annotators=40, per_text=20)
    groups = pd.DataFrame({"gender": ["f", "m"] * 20}, panel.annotators.names)
    parts = np.array([TRAIN, TEST])[panel.texts.codes % 2]
    run = run_of(tmp_path, replace(panel, parts=parts, attributes=groups), "user-mean")
    assert not Disclosure.of(run).revealed
    rows = run.predictions
    is_failed = rows["annotator"].astype(str).map(groups["gender"]) == "f"
    worse = rows["prediction"].mask(is_failed, np.where(rows["rating"] < 3, 5, 1))
    answers = rows[["text_id", "annotator"]].assign(prediction=worse)
    perspectivist.score(tmp_path, answers, name="rival")
    perspectivist.report(tmp_path, focus="user-mean")
    assert Disclosure.of(perspectivist.open_run(tmp_path)).revealed == ["gender"]
    assert not (tmp_path / "tables/gains.csv").exists()


def test_peoples_own_gains_are_withheld_with_their_other_figures(run, monkeypatch):
    monkeypatch.setattr(Disclosure, "revealed", ["gender"])
    (paper,) = (
        part for part in sections_of(perspectivist.open_run(run.path))[0] if part.key == "paper"
    )
    assert "gains" not in [block.name for block in paper.blocks]


def test_a_run_that_is_scored_on_dev_says_dev(tmp_path):
    run = run_of(tmp_path, algorithms="global-mean,user-mean", score_on="dev", metric="accuracy")
    page = (tmp_path / "report.html").read_text()
    assert caption(run).startswith("Dev scores of each annotator's label. Higher is better.")
    assert "(dev accuracy)" in (tmp_path / "tables/paper-table.csv").read_text()
    assert "were scored on its dev part" in page
    assert not any(words in page.lower() for words in ("test error", "test scores", "its test"))
    own = cells(run)
    assert own["mark"][own["value"].idxmax()] == "best"
    assert {*cells(run, "dissenters")["metric"]} == {"error_rate"}


def test_a_continuous_scale_is_ranked_by_nmse_without_a_baseline(tmp_path):
    fine = replace(GIVEN, values=GIVEN.values * 0.99 + 0.02)
    run = run_of(tmp_path, fine, "global-mean,user-mean")
    assert cells(run)["metric"].to_dict() == {"global-mean": "nmse", "user-mean": "nmse"}
    manifest = manifest_of(run)
    manifest = manifest.model_copy(update={"config": manifest.config | {"metric": "error_rate"}})
    (table, _) = paper_tables(manifest, run.paper_table)
    assert "There is no error rate on simulated-panel" in table.caption
    assert run.scale_points.empty


def test_texts_about_one_document_count_as_one(tmp_path):
    documents = [
        f"A long passage that is read for several questions, {n // 16}" for n in range(160)
    ]
    fields = pd.DataFrame({"passage": documents, "question": PANEL.texts.names}, PANEL.texts.names)
    run = run_of(tmp_path, replace(GIVEN, fields=fields), "global-mean,example-mean,user-mean")
    ids = run.ratings.drop_duplicates("text_id").set_index("text_id")["text"].map(fields["passage"])
    sides = (by_text(run, name, lambda gap: gap != 0) for name in ("user-mean", "global-mean"))
    expected = stats.ttest_rel(*(side.groupby(ids).mean() for side in sides))
    assert pair(run, "error_rate")["p"] == pytest.approx(expected.pvalue)
    assert "counts texts about one document as one" in caption(run)


def test_the_guide_recomputes_the_soft_scores(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, part in {"train": TRAIN, "dev": DEV, "test": TEST}.items():
        rows = GIVEN.take(GIVEN.parts == part).to_pandas()[["text", "annotator", "rating"]]
        rows.to_json(f"{name}.json", orient="records")
    outcome = cli(*commands("paper-table.md")[0], "--serial")
    assert "*: the best." in outcome.out
    names = {}
    for block in blocks("paper-table.md", "python"):
        exec(block, names)
    (trial,) = names["run"].trials.query("algorithm == 'bias' and seed == 0").to_dict("records")
    for metric in ("manhattan", "wasserstein"):
        assert names[metric] == pytest.approx(trial[metric])
    assert Path(blocks("paper-table.md", "latex")[0].split("{")[2].split("}")[0] + ".tex").exists()


@pytest.mark.parametrize("words", [("yes", "no"), ("no", "yes")])
def test_two_categories_store_probabilities_in_the_order_of_their_codes(words):
    values = (GIVEN.values > 3) == (words[0] == "no")
    ratings = replace(GIVEN, values=values.astype(float), scale=Categories.of(words))
    split = Splitter.named("given").split(ratings, 0)
    rows = evaluate(split, choose(["user-mean"], {})[0], 0).predictions
    assert np.stack(rows["probabilities"])[:, 1] == pytest.approx(rows["prediction"].to_numpy())


def test_too_many_probabilities_are_not_stored_and_their_scores_not_tested(tmp_path, monkeypatch):
    for module in ("trial", "fitting"):
        monkeypatch.setattr(f"perspectivist.evaluation.{module}.MOST_PROBABILITIES", 10)
    run = run_of(tmp_path, algorithms="global-mean,bias")
    assert run.predictions["probabilities"].isna().all()
    assert "predictions/ lacks them" in manifest_of(run).warnings()[0]
    tests = run.metric_comparisons
    assert {*tests["metric"][tests["p"].isna()]} == {"cross_entropy", "manhattan", "wasserstein"}
    assert cells(run, "soft")["mark"]["global-mean"] == "untested"
    assert " ? " in (tmp_path / "tables/paper-table-soft.tex").read_text()


def test_a_folder_without_these_tables_says_how_to_get_them(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures/run-format-4", tmp_path / "run")
    earlier = perspectivist.open_run(folder)
    with pytest.raises(perspectivist.InputError, match="`perspectivist report` on its folder"):
        _ = earlier.metric_comparisons
    assert not [*brief_paper_table(manifest_of(earlier), PAPER_TABLE.empty())]
    perspectivist.report(folder)
    assert perspectivist.open_run(folder).metric_comparisons["p"].notna().all()


def test_the_most_frequent_label_by_hand():
    # a0 gave 2 most, a1 ties between 4 and 5, and a2 is new.
    split = given(train=[[2, 5], [2, 4], [1]], test=[[3, 3, 3]] * 4, dev=[[1, 5], [1]])
    baseline = most_frequent(split)
    assert baseline.labels.tolist() == [2, 4, 2] * 4
    assert baseline.shares[0] == pytest.approx([1, 1, 0, 0.5, 0.5])
    assert most_frequent(split, refit_on_dev=True).labels.tolist() == [1, 5, 1] * 4


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "train", "distance", "wasserstein"),
    [
        ("CSC", "lewidi-2025-more/CSC_train.json.gz", 0.239, 1.170),
        ("Paraphrase", "lewidi-2025/Paraphrase_train.json", 0.362, 3.231),
    ],
)
def test_the_baseline_is_the_organisers(name, train, distance, wasserstein, data_dir):
    parts = {part: data_dir / f"lewidi-2025/{name}_{part}.json" for part in ("dev", "test")}
    split = Splitter.named("given").split(perspectivist.read(data_dir / train, **parts), 0)
    scores = label_scores(split.test(), most_frequent(split))
    assert scores["absolute_distance"] == pytest.approx(distance, abs=5e-4)
    assert scores["wasserstein"] == pytest.approx(wasserstein, abs=5e-4)


@pytest.fixture
def many(run):
    """A manifest and cells of seven datasets, whose names LaTeX would run."""
    manifest, names = manifest_of(run), [rf"\d_{number} & 5% #[x]" for number in range(7)]
    datasets = tuple(manifest.datasets[0].model_copy(update={"name": name}) for name in names)
    rows = pd.concat(cells(run).reset_index().assign(dataset=name) for name in names)
    return manifest.model_copy(update={"datasets": datasets}), rows.reset_index(drop=True)


def test_many_datasets_go_on_in_another_table_and_a_terminal_shows_each_best(many):
    latex = as_floats(*paper_tables(*many))
    assert latex.count(r"\begin{table*}") == 2
    assert r"\textbackslash{}d\_6 \& 5\% \#{[}x{]}" in latex
    table, _ = brief_paper_table(*many)
    assert len(table.frame) == 7
    assert {*table.frame["Best"]} <= {*many[1].query("mark == 'best'")["algorithm"]}


@pytest.mark.thorough
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(many, tmp_path):
    (tmp_path / "table.tex").write_text(as_floats(*paper_tables(*many)))
    body = (
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    (tmp_path / "paper.tex").write_text(body)
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True)


def test_the_caption_names_an_unfair_lead_and_mixed_directions(many):
    manifest, rows = many
    rows.loc[:3, ["metric", "is_fair"]] = "macro_f1", False
    (table,) = paper_tables(manifest, rows)
    assert "Lower is better, except for macro-F1." in table.caption
    assert "#[x] (simulated) the best may have learnt from more ratings" in table.caption


def test_a_model_that_saw_the_test_ratings_wins_no_fair_test(copy):
    rows = perspectivist.open_run(copy).ratings.query("split == 'test'")
    answers = rows[["seed", "text_id", "annotator"]].assign(prediction=rows["rating"])
    run = perspectivist.score(copy, answers, name="peek")
    tests = run.metric_comparisons.query("metric == 'error_rate'")
    assert (tests["is_fair"] == ~tests[["algorithm", "against"]].eq("peek").any(axis=1)).all()
    assert "no fair test" in caption(run)
    assert "so this is no fair test" in (copy / "report.html").read_text()


def own_tests(*results, against="other"):
    rows = pd.DataFrame(results, columns=["difference", "p"])
    return rows.assign(algorithm="best", against=against, metric="error_rate")


EACH = "But by each dataset's own metric, error rate, “best”"
ONE = "But by the dataset's own metric, error rate, “best”"
REAL, CHANCE = summary(lead("other")), summary(lead("other", 0.3))


@pytest.mark.parametrize(
    ("leads", "tests", "words", "overturns"),
    [
        (REAL, own_tests((-1, 0.76), (-1, 0.13), (1, 0.1)), f"{EACH} cannot be told from “other” on 3 of 3 datasets (p = 0.76, 0.13, 0.1).", True),
        (REAL, own_tests((-1, 0.01), (-1, 0.2), (1, 0.02)), f"{EACH} cannot be told from “other” on 1 of 3 datasets (p = 0.2), and is behind “other” on 1 of 3 datasets (p = 0.02).", False),
        (REAL, own_tests(*[(-1, 0.5)] * 5), f"{EACH} cannot be told from “other” on 5 of 5 datasets.", True),
        (REAL, own_tests((1, 0.01)), f"{ONE} is behind “other” (p = 0.01).", True),
        (REAL, own_tests((1, 0.01)).assign(metric="accuracy"), "", False),
        (REAL, own_tests((-1, np.nan)), "", False),
        (CHANCE, own_tests((-1, 0.01)), f"{ONE} is clearly ahead of “other” (p = 0.01).", False),
        (CHANCE, own_tests((-1, 0.01), (-1, 0.3)), "", False),
        (summary(lead("other", 0.3), lead()), own_tests((-1, 0.4), against="example-mean"), f"{ONE} cannot be told from “example-mean” (p = 0.4).", True),
        (summary(lead("other"), **NOTHING), own_tests((-1, 0.4)), "", False),
    ],
)  # fmt: skip
def test_the_answer_says_where_the_own_metrics_disagree_with_the_nmse(
    leads, tests, words, overturns
):
    assert second_opinion(leads, tests) == (words, overturns)


def test_a_lead_in_nmse_alone_is_no_reason_to_choose_on_a_benchmark(run, monkeypatch):
    real = replace_leads(run)
    for module in ("study.result", "topics.models"):
        monkeypatch.setattr(f"perspectivist.{module}.summary_of", lambda _: real)
    (action,) = Models().actions(run)
    assert action.title.startswith("Do not choose")
    assert " is real: " in action.words
    assert "cannot be told from" in action.words
    assert "cannot be told from" in [*Models().answer(run)][1].words
    assert "cannot be told from" in run._repr_html_()


def replace_leads(run):
    stored = summary_of(run)
    leads = [each.model_copy(update={"p": 0.001}) for each in stored.comparisons]
    return stored.model_copy(update={"comparisons": tuple(leads)})


def gains_of(p, difference=-0.1):
    rows = pd.DataFrame({"p": p, "annotator": [f"a{n}" for n in range(len(p))]})
    about = {"dataset": PANEL.origin.name, "metric": "error_rate", "over": "texts", "n_texts": 20}
    change = {"difference": difference, "ci_low": -0.2, "ci_high": 0.0}
    return with_verdicts(rows.assign(**about, **change, algorithm="bias", against="user-mean"))


@pytest.mark.parametrize(
    ("p", "words"),
    [
        ([np.nan] * 2, "For any one of them that could be chance: nobody has the 10 test texts that tell."),
        ([0.03, 0.04], "For nobody is that beyond chance, though a small change could be missed."),
        ([0.03, np.nan], "Beyond chance, it falls for 1 and rises for 0. With fewer than 10 test texts, there is no telling for 1."),
    ],
)  # fmt: skip
def test_the_words_on_gains(run, p, words):
    opening = "With “bias” in place of “user-mean”, the error falls for 2 of 2 annotators and rises for 0."
    assert on_gains(manifest_of(run), gains_of(p), is_fair=True) == f"{opening} {words}"
    named = set().union(*map(mentioned, gains_answer(manifest_of(run), gains_of(p), is_fair=True)))
    assert named == ({"a0"} if "Beyond" in words else set())


def test_the_table_of_gains_keeps_the_clearest_and_no_tie_that_ids_would_break(run):
    table = gains_table(manifest_of(run), gains_of([*np.linspace(0.1, 0.2, 45), *[1.0] * 20]))
    assert len(table.frame) == 45
    assert "These are the 45 clearest" in table.caption
