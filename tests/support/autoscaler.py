"""Ray's real autoscaler on this machine. Its provider starts each node as processes, whose GPUs are only numbers."""

import contextlib
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil
import yaml

from . import free_port, wait_for

RAY = str(Path(sys.executable).with_name("ray"))
_HEAD_ID = "f" * 51 + "00000"  # that the provider expects
_COMMAND_LISTS = "initialization setup head_setup worker_setup head_start_ray worker_start_ray"
# As KubeRay runs it: beside the head, with a configuration that the cluster's jobs cannot read.
_SIDECAR = """
import sys
from ray.autoscaler.v2.instance_manager.config import FileConfigReader
from ray.autoscaler.v2.monitor import AutoscalerMonitor
AutoscalerMonitor(sys.argv[1], FileConfigReader(sys.argv[2])).run()
"""


@dataclass(frozen=True)
class AutoscaledCluster:
    address: str
    dashboard: str

    def submit(self, *arguments):
        """Run `sortal` under `ray job submit`, and give all that it printed."""
        command = [RAY, "job", "submit", "--address", self.dashboard, "--", sys.executable, "-m", "sortal", *arguments]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=3000)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def workers(self):
        """List every worker node that was ever started, alive or not."""
        from ray.util.state import list_nodes

        return [node for node in list_nodes(self.dashboard) if not node.is_head_node]

    def wait_until_idle_workers_leave(self):
        wait_for(lambda: all(node.state == "DEAD" for node in self.workers()))

    def model_actors(self):
        from ray.util.state import list_actors

        actors = list_actors(self.dashboard, detail=True, limit=1000, raise_on_missing_output=False)
        return [actor for actor in actors if "_UnitActor" in actor.class_name and actor.node_id]


@contextlib.contextmanager
def autoscaled_cluster(kinds, head_cpus=1, sidecar=False, logical_gpus=True, idle_seconds=15):
    """Start a head with no workers. `kinds` gives each kind of worker's resources, of which there may be two."""
    port, dashboard_port = free_port(), free_port()
    cluster = AutoscaledCluster(f"127.0.0.1:{port}", f"http://127.0.0.1:{dashboard_port}")
    environment = os.environ | {
        "RAY_FAKE_CLUSTER": "1",
        "RAY_enable_autoscaler_v2": "1",
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
        "SORTAL_LOGICAL_GPUS": str(int(logical_gpus)),
    }
    as_head = {"RAY_CLOUD_INSTANCE_ID": _HEAD_ID, "RAY_OVERRIDE_NODE_ID_FOR_TESTING": _HEAD_ID}
    as_head["RAY_NODE_TYPE_NAME"] = "ray.head.default"
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder, contextlib.ExitStack() as stack:
        config = Path(folder, "cluster.yaml")
        config.write_text(yaml.safe_dump(_config(cluster.address, kinds, head_cpus, idle_seconds)))
        head = [RAY, "start", "--head", "--block", f"--port={port}", f"--num-cpus={head_cpus}", "--num-gpus=0"]
        head += [f"--dashboard-port={dashboard_port}", f"--dashboard-agent-listen-port={free_port()}"]
        head += [f"--ray-client-server-port={free_port()}", "--min-worker-port=0", "--max-worker-port=0"]
        head += [f"--temp-dir={folder}", "--object-store-memory=200000000"]
        head.append("--no-monitor" if sidecar else f"--autoscaling-config={config}")
        log = Path(folder, "head.log")
        stack.enter_context(_running(head, environment | as_head, log))
        wait_for(lambda: "Ray runtime started" in log.read_text())
        if sidecar:
            command = [sys.executable, "-c", _SIDECAR, cluster.address, config]
            stack.enter_context(_running(command, environment, Path(folder, "sidecar.log")))
        yield cluster


def _config(address, kinds, head_cpus, idle_seconds):
    switches = ("use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check", "launch_multiple")
    module = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
    workers = {
        name: {"resources": {**resources, "object_store_memory": 200_000_000}, "node_config": {}, "max_workers": 2}
        for name, resources in kinds.items()
    }
    head = {"resources": {"CPU": head_cpus}, "node_config": {}, "max_workers": 0}
    return {
        "cluster_name": "test",
        "max_workers": 4,
        "idle_timeout_minutes": idle_seconds / 60,
        "provider": {"type": "external", "module": module, "head_node_id": _HEAD_ID, "gcs_address": address}
        | dict.fromkeys(switches, True),
        "available_node_types": {"ray.head.default": head, **workers},
        "head_node_type": "ray.head.default",
        **{name: {} for name in ("auth", "docker", "file_mounts")},
        **{f"{name}_commands": [] for name in _COMMAND_LISTS.split()},
        "cluster_synced_files": [],
    }


@contextlib.contextmanager
def _running(command, environment, log):
    """Run a process, and afterwards end it and all that it started."""
    with log.open("w") as file:
        process = psutil.Popen(command, env=environment | {"PYTHONUNBUFFERED": "1"}, stdout=file, stderr=file)
    try:
        yield
    finally:
        kill_family(process)


def kill_family(process):
    family = [process, *process.children(recursive=True)]
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.kill()
    process.wait()
