"""Joining the user's Ray cluster, or starting a private one that listens on loopback and contacts nothing.

Ray reads these settings when it is imported, so no module that the command line imports early may import it.
"""

import contextlib
import logging
import os
import secrets
import shutil
import site
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..storage import Place

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on every system, this binds Ray's servers to loopback
    "RAY_AUTH_MODE": "token",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
}
_ALWAYS = {
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or a call after shutdown would start a Ray with its own loud defaults
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}
_PRIVATE = "SORTAL_PRIVATE_RAY"


def is_private() -> bool:
    return _PRIVATE in os.environ


def is_submitted() -> bool:
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def quiet_environment(home: Path) -> dict[str, str]:
    """The variables for a quiet Ray. A head asks cloud metadata addresses unless its home holds a bootstrap file."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    real = Path.home()
    follows_home = {
        "XDG_CACHE_HOME": real / ".cache",
        "PYTHONUSERBASE": site.getuserbase(),
        "AWS_CONFIG_FILE": real / ".aws" / "config",
        "AWS_SHARED_CREDENTIALS_FILE": real / ".aws" / "credentials",
    }
    kept = {name: os.environ.get(name) or str(path) for name, path in follows_home.items()}
    return {**QUIET, **kept, "HOME": str(home), "RAY_AUTH_TOKEN": secrets.token_hex(32)}


def prepare(address: str | None) -> None:
    """Call before anything imports Ray or opens a URI."""
    os.environ.update(_ALWAYS)
    if not (address or is_submitted()):
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")


@contextlib.contextmanager
def ray_session(address: str | None, kept_log: Place) -> Iterator[Path | None]:
    """Be connected to Ray. Gives the file that takes its logs, or None if the caller had connected already."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield None
        return
    folder = Path(tempfile.mkdtemp(prefix="sortal-", dir="/tmp"))  # short, for Ray's socket paths
    before = dict(os.environ)
    joining = bool(address or is_submitted())
    if not joining:
        if "ray" in sys.modules:
            raise InputError("Ray was imported too early to start it privately: call ray.init() first")
        os.environ.update(quiet_environment(folder), **{_PRIVATE: "1"})
    import ray
    import ray.data

    log = folder / "ray.log"
    try:
        log_to(log)
        options: dict[str, Any] = {"log_to_driver": False, "configure_logging": False}
        if not joining:
            options |= {"include_dashboard": False, "object_store_memory": 2**28, "_temp_dir": str(folder / "ray")}
        try:
            ray.init((address or "auto") if joining else "local", **options)
        except ConnectionError as error:
            raise InputError(f"cannot reach Ray at {address or 'its usual address'}: {error}") from None
        log_to(log)
        with contextlib.nullcontext() if is_submitted() else _native_errors_to(log):
            yield log
    finally:
        ray.shutdown()
        with contextlib.suppress(OSError):
            kept_log.write(log.read_bytes())
        os.environ.clear()
        os.environ.update(before)
        shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _native_errors_to(file: Path) -> Iterator[None]:
    """Ray's C++ core writes past Python's logging. Python's own standard error stays where it was."""
    with open(os.dup(2), "w", buffering=1, errors="backslashreplace") as terminal, file.open("a") as log:
        os.dup2(log.fileno(), 2)
        try:
            with contextlib.redirect_stderr(terminal):
                yield
        finally:
            os.dup2(terminal.fileno(), 2)


def log_to(file: Path) -> None:
    """Send all that Ray's libraries log in this process to a file."""
    handler = logging.FileHandler(file)
    handler.setLevel(logging.INFO)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s %(message)s"))
    for name in ("ray", "ray.data", "ray.train", "py.warnings"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
    logging.captureWarnings(True)
    # Ray prints the news of a dead worker itself, even where that is routine.
    printer: Any = sys.modules["ray._private.worker"]
    printer.print_to_stdstream = lambda data, **_: logging.getLogger("ray").warning("\n".join(data["lines"]))
