"""A worker gets its credentials from a stand-in for EC2's service, on loopback, that is slow."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import yaml

import perspectivist
from ray_jobs import RayExecutor
from tests.panels import small_panel
from tests.servers import ROOT
from tests.stand_ins import named

pytestmark = pytest.mark.thorough

KEYS = {
    "Code": "Success",
    "AccessKeyId": "key",
    "SecretAccessKey": "secret",
    "Token": "",
    "Expiration": "2999-01-01T00:00:00Z",
}
REACH = "from perspectivist.io.paths import *; import sys; require_reachable(locate(sys.argv[1]))"


class SlowService(BaseHTTPRequestHandler):
    """Takes two seconds over a token, and answers nothing without one."""

    def do_PUT(self):
        time.sleep(2)
        self._answer(200, "token")

    def do_GET(self):
        body = json.dumps(KEYS) if self.path.endswith("/worker") else "worker"
        self._answer(200 if self.headers["x-aws-ec2-metadata-token"] else 401, body)

    def _answer(self, status, body):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())


@pytest.fixture
def on_an_instance(bucket, tmp_path):
    """The variables of a process that has no keys of its own."""
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowService) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "HOME": str(tmp_path),
            "AWS_ENDPOINT_URL": os.environ["AWS_ENDPOINT_URL"],
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        }
        server.shutdown()


def test_a_slow_reply_is_waited_for_with_the_jobs_variables(bucket, on_an_instance):
    def reach(variables):
        command = sys.executable, "-c", REACH, bucket
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)

    assert "Unable to locate credentials" in reach(on_an_instance).stderr
    ours = yaml.safe_load((ROOT / "runtime_env.yaml").read_text())["env_vars"]
    assert (done := reach(on_an_instance | ours)).returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("times", [1, 2])
def test_a_worker_without_credentials_is_replaced_before_the_run_gives_up(times, tmp_path):
    def run():
        options = {"locked-out": {"folder": str(tmp_path), "times": times}}
        study = {"algorithms": named("LockedOut"), "options": options, "split": "paper"}
        executor = RayExecutor(cpus=1)
        return perspectivist.run(small_panel(), out=tmp_path / "run", executor=executor, **study)

    if times == 1:
        assert run().trials["status"].tolist() == ["done"]
    else:
        with pytest.raises(perspectivist.PerspectivistError, match="Unable to locate credentials"):
            run()
    assert len(list(tmp_path.glob("asked-*"))) == 2
