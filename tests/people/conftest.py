import pandas as pd
import pytest


@pytest.fixture
def analysed(cli, tmp_path):
    """Runs a command on a file or a table. Returns what it printed, and its tables by name."""

    def analyse(command, source, *flags):
        if isinstance(source, pd.DataFrame):
            source.to_csv(tmp_path / "ratings.csv", index=False)
            source = tmp_path / "ratings.csv"
        serial = ["--serial"] * (command != "annotators")
        outcome = cli(command, source, *serial, *flags, "--out", tmp_path / command)
        assert outcome.status == 0, outcome.err
        assert (tmp_path / command / "report.html").exists()
        return outcome.out, {
            each.stem: pd.read_parquet(each) for each in (tmp_path / command).glob("*.parquet")
        }

    return analyse
