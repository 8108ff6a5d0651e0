"""The files that describe a cluster, checked without a network. Ray's own validation accepts much that cannot work."""

import re
import shlex
import subprocess
import tomllib
from fnmatch import fnmatch
from importlib.metadata import version

import botocore.session
import jsonschema
import kubernetes_validate
import pytest
import yaml
from botocore.validate import validate_parameters

from perspectivist.study.paper_sizes import paper_trials
from ray_jobs.cluster import Cluster, Shape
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
IMAGE = f"rayproject/ray:{version('ray')}-py311-cpu"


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


def test_each_node_is_a_valid_request_to_ec2_for_one_named_image(config):
    ec2 = botocore.session.get_session().get_service_model("ec2")
    nodes = [each["node_config"] for each in config["available_node_types"].values()]
    for node in nodes:
        request = node | {"MinCount": 1, "MaxCount": 1}
        validate_parameters(request, ec2.operation_model("RunInstances").input_shape)
        assert node["InstanceType"] in ec2.shape_for("InstanceType").enum
    (image,) = {each["ImageId"] for each in nodes}
    assert re.fullmatch(r"resolve:ssm:/aws/service/\S+|ami-[0-9a-f]{17}", image)


@pytest.mark.parametrize(
    ("driver", "status"), [("580.95.05", 0), ("610.1", 0), ("570.172.08", 1), ("1", 1)]
)
def test_an_image_with_an_old_driver_stops_the_head(driver, status, config, tmp_path):
    (tmp_path / f"libcuda.so.{driver}").touch()
    (command,) = config["initialization_commands"]
    command = command.replace("/usr/lib/x86_64-linux-gnu", str(tmp_path))
    ran = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert (ran.returncode, "Set ImageId" in ran.stdout) == (status, bool(status))


def test_the_nodes_get_what_pip_needs_and_nothing_else(config):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    files = ["pyproject.toml", "requirements-dev.txt", project["project"]["readme"], "LICENSE"]
    assert config["file_mounts"] == {f"~/perspectivist/{each}": each for each in packages + files}
    pins = dict(re.findall(r"(\S+)==(\S+)", (ROOT / "requirements-dev.txt").read_text()))
    assert config["setup_commands"][0].endswith(f" boto3=={pins['botocore']}")
    # Another torch may bring another CUDA: then change the driver that the cluster file asks for.
    assert pins["torch"].startswith("2.13.")


def test_the_heads_role_allows_what_the_autoscaler_calls(config):
    made = yaml.safe_load((ROOT / "deploy" / "roles.yaml").read_text())["Resources"]
    policy = made["HeadRole"]["Properties"]["Policies"][0]["PolicyDocument"]
    allowed = [action for each in policy["Statement"] for action in each["Action"]]
    ec2 = [
        "RunInstances",
        "CreateTags",
        "TerminateInstances",
        "DescribeInstances",
        "DescribeInstanceTypes",
    ]
    others = ["iam:PassRole", "iam:CreateServiceLinkedRole", "ssm:GetParameters"]
    for action in [f"ec2:{each}" for each in ec2] + others:
        assert any(fnmatch(action, each) for each in allowed), action
    # Otherwise it would also stop and start instances.
    assert config["provider"]["cache_stopped_nodes"] is False
    for name, node in config["available_node_types"].items():
        profile = made["HeadProfile" if name == "head" else "WorkerProfile"]["Properties"]
        assert node["node_config"]["IamInstanceProfile"] == {"Name": profile["InstanceProfileName"]}


def validate_rayjob(job):
    """Against our schema of KubeRay's fields, and each pod against Kubernetes's own."""
    schema = yaml.safe_load(RAYJOB.with_name("rayjob.schema.yaml").read_text())
    jsonschema.validate(job, schema)
    cluster = job["spec"]["rayClusterSpec"]
    for group in [cluster["headGroupSpec"], *cluster["workerGroupSpecs"]]:
        pod = {"apiVersion": "v1", "kind": "PodTemplate", "template": group["template"]}
        kubernetes_validate.validate(pod, "1.37", strict=True)


def test_the_rayjob_is_valid_and_rays_autoscaler_reads_the_nodes_that_we_do(monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    from ray.autoscaler._private.kuberay import autoscaling_config

    validate_rayjob(job := yaml.safe_load(RAYJOB.read_text()))
    cluster = {"metadata": {"name": "a", "namespace": "b"}, "spec": job["spec"]["rayClusterSpec"]}
    theirs = autoscaling_config._derive_autoscaling_config_from_ray_cr(cluster)
    for node in read_node_types(RAYJOB)[1:]:
        group, ours = theirs["available_node_types"][node.name], node.resources.items()
        assert {(name, amount) for name, amount in ours if amount} <= group["resources"].items()
        assert group["max_workers"] == node.count


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("authOptions: {mode: token}", ""),
        ("{mode: token}", "{mode: Token}"),
        ("maxReplicas", "maxreplicas"),
        ('num-gpus: "1"', "num-gpus: 1"),
        ("secretRef", "secretref"),
    ],
)
def test_a_slip_in_the_rayjob_is_found(right, wrong):
    with pytest.raises(jsonschema.ValidationError):
        validate_rayjob(yaml.safe_load(RAYJOB.read_text().replace(right, wrong)))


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


def test_every_route_switches_off_triton_and_waits_for_credentials(config):
    inline = yaml.safe_load(RAYJOB.read_text())["spec"]["runtimeEnvYAML"]
    routes = [
        yaml.safe_load((ROOT / "runtime_env.yaml").read_text())["env_vars"],
        yaml.safe_load(inline)["env_vars"],
        dict(re.findall(r"--env (\w+)=(\S+)", " ".join(config["docker"]["run_options"]))),
    ]
    needed = {
        "TORCH_DISABLE_NATIVE_JIT": "1",
        "AWS_METADATA_SERVICE_NUM_ATTEMPTS": "5",
        "AWS_METADATA_SERVICE_TIMEOUT": "10",
    }
    assert [needed.items() <= each.items() for each in routes] == [True] * 3


@pytest.mark.parametrize("path", [LAUNCHER, RAYJOB], ids=lambda path: path.name)
def test_each_kind_of_card_can_be_asked_for_by_itself(path):
    kinds = Cluster(read_node_types(path)).kinds_for(Shape(1, 0.125))
    assert kinds == {"a100": "accelerator_type:A100", "h100": "accelerator_type:H100"}


def test_the_runtime_environments_have_no_misspelt_key_and_only_strings():
    inline = yaml.safe_load(RAYJOB.read_text())["spec"]["runtimeEnvYAML"]
    for each in map(yaml.safe_load, ((ROOT / "runtime_env.yaml").read_text(), inline)):
        assert each.keys() <= {"working_dir", "excludes", "env_vars"}
        assert {type(value) for value in each["env_vars"].values()} == {str}
        assert all(name.startswith("/") for name in each.get("excludes", ()))
