"""Reading dumps of every kind, on files that the tests write."""

import bz2
import gzip
import json
import tarfile
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES

from sortal import InputError
from sortal.errors import OutageError
from sortal.storage import StoragePath
from sortal.taxonomy.tree import layers, split_of
from sortal.wikipedia.pages import Article, RawPage, page_of
from sortal.wikipedia.plain import plain_text
from sortal.wikipedia.reading import pieces
from sortal.wikipedia.site import Site, page_name

WIKI = (EXAMPLES / "wiki.xml").read_bytes()
MARKUP = "{{,}},[[,]],|,=,'',<ref>,</ref>,<!--,-->,<b>,convert,lang,:,7,a, ,\n"
SITE = Site("elwiki", {6: "Αρχείο", 14: "Κατηγορία"})


def pages_in(file, least=1):
    return [page for piece in pieces(StoragePath.at(file), least) for page in piece.pages()]


def page_with(source, namespace=0, title="Title"):
    return page_of(RawPage(SITE, namespace, title, source))


def text_of(source):
    return plain_text(page_with(source).lead, frozenset(SITE.wordless_prefixes))


def test_only_written_memberships_count():
    source = """A ship. [[:Category:Linked]] <!-- [[Category:Commented]] --> <nowiki>[[Category:Shown]]</nowiki>
    [[Category:Tall_ships|Sort key]] [[category: wooden ships]] [[Κατηγορία:Πλοία]]
    [[Category:Articles with unsourced statements from May 2020]] [[Category:Ship stubs]]
    [[Category:Place of birth missing]]"""
    assert page_with(source).categories == ["Tall ships", "Wooden ships", "Πλοία"]


def test_a_lead_is_plain_sentences():
    source = """{{Infobox ship|name={{nowrap|Ada}}}}[[Αρχείο:Ada.jpg|thumb|The [[ship]] at sea]]
'''''Ada''''' ({{IPA|en|eida}}; {{lang|fr|Adèle}}) is a {{convert|40|m|ft}} [[sailing ship|ship]].<ref name=a>{{cite
web|title=A}}</ref> She carried tea&nbsp;&amp; wool.<ref name=a/>
== History ==
Later text."""
    assert text_of(source) == "Ada (Adèle) is a 40 m ship. She carried tea & wool."


@pytest.mark.parametrize(
    "source", ["#REDIRECT [[Ada]]", "#WEITERLEITUNG [[Ada]]", "Ada may be: {{Disambiguation|ship}}", "{{hndis}}"]
)
def test_redirects_and_disambiguation_pages_are_no_articles(source):
    assert page_with(source).skipped_as


@pytest.mark.parametrize(
    "mention",
    [
        "{{Other uses}}{{Disambiguation needed}}",
        "[[Category:Word-sense disambiguation]]",
        "{{Word-sense disambiguation}}",
        "[[Category:Articles with links to disambiguation pages]]",
        "<nowiki>{{disambig}} __DISAMBIG__</nowiki>",
        "{{DP|3}} [[Category:Dab]]",
    ],
)
def test_an_article_that_only_mentions_disambiguation_is_kept(mention):
    assert not page_with(f"A ship. {mention}").skipped_as


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("{{Box}}\n== Use ==\nA ship.\n== More ==\nNo.", "A ship."),
        ("__TOC__[[File:A.png|thumb|At\nsea]]\n:''See [[B]].''\n{|\n|a\nb\n|}\n==A==\n===B===\nA ship.", "A ship."),
        ("[[Ship]]s float.\n== More ==\nNo.", "Ships float."),
        (
            "{{PAGENAME}} has {{w|mast (sailing)|masts}} and {{wp|oak}} {{ItemLink|Rope|3}}",
            "Title has masts and oak Rope",
        ),
        ("{{Nihongo foot|Ada|エイダ}} or {{nihongo||船|Fune}}.{{dead link|May}}", "Ada or Fune."),
        ("{{lang|2=Adèle|1=fr}} sank on {{start date|1900|0013|2}}&#xD800;", "Adèle sank on 2 0013 1900\ufffd"),
    ],
)
def test_the_words_of_a_lead(source, text):
    assert text_of(source) == text


def test_only_a_letter_that_the_wiki_capitalizes_is_changed():
    assert list(map(page_name, ["élan_vital", "ßeta", "გემები"])) == ["Élan vital", "ßeta", "გემები"]


@pytest.mark.parametrize("opening", ["<div><span ", "{{a|", "[[a|", "<ref>", "{|\n"])
def test_unclosed_markup_is_a_fault_and_not_a_stall(opening):
    assert "unclosed markup" in page_with(opening * 200_000).fault


def test_markup_that_is_closed_too_early_or_too_late_is_a_fault_and_not_a_stall():
    assert "unclosed markup" in page_with("A " + "[[{{lang|" * 25 + "]]}}" * 25).fault
    assert "unclosed markup" in page_with("A " + "]]" * 500 + "[[a|" * 500).fault


@given(st.lists(st.sampled_from(MARKUP.split(","))))
def test_no_markup_is_left_of_any_wikitext(parts):
    assert not any(mark in text_of("".join(parts)) for mark in ("{{", "[[", "<ref>", "<!--"))


def test_category_pages():
    boats = page_with("{{Category redirect|Ships}}", 14, "Κατηγορία:Boats")
    assert (boats.name, boats.parents, boats.redirect, boats.hidden) == ("Boats", [], "Ships", False)
    assert page_with("__HIDDENCAT__ [[Category:Work]]", 14, "Category:Checked").hidden


def test_a_multistream_dump_is_read_in_pieces(tmp_path):
    head, *pages = WIKI.removesuffix(b"</mediawiki>\n").split(b"<page>")
    packed, index = bz2.compress(head), ""
    for start in range(0, len(pages), 5):
        index += f"{len(packed)}:1:Title\n" * len(pages[start : start + 5])
        packed += bz2.compress(b"".join(b"<page>" + page for page in pages[start : start + 5]))
    (dump := tmp_path / "wiki-multistream.xml.bz2").write_bytes(packed + bz2.compress(b"</mediawiki>"))
    whole = pages_in(dump)
    (tmp_path / "wiki-multistream-index.txt.bz2").write_bytes(bz2.compress(index.encode()))
    assert len(pieces(StoragePath.at(dump), 4)) > 2
    assert pages_in(dump, 4) == whole == pages_in(EXAMPLES / "wiki.xml")
    for end in (len(packed) // 2, len(packed) - 10, len(packed)):
        dump.write_bytes(packed[:end])
        with pytest.raises(InputError, match="truncated"):
            pages_in(dump, 4)


@pytest.mark.parametrize(("name", "pack"), [("a.xml", bytes), ("a.xml.bz2", bz2.compress), ("a.xml.gz", gzip.compress)])
def test_a_truncated_download_is_refused(tmp_path, name, pack):
    for rest in (b"", bytes(100_000)):  # a downloader may have set the file's size first
        (tmp_path / name).write_bytes(pack(WIKI)[:-300] + rest)
        with pytest.raises(InputError, match="truncated"):
            pages_in(tmp_path / name)


def test_the_latest_revision_is_read(tmp_path):
    revisions = "".join(f"<revision><id>{i}</id><text>{escape(text)}</text></revision>" for i, text in enumerate("ab"))
    (tmp_path / "a.xml").write_text(f"<mediawiki><page><title>T</title><ns>0</ns>{revisions}</page></mediawiki>")
    assert [page.lead for _, page in pages_in(tmp_path / "a.xml")] == ["b"]


def test_an_outage_in_the_middle_of_a_file_is_not_taken_for_damage(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise ValueError("Python call failed for method: AWS Error NETWORK_CONNECTION during GetObject operation")

    monkeypatch.setattr("indexed_bzip2.open", fail)
    (tmp_path / "a.xml.bz2").write_bytes(bz2.compress(WIKI))
    with pytest.raises(OutageError):
        pages_in(tmp_path / "a.xml.bz2")


def test_cirrus_search(tmp_path):
    page = {"namespace": 0, "redirect": [{"title": "Alias"}], "category": ["Ships", "CS1 errors: dates"]}
    records = [{**page, "title": "A", "opening_text": "A ship."}, {**page, "title": "B", "source_text": "B ship."}]
    lines = [json.dumps(line) + "\n" for record in records for line in ({"index": {"_id": 1}}, record)]
    (tmp_path / "a.json").write_text("".join(lines))
    found = [(page.title, page.lead, page.categories) for _, page in pages_in(tmp_path / "a.json")]
    assert found == [("A", "A ship.", ["Ships"]), ("B", "B ship.", ["Ships"])]
    (tmp_path / "a.json").write_text("".join(lines[:-1]))
    with pytest.raises(InputError, match="truncated"):
        pages_in(tmp_path / "a.json")


def test_enterprise_in_an_archive(tmp_path):
    categories = [{"name": f"Category:{name}"} for name in ("Ships", "Use dmy dates from May 2020")]
    record = {"name": "A", "namespace": {"identifier": 0}, "abstract": "A ship.", "categories": categories}
    (tmp_path / "a.ndjson").write_text(f"{json.dumps(record)}\n[]\n")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "a.ndjson", "a.ndjson")
    (_, good), (_, bad) = pages_in(tmp_path / "a.tar.gz")
    assert good == Article(Site("", {14: "Category"}), "A", lead="A ship.", categories=["Ships"])
    assert "not a CirrusSearch or Enterprise record" in bad.fault


@given(st.dictionaries(st.sampled_from("abcdef"), st.lists(st.sampled_from("abcdef"))))
def test_a_layer_is_one_below_the_nearest_parent_whatever_the_cycles(parents):
    found = layers(parents, "a")
    for name in parents.keys() - {"a"}:
        assert found.get(name) == min((found[one] + 1 for one in parents[name] if one in found), default=None)


def test_the_split_is_80_10_10_and_never_moves():
    splits = [split_of(f"Category {i}") for i in range(10_000)]
    assert [round(splits.count(one), -2) for one in ("train", "validation", "test")] == [8000, 1000, 1000]
    assert [split_of(name) for name in ("Moons", "Rivers", "Operas")] == ["validation", "train", "train"]
