"""Addresses of the pages on which MLflow shows a study."""

import json
from collections.abc import Sequence
from urllib.parse import urlencode

# MLflow's comparison fetches each run by itself.
MOST_COMPARED = 250


def comparison(server: str, experiment: str, runs: Sequence[str]) -> str:
    """The trials side by side, with a plot of their errors by dataset and algorithm."""
    lists = {"runs": [*runs[:MOST_COMPARED]], "experiments": [experiment]}
    return f"{server}/#/compare-runs?" + urlencode(
        {k: json.dumps(v, separators=(",", ":")) for k, v in lists.items()}
    )


def trial_table(server: str, experiment: str) -> str:
    """The study, which opens into all its trials to pick from."""
    return f"{server}/#/experiments/{experiment}/runs"
