import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from s3fs import S3FileSystem

from perspectivist.io.paths import locate
from tests.conftest import lacking
from tests.servers import free_ports, listening, running, until


@pytest.fixture(scope="package")
def bucket(tmp_path_factory):
    """`s3://…` on a SeaweedFS of our own, with the variables that lead every client there."""
    weed = shutil.which("weed") or shutil.which("weed", path=Path(sys.prefix, "seaweedfs", "bin"))
    if not weed:
        lacking("needs SeaweedFS: `make servers`")
    folder = tmp_path_factory.mktemp("seaweedfs")
    user = {
        "name": "tests",
        "credentials": [{"accessKey": "key", "secretKey": "secret"}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    names = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        weed,
        "server",
        "-s3",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
    ]
    command += [
        "-master.peers=none",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=50",
        "-s3.port.iceberg=0",
    ]
    command += [
        f"-dir={folder}",
        f"-s3.config={folder}/s3.json",
        *(f"-{k}={v}" for k, v in ports.items()),
    ]
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": "key",
        "AWS_SECRET_ACCESS_KEY": "secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "PERSPECTIVIST_CACHE": str(folder / "cache"),
    }
    with running(command, folder / "log", cwd=folder), patch.dict(os.environ, variables):
        until(lambda: listening(ports["s3.port"]), 60)
        S3FileSystem.clear_instance_cache()  # A cached client would ask an earlier server.
        locate("s3://tests").fs.call_s3("create_bucket", Bucket="tests")
        # A new server takes its first overwrite more slowly than a short lease lasts.
        for content in (b"first", b"second"):
            locate("s3://tests/warm").write_bytes(content)
        yield "s3://tests"


@pytest.fixture(scope="package")
def own_mounts():
    """The command that gives a process a view of the disks of its own."""
    command = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if not shutil.which("unshare") or subprocess.run([*command, "true"], check=False).returncode:
        lacking("needs unshare --mount")
    return command
