"""The SQLite database that MLflow uses when no server is named."""

import sqlite3
from contextlib import closing
from pathlib import Path

from perspectivist.study.folder import RunFolder

ARTIFACTS = "mlflow-artifacts"
EXPERIMENT = "perspectivist"


def own_database(folder: RunFolder) -> str:
    """Its address, once it points to the artifacts where they now are."""
    database = folder.on_disk / "mlflow.db"
    if database.exists():
        _follow_move(database, (folder.on_disk / ARTIFACTS).as_uri())
    return "sqlite:///" + str(database).replace("%", "%25").replace("?", "%3F")


def _follow_move(database: Path, here: str) -> None:
    """MLflow stores absolute paths, and has no call to change them."""
    with closing(sqlite3.connect(database)) as connection, connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone():
            return
        stale = "SELECT experiment_id, artifact_location FROM experiments WHERE name = ?"
        for experiment, before in connection.execute(stale, [EXPERIMENT]).fetchall():
            if before == here:
                continue
            connection.execute(
                "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                [here, experiment],
            )
            connection.execute(
                "UPDATE runs SET artifact_uri = ? || '/' || run_uuid || '/artifacts' "
                "WHERE experiment_id = ?",
                [here, experiment],
            )
