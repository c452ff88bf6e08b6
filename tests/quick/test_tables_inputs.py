"""Corpora, sets, examples, gold and lists of names lose no row in silence."""

from dataclasses import replace

import pyarrow as pa
import pytest
from support import write_jsonl
from support.bulk import InProcess, refresh, shouting

from sortal import InputError
from sortal.aspects.definitions import Aspect
from sortal.aspects.examples import read_examples
from sortal.jobs.bulk.staging import stage
from sortal.jobs.commands import evaluate
from sortal.jobs.inputs.corpus import Corpus, SetColumns
from sortal.jobs.inputs.decisions import read_declined
from sortal.jobs.inputs.gold import read_gold_names
from sortal.jobs.inputs.known import KnownNames
from sortal.jobs.inputs.sets import Sets, Shape
from sortal.storage import StoragePath
from sortal.tables import Reading


def saved(folder, content, name="a.csv"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(content)
    return str(folder / name)


def test_a_corpus_counts_the_rows_that_it_leaves_out(tmp_path, capsys):
    file = saved(tmp_path, "title,text\nLamp,Red\nlamp,Blue\nLamp,Green\n,Nameless\nDesk,Oak, large\nChair,Soft\n")
    Corpus.open(file, SetColumns(), Reading()).gather(InProcess(), StoragePath.at(tmp_path / "scratch"))
    unreadable, repeated = capsys.readouterr().err.splitlines()
    assert unreadable == f"Skipped corpus rows that cannot be read: 2 (such as {file}, row 5: it has no title)."
    assert repeated.endswith("known by its title: 2 (such as 'Lamp').")


def test_a_corpus_with_an_article_called_set(tmp_path, capsys):
    rows = "Ring,A ring.,Maths;Set;Algebra\nSet,A set.,['Maths' 'Logic']\nOrphan,Alone.,\nCut,Short.,\"['Ma\"\n"
    sets = Sets.open(saved(tmp_path, f"title,text,categories\n{rows}"))
    counts = stage(sets, InProcess(), StoragePath.at(tmp_path / "scratch")).counts
    assert (sets.shape, counts.input, counts.unreadable) == (Shape.CORPUS, 5, 1)
    assert "Skipped entities that have no category, and so are in no set: 1" in capsys.readouterr().err


def test_every_file_of_sets_needs_the_columns(tmp_path):
    saved(tmp_path / "in", "set,title,text\ns,A,a\n")
    saved(tmp_path / "in", "set,title,body\ns,B,b\n", "b.csv")
    with pytest.raises(InputError, match=r"b\.csv has no column 'text'"):
        stage(Sets.open(str(tmp_path / "in")), InProcess(), StoragePath.at(tmp_path / "scratch"))


def test_examples_with_no_text_are_skipped_and_counted(tmp_path, caplog):
    file = saved(tmp_path, "text,labels\n<br />,food\nNULL,food\nTasty,food\n")
    assert [example.text for example in read_examples(file, ["food"]).labelled] == ["Tasty"]
    assert "Skipped labelled rows that have no text: 2" in caplog.text


def test_known_and_declined_names(tmp_path, capsys):
    def known(content):
        return list(KnownNames.open(saved(tmp_path, content), "categories", Reading()).names())

    names = known('Paris, Texas\nName\n"The ""Tagus"""\nFilms about "Us"\n')
    assert names == ["Paris, Texas", "Name", 'The "Tagus"', 'Films about "Us"']
    assert known("name,size\nRivers,3\nParis, Texas,4\n") == ["Rivers"]
    assert "Skipped rows of names that cannot be read: 1" in capsys.readouterr().err
    with pytest.raises(InputError, match="--categories-column"):
        known("label,size\nRivers,3\n")
    declined = read_declined(saved(tmp_path, "name,titles\nRivers,['Ebro' 'Tagus']\n,Hekla\n"), Reading())
    assert declined == [("Rivers", ["Ebro", "Tagus"])]
    assert "Skipped declined rows that have no name: 1" in capsys.readouterr().err


def test_gold_names(tmp_path, capsys):
    assert read_gold_names(saved(tmp_path, "set,category\na,\na,A\nb,\n"), SetColumns(), Reading()) == {"a": "A"}
    assert "Skipped gold sets that lack an id or a name: 1" in capsys.readouterr().err
    with pytest.raises(InputError, match="row 3: the set 'a' is named both 'A' and 'B'"):
        read_gold_names(saved(tmp_path, "set,category\na,A\na,B\n"), SetColumns(), Reading())


def first_word_tagger(batch):
    words = [text.split()[0] for text in batch["text"].to_pylist()]
    return pa.table({"labels": [[word] for word in words], "top": words})


def test_gold_without_ids_is_joined_by_text(tmp_path, monkeypatch):
    texts, file = ["noise at night", "food <b>cold</b>", "noise again"], tmp_path / "a.jsonl"
    output = pa.schema({"labels": pa.list_(pa.string()), "top": pa.string()})
    tagging = replace(shouting(load=lambda threads: first_word_tagger), output=output)
    record = refresh(write_jsonl(file, [{"text": text} for text in texts]), tmp_path / "out", tagging)
    monkeypatch.setattr(evaluate, "published_run", lambda _: replace(record, aspects=[Aspect("food"), Aspect("noise")]))
    options = evaluate.Options(folder=str(tmp_path / "out"), gold=str(file))

    write_jsonl(file, [{"text": text, "labels": text.split()[0]} for text in sorted([*texts, "food unseen"])])
    evaluation = evaluate.run(options)
    assert (evaluation.coverage, evaluation.tags.macro_f1) == (evaluate.Coverage(3, 0, 1), 100)
    write_jsonl(file, [{"id": "1", "text": "a", "labels": label} for label in ("food", "noise")])
    with pytest.raises(InputError, match="row 2: the id '1' has other labels"):
        evaluate.run(options)
