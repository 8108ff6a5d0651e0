"""The receipt says which analyses a file allows, and the analyses agree."""

import pandas as pd
import pytest

from perspectivist.analyses.withhold import Withhold
from perspectivist.measures.attributes import Groups
from perspectivist.measures.judges import alt_test
from perspectivist.readers import allowed
from perspectivist.study.config import Settings
from tests.readers.conftest import Read


def panel(texts, people, **columns):
    rows = [
        (f"Text {t}.", f"p{p}", (t + p * t // 7) % 3) for t in range(texts) for p in range(people)
    ]
    table = pd.DataFrame(rows, columns=["text", "annotator", "rating"])
    return table.assign(**{name: list(values) * texts for name, values in columns.items()})


def test_each_analysis_that_is_ruled_out_says_why():
    table = panel(10, 3, split=["train"] * 3)
    found = Read(table).receipt.analyses
    lacking = {name: each.reason for name, each in found.items() if not each.possible}
    assert {"run", "annotators", "labels", "judge"} <= found.keys() - lacking.keys()
    assert "--kept" in lacking["withhold"]
    assert "--attributes" in lacking["groups"]
    assert "--split-column split" in lacking["given split"]
    assert "30 shared texts" in found["judge"].reason
    table.loc[:8, "split"] = "test"
    assert Read(table, split_column="split").receipt.analyses["given split"].possible


@pytest.mark.parametrize(
    ("ages", "possible"),
    [("1111122222", True), ("1111112222", False), (range(10), True), ("1122334455", False)],
)
def test_groups(ages, possible):
    found = Read(panel(4, 10, age=ages))
    (ratings,) = found.datasets
    groups = Groups.of(ratings.attributes, ratings.annotators.names, Settings().min_group)
    assert found.receipt.analyses["groups"].possible == bool(groups.members()) == possible


@pytest.mark.parametrize(("texts", "possible"), [(30, False), (45, True)])
def test_withholding(texts, possible):
    found = Read(panel(texts, 4))
    obstacle = Withhold().obstacle(found.datasets[0], Settings())
    assert found.receipt.analyses["withhold"].possible == (obstacle is None) == possible


def test_the_limits_for_judges():
    limits = alt_test.FEWEST_ITEMS, alt_test.ADVISED_HUMANS
    assert limits == (allowed.JUDGED_TEXTS, allowed.JUDGING_HUMANS)
