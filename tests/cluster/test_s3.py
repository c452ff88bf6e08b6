"""Everything on S3, through its outages."""

import json
import os
from pathlib import Path

import pytest
from support import ASPECTS, REVIEWS
from support.s3 import SECRET, local_s3

from sortal import Tagger
from sortal.models.references import copy_model
from sortal.storage import StoragePath


@pytest.fixture
def s3():
    with local_s3() as s3:
        StoragePath.at(s3.uri("in/reviews.csv")).write(REVIEWS.read_bytes())
        yield s3


def test_a_run_waits_out_thirty_seconds_of_503s(cluster, sortal, s3, tiny_model):
    copy_model(StoragePath.at(tiny_model("encoder")), StoragePath.at(s3.uri("encoder")))
    tagger = Tagger.fit(ASPECTS, model=s3.uri("encoder"))
    tagger.save(s3.uri("tagger"))
    s3.outage = ("/chunks/", 30)  # it begins as a worker commits its first results
    for computed in (20, 0):
        sortal("tag", s3.uri("in/*.csv"), "--tagger", s3.uri("tagger"), "--out", s3.uri("out"))
        run = (StoragePath.at(s3.uri("out")) / "run.json").read().decode()
        assert json.loads(run)["counts"]["computed"] == computed
    assert s3.refused > 3
    logs = [file for file in Path(os.environ["RAY_TMPDIR"]).rglob("*") if file.suffix in (".log", ".out", ".err")]
    assert logs
    assert [file for file in logs if SECRET.encode() in file.read_bytes()] == []
    fifth = json.loads(sortal("export", s3.uri("out")).out.splitlines()[4])
    [wanted] = tagger.tag(["The eggs were cold and the coffee was weak."])
    assert fifth["scores"] == pytest.approx(wanted.scores, abs=0.02)


@pytest.mark.parametrize("path", ["out", "in/reviews.csv"])
def test_a_lasting_outage_is_named_and_is_no_fault_of_the_input(sortal, s3, tagger_folder, monkeypatch, path):
    monkeypatch.setattr("sortal.s3.ATTEMPTS", 2)
    s3.outage = (f"/{path}", 600)
    printed = sortal("tag", s3.uri("in"), "--tagger", tagger_folder, "--out", s3.uri("out"), status=1)
    assert printed.err.startswith("sortal: S3 is unavailable")
