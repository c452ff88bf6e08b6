"""`sortal place`, from one week to the next."""

import json
import random

import pytest
from support import EXAMPLES, rows_of, run_of, wiki, write_jsonl
from support.wiki import unfiled

from sortal import Placer

pytestmark = pytest.mark.usefixtures("models_in_this_process")


def offered(out):
    return {row["title"]: [one["name"] for one in row["suggestions"]] for row in rows_of(out)}


def test_a_refresh_computes_what_the_corpus_changes_touch(sortal, tmp_path):
    draw, entities, out = random.Random(0), wiki.entities(600), tmp_path / "out"
    river, new = wiki.river(draw), wiki.entities(150, seed=1)
    items = write_jsonl(tmp_path / "items.jsonl", map(unfiled, [river, *new]))

    def place(corpus, *options, status=0):
        file = write_jsonl(tmp_path / "corpus.jsonl", corpus)
        return sortal("place", items, "--corpus", file, "--out", out, *options, status=status).err

    place(entities)
    assert offered(out)[river["title"]] == []
    gold = write_jsonl(tmp_path / "gold.jsonl", new)
    metrics = json.loads(sortal("evaluate", out, "--gold", gold, "--json").out)
    assert (metrics["evaluated"], metrics["precision@1"] > 95) == (150, True)
    assert Placer.load(out).place([unfiled(new[0])])[0].suggestions[0].name == offered(out)[new[0]["title"]][0]

    place(entities[::-1], "--top", 1)
    assert (run_of(out)["counts"]["computed"], max(map(len, offered(out).values()))) == (0, 1)

    cited = rows_of(out)[1]["suggestions"][0]["evidence"]["members"][0]
    entities = [*(entity for entity in entities if entity["title"] != cited), *(wiki.river(draw) for _ in range(5))]
    place(entities)
    assert offered(out)[river["title"]] == ["Rivers of Spain"]
    assert cited not in json.dumps(rows_of(out))
    assert 2 <= run_of(out)["counts"]["computed"] < 15

    renamed = json.loads(json.dumps(entities).replace("Opera musicians", "Opera singers"))
    place(renamed)
    assert {"Opera musicians", "Opera singers"} & set().union(*offered(out).values()) == {"Opera singers"}
    assert run_of(out)["counts"]["computed"] < 75

    assert "would vanish" in place(renamed[:300], status=2)
    assert "fitted again" in place([*renamed, *wiki.entities(200, seed=2)])
    assert run_of(out)["counts"]["computed"] == 151
    assert len(list((out / "placers").iterdir())) == 2

    [arrays] = (out / run_of(out)["placer"]).glob("*.safetensors")
    arrays.write_bytes(b"")
    assert "Damaged" in place([*renamed, *wiki.entities(200, seed=2)])


def test_a_catalogue_is_checked_against_itself(sortal, tmp_path):
    catalogue, out = tmp_path / "products.csv", tmp_path / "out"
    text = (EXAMPLES / "products.csv").read_text().replace("id,", "SKU,", 1)
    catalogue.write_text(f"{text}P8,<b x>Mug,,Home > Kitchen > Mugs\nP9,<b x>Mug,A coffee mug.,\nP10,,No title.,\n")
    printed = sortal("place", catalogue, "--id-column", "SKU", "--out", out).out
    [stray] = (row for row in rows_of(out) if row["doubtful"])
    assert stray["doubtful"][0]["name"] == "Garden > Plant pots"
    assert stray["suggestions"][0]["name"] == "Home > Kitchen > Frying pans"
    assert "take out of Garden > Plant pots" in printed
    assert [(row["id"], len(row["suggestions"]) > 0) for row in rows_of(out)[-2:]] == [("P8", False), ("P9", True)]
    assert [row["reason"] for row in rows_of(out, "rejects")] == ["it has no title"]
    assert [pair["name"] for pair in rows_of(out, "duplicates")] == ["Home > Bedroom > Lamp"]
    twin = {"action": "add", "name": "Home > Kitchen > Mugs", "titles": ["<b x>Mug"], "scope": "members"}
    for sku, is_offered in (("P8", True), ("P9", False)):
        declined = write_jsonl(tmp_path / "declined.jsonl", [{**twin, "decision": "declined", "ids": [sku]}])
        sortal("place", catalogue, "--id-column", "SKU", "--declined", declined, "--out", out)
        assert (twin["name"] in offered(out)["<b x>Mug"]) == is_offered
    page = (out / "report.html").read_text()
    assert stray["id"] in page
    assert "<b x>" not in page
    assert (
        "has no column 'categories'"
        in sortal("place", EXAMPLES / "reviews.csv", "--title-column", "text", "--out", out, status=2).err
    )


def test_an_ingested_wiki_brings_its_tree(example_run, sortal, tmp_path):
    items = [
        {"title": "Piave", "text": "The Piave is a river in Italy.", "categories": own}
        for own in ([], ["Rivers of Italy"])
    ]
    sortal(
        "place",
        write_jsonl(tmp_path / "items.jsonl", items),
        "--corpus",
        example_run("wiki"),
        "--out",
        tmp_path / "out",
    )
    new, filed = ([one["name"] for one in row["suggestions"]] for row in rows_of(tmp_path / "out"))
    assert {"Rivers", "Rivers of Italy"} & set(new)
    assert "Rivers" not in filed
