"""The per-annotator table as MLflow artifacts."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
from mlflow import MlflowClient
from mlflow.utils.mlflow_tags import MLFLOW_LOGGED_ARTIFACTS

NAME = "annotator_errors"
# What `log_table` would add, in three more queries, so that MLflow's pages show it as a table.
TABLE_TAG = {MLFLOW_LOGGED_ARTIFACTS: json.dumps([{"path": f"{NAME}.json", "type": "table"}])}

_SHOWN = ["annotator", "nmse", "n_test", "disagreement", "sparsity"]


def log_annotator_errors(client: MlflowClient, run_id: str, errors: pa.Table) -> None:
    """Log the table twice: Parquet keeps it exactly, and MLflow's pages can show JSON."""
    rows = [*zip(*errors.select(_SHOWN).to_pydict().values(), strict=True)]
    with TemporaryDirectory() as scratch:
        pq.write_table(errors, Path(scratch, f"{NAME}.parquet"))
        Path(scratch, f"{NAME}.json").write_text(json.dumps({"columns": _SHOWN, "data": rows}))
        client.log_artifacts(run_id, scratch)
