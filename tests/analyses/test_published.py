"""The figures of Mieleszczenko-Kowszewicz et al. (2023) and Agis Lerner et al. (2024)."""

import numpy as np
import pandas as pd
import pytest

from perspectivist.measures.agreement import pair_agreement
from perspectivist.measures.annotators.bias import human_bias
from perspectivist.measures.groups import over_seeds
from perspectivist.measures.texts.controversy import controversy
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import read_source
from perspectivist.runs.tables.panel import NOTES
from perspectivist.study.outputs import collected
from perspectivist.study.subject import Subject
from perspectivist.topics.habits import Habits

pytestmark = pytest.mark.thorough

SHOWN = ["funny to me", "funny to someone", "negative", "overall"]
VERBAL_AGGRESSION = "--text item --annotator id --rating resp --labels no,perhaps,yes --attribute Anger --attribute Gender"


@pytest.fixture(scope="module")
def subjects(data_dir):
    folder = data_dir / "doccano-perspectives"
    english = pd.read_csv(folder / "dimensions.csv").set_index("column")["english"]
    options = {
        "annotator": "user_id",
        "item": "text_id",
        "texts": folder / "data.csv",
        "time": "updated_at",
    }
    reading = ReadOptions.checked(**options, rating=[*english], labels="-1=skip", scale="0:10")
    read = read_source(pd.read_csv(folder / "annotations.csv").rename(columns=english), reading)
    return [Subject(ratings) for ratings in read.datasets]


@pytest.fixture(scope="module")
def questions(subjects):
    return {subject.given.origin.short_name: subject.responses(None) for subject in subjects}


@pytest.fixture(scope="module")
def tables(subjects):
    outputs = ((Habits.name, output) for output in Habits().measure_all(subjects))
    stored = collected(outputs, [NOTES, *Habits.tables], len(subjects))
    return {schema.name: schema.checked(rows) for schema, rows in stored.items()}


@pytest.fixture(scope="module")
def dimensions(tables):
    return tables["questions"].set_index("question")


def test_descriptives(dimensions):
    shares = 100 * dimensions[["zero_share", "no_decision_share"]]
    assert [shares.mean().round().tolist(), shares.std(ddof=0).round().tolist()] == [
        [62, 4],
        [22, 8],
    ]
    assert dimensions["controversy"]["negative"] == pytest.approx(1.5447, abs=5e-5)


def test_human_bias_by_the_formula_and_by_the_authors_code(questions, tables):
    people = tables["annotators"]
    ours = people.pivot(index="annotator", columns="question", values="human_bias")
    theirs = pd.DataFrame(
        {
            name: human_bias(
                rows := each.decided, rows["item"].map(controversy(rows)["controversy"])
            )
            for name, each in questions.items()
        }
    )
    assert ours.corrwith(theirs).min().round(2) >= 0.97
    ours["overall"], theirs["overall"] = (
        people.groupby("annotator")["overall_bias"].first(),
        theirs.mean(axis=1),
    )
    np.testing.assert_allclose(
        theirs.loc[["38", "39"], SHOWN],
        [[2.09, 2.50, 0.41, 0.80], [-0.35, -0.37, 0.76, 0.08]],
        atol=0.005,
    )
    np.testing.assert_allclose(
        ours.loc[["38", "39"], SHOWN],
        [[2.230, 2.563, 0.128, 0.616], [-0.207, -0.308, 0.473, -0.102]],
        atol=5e-4,
    )


def test_conformity(tables):
    row = tables["annotators"].set_index(["question", "annotator"]).loc["negative", "38"]
    assert (round(row["conformity"], 3), round(row["weighted_conformity"], 4)) == (0.701, 0.6432)


def test_agreement_between_annotators(dimensions, questions, data_dir):
    expected = pd.read_csv(
        data_dir / "doccano-perspectives" / "expected_agreement.csv", index_col=0
    )
    measures = ["kappa", "kappa_binarised", "tau"]
    np.testing.assert_allclose(
        dimensions.loc[expected.index, [*measures, "tau_bias_gap", "zero_share"]],
        expected,
        atol=1e-5,
    )
    assert dimensions.loc[["surprise", "political"], measures].round(3).to_numpy().tolist() == [
        [0.025, 0.052, 0.081],
        [0.267, 0.513, 0.589],
    ]
    assert dimensions[measures[:2]].corrwith(dimensions["zero_share"]).round(3).tolist() == [
        0.485,
        0.396,
    ]
    gaps = dimensions["tau_bias_gap"]
    assert ((gaps < 0).sum(), round(gaps.min(), 3), round(gaps.max(), 3)) == (25, -0.363, 0.024)
    assert pair_agreement(questions["political"].decided, 0)[measures[:2]].mean().round(
        3
    ).tolist() == [0.288, 0.563]


def test_agreement_with_oneself(dimensions, tables):
    row, pairs = dimensions.loc["negative"], tables["repeats"].query("question == 'negative'")
    assert (row["repeats"], pairs.eval("first + second > 0").sum()) == (3285, 2032)
    shares = row[["self_strict", "self_soft", "self_strict_nonzero", "self_soft_nonzero"]]
    assert shares.tolist() == pytest.approx([0.5285, 0.7556, 0.2377, 0.6048], abs=5e-5)
    by_day = tables["repeats_by_day"].query("question == 'negative'")
    by_day = by_day[["same_day", "lower", "equal", "higher"]]
    assert by_day.to_numpy().tolist() == [[False, 670, 1562, 687], [True, 99, 174, 93]]
    assert row["saturation_change"] == pytest.approx(0.156, abs=5e-4)


def test_traits(analysed, data_dir):
    _, found = analysed(
        "annotators", data_dir / "verbal-aggression" / "verbagg.csv", *VERBAL_AGGRESSION.split()
    )
    assert found["trait_bias"]["r"].item() == pytest.approx(0.2650, abs=5e-5)
    matrix = found["correlations"].set_index(["first", "second"])["r"]
    assert matrix["trait: Anger", "rating: verbagg"] == pytest.approx(0.1289, abs=5e-5)


def test_odds_ratios(analysed, data_dir):
    printed, found = analysed(
        "groups", data_dir / "verbal-aggression" / "verbagg.csv", *VERBAL_AGGRESSION.split()
    )
    odds = found["odds_ratios"].set_index("level")
    assert odds["odds_ratio"].round(4).to_dict() == {"per unit": 1.0360, "M": 1.2274}
    assert (round(odds["p"]["M"], 5), round(odds["p_clustered"]["M"], 3)) == (0.00018, 0.089)
    assert "The classifiers were left out. They need 50 texts." in printed


def test_the_ensemble_of_table_4(data_dir):
    table = pd.read_csv(data_dir / "whose-preferences" / "table4.csv").assign(seeds=20)
    leads, real = table["ensemble"] - table["control"], over_seeds.ensemble_p_values(table) < 0.05
    assert [(real & (leads > 0)).sum(), (real & (leads < 0)).sum(), (leads < 0).sum()] == [9, 0, 5]
    control = over_seeds.size_effects(table).set_index("model").loc["control"]
    assert control[["slope", "p"]].tolist() == pytest.approx([0.0252, 0.0156], abs=5e-5)
