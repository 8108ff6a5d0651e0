"""Finding or making the experiment that holds a study, and the run folder's own database."""

import os
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException
from mlflow.version import VERSION

from perspectivist.errors import PerspectivistError, quote
from perspectivist.io.files import write_bytes
from perspectivist.io.paths import cache_root
from perspectivist.runs.folder import RunFolder
from ray_jobs.tracking.address import DATABASE, own_database, sqlite_uri

_NAME = "perspectivist"
# The one folder of a Databricks workspace that every user may write to.
_AS_A_PATH = f"/Shared/{_NAME}"
_ARTIFACTS = "mlflow-artifacts"
_OF_MODELS = {"mlflow.experimentKind": "custom_model_development"}


def in_folder(folder: RunFolder, notes: list[str]) -> tuple[MlflowClient, str]:
    """Open or make a run's own database. Returns its client and the experiment's id."""
    database = folder.on_disk / DATABASE
    if not database.exists():
        write_bytes(database, _empty_database())
    client = MlflowClient(own_database(folder))
    # Left alone, MLflow would keep artifacts under the current directory.
    artifacts = (folder.on_disk / _ARTIFACTS).as_uri()
    for earlier in client.search_experiments(filter_string=f"name LIKE '{_NAME}%'"):
        if earlier.artifact_location != artifacts and " before move " not in earlier.name:
            # The folder has moved, and MLflow cannot change its absolute paths. The study is logged
            # anew, and the earlier copy stays for whatever the user added to it.
            name = f"{_NAME} before move {earlier.experiment_id}"
            client.rename_experiment(earlier.experiment_id, name)
    return client, _named(client, _NAME, artifacts, notes)


def on_server(uri: str, notes: list[str]) -> tuple[MlflowClient, str]:
    """Open a user's MLflow. Returns its client and the id of the experiment that they chose."""
    client = MlflowClient(uri)
    if name := os.environ.get("MLFLOW_EXPERIMENT_NAME"):
        return client, _named(client, name, None, notes)
    if number := os.environ.get("MLFLOW_EXPERIMENT_ID"):
        if client.get_experiment(number).lifecycle_stage != "active":
            raise PerspectivistError(
                f"The experiment {number} was deleted. Restore it, or unset MLFLOW_EXPERIMENT_ID"
            )
        return client, number
    try:
        return client, _named(client, _NAME, None, notes)
    except MlflowException as error:
        if error.error_code != "INVALID_PARAMETER_VALUE":
            raise
    found = _named(client, _AS_A_PATH, None, notes)
    notes.append(
        f"MLflow refused the experiment name {quote(_NAME)}, so the run is in {_AS_A_PATH}, which "
        "others may be able to read. MLFLOW_EXPERIMENT_NAME chooses another."
    )
    return client, found


def _named(client: MlflowClient, wanted: str, artifacts: str | None, notes: list[str]) -> str:
    """The id of the experiment of this name or, since deleted names stay taken, of its heir."""
    name, number = wanted, 1
    while (found := _found_or_made(client, name, artifacts)).lifecycle_stage != "active":
        name = f"{wanted}-{(number := number + 1)}"
    if name != wanted:
        notes.append(f"MLflow's experiment {quote(wanted)} was deleted, so {quote(name)} is used.")
    return str(found.experiment_id)


def _found_or_made(client: MlflowClient, name: str, artifacts: str | None) -> Experiment:
    if found := client.get_experiment_by_name(name):
        return found
    try:
        return client.get_experiment(client.create_experiment(name, artifacts, _OF_MODELS))
    except MlflowException:
        # Another study may have made it meanwhile.
        if found := client.get_experiment_by_name(name):
            return found
        raise


def _empty_database() -> bytes:
    """A database with MLflow's tables. Its migrations take seconds, so they run once a release."""
    kept = cache_root().absolute() / f"mlflow-{VERSION}.db"
    if kept.exists():
        return kept.read_bytes()
    # MLflow writes the current directory into it, as the home of the default experiment.
    with TemporaryDirectory() as scratch, chdir(scratch):
        made = Path(scratch, DATABASE)
        MlflowClient(sqlite_uri(made)).search_experiments()
        content = made.read_bytes()
    with suppress(OSError):  # A cache that is read-only costs only time.
        write_bytes(kept, content)
    return content
