"""The files that describe a cluster. Ray's own validation accepts much that cannot work."""

import re
import shlex
from importlib.metadata import version

import pytest
import yaml

from benchmarks.paper_sizes import paper_trials
from ray_jobs.cluster import Cluster
from ray_jobs.nodes import read_node_types
from tests.servers import ROOT

LAUNCHER, RAYJOB = ROOT / "cluster.yaml", ROOT / "deploy" / "rayjob.yaml"
# CPUs, cards, their kind and their gigabytes, as AWS lists them.
INSTANCES = {
    "m6i.xlarge": (4, 0, None, None),
    "m6i.4xlarge": (16, 0, None, None),
    "p4de.24xlarge": (96, 8, "A100", 80),
    "p5.48xlarge": (192, 8, "H100", 80),
}
IMAGE = f"rayproject/ray:{version('ray')}-py311-gpu"


@pytest.fixture
def config():
    return yaml.safe_load(LAUNCHER.read_text())


def test_ray_accepts_the_cluster_file_and_adds_no_default_command(config, monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    from ray.autoscaler._private.util import prepare_config, validate_config

    validate_config(whole := prepare_config(config))
    commands = " ".join(
        line for key, lines in whole.items() if key.endswith("commands") for line in lines
    )
    assert re.findall(r"--dashboard-host=(\S+)", commands) == ["127.0.0.1"]
    assert re.findall(r"pip install .{23}", commands) == ["pip install -c requirements-dev.txt"] * 3
    assert "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER" not in commands


def test_the_declared_resources_are_those_of_real_instances(config):
    for node in read_node_types(LAUNCHER)[1:]:
        declared = config["available_node_types"][node.name]
        kind = declared.get("labels", {}).get("ray.io/accelerator-type")
        found = node.resources["CPU"], node.resources.get("GPU", 0), kind, node.gigabytes
        assert found == INSTANCES[declared["node_config"]["InstanceType"]]
        assert 0 == declared["min_workers"] < declared["max_workers"] <= config["max_workers"]
    assert config["provider"]["type"] == "aws"
    assert config["docker"]["image"] == IMAGE


@pytest.mark.parametrize("path", [LAUNCHER, RAYJOB], ids=lambda path: path.name)
def test_every_trial_of_the_paper_fits_a_worker_and_none_the_head(path):
    head, *workers = nodes = read_node_types(path)
    trials = paper_trials()
    shapes = {Cluster(nodes).shapes(trial)[0] for trial in trials}
    assert (len(trials), [each.name for each in workers]) == (690, ["cpu", "a100", "h100"])
    assert len(shapes) <= 5
    for shape in shapes:
        holders = {each.name for each in (head, *workers) if each.holds(shape.request)}
        assert holders == ({"a100", "h100"} if shape.gpu else {"cpu"})


def test_the_rayjob_scales_from_zero_shuts_down_and_matches_its_pods(cli):
    job = yaml.safe_load(RAYJOB.read_text())
    spec, cluster = job["spec"], job["spec"]["rayClusterSpec"]
    assert (job["apiVersion"], job["kind"], spec["shutdownAfterJobFinishes"]) == (
        "ray.io/v1",
        "RayJob",
        True,
    )
    assert (cluster["rayVersion"], cluster["enableInTreeAutoscaling"]) == (version("ray"), True)
    assert cluster["headGroupSpec"]["serviceType"] == "ClusterIP"
    assert f"FROM {IMAGE}\n" in RAYJOB.with_name("Dockerfile").read_text()
    for group in cluster["workerGroupSpecs"]:
        start, limits = (
            group["rayStartParams"],
            group["template"]["spec"]["containers"][0]["resources"]["limits"],
        )
        assert (start["num-cpus"], start.get("num-gpus")) == (
            limits["cpu"],
            limits.get("nvidia.com/gpu"),
        )
        assert group["replicas"] == group["minReplicas"] == 0
    usage = cli("run", "--help").out
    assert all(word in usage for word in shlex.split(spec["entrypoint"]) if word.startswith("--"))


def test_the_runtime_environments_have_no_misspelt_key_and_only_strings():
    inline = yaml.safe_load(RAYJOB.read_text())["spec"]["runtimeEnvYAML"]
    for each in map(yaml.safe_load, ((ROOT / "runtime_env.yaml").read_text(), inline)):
        assert each.keys() <= {"working_dir", "excludes", "env_vars"}
        assert {type(value) for value in each["env_vars"].values()} == {str}
        assert all(name.startswith("/") for name in each.get("excludes", ()))
