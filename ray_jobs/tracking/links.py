"""The addresses of a study's pages in MLflow."""

import json
from dataclasses import dataclass
from urllib.parse import urlencode

# MLflow's comparison fetches each run by itself.
_MOST_COMPARED = 250
_COLUMNS = ("metrics.`nmse`", "params.`algorithm`", "params.`dataset`", "params.`seed`")


@dataclass(frozen=True)
class Links:
    """A server's address, and its ids of the experiment, the study and the trials that are done."""

    address: str
    experiment: str
    study: str
    trials: list[str]

    def useful(self) -> dict[str, str]:
        """The pages that have something to show, by what they are for."""
        some = f"first {_MOST_COMPARED} " if len(self.trials) > _MOST_COMPARED else ""
        links = {f"Compare the {some}trials": self._comparison} if len(self.trials) > 1 else {}
        links |= {"The trials, best first": self._table} if self.trials else {}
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
        lists = {"runs": self.trials[:_MOST_COMPARED], "experiments": [self.experiment]}
        query = {name: json.dumps(each, separators=(",", ":")) for name, each in lists.items()}
        return f"{self.address}/#/compare-runs?{urlencode(query)}"

    @property
    def _table(self) -> str:
        return f"{self._runs}?viewStateShareKey={self.study}"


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
