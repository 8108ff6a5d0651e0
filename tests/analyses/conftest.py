import pandas as pd
import pytest


def tables_in(folder):
    """The results. The key to the pseudonyms is none, and depends on the source's bytes."""
    files = (each for each in folder.glob("*.parquet") if each.stem != "pseudonym_key")
    return {each.stem: pd.read_parquet(each) for each in files}


def assert_same_tables(found, expected, but=()):
    """`but` names the columns that may differ."""
    assert found.keys() == expected.keys()
    for name in expected:
        first, second = (each[name].drop(columns=[*but], errors="ignore") for each in (found, expected))  # fmt: skip
        pd.testing.assert_frame_equal(first, second, check_exact=True, obj=name)


@pytest.fixture
def analysed(cli, tmp_path):
    """Runs a command on a file or a table. Returns what it printed, and its tables by name."""

    def analyse(command, source, *flags):
        if isinstance(source, pd.DataFrame):
            source.to_csv(tmp_path / "ratings.csv", index=False)
            source = tmp_path / "ratings.csv"
        if command != "annotators":
            flags = "--serial", *flags
        outcome = cli(command, source, *flags, "--verbose", "--out", tmp_path / command)
        assert outcome.status == 0, outcome.err
        assert (tmp_path / command / "report.html").exists()
        return outcome.out, tables_in(tmp_path / command)

    return analyse
