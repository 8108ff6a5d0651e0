import json

import pytest

from tests.measures.error_tables import errors_table


@pytest.mark.thorough
def test_the_reference_results(cli, expected_dir):
    found = json.loads(cli("analyze", expected_dir / "annotator_errors.csv", "--json").out)
    expected = json.loads((expected_dir / "summary.json").read_text())
    assert found["leave_one_out"].keys() == expected["leave_one_out"].keys()
    fits = [(found["regression"], expected["regression"])]
    fits += [(found["leave_one_out"][name], fit) for name, fit in expected["leave_one_out"].items()]
    for term in ("disagreement", "sparsity"):
        for ours, reference in fits:
            for name, value in reference[term].items():
                assert ours[term][name] == pytest.approx(value, rel=1e-6, abs=0)
        for name, tolerance in (("median", 0.001), ("ci", 0.001), ("positive_rate", 0.02)):
            value = expected["bootstrap"][term][name]
            assert found["bootstrap"][term][name] == pytest.approx(value, abs=tolerance)
    assert found["bootstrap"]["draws"] == 10_000


def test_csv_in_any_dialect_and_parquet_agree(cli, tmp_path):
    table = errors_table()
    table.to_parquet(tmp_path / "errors.parquet")
    table.to_csv(tmp_path / "errors.csv", index=False)
    table.rename(columns=str.upper).to_csv(tmp_path / "errors.txt", sep=";", decimal=",")
    first, *others = (cli("analyze", path, "--json").out for path in sorted(tmp_path.iterdir()))
    assert json.loads(first)["regression"]["rows"] == len(table)
    assert others == [first, first]


def test_a_table_gets_verdicts_and_no_row_of_the_papers(cli, tmp_path):
    errors_table().to_parquet(tmp_path / "errors.parquet")
    printed = cli("analyze", tmp_path / "errors.parquet").out
    assert "disagree with others?\nYes." in printed
    assert "the paper" not in printed


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="nmse"), "no column 'nmse'"),
        (lambda t: t.assign(nmse="high"), "'high' in row 1 of the column nmse"),
        (lambda t: t.assign(n_test=0), "a count of 1 or more"),
        (lambda t: t.iloc[[0, 0]], "repeats an earlier row"),
        (lambda t: t.assign(dataset_family=t["annotator"]), "several families"),
        (lambda t: t.iloc[:0], "is empty"),
    ],
)
def test_a_bad_table_is_refused(spoil, message, cli, tmp_path):
    spoil(errors_table()).to_csv(tmp_path / "errors.csv", index=False)
    outcome = cli("analyze", tmp_path / "errors.csv", "--json")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
