"""One algorithm's first step, in this process and on its CPU. `test_first_hour` has a cluster."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

import perspectivist
from perspectivist.algorithms.protocol import AlgorithmUnavailableError, Cost
from perspectivist.algorithms.text.training import Training
from perspectivist.study.executor import Executor
from ray_jobs.cluster import Cluster, Shape
from ray_jobs.nodes import NodeType
from ray_jobs.scheduling import first_steps, node_timeout
from tests.algorithms.conftest import save_tiny
from tests.panels import small_panel
from tests.stand_ins import Constant


@pytest.fixture
def job_of(tmp_path):
    """A trial whose shard is written."""

    class Caught(BaseException):
        pass

    class Catching(Executor):
        def try_out(self, jobs):
            raise Caught(*jobs)

    def job_of(algorithm, **options):
        study = {"algorithms": algorithm, "options": options, "split": "paper"}
        with pytest.raises(Caught) as caught:
            perspectivist.run(small_panel(), out=tmp_path / "run", executor=Catching(), **study)
        return caught.value.args[0]

    return job_of


def test_a_real_algorithm_takes_one_step_and_leaves_nothing(job_of, tmp_path, monkeypatch):
    steps, step = [], Training.step
    monkeypatch.setattr(Training, "step", lambda *given: steps.append(1) or step(*given))
    job = job_of("masda-categorical", masda={"encoder": save_tiny(tmp_path / "tiny", "bert")})
    before = sorted(job.folder.path.rglob("*"))
    assert (first_steps.first_step(job, 0, False), steps) == (None, [1])
    assert sorted(job.folder.path.rglob("*")) == before


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (RuntimeError("CUDA out of memory."), None),
        (AlgorithmUnavailableError("Its weights cannot be had: 403"), "can give it HF_TOKEN."),
        (ModuleNotFoundError("No module named 'peft'"), "Install that package on the workers."),
        (None, first_steps.NO_STEP),
    ],
)
def test_each_way_to_end_has_its_answer(error, said, job_of, monkeypatch):
    def fit(*_):
        if error:
            raise error
        time.sleep(30)

    monkeypatch.setattr(first_steps, "_MOST_SECONDS", 1)
    found = first_steps.first_step(job_of(type("Mine", (Constant,), {"fit": fit})), 0, False)
    assert found is None if said is None else found.endswith(said)


def test_the_second_try_avoids_another_question_of_the_same_size(job_of):
    job, sizes = job_of("bias"), [("a", 1), ("a", 1), ("b", 1), ("c", 2), ("d", 3)]
    jobs = [
        replace(job, trial=replace(job.trial, dataset=name, cost=Cost(gpu_seconds=size)))
        for name, size in sizes
    ]
    found = [first_steps._on_other_data(jobs[:count]) for count in (2, 3, 5)]
    assert found == [None, jobs[2], jobs[3]]


def test_a_step_that_never_ends_on_a_living_node_is_given_up(monkeypatch):
    nodes = [NodeType("busy", {"CPU": 1, "GPU": 1})]
    monkeypatch.setattr(node_timeout, "living_nodes", lambda: nodes)
    monkeypatch.setattr(first_steps, "ray", SimpleNamespace(wait=lambda steps, **_: ([], steps)))
    monkeypatch.setattr(first_steps, "_MOST_SECONDS", 0.05)
    timeout = node_timeout.NodeTimeout(0.001, print, Cluster(nodes))
    with pytest.raises(perspectivist.PerspectivistError, match="1 GPU free"):
        first_steps._wait_for({"step": Shape(1, 1.0)}, timeout)
