"""Outages of the model hub, on a local one."""

import pytest
from support.hub import local_hub

from sortal import InputError
from sortal.errors import OutageError
from sortal.models.references import ModelReference


@pytest.fixture
def hub(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with local_hub() as hub:
        hub.commit(tmp_path)
        yield hub


def test_a_passing_outage_is_waited_out(hub, caplog):
    hub.faults += [503, 503, 429]
    assert (ModelReference.resolve(hub.name).fetch() / "config.json").read_text() == "{}"
    assert hub.faults == []
    assert "the model hub is unavailable (HTTP 503)" in caplog.text


def test_a_lasting_outage_is_named_and_is_no_unknown_model(hub, monkeypatch):
    monkeypatch.setattr("sortal.retrying.PATIENCE_SECONDS", 0.1)
    hub.faults += [503] * 100
    with pytest.raises(OutageError, match=r"the model hub is unavailable \(HTTP 503\)"):
        ModelReference.resolve(hub.name)


def test_an_unknown_model_is_refused_at_once(hub):
    with pytest.raises(InputError, match="unknown model 'nobody/nothing'"):
        ModelReference.resolve("nobody/nothing")
