"""A worker node on loopback, as Ray's own test clusters add one: `worker_node.py ADDRESS CPUS`.

`ray start --address` would need Ray's loopback switch turned off.
"""

import signal
import sys

from ray._private.node import Node
from ray._private.parameter import RayParams

if __name__ == "__main__":
    address, cpus = sys.argv[1:]
    ports = {"min_worker_port": 0, "max_worker_port": 0, "dashboard_agent_listen_port": 0}
    node = Node(
        RayParams(gcs_address=address, num_cpus=int(cpus), object_store_memory=300_000_000, **ports)
    )
    print("Joined.", flush=True)
    signal.pause()
