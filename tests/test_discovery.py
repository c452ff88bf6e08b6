"""From a dump to proposals, and the weekly review."""

import json

import pytest
import yaml
from browser import shown_in
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, rows_of, run_of, write_jsonl

from sortal.aspects.definitions import read_aspects
from sortal.discovery.overlap import wording
from sortal.discovery.proposals import Wiki, name_of, propose
from sortal.naming.entities import name_key

WIKI = (EXAMPLES / "wiki.xml").read_text()
PARENTS = {"Ships": ["Boats"], "Boats": ["Ships"], "Tall ships": ["Ships"]}
KNOWN = Wiki({**{name_key(name): name for name in PARENTS}, "vessels": "Ships"}, PARENTS)


def named(name, members, score=0.5, categories=(), words=None):
    own = [list(categories) if title.isupper() else [] for title in members]
    group = {"set": f"{name} {members}", "parent": None, "titles": list(members), "categories": own}
    group["words"] = words or [[] for _ in members]
    return group, [{"name": name, "score": score}]


def test_what_exists_is_never_new_and_a_subcategory_is_membership():
    [one], _ = propose([named("vessels", "ABcd", categories=["Tall ships"])], KNOWN, [], [])
    assert (one["action"], name_of(one), one["titles"]) == ("add", "Ships", ["c", "d"])
    assert name_of(propose([named("Ship, tall", "abc")], KNOWN, [], [])[0][0]) == "Tall ships"
    assert propose([named("Boats", "ABCD", categories=["Tall ships"])], KNOWN, [], [])[0] == []


def test_members_that_do_not_bear_the_name_out_are_left_out():
    words = [["village", "kent"]] * 3 + [["village", "essex"]] * 3
    groups = [named("Villages in Kent", "abcdef", words=words), named("Villages in Kent", "xyz", 0.4, words=words[3:])]
    [one], _ = propose(groups, KNOWN, [], [])
    assert (one["titles"], one["suggestions"][0]["evidence"]) == (list("abc"), ["Villages: 3 of 3", "Kent: 3 of 3"])


def test_near_duplicates_merge_and_only_unseen_proposals_are_new():
    groups = [named("Red kites", "abcd", 0.9), named("Red kites", "cdef", 0.8), named("Kites, red", "xyz")]
    first, dropped = propose(groups, KNOWN, [], [])
    assert [(one["titles"], one["new"]) for one in first] == [(list("abcdef"), True)]
    assert len(dropped) == 2
    second, _ = propose([named("Red kite", "abcg"), named("Owls", "mno")], KNOWN, [], first)
    assert [(name_of(one), one["new"]) for one in second] == [("Red kite", False), ("Owls", True)]


@pytest.mark.parametrize(
    ("name", "members", "returns"),
    [
        ("Welsh kite", "wxyz", False),
        ("Red kites in Wales", "abcde", False),
        ("Birds", "abcd", False),
        ("Owls", "abxy", True),
    ],
)
def test_a_declined_proposal_stays_away_under_a_like_name_or_membership(name, members, returns):
    declined = [("Kites of Wales", "abcd"), ("Welsh kites", ())]
    assert bool(propose([named(name, members)], KNOWN, declined, [])[0]) == returns


_NAMES = st.sampled_from(["Ships", "vessels", "Owls", "Owl", "Red kites", "Kites, red", "Grey owls"])


@given(st.lists(st.tuples(_NAMES, st.sets(st.sampled_from("abcDEF"), min_size=1), st.floats(0.01, 1))))
def test_each_group_is_proposed_or_dropped_and_no_name_comes_twice(rows):
    groups = [named(name, sorted(members), score, ["Boats"]) for name, members, score in rows]
    proposals, dropped = propose(groups, KNOWN, [], [])
    assert len(proposals) + len(dropped) == len(groups)
    assert len({wording(name_of(one)) for one in proposals}) == len(proposals)
    assert all((one["action"] == "add") == (name_of(one) == "Ships") for one in proposals)


def test_from_a_dump_through_training_to_next_weeks_proposals(cluster, sortal, tmp_path):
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
    declined = write_jsonl(tmp_path / "declined.jsonl", [{"name": "French rivers", "titles": france["titles"][1:]}])
    sortal("discover", corpus, "--model", model, "--declined", declined, "--out", out)
    assert run_of(out)["counts"]["computed"] == 1
    assert [name_of(row) for row in rows_of(out) if row["new"]] == ["Rivers of Spain"]
    assert set(map(name_of, rows_of(out))) == found.keys() - {"Rivers of France"} | {"Rivers of Spain"}
    assert "Rivers of Spain new" in shown_in(out)
    assert titan["text"] in shown_in(corpus)
    assert "validation" in shown_in(model)


def test_a_corpus_in_another_language_is_refused(sortal, tmp_path):
    rows = [{"title": "Titan", "text": "Titan ist der größte Mond des Saturn und hat eine dichte Atmosphäre."}]
    corpus = write_jsonl(tmp_path / "corpus.jsonl", rows)
    assert "German" in sortal("discover", corpus, "--out", tmp_path / "out", status=2).err


def test_a_corpus_with_no_groups_has_no_proposals(cluster, sortal, tmp_path):
    corpus = write_jsonl(tmp_path / "corpus.jsonl", [{"title": "Titan", "text": "Titan is a moon."}])
    assert "0 proposals from 1 entities" in sortal("discover", corpus, "--out", tmp_path / "out").err


def test_a_theme_can_be_pasted_into_the_aspects_or_declined(cluster, sortal, tagger_folder, tmp_path):
    forms = ["The {} was too small.", "We loved the {}.", "There is a nice {} behind the building.", "The {} was shut."]
    texts = [form.format(thing) for form in forms for thing in ("swimming pool", "pool", "breakfast", "bed")]
    reviews = write_jsonl(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    sortal("tag", reviews, "--tagger", tagger_folder, "--out", tmp_path / "tags")
    command = ["discover", tmp_path / "tags", "--out", tmp_path / "out"]
    printed = sortal(*command).out.partition("Themes:")[0]
    (tmp_path / "aspects.yaml").write_text((EXAMPLES / "aspects.yaml").read_text() + printed)
    name = yaml.safe_load((tmp_path / "out" / "themes.yaml").read_text())["aspects"][0]["name"]
    assert name in ("pool", "swimming")
    assert name in [aspect.name for aspect in read_aspects(str(tmp_path / "aspects.yaml"))]
    (tmp_path / "declined.txt").write_text(f"{name}\n")
    sortal(*command, "--declined", tmp_path / "declined.txt")
    assert not any("pool" in row["description"] for row in rows_of(tmp_path / "out"))
    assert "Themes that no aspect caught" in shown_in(tmp_path / "out")
