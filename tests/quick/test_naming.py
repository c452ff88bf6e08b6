"""The parts of the naming methods that need no model, against values worked out apart from the code."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import example_sets

from sortal.naming.default.digest import digest_of
from sortal.naming.default.patterns import Patterns, known_sets_table, profile
from sortal.naming.default.ranker import LearntRanker, fit_ranker
from sortal.naming.input_forms import CONCEPTUAL, DIGEST
from sortal.naming.metrics import naming_metrics
from sortal.naming.paper.conceptual import conceptual_text, shared_keywords
from sortal.naming.paper.prompts import ensemble, representative
from sortal.taxonomy.entities import NamedSet, from_records

SETS = example_sets()


def test_eq1_counts_a_keyword_once_for_each_context():
    keywords = [{"ship", "navy"}] * 3 + [{"ship"}] + [{f"own{i}"} for i in range(16)]
    assert shared_keywords(keywords) == {"ship"}  # 4 of 20 is above 0.15, and 3 of 20 is not
    assert shared_keywords([{"ship"}, {"tree"}]) == set()  # half of the contexts, yet only one


def test_eq1_keeps_the_sentences_with_shared_keywords():
    contexts = ["Alpha sank. Alpha was a minesweeper.", "Beta was a minesweeper. Rust spread. A minesweeper again."]
    assert conceptual_text(contexts) == "Alpha was a minesweeper. Beta was a minesweeper. A minesweeper again."
    assert conceptual_text(["Alpha sank. Gulls came.", "Beta burned. Rust spread."]) == "Alpha sank. Beta burned."


def test_eq5():
    assert ensemble([0.9, 0.86, 0.85, 0.5, 0.4], [99, 98, 30, 10, 20]) == [0, 1, 3, 4, 2]
    assert ensemble([0.2, 0.1, 0.1], [99, 2, 1]) == [0, 2, 1]  # the first beam stays first


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(1, 1e6)), min_size=1))
def test_the_ensemble_loses_and_repeats_nothing(pairs):
    order = ensemble(*zip(*pairs))
    assert order[0] == 0
    assert sorted(order) == list(range(len(pairs)))


def test_the_representative_comes_from_the_largest_cluster():
    texts = {"A": "red apple fruit", "B": "red apple fruit sweet", "C": "red apple fruit sour", "D": "steel warship"}
    assert representative(from_records({"title": title, "text": text} for title, text in texts.items())) == "A"


@given(st.lists(st.fixed_dictionaries({"title": st.text(max_size=9), "text": st.text()}), min_size=1), st.randoms())
def test_inputs_ignore_order_and_repeats(rows, rng):
    shuffled = rng.sample(rows * 2, 2 * len(rows))
    for form in (DIGEST, CONCEPTUAL):
        assert form.text(from_records(rows)) == form.text(from_records(shuffled))


def test_the_digest_says_what_is_shared():
    assert "film directed by Akira Kurosawa" in digest_of(from_records(SETS["Films directed by Akira Kurosawa"]))


def test_a_carried_name_is_not_new_and_a_stray_is_pointed_out():
    rows = [{**row, "categories": ["Moons"]} for row in SETS["Moons of Saturn"]] + SETS["Bridges in London"][:1]
    beam = [
        {"name": name, "log_probability": -1.0, "tokens": 3} for name in ("Moons", "Moons of Saturn", "Saturn moons")
    ]
    [[only]] = LearntRanker(None).rank([from_records(rows)], [beam])
    assert only["name"] == "Moons of Saturn"
    assert (only["evidence"], only["misfits"]) == (["Moons: 5 of 6", "Saturn: 5 of 6"], ["Tower Bridge"])


def test_the_ranker_learns_support_and_is_calibrated():
    def members(i):
        return from_records([{"title": "x", "text": f"made in {1000 + i}"}])

    def generate(sets):
        years = [own[0]["text"][-4:] for own in sets]
        return [
            [{"name": f"{y} songs", "log_probability": p, "tokens": 3} for y, p in ((1, -1), (y, -2))] for y in years
        ]

    named = [NamedSet(f"{1000 + i} songs" if i % 4 else "Something else", members(i)) for i in range(200)]
    [ranked] = LearntRanker(fit_ranker(named, generate)).rank([members(500)], generate([members(500)]))
    assert (ranked[0]["name"], ranked[0]["score"]) == ("1500 songs", pytest.approx(0.75, abs=0.03))


def test_patterns_come_from_similar_sets_hide_their_own_part_and_skip_the_sets_own_name():
    def members(kind, place):
        return from_records({"title": str(i), "text": f"A {kind} in {place}."} for i in range(3))

    known = {f"Rivers of {place}": members("river", place) for place in ("Chad", "Sri Lanka", "Peru")}
    known |= {"Secret streams": members("river", "Togo"), "Oslo hotels": members("hotel", "Oslo")}
    patterns = Patterns(known_sets_table({name: profile(own) for name, own in known.items()}))
    assert patterns.like(members("river", "Togo"))[0] == "Rivers of _"
    assert patterns.like(members("river", "Togo"), hidden_name="secret Streams") == ["Rivers of _"]
    assert not any("Peru" in one for one in patterns.like(known["Rivers of Peru"]))
    assert patterns.like(members("moon", "orbit")) == Patterns(known_sets_table({})).like(known["Oslo hotels"]) == []


def test_metrics():
    metrics = naming_metrics(["1968 songs", "Café-racers"], [["1979 songs", "1968 Songs"], ["café racers"]])
    assert [metrics[name] for name in ("exact@1", "exact@5", "rouge1@1", "similarity@1")] == [50, 100, 75, 100]
