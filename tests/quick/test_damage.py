"""Stored files that are damaged or lost, results that vanish, and what a user keeps in an output folder."""

import random

import pytest
from support import rows_of, run_of, write_jsonl
from support.bulk import InProcess, refresh, shouting
from support.faults import Killed

from sortal.errors import InputError
from sortal.jobs.cluster import stopping
from sortal.models.cache import cached
from sortal.storage import without_secrets


def reviews(folder, texts):
    return write_jsonl(folder / "in.jsonl", [{"id": str(place), "text": text} for place, text in enumerate(texts)])


TEXTS = [f"review {number}" for number in range(100)]


def damage(file, rng):
    data = bytearray(file.read_bytes())
    if rng.random() < 0.7:
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    else:
        del data[rng.randrange(len(data)) :]
    file.write_bytes(data)


@pytest.mark.parametrize(("part", "computed"), [("cache", 100), ("ledger", 0)])
def test_a_damaged_cache_or_ledger_is_made_again(tmp_path, capsys, part, computed):
    file, out, rng = reviews(tmp_path, TEXTS), tmp_path / "out", random.Random(0)
    refresh(file, out, shouting(unit_rows=100))
    wanted = rows_of(out)
    for _ in range(15):
        [stored] = (out / "generations" / run_of(out)["generations"][0] / part).iterdir()
        damage(stored, rng)
        assert refresh(file, out, shouting(unit_rows=100), allow_shrink=False).counts.computed == computed
        assert rows_of(out) == wanted
        assert stored.name in capsys.readouterr().err


def test_a_damaged_chunk_is_computed_again(tmp_path):
    def die():
        raise Killed

    with pytest.raises(Killed):
        refresh(reviews(tmp_path, TEXTS), tmp_path / "out", before_publishing=die)
    damage(min((tmp_path / "out/work/chunks").rglob("*.parquet")), random.Random(1))
    assert refresh(tmp_path / "in.jsonl", tmp_path / "out").counts.computed == 4
    assert [row["shout"] for row in rows_of(tmp_path / "out")] == [text.upper() for text in TEXTS]


def test_damaged_results_are_never_exported_as_other_text(tmp_path, sortal):
    out, rng = tmp_path / "out", random.Random(0)
    refresh(reviews(tmp_path, TEXTS), out, shouting(unit_rows=100))
    [file] = (out / run_of(out)["results"]).iterdir()
    whole, wanted, refused = file.read_bytes(), rows_of(out), 0
    for _ in range(40):
        data = bytearray(whole)
        data[rng.randrange(100, 200)] ^= 1 << rng.randrange(8)
        file.write_bytes(data)
        try:
            assert rows_of(out) == wanted
        except InputError as error:
            refused += file.name in str(error)
    assert refused > 30


def test_lost_results_are_named_and_come_back_from_the_cache(tmp_path, sortal):
    out = tmp_path / "out"
    refresh(reviews(tmp_path, TEXTS), out)
    [file] = (out / run_of(out)["results"]).iterdir()
    file.unlink()
    assert f"{file.parent} has lost files, and holds 0 rows" in sortal("export", out, status=2).err
    runner = InProcess()
    refresh(tmp_path / "in.jsonl", out, runner=runner)
    assert (len(rows_of(out)), runner.loads) == (100, 0)


def test_a_folder_that_lost_its_record_is_left_as_it_is(tmp_path):
    out = tmp_path / "out"
    refresh(reviews(tmp_path, TEXTS[:3]), out)
    (out / "run.json").unlink()
    before = sorted(out.rglob("*"))
    with pytest.raises(InputError, match=r"run\.json is missing"):
        refresh(tmp_path / "in.jsonl", out)
    assert sorted(out.rglob("*")) == before


def test_a_users_own_folders_among_the_generations_stay(tmp_path):
    out = tmp_path / "out"
    first = refresh(reviews(tmp_path, TEXTS[:3]), out).generations[0]
    own = [out / "generations" / name for name in ("20270101-backup", "202701", f"{first}-copy", f"{first}.bak")]
    for folder in own:
        folder.mkdir()
    for _ in range(3):
        last = refresh(tmp_path / "in.jsonl", out)
    assert last.generations[0].startswith("000004-")
    assert all(folder.is_dir() for folder in own)


@pytest.mark.parametrize("limit", [None, 100])
@pytest.mark.parametrize("texts", [TEXTS[:70], [*TEXTS[:55], *(f"whisper {text}" for text in TEXTS[55:]), *TEXTS]])
def test_results_that_would_vanish_change_nothing(tmp_path, texts, limit):
    refresh(reviews(tmp_path, TEXTS), tmp_path / "out", limit=limit)
    with pytest.raises(InputError, match=r"(30|45) of the 100 published reviews would vanish"):
        refresh(reviews(tmp_path, texts), tmp_path / "out", allow_shrink=False)
    assert len(rows_of(tmp_path / "out")) == 100


def test_new_rows_that_are_rejected_are_no_loss(tmp_path):
    refresh(reviews(tmp_path, TEXTS), tmp_path / "out")
    more = reviews(tmp_path, [*TEXTS, *(f"whisper {text}" for text in TEXTS[:45])])
    for _ in range(2):
        assert refresh(more, tmp_path / "out", allow_shrink=False).counts.rejected == 45


def test_results_that_another_model_changes_are_counted(tmp_path):
    out = tmp_path / "out"
    refresh(reviews(tmp_path, ["a", "a", "b", "c", "whisper"]), out)
    assert refresh(tmp_path / "in.jsonl", out, shouting(" ")).counts.changed_results == 0  # the same answers
    counts = refresh(reviews(tmp_path, ["a", "a", "b", "edited", "whisper"]), out, shouting("!")).counts
    assert (counts.changed, counts.changed_results) == (1, 3)


def test_a_damaged_copy_of_a_model_is_built_again(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    builds, rng = [], random.Random(0)

    def build(folder):
        builds.append(folder)
        folder.mkdir()
        (folder / "model.bin").write_bytes(b"weights")

    for _ in range(5):
        damage(cached("copy", build) / "model.bin", rng)
        assert (cached("copy", build) / "model.bin").read_bytes() == b"weights"
    assert len(builds) == 6


def test_only_a_dead_jobs_temporary_folder_is_cleared(tmp_path, monkeypatch):
    monkeypatch.setattr(stopping, "TEMPORARY", tmp_path)
    (tmp_path / "sortal-notes").mkdir()
    with stopping.temporary_folder() as alive:
        (dead := tmp_path / "sortal-dead").mkdir()
        for file in alive.iterdir():
            (dead / file.name).touch()
        with stopping.temporary_folder():
            assert (alive.is_dir(), dead.is_dir()) == (True, False)
    assert [folder.name for folder in tmp_path.iterdir()] == ["sortal-notes"]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("s3://key:se/cr@t@bucket/model?session_token=t", "s3://bucket/model"),
        ("no abfss://box@account.net/in?sig=1 here", "no abfss://box@account.net/in here"),
        ("org/model@main", "org/model@main"),
    ],
)
def test_a_uri_loses_its_login_and_its_query(text, wanted):
    assert without_secrets(text) == wanted
