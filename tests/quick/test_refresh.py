"""Refresh, crashes and overlapping runs, on the real store with a model whose results are known."""

import errno
import shutil
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import rows_of, run_of, write_jsonl
from support.bulk import InProcess, refresh, shouting
from support.faults import Killed, fail_at

from sortal.errors import InputError, OutageError, RunError
from sortal.jobs.bulk import shards, source
from sortal.jobs.bulk.worker import SpoiledProcess, Worker
from sortal.jobs.runs.attempt import Attempt


def reviews(folder, texts):
    return write_jsonl(folder / "in.jsonl", [{"id": str(i), "text": text} for i, text in texts.items()])


def numbered(count, start=0):
    return {i: f"review {i}" for i in range(start, count)}


EDITS = st.dictionaries(st.integers(0, 25), st.sampled_from([None, "", "a", "b", "c", "dd", "ee", "raise"]), max_size=5)
FAULTS = st.none() | st.tuples(st.integers(0, 250), st.sampled_from([Killed(), OSError(errno.ENOSPC, "full")]))


@settings(max_examples=15)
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
    counts = refresh(reviews(tmp_path, numbered(22, start=1) | {5: "edited", 30: "review 7"}), out).counts
    assert [counts.new, counts.changed, counts.removed, counts.computed, counts.reused] == [3, 1, 1, 3, 19]
    runner = InProcess()
    assert refresh(tmp_path / "in.jsonl", out, runner=runner).counts.computed == 0
    assert runner.loads == 0
    assert refresh(tmp_path / "in.jsonl", out, shouting("!")).counts.computed == 21


def test_next_run_goes_on_from_committed_chunks(tmp_path):
    class Dies(InProcess):
        def compute(self, stage, folders, units):
            yield from super().compute(stage, folders, units[:3])
            raise Killed

    with pytest.raises(Killed):
        refresh(reviews(tmp_path, numbered(40)), tmp_path / "out", runner=Dies())
    assert refresh(tmp_path / "in.jsonl", tmp_path / "out").counts.computed == 40 - 3 * 4


@pytest.mark.parametrize("texts", [numbered(39), numbered(100, start=50), numbered(50) | dict.fromkeys(range(20), "")])
def test_vanishing_rows_change_nothing(tmp_path, texts):
    refresh(reviews(tmp_path, numbered(50)), tmp_path / "out")
    before = run_of(tmp_path / "out")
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
    monkeypatch.setattr("support.bulk.Shouter.__call__", lambda *_: 1 / 0)
    with pytest.raises(RunError, match="one row after another: ZeroDivisionError"):
        refresh(reviews(tmp_path, numbered(400)), tmp_path / "out", shouting(unit_rows=50))


def test_deaths_on_lost_nodes_never_make_a_reject(tmp_path, monkeypatch):
    class PreEmpted(InProcess):
        def compute(self, stage, folders, units):
            for node in ("a", "b", "c", "d", "e"):
                with monkeypatch.context() as patch, pytest.raises(Killed):
                    patch.setattr("support.bulk.Shouter.__call__", lambda *_: (_ for _ in ()).throw(Killed()))
                    Worker(stage, folders, 1, node, lambda node=node: {node}).commit(units[0])
            return super().compute(stage, folders, units)

    refresh(reviews(tmp_path, {1: "alone"}), tmp_path / "out", runner=PreEmpted())
    assert rows_of(tmp_path / "out") == [{"id": "1", "shout": "ALONE"}]


def test_a_newer_format_is_refused(tmp_path):
    refresh(reviews(tmp_path, numbered(2)), tmp_path / "out")
    file = tmp_path / "out" / "run.json"
    file.write_text(file.read_text().replace('"format": 2', '"format": 99'))
    with pytest.raises(InputError, match="upgrade Sortal"):
        refresh(tmp_path / "in.jsonl", tmp_path / "out")


class Replacing(InProcess):
    """Gives the unit to a new worker when one is spoiled, as Ray does once its process has ended."""

    def compute(self, stage, folders, units):
        new_worker = partial(Worker, stage, folders, 1, "node", lambda: {"node"})
        worker, waiting = new_worker(), list(units)
        while waiting:
            try:
                yield worker.commit(waiting[-1])
                waiting.pop()
            except SpoiledProcess:
                worker = new_worker()


def test_a_cuda_fault_blames_only_its_own_row(tmp_path):
    refresh(reviews(tmp_path, numbered(60) | {7: "spoil"}), tmp_path / "out", shouting(unit_rows=50), Replacing())
    [reject] = rows_of(tmp_path / "out", "rejects")
    assert (reject["id"], len(rows_of(tmp_path / "out"))) == ("7", 59)
    assert "device-side assert" in reject["reason"]


@pytest.mark.parametrize(("failures", "succeeds"), [(3, True), (4, False)])
def test_a_failed_download_is_left_to_another_process_and_a_lasting_one_is_named(tmp_path, failures, succeeds):
    outages, usual = iter(range(failures)), shouting()

    def load(threads):
        if next(outages, None) is not None:
            raise OutageError("the model hub is unavailable")
        return usual.load(threads=threads)

    run = partial(refresh, reviews(tmp_path, numbered(3)), tmp_path / "out", shouting(load=load), Replacing())
    if succeeds:
        assert run().counts.results == 3
    else:
        with pytest.raises(RunError, match="keeps failing to load its model: OutageError: the model hub"):
            run()
