"""Which names are one name, and that a merely similar name never takes another's place."""

import random
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pytest

from sortal.discovery.proposals import name_of, propose
from sortal.errors import InputError
from sortal.jobs.steps.naming import BestSuggestions, write_known_keys
from sortal.naming.default.ranker import LearntRanker
from sortal.naming.generator import Generator
from sortal.naming.suggester import Suggester
from sortal.schemas import SUGGESTION
from sortal.storage import StoragePath
from sortal.taxonomy.entities import from_records, without_categories
from sortal.taxonomy.existing import ExistingCategories
from sortal.taxonomy.likeness import NamedTitles, is_rewording
from sortal.taxonomy.names import loose_key, name_key
from sortal.taxonomy.tree import split_of

DIFFERENT = [
    ("Irish people of Polish descent", "Polish people of Irish descent"),
    ("Envoys of Peru", "Envoys to Peru"),
    ("Envoys of Peru to Chile", "Envoys of Chile to Peru"),
    ("Poems by Sappho", "Poems about Sappho"),
    ("Essays by Goethe", "Essays on Goethe"),
    ("June 1999 floods", "July 1999 floods"),
    ("History of logic", "Logic of history"),
    ("Dutch-Malay dictionaries", "Malay-Dutch dictionaries"),
    ("Group A teams", "Group teams"),
    ("F compilers", "F# compilers"),
    ("F# compilers", "F* compilers"),
    ("दिल", "दाल"),
    ("ข้าว", "ขาว"),
]
both_ways = pytest.mark.parametrize(("name", "other"), [*DIFFERENT, *(pair[::-1] for pair in DIFFERENT)])
MEMBERS = [{"title": "Wren", "text": "The wren is a small bird."}]


def existing(*names):
    return ExistingCategories({name_key(name): name for name in names}, {})


def named(name):
    group = {"set": name, "parent": None, "titles": list("abc"), "categories": [[]] * 3, "words": [[]] * 3}
    return group, [{"name": name, "score": 0.5}]


def candidates(*names):
    return [{"name": name, "log_probability": -2.0, "tokens": 3} for name in names]


def ranked(names, categories=()):
    members = from_records({**member, "categories": list(categories)} for member in MEMBERS)
    return [one["name"] for one in LearntRanker(None).rank([members], [candidates(*names)])[0]]


def distinct(*names):
    generator = SimpleNamespace(tokenizer=SimpleNamespace(decode="".join))
    beams = [SimpleNamespace(tokens=list(name), log_probability=-2.0) for name in names]
    return [candidate["name"] for candidate in Generator._distinct(generator, beams)]


def suggester_of(name):
    generator = SimpleNamespace(candidates=lambda sets: [candidates(name) for _ in sets])
    ranker = LearntRanker(None)
    return Suggester(
        SimpleNamespace(load_generator=lambda: generator, load_ranker=lambda: ranker, fault=lambda _: None)
    )


@pytest.mark.parametrize("written", ["cafés in Oslo", " Cafés__in \u00a0Oslo\n", "Cafe\u0301s in Oslo\u200e"])
def test_identity_ignores_what_a_wiki_ignores(written):
    assert existing("Cafés in Oslo").find(written) == "Cafés in Oslo"


@pytest.mark.parametrize("written", ["Cafés in oslo", "Cafes in Oslo", "Café in Oslo", "Cafés, in Oslo", "Oslo cafés"])
def test_identity_ignores_nothing_else(written):
    assert existing("Cafés in Oslo").find(written) is None


@pytest.mark.parametrize("seed", range(5))
def test_random_names_are_found_however_written_and_never_as_each_other(seed):
    rng = random.Random(seed)
    words = ["of", "to", "by", "Oslo", "oslo", "F", "F#", "F++", "é", "e", "दिल", "दाल", "May", "1.5", "15", "(x)", "x"]
    names = sorted({" ".join([rng.choice(["Élan", "Elan"]), *rng.choices(words, k=3)]) for _ in range(400)})
    present = set(rng.sample(names, len(names) // 2))
    categories = existing(*present)
    for name in names:
        written = "".join(word + rng.choice([" ", "_", "  ", " _"]) for word in (name[0].lower() + name[1:]).split())
        written = unicodedata.normalize(rng.choice(["NFC", "NFD"]), written)
        assert name_key(written) == name
        [proposal], _ = propose([named(written)], categories, [], [])
        assert (proposal["action"], name_of(proposal)) == (("add", name) if name in present else ("create", written))


@both_ways
def test_a_proposal_is_not_replaced_merged_or_declined_for_a_different_name(name, other):
    for declined in ([], [NamedTitles(other)], [NamedTitles(other, list("abc"))]):
        [proposal], _ = propose([named(name)], existing(other), declined, [NamedTitles(other, list("abc"))])
        assert (name_of(proposal), proposal["action"]) == (name, "create")
        assert (proposal["new"], proposal["similar_to"]) == (True, None)
    assert set(map(name_of, propose([named(name), named(other)], existing(), [], [])[0])) == {name, other}


@both_ways
def test_different_names_are_both_suggested(name, other):
    assert distinct(name, other) == ranked([name, other]) == [name, other]
    assert ranked([name, other], categories=[other]) == [name]


@both_ways
def test_suggest_marks_and_declines_only_the_very_name(name, other, tmp_path):
    suggestions = [{"name": one, "score": 0.3, "evidence": [], "misfits": []} for one in (name, other)]
    outputs = pa.table({"suggestions": pa.array([suggestions], pa.list_(SUGGESTION))})
    known = write_known_keys(SimpleNamespace(names=lambda: [other]), StoragePath.at(tmp_path / "known.parquet"))

    def shown(declined):
        [best] = BestSuggestions(5, known, declined)(outputs, pa.table({"titles": [["a"]]}))["suggestions"].to_pylist()
        return [(one["name"], one["exists"]) for one in best]

    assert shown([]) == [(name, False), (other, True)]
    assert shown([NamedTitles(other)]) == shown([NamedTitles(other, ["a"])]) == [(name, False)]


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Lakes of Chile", "Chile lakes"),
        ("Lakes of Chile", "Lakes in Chile"),
        ("Plays by Aphra Behn", "Aphra Behn's plays"),
        ("Dams on the River Nile", "Dams over Nile River"),
        ("Danish male poets", "Male Danish poets"),
    ],
)
def test_a_rewording_is_not_suggested_twice(name, other):
    assert is_rewording(other, name)
    assert ranked([name, other]) == [name]


def test_spellings_of_one_name_are_one_candidate():
    assert distinct("Sea birds", "Sea Birds", "Sea-birds", "Seabirds", "", "?") == ["Sea birds"]


def test_splits_and_hiding_take_any_spelling_as_the_answer():
    assert [loose_key(name) for name in ("F# Compilers", "f_compilers", "दिल")] == ["fcompilers", "fcompilers", "दल"]
    assert all(split_of(f"Lakes of {year}") == split_of(f"LAKES-OF-{year}!") for year in range(50))
    members = from_records([{**MEMBERS[0], "categories": ["Song Birds", "Song-birds", "Wrens"]}])
    assert without_categories(members, {loose_key("Song birds")})[0]["categories"] == ["Wrens"]


@pytest.mark.parametrize(
    "known", ["names.txt", Path("names.txt"), b"names.txt", pa.table({"name": ["N"]}), [Path("n")]]
)
def test_known_names_are_never_a_paths_letters_or_a_tables_columns(known):
    with pytest.raises(InputError, match="known takes"):
        suggester_of("N").suggest(MEMBERS, known=known)


def test_known_names_come_from_any_iterable():
    suggester = suggester_of("Small birds")
    assert suggester.suggest(MEMBERS, known=iter(["Category:small_birds\n"]))[0].exists is True
    assert suggester.suggest(MEMBERS, known=["Small Birds"])[0].exists is False
