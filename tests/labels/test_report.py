"""What a report says of buying more ratings."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from perspectivist.data.collection import Collection
from perspectivist.data.scale import Scale
from perspectivist.measures.labels.budget import budget
from perspectivist.testing import simulate_project
from perspectivist.topics import budget as report


def curve(name, worth=None, bounds=(5, 9)):
    """Three ratings a text, whose variance is 0.09 of the squared scale."""
    rows = [("plain", k, 0.09 / k, 0.08 / k, 0.1 / k, False, k) for k in (3, 6)]
    for k in (3, 6) if worth else ():
        least, mean, most = (each + k - 3 for each in (bounds[0], worth, bounds[1]))
        rows.append(("modelled", k, 0.09 / mean, 0.09 / most, 0.09 / least, k == 3, mean))
    columns = ["method", "raters", "error", "ci_low", "ci_high", "measured", "worth"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(dataset=name, now=table["raters"] == 3)


@pytest.fixture
def said(monkeypatch):
    def words(*curves, scale=(1, 5), annotators=20, part="answer", unknown=()):
        table = pd.concat(curves)
        names = [*table["dataset"].unique(), *unknown]
        sizes = {"texts": 100, "ratings": 300, "annotators": annotators}
        datasets = [
            SimpleNamespace(name=n, rating_scale=lambda: Scale(*scale), **sizes) for n in names
        ]
        panels = [SimpleNamespace(title=name, collection=Collection.ESCALATED) for name in unknown]
        monkeypatch.setattr(report, "table_of", lambda *_: table)
        monkeypatch.setattr(
            report, "manifest_of", lambda _: SimpleNamespace(first_datasets=lambda: datasets)
        )
        monkeypatch.setattr(report, "titles", lambda _: {name: name for name in names})
        monkeypatch.setattr(report, "panels_of", lambda _: panels)
        found = getattr(report.Budget(), part)(None)
        if part == "method":
            return found.words
        blocks = [*found]
        if part == "sections":
            return [type(each).__name__ for each in blocks[0].blocks]
        return " ".join(each.words for each in blocks)

    return words


def test_the_headline_prices_the_label_that_is_recommended(said):
    words = said(curve("a", worth=6))
    assert "as precise as a plain average of 6.0 (95% interval 5.0 to 9.0)" in words
    assert "the panel's label misses what many such raters would say by 0.49 steps" in words
    assert "about 0.40 steps. A plain average would go from 0.69 steps to 0.49 steps" in words


def test_a_bound_at_the_cap_is_not_given(said):
    assert "(at least 5.0, with 97.5% confidence)" in said(curve("a", worth=6, bounds=(5, 20)))


@pytest.mark.parametrize("rows", [curve("a"), curve("a", worth=4, bounds=(2.5, 6))])
def test_without_a_clear_gain_the_plain_average_is_priced(rows, said):
    words = said(rows, scale=(0, 1))
    assert "do not show that the panel's label is better" in words
    assert (
        "their plain average misses what many such raters would say by 17 percentage points"
        in words
    )


def test_a_panel_that_rated_everything_needs_new_raters(said):
    words = said(curve("a", worth=6), annotators=3)
    assert "simply that of its votes" in words
    assert "That needs new raters, since there are 3." in words


def test_several_questions_are_named_and_many_are_summed_up(said):
    assert "b: The file cannot tell. Texts got further ratings" in said(curve("a"), unknown=["b"])
    many = [curve(name) for name in "abcdefg"]
    # 0.09 / 3 is 0.173 squared, and 0.09 / 6 is 0.122 squared.
    assert "Over 7 questions" in said(*many)
    assert "by 17% of the scale's width" in said(*many)
    noisier = curve("h").assign(error=lambda rows: 4 * rows["error"])
    assert said(noisier, *many).endswith("make that 12% to 24%.")
    assert "For 4 questions the file cannot tell" in said(curve("a")[:0], unknown=[*"wxyz"])
    assert said(curve("a")[:0]) == ""
    assert said(*many, part="sections") == ["Text", "Text", "Table"]
    assert said(*many[:2], part="sections") == ["Text", "Plot", "Table"]
    assert "hidden ratings" not in said(curve("a"), part="method")
    assert "hidden ratings" in said(curve("a", worth=6), part="method")


@pytest.mark.parametrize("design", ["agreed-only", "tie-breaker", "one-rating"])
def test_no_curve_is_drawn_where_the_ratings_decided_which_exist(design):
    assert budget(simulate_project(design, "ordered").read()[0], 0).empty


def test_a_text_with_one_rating_is_priced_by_its_own_label():
    rows = budget(simulate_project("tenth-rated-thrice", "ordered").read()[0], 0)
    (now,) = rows.query("now and method == 'modelled'").itertuples()
    assert (now.raters, now.measured) == (1, True)
    assert 1 < now.worth < 4


def test_a_released_folder_loses_a_budget_that_it_should_not_have(cli, tmp_path):
    folder = shutil.copytree(
        Path(__file__).parents[1] / "fixtures/annotators-format-3", tmp_path / "a"
    )
    before = pd.read_parquet(folder / "annotators.parquet")
    assert len(pd.read_parquet(folder / "budget.parquet"))
    assert cli("report", folder).status == 0
    assert "The file cannot tell" in (folder / "report.html").read_text()
    assert pd.read_parquet(folder / "budget.parquet").empty
    after = pd.read_parquet(folder / "annotators.parquet")
    pd.testing.assert_frame_equal(after[[*before]], before, check_dtype=False)
