"""One quiet Ray cluster serves the whole session: a head with no CPUs, and two worker nodes with one each."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from support import EXAMPLES, free_port

from sortal.jobs import session

# Before anything imports Ray, so that no Ray of these tests listens beyond loopback or contacts anything.
HOME = Path(tempfile.mkdtemp(prefix="sortal-test-", dir="/tmp"))
session.prepare(None)
os.environ.update(session.quiet_environment(HOME), RAY_TMPDIR=str(HOME))
os.environ["PYTHONPATH"] = str(Path(__file__).parent)  # so that workers can import the tests' own actors
os.environ.update(AWS_ACCESS_KEY_ID="testing", AWS_SECRET_ACCESS_KEY="testing", RAY_worker_niceness="0")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def cluster():
    import ray
    import ray.data
    from ray.cluster_utils import Cluster

    head = {"num_cpus": 0, "include_dashboard": True, "dashboard_host": "127.0.0.1", "dashboard_port": free_port()}
    head["dashboard_agent_listen_port"] = free_port()
    health = {"health_check_period_ms": 1000, "health_check_failure_threshold": 3}
    cluster = Cluster(initialize_head=True, head_node_args={**head, "_system_config": health})
    try:
        for _ in range(2):
            cluster.add_node(num_cpus=1)
        ray.init(cluster.address, log_to_driver=False)
        session.log_to(HOME / "ray.log")
        cluster.dashboard = f"http://127.0.0.1:{head['dashboard_port']}"
        yield cluster
    finally:
        ray.shutdown()
        cluster.shutdown()


@pytest.fixture
def sortal(capsys):
    """Runs a command in this process, checks its exit status, and gives what it printed."""
    from sortal.jobs.cli import main

    def run(*args, status=0):
        capsys.readouterr()
        found = main([str(arg) for arg in args])
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


@pytest.fixture(scope="session")
def tagger():
    from sortal import Tagger

    return Tagger.fit(EXAMPLES / "aspects.yaml")


@pytest.fixture(scope="session")
def tagger_folder(tagger, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagger")
    tagger.save(folder)
    return folder
