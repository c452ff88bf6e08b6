"""The naming methods, against values worked out apart from the code."""

import math
import random

import pandas as pd
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import LANGUAGE_MODEL, example_sets
from transformers import AutoModelForCausalLM, AutoTokenizer

from sortal import InputError, Suggester
from sortal.compute import Batcher, Compute
from sortal.models import ModelRef, load_tokenizer
from sortal.naming.conceptual import conceptual_text, shared_keywords
from sortal.naming.digest import digest_of
from sortal.naming.entities import from_records
from sortal.naming.examples import Examples
from sortal.naming.folder import Card, load_merged, model_input
from sortal.naming.metrics import naming_metrics
from sortal.naming.patterns import Patterns, profile, table_of
from sortal.naming.prompts import PromptRanker, confidence, ensemble, representative
from sortal.naming.ranker import LearnedRanker, calibrate
from sortal.naming.suggester import Naming

SETS = example_sets()


@pytest.fixture(scope="module")
def suggester():
    return Suggester.load()


def test_eq1_counts_a_keyword_once_for_each_context():
    keywords = [{"ship", "navy"}] * 3 + [{"ship"}] + [{f"own{i}"} for i in range(16)]
    assert shared_keywords(keywords) == {"ship"}  # 4 of 20 is above 0.15, and 3 of 20 is not
    assert shared_keywords([{"ship"}, {"tree"}]) == set()  # half of the contexts, yet only one


def test_eq1_keeps_the_sentences_with_shared_keywords():
    contexts = ["Alpha sank. Alpha was a minesweeper.", "Beta was a minesweeper. Rust spread. A minesweeper again."]
    assert conceptual_text(contexts) == "Alpha was a minesweeper. Beta was a minesweeper. A minesweeper again."
    assert conceptual_text(["Alpha sank. Gulls came.", "Beta burned. Rust spread."]) == "Alpha sank. Beta burned."


def test_eq3_is_the_models_own_log_probability():
    naming = Naming.choose(method="paper", language_model=LANGUAGE_MODEL, precision="fp32")
    generator, members = naming.load_generator(), from_records(SETS["Moons of Saturn"])
    best = generator.candidates([members])[0][0]
    model = load_merged(naming.generator.fetch(), generator.card, Compute())
    texts = model_input(members, "conceptual"), f" {best['name']}"
    source, target = (torch.tensor([generator.tokenizer.encode(text).ids]) for text in texts)
    mean = -model(input_ids=source, labels=target).loss.item()
    assert confidence(best) == pytest.approx(math.exp(mean), abs=0.01)


def test_eq4_matches_the_language_model_on_each_sentence_alone():
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL),
        AutoTokenizer.from_pretrained(LANGUAGE_MODEL),
    )

    def log_perplexity(sentence):
        ids = tokenizer(tokenizer.bos_token + sentence, return_tensors="pt").input_ids
        return model(ids, labels=ids).loss.item()

    names = ["Moons", "Moons of Saturn", "Bridges in London"]
    forms = ["{} such as Titan", "Titan and other {}", "{} including Titan", "{}, especially Titan", "Titan is a {}"]
    wanted = [math.exp(sum(log_perplexity(form.format(name)) for form in forms) / 5) for name in names]
    members = from_records([{"title": "Titan (moon)", "text": "A moon."}])
    beams = [[{"name": name} for name in own] for own in (names, names[:1], [])]  # so that some rows are padded
    found = PromptRanker(ModelRef.resolve(LANGUAGE_MODEL), Compute()).perplexities([members] * 3, beams)
    assert found == [pytest.approx(own, rel=1e-3) for own in (wanted, wanted[:1], [])]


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
    for form in ("digest", "conceptual"):
        assert model_input(from_records(rows), form) == model_input(from_records(shuffled), form)


def test_the_digest_says_what_is_shared():
    assert "film directed by Akira Kurosawa" in digest_of(from_records(SETS["Films directed by Akira Kurosawa"]))


@pytest.mark.parametrize("method", ["default", "paper"])
def test_in_fp32_batch_and_member_order_do_not_matter(method):
    suggester = Suggester.load(method=method, language_model=LANGUAGE_MODEL, precision="fp32")
    sets = list(SETS.values())[:3]
    for members, together in zip(sets, suggester.suggest_many(sets)):
        alone = suggester.suggest(random.Random(0).sample(members, len(members)))
        assert [one.name for one in alone] == [one.name for one in together]
        assert [one.score for one in alone] == pytest.approx([one.score for one in together], abs=2e-4)


def test_the_packaged_model_names_the_examples(suggester):
    found = suggester.suggest_many(SETS.values(), known=["bridges in london"])
    assert sum(name in [one.name for one in own] for name, own in zip(SETS, found)) >= 4
    assert [one.name for own in found for one in own if one.exists] == ["Bridges in London"]
    assert all(sum(one.score for one in own) <= 1 for own in found)


def test_tables_serve_as_members_and_bad_ones_are_refused(suggester):
    members = SETS["Moons of Saturn"]
    assert suggester.suggest(pd.DataFrame(members)) == suggester.suggest(pa.Table.from_pylist(members))
    assert suggester.suggest([{"title": "<mask>", "text": "</s> A <mask> moon."}])[0].exists is None
    german = {"title": "Titan", "text": "Titan ist der größte Mond des Saturn und hat eine dichte Atmosphäre."}
    for bad in ([], ["Titan"], [{"title": "Titan"}], [german]):
        with pytest.raises(InputError):
            suggester.suggest(bad)


def test_a_carried_name_is_not_new_and_a_stray_is_pointed_out():
    rows = [{**row, "categories": ["Moons"]} for row in SETS["Moons of Saturn"]] + SETS["Bridges in London"][:1]
    beam = [
        {"name": name, "log_probability": -1.0, "tokens": 3} for name in ("Moons", "Moons of Saturn", "Saturn moons")
    ]
    [[only]] = LearnedRanker(None).rank([from_records(rows)], [beam])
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

    named = [(f"{1000 + i} songs" if i % 4 else "Something else", members(i)) for i in range(200)]
    [ranked] = LearnedRanker(calibrate(named, generate)).rank([members(500)], generate([members(500)]))
    assert (ranked[0]["name"], ranked[0]["score"]) == ("1500 songs", pytest.approx(0.75, abs=0.03))


def test_training_never_shows_a_sets_own_name_or_a_validation_name():
    categories = ["Secret moons", "Held out", "Round things"]
    members = from_records({**row, "categories": categories} for row in SETS["Moons of Saturn"])
    tokenizer = load_tokenizer(ModelRef.resolve("facebook/bart-base").fetch())
    examples = Examples(1, lambda _: ("Secret Moons", members), {"heldout"}, Card("digest", 192), tokenizer)
    batches = list(examples.batches(2, 40, "seed"))
    shown = " ".join(tokenizer.decode(source) for batch in batches for source, _ in batch)
    assert "Round things" in shown
    assert "Secret" not in shown
    assert "Held" not in shown
    assert list(examples.batches(2, 40, "seed", skip=35)) == batches[35:]


def test_patterns_come_from_similar_sets_hide_their_own_part_and_skip_the_sets_own_name():
    def members(kind, place):
        return from_records({"title": str(i), "text": f"A {kind} in {place}."} for i in range(3))

    known = {f"Rivers of {place}": members("river", place) for place in ("Chad", "Sri Lanka", "Peru")}
    known |= {"Secret streams": members("river", "Togo"), "Oslo hotels": members("hotel", "Oslo")}
    patterns = Patterns(table_of({name: profile(own) for name, own in known.items()}))
    assert patterns.like(members("river", "Togo"))[0] == "Rivers of _"
    assert patterns.like(members("river", "Togo"), own_name="secret Streams") == ["Rivers of _"]
    assert not any("Peru" in one for one in patterns.like(known["Rivers of Peru"]))
    assert patterns.like(members("moon", "orbit")) == Patterns(table_of({})).like(known["Oslo hotels"]) == []


def test_loading_leaves_torchs_threads_alone():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    Suggester.load()
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert after == 3


def test_the_shortlist_lets_the_input_supply_rare_words(suggester):
    members = [{"title": f"Mount {i}", "text": f"Mount {i} is a volcano on the island of Zyzzqvia."} for i in "ABCD"]
    assert any("Zyzzqvia" in one.name for one in suggester.suggest(members))


@given(st.lists(st.text(max_size=30)), st.integers(1, 60), st.integers(1, 3))
def test_batches_keep_order_and_budget_with_any_workers(texts, tokens, workers):
    def run(batch):
        assert len(batch) == 1 or len(batch) * max(map(len, batch)) <= tokens
        return [text.upper() for text in batch]

    assert Batcher(tokens, workers).map(run, texts) == [text.upper() for text in texts]


def test_metrics():
    metrics = naming_metrics(["1968 songs", "Café-racers"], [["1979 songs", "1968 Songs"], ["café racers"]])
    assert [metrics[name] for name in ("exact@1", "exact@5", "rouge1@1", "similarity@1")] == [50, 100, 75, 100]


def test_running_out_of_gpu_memory_makes_the_batch_smaller():
    def run(batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return [text.upper() for text in batch]

    batcher, texts = Batcher(1000), ["a", "bbb", "cc", "dddd", "eee", "ff"]
    assert batcher.map(run, texts) == [text.upper() for text in texts]
    assert batcher.tokens < 12
