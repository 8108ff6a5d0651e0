"""The per-annotator table as MLflow artifacts."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
from mlflow import MlflowClient

NAME = "annotator_errors"

_SHOWN = ["annotator", "nmse", "n_test", "disagreement", "sparsity"]


def log_annotator_errors(client: MlflowClient, run_id: str, errors: pa.Table) -> None:
    """Log the table twice: Parquet keeps it exactly, and MLflow's pages can show JSON."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch, f"{NAME}.parquet")
        pq.write_table(errors, path)
        client.log_artifact(run_id, str(path))
    client.log_table(run_id, errors.select(_SHOWN).to_pandas(), f"{NAME}.json")
