"""What every tier shares. Nothing here starts Ray or downloads a model until a test asks for it."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, settings

from sortal.jobs.cluster import session

# Before anything imports Ray, so that no Ray of these tests listens beyond loopback or contacts anything.
HOME = Path(tempfile.mkdtemp(prefix="sortal-test-", dir="/tmp"))
os.environ.pop("RAY_ADDRESS", None)
session.prepare(None)
os.environ.update(session.quiet_environment(HOME), RAY_TMPDIR=str(HOME), RAY_worker_niceness="0")
os.environ.update(AWS_ACCESS_KEY_ID="testing", AWS_SECRET_ACCESS_KEY="testing")
os.environ["PYTHONPATH"] = os.pathsep.join(map(str, Path(__file__).parents[:2]))  # this clone, and `support`

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, phases=[Phase.explicit, Phase.generate]
)
settings.load_profile("seeded")

pytest.register_assert_rewrite("support")
TIERS = ["quick", "models", "private_ray", "cluster", "browser"]


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="store new golden results, where that is allowed")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give the tiers that share a Ray to one process, and the others, quickest first, to a second."""
    items.sort(key=lambda item: TIERS.index(item.path.parent.name))
    for item in items:
        item.add_marker(pytest.mark.xdist_group("shared" if item.path.parent.name in ("cluster", "browser") else "own"))


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def cluster():
    """One quiet Ray with a head that has no CPUs, and two worker nodes with one each. Tests leave it so."""
    import ray
    import ray.data
    from ray.cluster_utils import Cluster
    from support import free_port

    head = {"num_cpus": 0, "include_dashboard": True, "dashboard_host": "127.0.0.1", "dashboard_port": free_port()}
    head["dashboard_agent_listen_port"] = free_port()
    health = {"health_check_period_ms": 1000, "health_check_failure_threshold": 5}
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
def models_in_this_process(cluster, monkeypatch):
    """Spares a test that is not about actors their start, which is mostly the import of torch. Tasks stay on Ray."""
    from support.bulk import InProcess

    from sortal.jobs.cluster import runner, trainer

    monkeypatch.setattr(runner.RayRunner, "compute", InProcess().compute)
    monkeypatch.setattr(runner.RayRunner, "call_with_model", lambda _, __, task, *arguments: task(*arguments, 1))
    monkeypatch.setattr(trainer, "train_each", lambda _, __, loops, *___: (loop(1) for loop in loops.values()))


@pytest.fixture
def sortal(capsys):
    """Runs a command in this process, checks its exit status, and gives what it printed."""
    from sortal.jobs.cli import main

    def run(*arguments, status=0):
        capsys.readouterr()
        found = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


@pytest.fixture(scope="session")
def example_run(cluster, tmp_path_factory):
    """Gives the folder of one of the `EXAMPLE_RUNS`, made on first use. A test that refreshes it takes a copy."""
    from support.example_runs import ExampleRuns

    return ExampleRuns(tmp_path_factory.mktemp("example-runs")).folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Gives the folder of a model with random weights, by its kind."""
    root = tmp_path_factory.mktemp("tiny-models")

    def folder(kind):
        from support.tiny import save_tiny_model

        return root / kind if (root / kind).exists() else save_tiny_model(kind, root / kind)

    return folder


@pytest.fixture(scope="session")
def tagger():
    from support import ASPECTS

    from sortal import Tagger

    return Tagger.fit(ASPECTS)


@pytest.fixture(scope="session")
def tagger_folder(tagger, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagger")
    tagger.save(folder)
    return folder
