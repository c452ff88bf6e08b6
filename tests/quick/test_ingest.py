"""`sortal ingest` without Ray: what becomes of each page of each file."""

import bz2
import gzip
import json
import tarfile
from xml.sax.saxutils import escape

import pytest
from support import EXAMPLES, ROOT
from support.bulk import InProcess, _in_process

from sortal import InputError
from sortal.jobs.bulk.parts import rows_in
from sortal.jobs.commands import ingest as command
from sortal.storage import StoragePath

GERMAN = '<namespace key="1">Diskussion</namespace><namespace key="10">Vorlage</namespace>'
GERMAN += '<namespace key="14">Kategorie</namespace>'


def revision(text, number=1, year=2020):
    timestamp = f"<timestamp>{year}-01-01T00:00:00Z</timestamp>"
    return f"<revision><id>{number}</id>{timestamp}<text>{escape(text)}</text></revision>"


def xml(pages, namespaces="", year=2020):
    """Write an export with no `<ns>`. A page is its wikitext, or a list of its revisions."""
    revisions = {
        title: page if isinstance(page, list) else [revision(page, year=year)] for title, page in pages.items()
    }
    written = "".join(f"<page><title>{title}</title>{''.join(page)}</page>" for title, page in revisions.items())
    return f"<mediawiki><siteinfo><namespaces>{namespaces}</namespaces></siteinfo>{written}</mediawiki>".encode()


class Corpus:
    """Writes files into a folder, and ingests it."""

    def __init__(self, folder, capsys):
        self.dumps, self.out, self.capsys = folder / "dumps", folder / "out", capsys
        self.dumps.mkdir()

    def ingest(self, files, location="", **options):
        for name, content in files.items():
            (self.dumps / name).write_bytes(content)
        self.run = command.run(command.Options(dumps=[str(self.dumps / location)], out=str(self.out), **options))
        self.messages = self.capsys.readouterr().err
        return {row["title"]: (row["text"], row["categories"]) for row in self.rows("results")}

    def rows(self, part):
        return list(rows_in(self.run.folder_of(part, StoragePath.at(self.out))))

    def parents(self):
        return {row["name"]: row["parents"] for row in self.rows("categories")}


@pytest.fixture
def corpus(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(command, "started", lambda folder: _in_process(folder, InProcess()))
    return Corpus(tmp_path, capsys)


def test_the_example_gives_its_golden_rows(corpus):
    corpus.ingest({"a.xml": (EXAMPLES / "wiki.xml").read_bytes()})
    assert corpus.rows("results") == list(map(json.loads, (ROOT / "tests/golden/wiki.jsonl").read_text().splitlines()))


def test_an_old_export_in_another_language_accounts_for_every_page(corpus):
    pages = {
        "Kahn: Ein Boot": "Ein Boot. [[Kategorie:Boote]]",
        "Diskussion:Kahn": "Wirklich?",
        "User talk:Eva": "Hallo.",
        "Nachen": "#WEITERLEITUNG [[Kahn]]",
        "Bank": "{{Begriffsklärung}}",
        "Kategorie:Boote": "{{Vorlage:Kopf}}",
        "Vorlage:Kopf": "[[Kategorie:Fahrzeuge]]",
    }
    assert corpus.ingest({"a.xml": xml(pages, GERMAN)}) == {"Kahn: Ein Boot": ("Ein Boot.", ["Boote"])}
    assert corpus.parents()["Boote"] == ["Fahrzeuge"]
    for count in ("2 in other namespaces", "1 redirects", "1 disambiguation pages", "1 template pages"):
        assert count in corpus.messages


def test_the_newest_revision_wins_whatever_the_order_and_the_ids(corpus):
    def history(template):
        return [revision(template.format("New"), 2, 2024), revision(template.format("Imported"), 9, 2001)]

    deleted = '<revision><timestamp>2025</timestamp><text deleted="deleted"/></revision>'
    pages = {"A": [*history("{}."), deleted], "B": "B.", "C": [deleted], "Category:D": history("[[Category:{}]]")}
    assert corpus.ingest({"a.xml": xml(pages)}) == {"A": ("New.", []), "B": ("B.", [])}
    assert corpus.parents()["D"] == ["New"]
    assert [row["title"] for row in corpus.rows("rejects")] == ["C"]


@pytest.mark.parametrize("names", [("a.xml", "b.xml"), ("b.xml", "a.xml")])
def test_the_newest_copy_wins_across_files(corpus, names):
    old = {"A": "Old.", "B": "B.", "Category:C": "__HIDDENCAT__ [[Category:Old]]", "Template:T": "old"}
    new = {
        "A": "A {{T}}. [[Category:C]]",
        "B": "#REDIRECT [[A]]",
        "Category:C": "[[Category:New]]",
        "Template:T": "ark",
    }
    assert corpus.ingest(dict(zip(names, [xml(old), xml(new, year=2024)]))) == {"A": ("A ark.", ["C"])}
    assert corpus.parents()["C"] == ["New"]
    assert "3 older copies" in corpus.messages


def test_templates_add_the_categories_that_they_always_add(corpus):
    articles = {"A": "{{boat|x=1}}\nA boat.", "B": "B may be:\n{{Which}}", "Category:Checks": "{{Upkeep}}"}
    templates = {
        "Template:Boat": "#REDIRECT [[Template:Infobox boat]]",
        "Template:Infobox boat": "<includeonly>[[Category:Boats|{{PAGENAME}}]]{{Craft}}[[Category:{{{x}}} masts]]"
        "{{#if:{{{y|{{{z}}}}}}|[[Category:Maybe]]{{Which}}}}</includeonly><noinclude>[[Category:Infoboxes]]",
        "Template:Craft": "[[Category:No]]<onlyinclude>[[Category:Craft]][[Category:Checks]]{{Boat}}</onlyinclude>",
        "Template:Which": "__DISAMBIG__",
        "Template:Upkeep": "<includeonly>__HIDDENCAT__</includeonly>",
    }
    assert corpus.ingest({"a.xml": xml(articles), "b.xml": xml(templates)}) == {"A": ("A boat.", ["Boats", "Craft"])}


def test_templates_give_their_words_within_a_sentence_and_an_edit_to_one_is_a_change(corpus):
    pages = {
        "A": "{{Notice}}\n{{Box}}{{Me}} needs {{item|oar|n=2}}, {{nowrap|{{I|sail}}}}{{Note}}{{Loop}} and {{Size|b}}."
        " {{Notice}}\n{{Notice}}[[Category:Boats]]",
        "B": "B is {{lang|fr|bon}}.",
        "Template:Me": "'''{{PAGENAME}}'''",
        "Template:Item": "{{#if:{{{n|}}}|{{{n}}}&#32;}}[[{{ucfirst:{{{1}}}}}]]<noinclude>How to use it</noinclude>",
        "Template:I": "#REDIRECT [[Template:Item]]",
        "Template:Size": "{{#switch:{{{1}}}|a|b=room|#default=no}}",
        "Template:Notice": "Please expand this page.",
        "Template:Box": "<div>A box</div>",
        "Template:Note": "<sup>[why?]</sup>",
        "Template:Loop": "{{Loop}}",
        "Template:Lang": "{{#invoke:Lang|lang}}",
    }
    expected = {"A": ("A needs 2 Oar, Sail and room.", ["Boats"]), "B": ("B is bon.", [])}
    assert corpus.ingest({"a.xml": xml(pages)}) == expected
    assert corpus.ingest({"a.xml": xml(pages | {"Template:Me": "It"})})["A"][0].startswith("It needs")
    assert (corpus.run.counts.computed, corpus.run.counts.reused) == (1, 1)


def test_templates_that_multiply_make_a_reject(corpus):
    templates = {f"Template:T{level}": f"{{{{T{level + 1}}}}}" * 20 for level in range(9)}
    assert list(corpus.ingest({"a.xml": xml({"A": "A {{T0}}.", "B": "B.", **templates})})) == ["B"]
    assert "without end" in corpus.rows("rejects")[0]["reason"]


def test_a_wiki_may_keep_small_first_letters(corpus):
    pages = {"a": "A word. [[Category:en:Boats]]", "Category:en:Boats": "[[Category:en:All]]"}
    dump = xml(pages, '<namespace key="14" case="case-sensitive">Category</namespace>')
    assert corpus.ingest({"a.xml": dump}, root="en:All") == {"a": ("A word.", ["en:Boats"])}


def test_the_other_files_in_a_folder_are_named_and_blank_no_article(corpus):
    stub = xml({"A": ['<revision><timestamp>2030</timestamp><text bytes="7" id="3"/></revision>']})
    others = {
        "w-stub-articles.xml.gz": gzip.compress(stub),
        "w-abstract.xml": b"<feed></feed>",
        "w-siteinfo-namespaces.json": b'{"query": {"namespaces": {}}}',
        "md5sums.txt": b"0",
        "w-history.xml.7z": b"7z\xbc\xaf\x27\x1c",
    }
    files = {"status-effects.XML.BZ2": bz2.compress(xml({"A": "A boat."})), "renamed.xml": stub, **others}
    assert corpus.ingest(files) == {"A": ("A boat.", [])}
    assert all(name in corpus.messages for name in [*others, "1 listed without their text"])


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml.7z", b"7z\xbc\xaf\x27\x1c", "unpack it"),
        ("a.xml", b"PK\x03\x04", "unpack it"),
        ("w-stub-articles.xml", b"<mediawiki/>", "stub dump"),
        ("w-multistream-index.txt", b"1:1:A", "only an index"),
        ("a.xml", b"<feed/>", "not a dump"),
        ("a.xml", b'<?xml version="1.0" encoding="none"?><mediawiki/>', "damaged"),
    ],
)
def test_a_file_that_gives_no_pages_is_refused(corpus, name, content, message, is_named):
    with pytest.raises(InputError, match=message):
        corpus.ingest({name: content}, name if is_named else "")


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", bytes(100)])
def test_a_failed_download_among_the_parts_is_refused(corpus, content):
    with pytest.raises(InputError, match=r"b\.xml"):
        corpus.ingest({"a.xml": xml({"A": "A."}), "b.xml": content})


def test_an_archive_names_what_it_holds_besides_dumps(corpus, tmp_path):
    with tarfile.open(corpus.dumps / "a.tgz", "w:gz") as archive:
        for name, content in {"README": b"Hello", "a.xml": xml({"A": "A."})}.items():
            (tmp_path / name).write_bytes(content)
            archive.add(tmp_path / name, name)
    assert list(corpus.ingest({})) == ["A"]
    assert "README" in corpus.messages


def test_json_records_that_are_odd_or_wrong(corpus):
    page = {"namespace": 0, "category": ["Boote"], "template": ["Module:Disambiguation"]}
    records = [
        {**page, "title": "A", "source_text": "Ein Boot. [[Kategorie:Boote]]"},
        {**page, "title": "B", "opening_text": "Cut \ud83d"},
        {**page, "title": ["C"]},
    ]
    lines = "".join(json.dumps(record) + "\r\n" for record in records).encode("utf-16")
    assert corpus.ingest({"a.json": lines}) == {"A": ("Ein Boot.", ["Boote"]), "B": ("Cut ?", ["Boote"])}
    assert [row["row"] for row in corpus.rows("rejects")] == [3]


def test_a_limit_counts_only_articles(corpus):
    pages = {"R": "#REDIRECT [[A]]", "A": "A.", "B": "B.", "C": "C."}
    assert list(corpus.ingest({"a.xml": xml(pages)}, limit=2)) == ["A", "B"]
