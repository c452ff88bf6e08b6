"""The naming methods, against values worked out apart from the code."""

import math
import random

import pandas as pd
import pyarrow as pa
import pytest
import torch
from support import LANGUAGE_MODEL, example_sets
from transformers import AutoModelForCausalLM, AutoTokenizer

from sortal import InputError, Suggester
from sortal.models.compute import Compute
from sortal.models.loading import load_tokenizer
from sortal.models.references import ModelReference
from sortal.naming.folder import GeneratorCard, load_merged
from sortal.naming.input_forms import CONCEPTUAL
from sortal.naming.methods import Naming
from sortal.naming.paper.prompts import PromptRanker, confidence
from sortal.naming.training.examples import Examples
from sortal.taxonomy.entities import NamedSet, from_records

SETS = example_sets()


@pytest.fixture(scope="module")
def suggester():
    return Suggester.load()


def test_eq3_is_the_models_own_log_probability():
    naming = Naming.choose(method="paper", language_model=LANGUAGE_MODEL, precision="fp32")
    generator, members = naming.load_generator(), from_records(SETS["Moons of Saturn"])
    best = generator.candidates([members])[0][0]
    model = load_merged(naming.generator.fetch(), naming.card, Compute())
    texts = CONCEPTUAL.text(members), f" {best['name']}"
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
    found = PromptRanker(ModelReference.resolve(LANGUAGE_MODEL), Compute()).perplexities([members] * 3, beams)
    assert found == [pytest.approx(own, rel=1e-3) for own in (wanted, wanted[:1], [])]


@pytest.mark.parametrize("method", ["default", "paper"])
def test_in_fp32_batch_and_member_order_do_not_matter(method):
    suggester = Suggester.load(method=method, language_model=LANGUAGE_MODEL, precision="fp32")
    sets = list(SETS.values())[:3]
    for members, together in zip(sets, suggester.suggest_many(sets)):
        alone = suggester.suggest(random.Random(0).sample(members, len(members)))
        assert [one.name for one in alone] == [one.name for one in together]
        assert [one.score for one in alone] == pytest.approx([one.score for one in together], abs=2e-4)


def test_the_packaged_model_names_the_examples(suggester):
    found = suggester.suggest_many(SETS.values(), known=["bridges_in_London"])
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


def test_training_never_shows_a_sets_own_name_or_a_validation_name():
    categories = ["Secret moons", "Held out", "Round things"]
    members = from_records({**row, "categories": categories} for row in SETS["Moons of Saturn"])
    tokenizer = load_tokenizer(ModelReference.resolve("facebook/bart-base").fetch())
    examples = Examples(
        1, lambda _: NamedSet("Secret Moons", members), {"heldout"}, GeneratorCard("digest", 192), tokenizer
    )
    batches = list(examples.batches(2, 40, "seed"))
    shown = " ".join(tokenizer.decode(source) for batch in batches for source, _ in batch)
    assert "Round things" in shown
    assert "Secret" not in shown
    assert "Held" not in shown
    assert list(examples.batches(2, 40, "seed", skip=35)) == batches[35:]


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
