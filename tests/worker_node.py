"""A worker node on loopback, as Ray's own test clusters add one: `ADDRESS CPUS FOLDER`.

`ray start --address` would need Ray's loopback switch turned off. The node has a folder of its
own, as on another machine: in the head's, it would unpack a job's code over the running driver's.
"""

import signal
import sys

from ray._private.node import Node
from ray._private.parameter import RayParams

if __name__ == "__main__":
    address, cpus, folder = sys.argv[1:]
    ports = {"min_worker_port": 0, "max_worker_port": 0, "dashboard_agent_listen_port": 0}
    size = {"num_cpus": int(cpus), "object_store_memory": 300_000_000}
    node = Node(RayParams(gcs_address=address, temp_dir=folder, **size, **ports))
    print("Joined.", flush=True)
    signal.pause()
