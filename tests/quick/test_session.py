"""Which Ray a command uses, and what the private one's environment keeps of the user's."""

import os

import pytest
from support import STORED

from sortal import InputError
from sortal.jobs.cluster import session
from sortal.jobs.runs.folder import OutputFolder
from sortal.jobs.runs.options import JobOptions


@pytest.mark.parametrize(
    ("variable", "given", "joined"),
    [
        ("", None, None),
        ("head:6379", None, "head:6379"),
        ("head:6379", "other:1", "other:1"),
        ("http://head:8265", None, None),
    ],
)
def test_ray_address_is_joined_unless_it_is_for_the_jobs_api(monkeypatch, variable, given, joined):
    monkeypatch.setenv("RAY_ADDRESS", variable)
    assert session.cluster_address(given) == joined


def test_only_a_private_ray_turns_off_the_instance_role(monkeypatch, sortal):
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    sortal("export", STORED / "format-1" / "names")
    session.prepare("head:6379")
    assert "AWS_EC2_METADATA_DISABLED" not in os.environ
    session.prepare(None)
    assert os.environ["AWS_EC2_METADATA_DISABLED"] == "true"


def test_the_private_home_shows_the_users_logins(tmp_path, monkeypatch):
    login = ".config/gcloud/application_default_credentials.json"
    (tmp_path / "real" / login).parent.mkdir(parents=True)
    (tmp_path / "real" / login).write_text("mine")
    (tmp_path / "private").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "real"))
    home = session.quiet_environment(tmp_path / "private")["HOME"]
    assert (tmp_path / home / login).read_text() == "mine"


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write, move and delete files in --out"):
        OutputFolder(JobOptions(out=str(tmp_path / "file" / "out")), "tag").claim()
