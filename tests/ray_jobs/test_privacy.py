"""A local run contacts nothing outside the machine, with no help from its environment.

The command runs under strace in a network namespace of its own, so an attempt would show in the
trace but could not get out.
"""

import os
import re
import shutil
import subprocess
import sys

import pytest

import perspectivist
from tests.conftest import lacking
from tests.panels import assert_same_results, panel_file

LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\).*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')
WITH_LOOPBACK_UP = """
import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH14x", b"lo", 1))
os.execvp(sys.argv[1], sys.argv[1:])
"""


def strays(trace):
    """The addresses in a trace that are not loopback, or that ask for a name."""
    return {
        (host, port)
        for port, host in ADDRESS.findall(trace)
        if host not in LOOPBACK or port == "53"
    }


@pytest.fixture
def traced(tmp_path):
    isolated = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    tools = shutil.which("strace") and shutil.which("unshare")
    if not tools or subprocess.run([*isolated, "true"], check=False).returncode:
        lacking("needs strace and unshare --net")
    (home := tmp_path / "home").mkdir()
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", calls, "-o", tmp_path / "trace"]

    # These choose the routines of arithmetic, and so the last digit of a result.
    kernels = {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}

    def run(*arguments):
        # Nothing else is inherited: neither a wrapper's switches, nor CI's, which silence MLflow.
        done = subprocess.run(
            [
                *isolated,
                sys.executable,
                "-c",
                WITH_LOOPBACK_UP,
                *strace,
                sys.executable,
                *arguments,
            ],
            env={"PATH": os.environ["PATH"], "HOME": str(home)} | kernels,
            cwd=home,
            capture_output=True,
            text=True,
            timeout=400,
            check=False,
        )
        return done, (tmp_path / "trace").read_text()

    return run


def test_the_trace_shows_a_child_process_that_listens_beyond_loopback(traced):
    child = "import os, socket; os.wait() if os.fork() else socket.socket().bind(('0.0.0.0', 0))"
    assert strays(traced("-c", child)[1]) == {("0.0.0.0", "0")}


def test_a_local_run_is_private_quiet_and_gives_the_serial_numbers(traced, tmp_path):
    source, out = panel_file(tmp_path / "panel.csv"), tmp_path / "run"
    study = "--algorithms", "mean,bias", "--cpus", "1"
    done, trace = traced("-m", "perspectivist", "run", source, *study, "--out", out)
    assert done.returncode == 0, done.stderr
    assert len(ADDRESS.findall(trace)) > 10
    assert not strays(trace)

    assert (out / "mlflow.db").exists()
    assert "INFO" in (out / "run.log").read_text()
    assert not re.search("INFO|WARNING|pid=", done.stdout + done.stderr)
    serial = perspectivist.run(source, out=tmp_path / "serial", algorithms="mean,bias")
    assert_same_results(perspectivist.open_run(out), serial)
