"""Refresh, crashes and overlapping runs, on the real store with a model whose results are known."""

import errno
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import InProcess, refresh, rows_of, run_of, shouting, write_jsonl

from sortal.errors import InputError, RunError
from sortal.jobs.bulk import shards, source
from sortal.jobs.bulk.worker import Unit, Worker
from sortal.storage import Place


def reviews(folder, texts):
    return write_jsonl(folder / "in.jsonl", [{"id": str(i), "text": text} for i, text in texts.items()])


def numbered(count, start=0):
    return {i: f"review {i}" for i in range(start, count)}


class Killed(BaseException):
    pass


def fail_at(patch, step, error):
    """Stop at that many changes to the disk, and at every one after it."""
    steps = iter(range(step))
    for name in ("write", "move", "remove"):

        def guarded(self, *args, original=getattr(Place, name), frees=name == "remove"):
            if not (frees and isinstance(error, OSError)) and next(steps, None) is None:
                raise error
            return original(self, *args)

        patch.setattr(Place, name, guarded)


EDITS = st.dictionaries(st.integers(0, 25), st.sampled_from([None, "", "a", "b", "c", "dd", "ee", "raise"]), max_size=5)
FAULTS = st.none() | st.tuples(st.integers(0, 250), st.sampled_from([Killed(), OSError(errno.ENOSPC, "full")]))


@settings(max_examples=25)
@given(st.lists(st.tuples(EDITS, st.sampled_from(["", "", "!"]), FAULTS), min_size=2, max_size=5))
def test_any_history_matches_a_run_from_scratch(tmp_path_factory, history):
    folder = tmp_path_factory.mktemp("history")
    out, texts, last = folder / "out", {100 + i: f"steady {i}" for i in range(26)}, None
    for edits, suffix, fault in [*history, ({}, "", None)]:
        texts = {i: text for i, text in (texts | edits).items() if text is not None}
        file = reviews(folder, texts)
        shutil.rmtree(folder / "clean", ignore_errors=True)
        refresh(file, folder / "clean", shouting(suffix, 64))
        wanted = rows_of(folder / "clean"), rows_of(folder / "clean", "rejects")
        assert wanted[0] == [
            {"id": str(i), "shout": t.upper() + suffix} for i, t in texts.items() if t not in ("", "raise")
        ]
        assert [row["id"] for row in wanted[1]] == [str(i) for i, text in texts.items() if text in ("", "raise")]
        allowed = [wanted]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(shards, "BUCKET_BYTES", 1500)  # so that even this input takes several of everything
            patch.setattr(source, "FLUSH_BYTES", 4000)
            if fault:
                fail_at(patch, *fault)
            try:
                refresh(file, out, shouting(suffix, 8))
            except (Killed, OSError):
                allowed.append(last)
        last = (rows_of(out), rows_of(out, "rejects")) if (out / "run.json").exists() else None
        assert last in allowed
    assert len(list((out / "generations").iterdir())) <= 2
    assert not list((out / "work").rglob("*.parquet"))


def test_refresh_computes_only_what_changed(tmp_path):
    out = tmp_path / "out"
    refresh(reviews(tmp_path, numbered(20)), out)
    counts = refresh(reviews(tmp_path, numbered(22, start=1) | {5: "edited", 30: "review 7"}), out)["counts"]
    assert [counts[name] for name in ("new", "changed", "removed", "computed", "reused")] == [3, 1, 1, 3, 19]
    loads = InProcess.loads
    assert refresh(tmp_path / "in.jsonl", out)["counts"]["computed"] == 0
    assert InProcess.loads == loads
    assert refresh(tmp_path / "in.jsonl", out, shouting("!"))["counts"]["computed"] == 21


def test_next_run_goes_on_from_committed_chunks(tmp_path):
    class Dies(InProcess):
        def compute(self, stage, units):
            yield from super().compute(stage, units[:3])
            raise Killed

    with pytest.raises(Killed):
        refresh(reviews(tmp_path, numbered(40)), tmp_path / "out", runner=Dies)
    assert refresh(tmp_path / "in.jsonl", tmp_path / "out")["counts"]["computed"] == 40 - 3 * 4


@pytest.mark.parametrize("texts", [numbered(39), numbered(100, start=50), numbered(50) | dict.fromkeys(range(20), "")])
def test_vanishing_rows_change_nothing(tmp_path, texts):
    before = refresh(reviews(tmp_path, numbered(50)), tmp_path / "out")
    with pytest.raises(InputError, match="--allow-shrink"):
        refresh(reviews(tmp_path, texts), tmp_path / "out", allow_shrink=False)
    assert run_of(tmp_path / "out") == before
    assert len(rows_of(tmp_path / "out")) == 50


def test_another_week_with_no_ids_is_refused(tmp_path):
    refresh(write_jsonl(tmp_path / "in.jsonl", [{"text": f"old {i}"} for i in range(50)]), tmp_path / "out")
    write_jsonl(tmp_path / "in.jsonl", [{"text": f"new {i}"} for i in range(50)])
    with pytest.raises(InputError, match="50 of the 50"):
        refresh(tmp_path / "in.jsonl", tmp_path / "out", allow_shrink=False)


def test_mostly_rejects_publishes_nothing(tmp_path):
    with pytest.raises(InputError, match=r"2 of 3 reviews are rejected, as in in\.jsonl, row 2: the text is empty"):
        refresh(reviews(tmp_path, {1: "a", 2: "", 3: " "}), tmp_path / "out")
    assert not (tmp_path / "out" / "run.json").exists()


def test_an_overtaken_run_cannot_publish(tmp_path):
    out = tmp_path / "out"
    refresh(reviews(tmp_path, numbered(5)), out)
    with pytest.raises((RunError, FileNotFoundError)):
        refresh(
            tmp_path / "in.jsonl",
            out,
            shouting("?"),
            before_publishing=lambda: refresh(tmp_path / "in.jsonl", out, shouting("!")),
        )
    assert rows_of(out)[0]["shout"] == "REVIEW 0!"


def test_a_run_overtaken_after_its_last_check_cannot_publish(tmp_path, monkeypatch):
    from sortal.jobs.bulk.store import Attempt

    out, check = tmp_path / "out", Attempt.require_newest

    def check_then_stall(attempt):
        check(attempt)
        monkeypatch.undo()
        refresh(tmp_path / "in.jsonl", out, shouting("!"))

    monkeypatch.setattr(Attempt, "require_newest", check_then_stall)
    with pytest.raises(FileNotFoundError):
        refresh(reviews(tmp_path, numbered(5)), out, shouting("?"))
    assert rows_of(out)[0]["shout"] == "REVIEW 0!"


def test_a_model_that_fails_on_everything_stops_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("support.Shouter.__call__", lambda *_: 1 / 0)
    with pytest.raises(RunError, match="one row after another: ZeroDivisionError"):
        refresh(reviews(tmp_path, numbered(400)), tmp_path / "out", shouting(unit_rows=50))


def test_deaths_on_lost_nodes_never_make_a_reject(tmp_path, monkeypatch):
    class PreEmpted(InProcess):
        def compute(self, stage, units: list[Unit]):
            for node in ("a", "b", "c", "d", "e"):
                with monkeypatch.context() as patch, pytest.raises(Killed):
                    patch.setattr("support.Shouter.__call__", lambda *_: (_ for _ in ()).throw(Killed()))
                    Worker(stage, 1, node, lambda node=node: {node}).commit(units[0])
            return super().compute(stage, units)

    refresh(reviews(tmp_path, {1: "alone"}), tmp_path / "out", runner=PreEmpted)
    assert rows_of(tmp_path / "out") == [{"id": "1", "shout": "ALONE"}]


def test_a_newer_format_is_refused(tmp_path):
    refresh(reviews(tmp_path, numbered(2)), tmp_path / "out")
    file = tmp_path / "out" / "run.json"
    file.write_text(file.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(InputError, match="upgrade Sortal"):
        refresh(tmp_path / "in.jsonl", tmp_path / "out")
