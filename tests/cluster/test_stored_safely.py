"""What `fit` and `train` leave when they are struck, and that no command stores or prints a URI's secret."""

import errno
import itertools
import shutil

import pytest
from support import ASPECTS, EXAMPLES, LABELLED, REVIEWS, SETS, STORED
from support.example_runs import example_suite
from support.faults import Killed, fail_at
from support.s3 import SECRET, local_s3

from sortal.aspects.settings import Settings
from sortal.aspects.state import TaggerState
from sortal.jobs.cluster import trainer
from sortal.jobs.commands import fit, train
from sortal.storage import StoragePath

pytestmark = pytest.mark.usefixtures("models_in_this_process")  # so that faults reach what they write
FAULTS = pytest.mark.parametrize("fault", [Killed(), OSError(errno.ENOSPC, "full")], ids=["killed", "full disk"])


def is_struck(step, fault, command, options):
    with pytest.MonkeyPatch.context() as patch:
        fail_at(patch, step, fault)
        try:
            command.run(options)
        except (Killed, OSError):
            return True
    return False


@FAULTS
def test_a_fit_that_is_struck_leaves_the_old_tagger_or_the_new(tiny_model, tmp_path, fault):
    (other := tmp_path / "other.yaml").write_text("aspects:\n  - name: parking\n  - name: noise\n")

    def options(aspects, name):
        settings = Settings(model=str(tiny_model("encoder")))
        return fit.Options(aspects=str(aspects), settings=settings, precision="fp32", out=str(tmp_path / name))

    def aspects_in(name):
        return tuple(TaggerState.read(StoragePath.at(tmp_path / name)).aspect_names)  # which checks every file

    fit.run(options(ASPECTS, "old"))
    old, new, found = aspects_in("old"), ("parking", "noise"), []
    for step in itertools.count(0, 5):
        shutil.copytree(tmp_path / "old", tmp_path / str(step))
        was_struck = is_struck(step, fault, fit, options(other, str(step)))
        found.append(aspects_in(str(step)))
        if not was_struck:
            break
    assert (set(found), found) == ({old, new}, sorted(found, key=new.__eq__))
    first_new = str(5 * found.index(new))  # struck while the files were being replaced
    fit.run(options(ASPECTS, first_new))
    assert aspects_in(first_new) == old


@FAULTS
def test_a_training_that_is_struck_leaves_a_whole_model_or_one_to_resume(tiny_model, tmp_path, monkeypatch, fault):
    trained = StoragePath.at(STORED / "format-1" / "generator")
    files = {file.name: file.read() for file in trained.files() if file.name.endswith((".json", ".safetensors"))}

    def finish_at_once(_cluster, _compute, loop, *_):
        for name, data in files.items():
            (loop.args[-1] / name).write(data)

    monkeypatch.setattr(trainer, "train_together", finish_at_once)
    for step in itertools.count(0, 4):
        out = tmp_path / str(step)
        options = train.Options(sets=str(SETS), base=str(tiny_model("t5")), method="paper", out=str(out))
        was_struck = is_struck(step, fault, train, options)
        if not (out / "sortal.json").exists():
            train.run(options)
        assert {name: (out / name).read_bytes() for name in files} == files
        if not was_struck:
            break
    assert step > 20


def test_no_command_stores_or_prints_a_secret(sortal, tiny_model, tmp_path):
    with local_s3() as s3:
        at = s3.uri
        inputs = {"encoder": tiny_model("encoder"), "t5": tiny_model("t5"), "suite": example_suite(tmp_path)}
        for name, folder in (inputs | {"in": EXAMPLES}).items():
            StoragePath.at(folder).copy_folder(StoragePath.at(at(name)))
        aspects, labelled, reviews, sets = (at(f"in/{file.name}") for file in (ASPECTS, LABELLED, REVIEWS, SETS))
        fitting = ["--aspects", aspects, "--model", at("encoder")]
        right = [
            ["fit", *fitting, "--examples", labelled, "--reviews", reviews, "--out", at("tagger")],
            ["tag", reviews, "--tagger", at("tagger"), "--out", at("given")],
            ["tag", reviews, *fitting, "--out", at("tags")],
            ["discover", at("given"), "--out", at("themes")],
            ["experiment", at("suite"), "--model", at("encoder"), "--shots", 0, "--out", at("grid")],
            ["train", sets, "--base", at("t5"), "--epochs", 1, "--input-tokens", 32, "--out", at("generator")],
            ["suggest", sets, "--model", at("generator"), "--out", at("names")],
            ["ingest", at("in/wiki.xml"), "--out", at("wiki")],
            ["discover", at("wiki"), "--model", at("generator"), "--groups", 2, "--out", at("missing")],
            ["export", at("names")],
        ]
        wrong = [
            ["fit", *fitting, "--examples", at("nowhere.csv"), "--out", at("a")],
            ["fit", "--aspects", at("nowhere.yaml"), "--out", at("a")],
            ["discover", at("tags"), "--limit", 1, "--out", at("a")],
            ["suggest", sets, "--model", at("nowhere"), "--out", at("a")],
            ["suggest", sets.replace("@", "/ @"), "--out", at("a")],
            ["tag", at("nowhere/*.csv"), "--tagger", at("nowhere"), "--out", at("a")],
            ["evaluate", at("tags"), "--gold", sets],
            ["export", at("nowhere")],
        ]
        printed = [
            sortal(*call, *([] if call[0] in ("ingest", "export") else ["--precision", "fp32"])) for call in right
        ]
        printed += [sortal(*call, status=2) for call in wrong]
        assert [text for streams in printed for text in streams if SECRET in text] == []
        stored = StoragePath.at(at("")).files()
        assert len(stored) > 100
        for file in stored:
            is_table = file.name.endswith(".parquet")
            content = str(file.open_parquet().read().to_pylist()).encode() if is_table else file.read()
            assert SECRET.encode() not in content, file
