"""The addresses of a study's pages in MLflow, and of the judges'."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

# MLflow's comparison fetches each run by itself.
_MOST_COMPARED = 250
_COLUMNS = ("metrics.`nmse`", "params.`algorithm`", "params.`dataset`", "params.`seed`")
_JUDGES = "judges"
_OF_JUDGES = ("loss", "accuracy", "kappa", "correlation", "winning_rate")


@dataclass(frozen=True)
class Links:
    """A server's address, and its ids of the experiment, the study and the trials that are done.

    Attributes:
        searches: The ids of the candidates of each tuned variant on each dataset.
    """

    address: str
    experiment: str
    study: str
    trials: list[str]
    searches: Mapping[str, list[str]] = field(default_factory=dict)

    def useful(self) -> dict[str, str]:
        """The pages that have something to show, by what they are for."""
        some = f"first {_MOST_COMPARED} " if len(self.trials) > _MOST_COMPARED else ""
        links = {f"Compare the {some}trials": self._comparison} if len(self.trials) > 1 else {}
        links |= {"The trials, best first": self._table} if self.trials else {}
        for search, candidates in self.searches.items():
            some = f"first {_MOST_COMPARED} " if len(candidates) > _MOST_COMPARED else ""
            page = _comparison(self.address, self.experiment, candidates[:_MOST_COMPARED])
            links[f"Compare the {some}candidates of {search}"] = page
        return links | {"The study and its files": f"{self._runs}/{self.study}"}

    @property
    def short(self) -> str:
        """The one page to name where there is no room for the comparison's long address."""
        return self._table if self.trials else f"{self._runs}/{self.study}"

    @property
    def _runs(self) -> str:
        return f"{self.address}/#/experiments/{self.experiment}/runs"

    @property
    def _comparison(self) -> str:
        return _comparison(self.address, self.experiment, self.trials[:_MOST_COMPARED])

    @property
    def _table(self) -> str:
        return f"{self._runs}?viewStateShareKey={self.study}"


@dataclass(frozen=True)
class JudgeLinks:
    """A server's address, and its ids of the experiment and of the judges, the earliest first."""

    address: str
    experiment: str
    judges: list[str]

    def useful(self) -> dict[str, str]:
        """The pages that have something to show, by what they are for."""
        runs = f"{self.address}/#/experiments/{self.experiment}/runs"
        links = {"The judges, latest first": f"{runs}?viewStateShareKey={_JUDGES}"}
        if len(self.judges) > 1:
            some = f"latest {_MOST_COMPARED} " if len(self.judges) > _MOST_COMPARED else ""
            latest = self.judges[-_MOST_COMPARED:]
            links[f"Compare the {some}judges"] = _comparison(self.address, self.experiment, latest)
        return links


def _comparison(address: str, experiment: str, runs: list[str]) -> str:
    lists = {"runs": runs, "experiments": [experiment]}
    query = {name: json.dumps(each, separators=(",", ":")) for name, each in lists.items()}
    return f"{address}/#/compare-runs?{urlencode(query)}"


def judges_view(search: str, metrics: Collection[str]) -> tuple[str, str]:
    """The experiment's tag that lays out the runs of judges, which have these metrics."""
    columns = [f"metrics.`{name}`" for name in _OF_JUDGES if name in metrics]
    columns += ["params.`verdict`", "params.`ratings_id`", "tags.`reason`", "tags.`latest`"]
    view = {
        "searchFilter": search,
        "orderByKey": "attributes.start_time",
        "orderByAsc": False,
        "selectedColumns": columns,
    }
    return f"mlflow.sharedViewState.{_JUDGES}", json.dumps(view)


def saved_view(study: str) -> tuple[str, str]:
    """The experiment's tag that lays out a study's trials, as MLflow's Share button would."""
    view = {
        # Without their parent, which would hide them until it is unfolded.
        "searchFilter": f"tags.mlflow.parentRunId = '{study}'",
        "orderByKey": _COLUMNS[0],
        "orderByAsc": True,
        "selectedColumns": _COLUMNS,
    }
    return f"mlflow.sharedViewState.{study}", json.dumps(view)
