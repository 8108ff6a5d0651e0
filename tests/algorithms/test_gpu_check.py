"""`benchmarks.gpu_check`, with small networks on a CPU."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.gpu_check import measures
from benchmarks.gpu_check.__main__ import TABFM, main
from benchmarks.gpu_check.text import RECIPES
from perspectivist.algorithms.protocol import Size
from perspectivist.algorithms.registry import known
from perspectivist.algorithms.text.packing import Padded
from perspectivist.algorithms.text.training import Training

pytestmark = pytest.mark.thorough

# A module that is None cannot be imported, and `find_spec` does not find it.
BARE = """
import runpy, sys
absent = "pandas pydantic pydantic_core pyarrow scipy sklearn numba platformdirs ray mlflow tabfm"
sys.modules.update(dict.fromkeys(absent.split()))
runpy.run_module("benchmarks.gpu_check", run_name="__main__")
"""


def checked(capsys, *slugs):
    status = main(["--device", "cpu", "--algorithms", *slugs])
    return status, json.loads(capsys.readouterr().out)


def test_it_runs_on_torch_transformers_and_numpy_and_names_what_it_left_out():
    command = [sys.executable, "-c", BARE, "--device", "cpu"]
    ran = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    report = json.loads(ran.stdout)
    assert (report["passed"], report["ran_on_a_gpu"]) == (True, False)
    assert ([*report["algorithms"]], [*report["not_checked"]]) == ([*RECIPES], [*TABFM])


def test_it_knows_every_algorithm_that_uses_a_gpu():
    using = {c.slug for c in known() if c.configured({}).cost(Size(99, 9, 300)).gpu_gigabytes}
    assert using == {*RECIPES, *TABFM}


def test_it_checks_tabfm_where_that_is_installed(capsys):
    status, report = checked(capsys, "tabfm-column-bert")
    found = report["algorithms"]["tabfm-column-bert"]["difference_from_cpu"]
    assert (status, found["bfloat16"]["predictions"] > 0) == (0, True)


def _see_padding(self, *arguments, init=Padded.__init__):
    init(self, *arguments)
    self._sees = None


def _forget_moments(self, state, restore=Training.restore):
    restore(self, state)
    self._optimiser.state.clear()


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ((Padded, "__init__", _see_padding), "In float32, the vectors differ"),
        ((Training, "restore", _forget_moments), "In float32, the changes_by_training differ"),
        ((Padded, "attend", None), "TypeError"),
    ],
)
def test_a_fault_in_the_gpus_code_fails_it(fault, said, capsys, monkeypatch):
    monkeypatch.setattr(*fault)
    status, report = checked(capsys, "multitask-bert")
    assert (status, report["failed"]) == (1, ["multitask-bert"])
    assert said in report["algorithms"]["multitask-bert"]["failures"][0]


@pytest.mark.parametrize(("peak", "count"), [(9, 0), (9.5, 1)])
def test_a_peak_that_would_not_fit_its_share_fails_it(peak, count):
    figures = {"difference_from_cpu": {}, "gigabytes": {"peak": peak, "estimate": 10}}
    assert len(measures.failures(figures)) == count
