"""Nothing that is offered as pseudonymous tells a person's id or attribute."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import perspectivist
from benchmarks import privacy
from dashboards.redaction import as_printed, without_ids
from dashboards.report import sections_of, write_report
from perspectivist.measures.groups.exposure import (
    explained_share,
    hiding_size,
    sets_apart,
    subset_bits,
)
from perspectivist.reporting.blocks import ANNOTATOR, Plot, Roster, Table, person
from perspectivist.reporting.charts import Forest, Heatmap, Scatter
from perspectivist.reporting.rounding import GroupColumns, rounded
from perspectivist.study.disclosure import Disclosure
from tests.stand_ins import Constant

FIXTURES = Path(__file__).parents[1] / "fixtures"


def shared_files(folder):
    files = [folder / "report.html", *folder.glob("tables/*"), *folder.glob("figures/*")]
    return " ".join(file.read_text(errors="replace") for file in files)


def table_of(run, name):
    return pd.read_csv(run.path / "tables" / f"{name}.csv")


@pytest.mark.thorough
def test_popquorns_five_smallest_groups_are_found_in_exact_tables_alone(data_dir, tmp_path):
    source = data_dir / "popquorn/offensiveness/raw_data.csv"
    run = perspectivist.run(source, out=tmp_path, algorithms="bias", real_names=True)
    assert privacy.recovered(run).tolist() == [True] * 5
    write_report(run)
    assert privacy.recovered(run).tolist() == [False] * 5
    groups = table_of(run, "groups")
    assert groups["Gap"][groups["Annotators"] < 10].isna().all()
    assert groups["Gap"].notna().sum() >= 20
    assert table_of(run, "annotators")["NMSE"].notna().sum() == 262


@pytest.mark.thorough
@pytest.mark.parametrize(("people", "members"), [(12, 6), (16, 5)])
def test_in_a_small_panel_four_decimals_give_a_group_away_and_the_report_does_not(
    people, members, tmp_path
):
    run = privacy.run_of(privacy.simulated(1, people, members), tmp_path)
    from_decimals = privacy.guess(run, "team", "few", lambda rows: rows.round(4))
    assert (from_decimals.subsets, from_decimals.right) == (1, 1)
    from_report = privacy.guess(run, "team", "few")
    assert (from_report.has_people, from_report.has_figures) == (True, False)
    assert set(table_of(run, "groups")["Served"]) == {"no clear gap"}
    assert table_of(run, "odds-ratios")["Odds ratio"].isna().all()
    assert not list(tmp_path.glob("figures/groups*")) + list(tmp_path.glob("figures/odds*"))


@pytest.fixture(scope="module")
def larger(tmp_path_factory):
    return privacy.run_of(privacy.simulated(0, 60, 30), tmp_path_factory.mktemp("larger"))


@pytest.mark.thorough
def test_in_a_larger_panel_many_subsets_fit_and_the_best_guess_is_near_the_base_rate(larger):
    guess = privacy.guess(larger, "team", "few", draws=40_000)
    assert (guess.has_people, guess.has_figures, guess.sure) == (True, True, 0)
    assert guess.subsets > 1e14
    assert guess.right < guess.base + 0.15


def test_the_reader_computes_a_groups_row_as_the_product_does(larger):
    people = larger.annotator_errors.set_index("annotator")
    levels = pd.read_parquet(larger.path / "attributes.parquet").set_index("annotator")["level"]
    rows = privacy.group_rows((levels[people.index] == "few").to_numpy()[None], people)
    stored = larger.group_errors.query("level == 'few'")
    assert rows.to_numpy() == pytest.approx(stored[[*rows]].to_numpy())


def test_the_files_hold_no_more_digits_than_the_page_and_the_figure_matches_the_table(larger):
    for name in ("annotators", "annotators-texts", "groups", "odds-ratios"):
        assert not re.search(r"\d\.\d{5}", (larger.path / "tables" / f"{name}.csv").read_text())
    shown, exact = table_of(larger, "groups"), larger.group_errors
    assert (abs(shown["Gap"] - exact["gap"]) <= (exact["gap_high"] - exact["gap"]) / 4).all()
    blocks = [block for part in sections_of(larger)[0] for block in part.blocks]
    charts = {each.name: each.chart for each in blocks if isinstance(each, Plot)}
    drawn = np.array(charts["groups"].panels["NMSE above the other groups"])
    assert drawn[:, 0].tolist() == pytest.approx(shown["Gap"].tolist())
    assert charts["annotators"].x.is_monotonic_increasing


def test_groups_rounds_what_another_report_on_the_same_people_could_be_added_up_to(tmp_path):
    rows = privacy.simulated(0, 20, 6, questions=2)
    ratings = perspectivist.read_all(rows, rating="q*", attribute="team")
    odds = perspectivist.groups(ratings, out=tmp_path, seeds=1, threshold=3)
    run = perspectivist.open_run(tmp_path)
    shown = table_of(run, "odds-ratios")["Odds ratio"]
    assert shown.tolist() == pytest.approx(odds["odds_ratio"].tolist(), rel=0.25)
    assert not set(shown) & set(odds["odds_ratio"].round(2))
    counts = table_of(run, "coincidence")["Ratings"]
    assert counts.tolist() == pytest.approx(rows["team"].value_counts().sort_index(), rel=0.07)
    assert (counts % 20 == 0).all()
    assert (table_of(run, "groups")["Positive"] * 100).round(9).mod(1).eq(0).all()


@pytest.fixture
def set_apart(tmp_path):
    """A file in which one team is much noisier, one of it rates high, and an outsider says 3."""
    rows = privacy.simulated(0, 24, 8, noisier=2.5)
    constant = rows.query("team == 'rest'")["annotator"].min()
    rows.loc[rows["annotator"] == constant, "q0"] = 3
    high = rows["annotator"] == rows.query("team == 'few'")["annotator"].min()
    rows.loc[high, "q0"] = (rows.loc[high, "q0"] + 2).clip(upper=rows["q0"].max())
    rows.to_csv(source := tmp_path / "ratings.csv", index=False)
    flags = "--rating", "q0", "--attribute", "team", "--serial", "--algorithms", "bias"
    return ("run", source, *flags, "--out", tmp_path / "run"), constant


@pytest.mark.thorough
def test_figures_that_set_a_group_apart_are_withheld_and_its_finding_stays(
    set_apart, cli, tmp_path
):
    command, constant = set_apart
    printed, run = cli(*command, "--verbose").out, perspectivist.open_run(tmp_path / "run")
    key = pd.read_csv(run.path / "pseudonyms.csv").set_index("annotator")["pseudonym"]
    gap = table_of(run, "groups").set_index("Level")["Gap"]["few"]
    assert f"the NMSE for team = few is {gap:.4f} higher" in printed
    assert "they would give away people's 'team'" in printed
    assert "(name withheld) rates 1." in printed
    assert set(re.findall(r"A\d{6}", printed)) == {key[constant]}
    people = table_of(run, "annotators")
    assert [*people] == [ANNOTATOR, "Sign of carelessness", "Ratings tested"]
    assert people[ANNOTATOR].tolist() == sorted(key)
    assert not [*run.path.glob("figures/leanings*"), *run.path.glob("tables/annotators-texts*")]

    assert "give away" not in cli(*command, "--real-names").out
    assert table_of(run, "annotators")["NMSE"].notna().all()


@pytest.mark.thorough
def test_a_faction_of_one_level_names_no_member(cli, tmp_path):
    """Half of the other faction have that level too, so the factions are not the groups."""
    rng, (text, who) = np.random.default_rng(0), np.indices((150, 40)).reshape(2, -1)
    view = rng.normal(size=150)[text] + np.where(who < 14, 1, -1) * rng.normal(0, 0.7, 150)[text]
    rating = (3 + view + rng.normal(0, 0.4, len(who))).round().clip(1, 5)
    rows = {"text": text, "annotator": [f"p{n:02}" for n in who], "rating": rating}
    pd.DataFrame(rows | {"faith": np.where(who < 25, "yes", "no")}).to_csv(tmp_path / "a.csv")
    flags = "--text", "text", "--attribute", "faith"
    assert cli("annotators", tmp_path / "a.csv", *flags, "--out", tmp_path / "out").status == 0
    page = (tmp_path / "out" / "report.html").read_text()
    assert "has 14 annotators: (names withheld) and 8 more" in page
    assert "“faith” is “yes” for 100% of them" in page
    assert "Faction" not in pd.read_csv(tmp_path / "out" / "tables" / "annotators.csv")


@pytest.mark.thorough
def test_a_trait_that_follows_a_persons_figures_withholds_them(tmp_path):
    rows = privacy.simulated(0, 10, 5, questions=4)
    means = rows.groupby("annotator")["q0"].transform("mean")
    ages = pd.Series(np.random.default_rng(0).integers(20, 70, 10), rows["annotator"].unique())
    found = {}
    for name, trait in {"age": rows["annotator"].map(ages), "score": (10 * means).round(1)}.items():
        ratings = perspectivist.read_all(rows.assign(**{name: trait}), rating="q*", attribute=name)
        found[name] = Disclosure.of(perspectivist.annotators(ratings, out=tmp_path / name))
    assert (found["age"].revealed, found["age"].shows_correlations) == ([], False)
    assert "correlations are left out" in shared_files(tmp_path / "age")
    assert not list(tmp_path.glob("age/*/*correlations*")) + list(
        tmp_path.glob("age/*/trait-bias*")
    )
    assert found["score"].revealed == ["score"]


class Blaming(Constant):
    def fit(self, train, context):
        raise ValueError(f"no vector for {train.annotators.names[0]}")


def test_no_id_gets_out_by_a_column_a_note_or_a_failure(cli, tmp_path):
    wide = privacy.simulated(0, 6, 3).pivot(index="text", columns="annotator", values="q0")
    wide.rename(columns="rater_{}".format).to_csv(source := tmp_path / "wide.csv")
    flags = "--annotator", "rater_*", "--serial", "--algorithms", f"bias,{__name__}:Blaming"
    outcome = cli("run", source, *flags, "--out", out := tmp_path / "run")
    assert "no vector for (an annotator)" in outcome.err
    assert "annotator '(6 columns)'" in outcome.out
    assert "rater_p0" not in outcome.out + outcome.err + shared_files(out)
    assert "rater_p00" in cli("inspect", source, *flags[:2]).out


def test_ids_leave_a_note_and_our_own_words_stay():
    names = ["model", "ann", "w_17", "3"]
    note = "The model's annotators: 'out/ann/model.json' has w_17, and '3' was skipped."
    expected = "The model's annotators: 'out/X/X.json' has X, and '3' was skipped."
    assert without_ids(note, names) == expected.replace("X", "(an annotator)")


@pytest.mark.thorough
def test_report_rewrites_the_exact_tables_of_the_released_code(cli, tmp_path):
    out = shutil.copytree(FIXTURES / "run-format-3", tmp_path / "run")
    names = ["tables/groups.csv", "tables/annotators.csv", "figures/groups.pdf"]
    for name in names:
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text("0.04512345678901234")
    (out / "figures/.exported.json").write_text(json.dumps(names))
    assert cli("report", out).status == 0
    assert "0.04512345678901234" not in shared_files(out)
    assert not re.search(r"\d\.\d{5}", (out / "tables/annotators.csv").read_text())


def test_rows_that_only_their_ids_put_in_order_follow_the_pseudonyms():
    ids, names = [*"abcdefg"], dict(zip("abcdefg", "7654321", strict=True))

    def order(ids, scores):
        table = Table("t", "", pd.DataFrame({ANNOTATOR: ids, "x": scores}), {"x": ".1f"})
        return "".join(as_printed(Roster(table), names).table.frame[ANNOTATOR])

    assert order(ids, [1, 3, 2, 5, 4, 7, 6]) == "gfedcba"
    assert order([*"gabcdef"], [9, 5, 5, 1.02, 1.01, np.nan, np.nan]) == "gbacdfe"
    assert order([*"gfabcde"], [1, 3, 2, 5, 4, 7, 6]) == "gfedcba"
    assert order([*"cdabgfe"], [1, 3, 2, 5, 4, 7, 6]) == "cdabgfe"


def test_a_figure_places_people_no_finer_than_an_eye_can_read():
    x, y = pd.Series([0.91234, 0.11234]), pd.Series([12.3456, 45.6789])
    points = as_printed(Plot("p", "", Scatter(x, y, ("", ""))), {}).chart
    assert (points.x.tolist(), points.y.tolist()) == ([0.112, 0.912], [45.7, 12.3])
    forest = Plot("p", "", Forest([person("a")], {"": [[0.51234, -0.31234, 1.31234]]}))
    assert as_printed(forest, {}).chart.panels[""].tolist() == [[0.51, -0.31, 1.31]]
    of_models = replace(forest, chart=replace(forest.chart, labels=["bias"]))
    assert as_printed(of_models, {}) is of_models
    cells = as_printed(Plot("p", "", Heatmap(x.to_frame(), "")), {}).chart.values
    assert cells[0].tolist() == [0.91, 0.11]


def test_figures_are_rounded_to_their_uncertainty_and_decide_as_before():
    columns = GroupColumns({"a": ("a0", "a1"), "b": ("b0", "b1")}, ["share"], ["p"])
    rows = pd.DataFrame(
        {
            "a": [0.0321, 0.0321],
            "a0": [0.0091, 0.0091],
            "a1": [0.0551, 0.0551],
            "b": [0.1234, 0.1234],
            "b0": [0.1184, 0.1184],
            "b1": [0.1284, 0.1284],
            "share": 0.4321,
            "annotators": [9, 900],
            "p": [0.0501, 0.0499],
        }
    )
    other, finding = rounded(rows, columns).to_dict("records")
    assert [*other.values()] == [0.03, 0.0, 0.06, 0.12, 0.09, 0.15, 0.44, 9, 1]
    assert [finding[name] for name in ("b", "b0", "b1", "share")] == [0.124, 0.118, 0.13, 0.432]
    assert 0.0499 < finding["p"] < 0.05
    odds = pd.DataFrame({"r": [1.47, 0.0123], "r0": [0.93, 0.00011], "r1": [2.32, 1.4]})
    shown = rounded(odds, GroupColumns({"r": ("r0", "r1")}, ratios=True))
    assert shown.to_numpy().tolist() == [[1.4, 0.8, 2.5], [0.01, 0.0001, 1.5]]


def test_a_group_must_be_larger_to_hide_a_lone_outlier_or_many_measures():
    rng = np.random.default_rng(0)
    few, many = rng.normal(size=(200, 2)), rng.normal(size=(200, 40))
    alone, covered = few.copy(), few.copy()
    alone[0, 0], covered[:3, 0] = 10, 10
    assert hiding_size(few) <= 5 < 20 <= hiding_size(many)
    assert hiding_size(covered) <= 5 < 40 < hiding_size(alone)
    assert subset_bits(10, 5) == pytest.approx(np.log2(252))


def test_a_group_is_set_apart_by_one_measure_or_by_many_weak_ones_but_seldom_by_chance():
    rng, members = np.random.default_rng(0), pd.Series(np.arange(200) < 100)
    noise, shift = rng.normal(size=(200, 12)), members.to_numpy()[:, None]
    assert sets_apart(pd.DataFrame(noise[:, :1] - 3 * shift), members, is_reported=False)
    assert not sets_apart(pd.DataFrame(noise[:, :1] + shift), members, is_reported=True)
    assert sets_apart(pd.DataFrame(noise + shift), members, is_reported=True)
    halves = pd.Series(np.arange(12) < 6)
    panels = (pd.DataFrame(rng.normal(size=(12, 3))) for _ in range(200))
    assert sum(sets_apart(each, halves, is_reported=False) for each in panels) <= 2
    trait = pd.Series(noise[:, 0] + noise[:, 1])
    expected = np.corrcoef(noise[:, 0], trait)[0, 1] ** 2
    assert explained_share(pd.DataFrame(noise[:, :1]), trait) == pytest.approx(expected)


@pytest.mark.thorough
def test_several_judges_give_no_figure_of_a_small_group(tmp_path):
    rows, rng = privacy.simulated(0, 14, 6), np.random.default_rng(0)
    means = rows.groupby("text")["q0"].mean()
    noisy = {f"judge{n}": (means + rng.normal(0, 0.5, 120)).round().clip(1, 5) for n in range(3)}
    answers, flags = pd.DataFrame(noisy).reset_index(), {"rating": "q0", "attribute": "team"}
    perspectivist.judge(rows, answers, names="judge*", out=tmp_path, **flags)
    run = perspectivist.open_run(tmp_path)
    assert table_of(run, "judge-groups")["Judge: RMSE"].isna().tolist() == [True] * 6
    assert not re.search(r"\d\.\d{3}", (tmp_path / "tables/judge-annotators.csv").read_text())
    write_report(run, real_names=True)
    assert table_of(run, "judge-groups")["Judge: RMSE"].notna().all()


def test_a_factions_named_members_are_not_its_first_ids(tmp_path):
    rng, (text, who) = np.random.default_rng(0), np.indices((100, 24)).reshape(2, -1)
    view = rng.normal(size=100)[text] + np.where(who < 12, 1, -1) * rng.normal(0, 0.7, 100)[text]
    rating = (3 + view + rng.normal(0, 0.4, len(who))).round().clip(1, 5)
    rows = pd.DataFrame({"text": text.astype(str), "annotator": who + 1000, "rating": rating})
    run = perspectivist.annotators(perspectivist.read(rows), out=tmp_path)
    first = sorted(run.annotator_profiles.query("faction == 1")["pseudonym"])[:6]
    assert f"{', '.join(first)} and 6 more" in re.sub("</?bdi.*?>", "", shared_files(tmp_path))
