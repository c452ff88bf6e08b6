"""Joining the user's Ray cluster, or starting a private one that listens on loopback and contacts nothing.

Ray reads these settings when it is imported, so no module that the command line imports early may import it.
"""

import contextlib
import logging
import os
import secrets
import site
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sortal.errors import InputError
from sortal.models import cuda

from .stopping import temporary_folder, terminating_as_interrupt

_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on every system, this binds Ray's servers to loopback
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # one for the process, since Ray reads it only once
    "GLOO_SOCKET_IFNAME": _LOOPBACK,
    "NCCL_SOCKET_IFNAME": _LOOPBACK,
}
_ALWAYS = {
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or a call after shutdown would start a Ray with its own loud defaults
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}
_LOGINS = (".aws", ".azure", ".config")  # folders of the user's home that hold logins to storage, gcloud's among them


@dataclass(frozen=True)
class Session:
    """A connection to Ray."""

    is_private: bool
    log: Path | None  # None if the caller had connected already, and so keeps its own logging

    def capture_logs(self) -> None:
        """Send what Ray's libraries log to the file. Call it again after importing one, since each sets its own."""
        if self.log:
            log_to(self.log)


def is_submitted() -> bool:
    """Whether this process was started by `ray job submit`."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def cluster_address(given: str | None) -> str | None:
    """Give the address of the cluster to join, or None for a private Ray."""
    usual = os.environ.get("RAY_ADDRESS", "")
    if usual == "local" or "://" in usual:  # a URL is for `ray job` or Ray Client, and no driver can join it
        usual = ""
    return given or usual or ("auto" if is_submitted() else None)


def prepare(address: str | None) -> None:
    """Set the environment. Call this before anything imports Ray or opens a URI."""
    os.environ.update(_ALWAYS)
    if not cluster_address(address):
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")


def quiet_environment(home: Path) -> dict[str, str]:
    """Give the variables for a quiet Ray. A head asks cloud metadata addresses unless its home has a bootstrap file."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    real_home = Path.home()
    for name in _LOGINS:
        if (real_home / name).is_dir():
            (home / name).symlink_to(real_home / name)
    follow_home = {"XDG_CACHE_HOME": real_home / ".cache", "PYTHONUSERBASE": site.getuserbase()}
    kept = {name: os.environ.get(name) or str(path) for name, path in follow_home.items()}
    return {**_QUIET, **kept, "HOME": str(home)}


@contextlib.contextmanager
def connected(address: str | None) -> Iterator[Session]:
    """Be connected to Ray, and leave the process as it was."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield Session(is_private=False, log=None)
        return
    address, environment = cluster_address(address), dict(os.environ)
    with temporary_folder() as folder:
        log = folder / "ray.log"
        if not address:
            os.environ.update(quiet_environment(folder))
        import ray

        try:
            log_to(log)
            _start_or_join(address, folder)
            log_to(log)
            redirected = contextlib.nullcontext() if is_submitted() else _native_errors_to(log)
            with terminating_as_interrupt(), redirected:  # only now, since Ray sets a handler of its own as it starts
                yield Session(is_private=not address, log=log)
        finally:
            ray.shutdown()
            os.environ.clear()
            os.environ.update(environment)


def log_to(file: Path) -> None:
    """Send all that Ray's libraries log in this process to a file."""
    from . import ray_internals

    handler = logging.FileHandler(file)
    handler.setLevel(logging.INFO)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s %(message)s"))
    for name in ("ray", "ray.data", "ray.train", "py.warnings"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
    logging.captureWarnings(True)
    ray_internals.log_news_of_workers()


def _start_or_join(address: str | None, folder: Path) -> None:
    import ray

    from . import ray_internals

    options: dict[str, Any] = {"log_to_driver": False, "configure_logging": False}
    if not address:
        if not ray_internals.listens_on_loopback():
            raise InputError("Ray was imported too early to start it privately: call ray.init() first")
        options |= {"include_dashboard": False, "object_store_memory": 2**28, "_temp_dir": str(folder / "ray")}
        options["num_gpus"] = None if cuda.has_driver() else 0  # Ray would count Apple silicon
    try:
        ray.init(address or "local", **options)
    except ConnectionError as error:
        raise InputError(f"cannot reach Ray at {address or 'its usual address'}: {error}") from None


@contextlib.contextmanager
def _native_errors_to(file: Path) -> Iterator[None]:
    """Redirect what Ray's C++ core writes past Python's logging. Python's own standard error stays where it was."""
    with open(os.dup(2), "w", buffering=1, errors="backslashreplace") as terminal, file.open("a") as log:
        os.dup2(log.fileno(), 2)
        try:
            with contextlib.redirect_stderr(terminal):
                yield
        finally:
            os.dup2(terminal.fileno(), 2)
