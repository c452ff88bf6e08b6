"""Every use of Ray that its public interface lacks. These may change with any release, so Ray's version is bounded."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import ray
import yaml
from ray._private import ray_constants, worker
from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply

from sortal.documents import Json
from sortal.models.cuda import gpus_are_logical

HEAD_RESOURCE = "node:__internal_head__"
_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


def listens_on_loopback() -> bool:
    """Whether a Ray that this process starts would listen on loopback only. Ray decides that when it is imported."""
    return not ray_constants.ENABLE_RAY_CLUSTER


def log_news_of_workers() -> None:
    """Log what Ray would print, such as the news of a dead worker, even where that is routine."""
    worker.print_to_stdstream = lambda news, **_: logging.getLogger("ray").warning("\n".join(news["lines"]))


@dataclass(frozen=True)
class AutoscalerStatus:
    is_present: bool  # false where nodes are started by hand
    is_starting_nodes: bool
    refused_gpu_shares: list[float]  # of the requests that no kind of node can meet


def autoscaler_status() -> AutoscalerStatus:
    """Read what the autoscaler last reported. Its two versions report in different places."""
    gcs = worker.global_worker.gcs_client
    first_version = json.loads(gcs.internal_kv_get(ray_constants.DEBUG_AUTOSCALING_STATUS.encode(), None) or "{}")
    if report := first_version.get("autoscaler_report"):
        only_watches = all(kind.startswith("node_") for kind in report["active_nodes"])  # as it names unmanaged nodes
        return AutoscalerStatus(not only_watches, bool(report["pending_launches"] or report["pending_nodes"]), [])
    reply = GetClusterStatusReply.FromString(gcs.get_cluster_status(timeout_s=30))
    state = reply.autoscaling_state
    return AutoscalerStatus(
        is_present=any(node.instance_id for node in reply.cluster_resource_state.node_states),
        is_starting_nodes=bool(state.pending_instance_requests or state.pending_instances),
        refused_gpu_shares=[request.resources_bundle.get("GPU", 0) for request in state.infeasible_resource_requests],
    )


def autoscaler_config() -> Json | None:
    """Read the autoscaler's kinds of nodes, on the head. No autoscaler reports them to the cluster itself."""
    return kuberay_config() if "RAY_CLUSTER_NAME" in os.environ else _launcher_config()


def kuberay_config() -> Json | None:
    """Read the RayCluster, which KubeRay lets the head's pod do when it has an autoscaler."""
    from ray.autoscaler._private.kuberay.autoscaling_config import _derive_autoscaling_config_from_ray_cr
    from ray.autoscaler._private.kuberay.node_provider import KubernetesHttpApiClient

    with contextlib.suppress(OSError, LookupError, ValueError):
        client = KubernetesHttpApiClient(os.environ.get("RAY_CLUSTER_NAMESPACE") or _POD_NAMESPACE.read_text())
        resource = client.get(f"rayclusters/{os.environ['RAY_CLUSTER_NAME']}")
        if resource["spec"].get("enableInTreeAutoscaling"):
            return _derive_autoscaling_config_from_ray_cr(resource)
    return None


def _launcher_config() -> Json | None:
    """Read the file that this cluster's autoscaler was started with, as `ray up` does it."""
    session = worker.global_worker.node.get_session_dir_path()
    for process in psutil.process_iter(["cmdline"]):
        options = dict(word.split("=", 1) for word in process.info["cmdline"] or () if "=" in word)
        if "--autoscaling-config" in options and options.get("--logs-dir", "").startswith(session):
            with contextlib.suppress(OSError, psutil.Error):
                file = Path(process.cwd(), os.path.expanduser(options["--autoscaling-config"]))
                return yaml.safe_load(file.read_text())
    return None


@contextlib.contextmanager
def data_asks_within_limits(enabled: bool) -> Iterator[None]:
    """Have Ray Data keep its requests for nodes within a data set's resource limits. By default it asks for more."""
    before = dict(os.environ)
    if enabled:
        os.environ["RAY_DATA_CLUSTER_AUTOSCALER"] = "V2"
    try:
        yield
    finally:
        os.environ.pop("RAY_DATA_CLUSTER_AUTOSCALER", None)
        os.environ.update(before)


def quiet_torch_config(one_machine: bool) -> Any:
    """Configure Ray Train to avoid torch's TCP rendezvous, which listens on every interface.

    One worker needs no rendezvous, and workers on one machine meet through a file.
    """
    from ray.train.torch.config import TorchConfig, _TorchBackend

    class QuietBackend(_TorchBackend):
        def on_start(self, workers: Any, config: Any) -> None:
            size = len(workers)
            if size > 1 and not one_machine:
                super().on_start(workers, config)
            elif size > 1:
                file = os.path.join(tempfile.mkdtemp(dir=Path.home()), "rendezvous")  # the private Ray's own home
                backend = "nccl" if workers.get_resources_per_worker().get("GPU") else "gloo"
                ray.get([workers.execute_single_async(rank, _join, file, rank, size, backend) for rank in range(size)])

    class QuietConfig(TorchConfig):
        backend_cls = QuietBackend

    return QuietConfig(backend="gloo" if gpus_are_logical() else None)


def _join(file: str, rank: int, size: int, backend: str) -> None:
    import torch.distributed

    torch.distributed.init_process_group(backend, init_method=f"file://{file}", rank=rank, world_size=size)
