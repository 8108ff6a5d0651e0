"""Real servers on loopback: started by the tests, and ended by their process ids."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from ray_jobs.local import PRIVATE

ROOT, BIN = Path(__file__).parents[1], Path(sys.executable).parent


def until(condition, seconds=180):
    """Wait for a condition, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s in vain.")
        time.sleep(0.05)
    return value


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_tree(process):
    """End a process that we started, with its descendants."""
    with suppress(psutil.NoSuchProcess):
        family = [root := psutil.Process(process.pid), *root.children(recursive=True)]
        for each in family:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


@contextmanager
def running(command, log, **options):
    """A process in a group of its own, as a terminal would start it, with its output in a file."""
    with Path(log).open("a") as output:
        process = subprocess.Popen(
            [*map(str, command)],
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            kill_tree(process)


@contextmanager
def mlflow_server(folder, port):
    stores = (
        "--backend-store-uri",
        f"sqlite:///{folder}/server.db",
        "--artifacts-destination",
        folder / "artifacts",
    )
    command = (
        BIN / "mlflow",
        "server",
        *stores,
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "--workers",
        1,
    )
    quiet = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    with running(command, folder / "server.log", env=os.environ | quiet, cwd=folder):
        until(lambda: listening(port))
        yield


class Head:
    """A Ray head that runs no trials, and what is needed to join it."""

    def __init__(self, home, variables, port):
        self.home, (self.port, self.dashboard) = home, free_ports(2)
        self.port = port or self.port
        self.address = f"127.0.0.1:{self.port}"
        # With this file in its home, the head does not ask which cloud it is on.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        own = {"HOME": str(home), "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        self.env = os.environ | PRIVATE | own | {"PATH": f"{BIN}:{os.environ['PATH']}"} | variables

    def node(self, cpus, wrapper=()):
        """Add a worker node for the length of a block."""
        node = "tests.worker_node", self.address, cpus, self.home / secrets.token_hex(2)
        return self.started([*wrapper, sys.executable, "-m", *node], "Joined.")

    @contextmanager
    def started(self, command, when):
        log = self.home / f"node-{secrets.token_hex(4)}.log"
        with running(command, log, env=self.env | {"PYTHONUNBUFFERED": "1"}, cwd=ROOT) as process:
            until(lambda: when in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield process

    def submit(self, *arguments):
        """Run the study as a job, from the root of the checkout."""
        job = (
            "--runtime-env",
            "runtime_env.yaml",
            "--",
            "python",
            "-m",
            "ray_jobs.study",
            *map(str, arguments),
        )
        command = BIN / "ray", "job", "submit", f"--address=http://127.0.0.1:{self.dashboard}", *job
        return subprocess.run(
            command,
            env=self.env,
            cwd=ROOT,
            capture_output=True,
            text=True,
            timeout=400,
            check=False,
        )


@contextmanager
def ray_head(*flags, port=None, **variables):
    # Not under pytest's folder: the paths of Ray's sockets must be short.
    with TemporaryDirectory(prefix="head-", ignore_cleanup_errors=True) as home:
        head = Head(Path(home), variables, port)
        command = [
            BIN / "ray",
            "start",
            "--head",
            "--block",
            "--num-cpus=0",
            f"--temp-dir={home}/ray",
        ]
        command += [f"--port={head.port}", "--min-worker-port=0", "--max-worker-port=0"]
        command += [f"--dashboard-port={head.dashboard}", "--dashboard-host=127.0.0.1"]
        with head.started([*command, "--object-store-memory=300000000", *flags], "block forever"):
            yield head
