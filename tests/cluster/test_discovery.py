"""From a dump to proposals, and the weekly review."""

import json

import pytest
from support import EXAMPLES, read_csv, rows_of, run_of, write_jsonl

from sortal.aspects.definitions import read_aspects
from sortal.discovery.proposals import name_of

WIKI = (EXAMPLES / "wiki.xml").read_text()


def test_from_a_dump_through_training_to_next_weeks_proposals(models_in_this_process, sortal, tmp_path):
    dump, corpus, model, out = (tmp_path / name for name in ("wiki.xml", "corpus", "model", "out"))
    dump.write_text(WIKI)
    sortal("ingest", dump, "--layers", 1, "--out", corpus)
    titan = {"title": "Titan (moon)", "text": "Titan is the largest moon of Saturn. It has a thick atmosphere."}
    assert rows_of(corpus)[0] == {**titan, "categories": ["Moons"]}
    assert [run_of(corpus)["counts"][name] for name in ("results", "train_sets", "validation_sets")] == [32, 2, 1]

    options = ["--epochs", 1, "--batch-size", 2, "--learning-rate", 1e-6]
    sortal("train", corpus, "--base", "sortal:default", *options, "--out", model)
    entry = json.loads((model / "sortal.json").read_text())["training"][-1]
    assert entry["sets"] == 2
    assert entry["history"][-1]["validation_loss"]
    sortal("suggest", corpus, "--split", "validation", "--model", model, "--out", tmp_path / "names")
    assert json.loads(sortal("evaluate", tmp_path / "names", "--gold", corpus, "--json").out)["evaluated"] == 1

    sortal("discover", corpus, "--model", model, "--out", out)
    found = {name_of(row): row for row in rows_of(out)}
    france, italy = found["Rivers of France"], found["Rivers of Italy"]
    assert (france["action"], france["parent"], len(france["titles"])) == ("create", "Rivers", 5)
    assert (italy["action"], italy["titles"]) == ("add", ["Adige", "Arno", "Piave", "Tiber", "Volturno"])

    dump.write_text(WIKI[: len(WIKI) // 2])
    assert "truncated" in sortal("ingest", dump, "--out", corpus, status=2).err
    assert len(rows_of(corpus)) == 32

    page = "<page><title>{0}</title><ns>0</ns><revision><text>{0} is a river in Spain. [[Category:Rivers]]</text>"
    pages = "".join(page.format(name) + "</revision></page>" for name in ("Ebro", "Segura", "Turia", "Genil"))
    dump.write_text(WIKI.replace("</mediawiki>", pages + "</mediawiki>"))
    sortal("ingest", dump, "--out", corpus)
    assert run_of(corpus)["counts"]["computed"] == 4
    declined = write_jsonl(tmp_path / "declined.jsonl", [{"name": "Rivers of France", "titles": france["titles"][1:]}])
    summary = sortal("discover", corpus, "--model", model, "--declined", declined, "--out", out).err
    assert run_of(out)["counts"]["computed"] == 1
    assert [name_of(row) for row in rows_of(out) if row["new"]] == ["Rivers of Spain"]
    assert set(map(name_of, rows_of(out))) == found.keys() - {"Rivers of France"} | {"Rivers of Spain"}
    counts, [filtered] = run_of(out)["counts"], rows_of(out, "filtered")
    assert (filtered["reason"], counts["filtered"], counts["rejected"]) == ("declined: Rivers of France", 1, 0)
    assert counts["input"] == counts["results"] + 1
    assert "results and 1 filtered (1 computed" in summary
    assert json.loads(sortal("export", out, "--filtered").out) == filtered
    assert "validation" in (model / "report.html").read_text()


def test_a_corpus_with_no_groups_has_no_proposals(cluster, sortal, tmp_path):
    corpus = write_jsonl(tmp_path / "corpus.jsonl", [{"title": "Titan", "text": "Titan is a moon."}])
    assert "0 proposals from 1 entities" in sortal("discover", corpus, "--out", tmp_path / "out").err


def test_a_theme_can_be_pasted_into_the_aspects_or_declined(models_in_this_process, sortal, tagger_folder, tmp_path):
    forms = ["The {} was too small.", "We loved the {}.", "There is a nice {} behind the building.", "The {} was shut."]
    texts = [form.format(thing) for form in forms for thing in ("swimming pool", "pool", "breakfast", "bed")]
    reviews = write_jsonl(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    sortal("tag", reviews, "--tagger", tagger_folder, "--out", tmp_path / "tags")
    command = ["discover", tmp_path / "tags", "--out", tmp_path / "out"]
    printed = sortal(*command).out.partition("Themes:")[0]
    (tmp_path / "aspects.yaml").write_text((EXAMPLES / "aspects.yaml").read_text() + printed)
    [name] = [aspect.name for aspect in read_aspects(str(tmp_path / "out" / "themes.yaml"))]
    assert name == "pool"
    assert name in [aspect.name for aspect in read_aspects(str(tmp_path / "aspects.yaml"))]
    (tmp_path / "declined.txt").write_text(f"{name}\n")
    sortal(*command, "--declined", tmp_path / "declined.txt")
    assert not rows_of(tmp_path / "out")
    assert read_aspects(str(tmp_path / "out" / "themes.yaml")) == read_aspects(str(EXAMPLES / "aspects.yaml"))


def test_reviews_give_a_first_aspects_file(models_in_this_process, sortal, tmp_path):
    rows = [{"heading": "Our stay.", "body": row["text"]} for row in read_csv(EXAMPLES / "reviews.csv")]
    rows.append({"heading": "Nie wieder", "body": "Das Frühstück war kalt und das Zimmer war leider sehr schmutzig."})
    columns = ["--text-column", "heading", "--text-column", "body"]
    reviews, out = write_jsonl(tmp_path / "in.jsonl", [*rows, {"heading": "", "body": ""}]), tmp_path / "out"
    printed = sortal("discover", "--reviews", reviews, *columns, "--languages", "en", "--out", out)
    assert "Skipped 1 rows" in printed.err
    assert "Skipped about 1 of 21 reviews, as where the text is in German" in printed.err
    *themes, catch_all = read_aspects(str(out / "themes.yaml"))
    assert catch_all.catch_all
    assert [(theme.name, theme.description) for theme in themes] == [
        (row["name"], row["description"]) for row in rows_of(out)
    ]
    assert {"location", "price", "staff"} <= {theme.name for theme in themes}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([EXAMPLES / "reviews.csv"], "sortal discover --reviews REVIEWS"),
        ([], "give either CORPUS or --reviews"),
        (["--reviews", EXAMPLES / "reviews.csv", "--groups", 5], "--groups is for a corpus"),
        (["--reviews", EXAMPLES / "reviews.csv", "--text-column", "body"], "no column 'body'"),
        ([EXAMPLES / "sets.csv", "--languages", "de"], "--languages is for --reviews"),
    ],
)
def test_wrong_calls_about_reviews(sortal, tmp_path, arguments, message):
    assert message in sortal("discover", *arguments, "--out", tmp_path / "out", status=2).err


def test_reviews_with_titles_get_a_pointer_too(sortal, tmp_path):
    reviews = write_jsonl(tmp_path / "in.jsonl", [{"title": "Loved it", "body": "My daughter plays with it all day."}])
    command = ["discover", reviews, "--text-column", "body", "--model", tmp_path]  # no model, so it ends there
    assert "these texts read like reviews" in sortal(*command, "--out", tmp_path / "out", status=2).err
