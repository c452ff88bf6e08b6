"""What is particular to each of the papers' baselines and ablations."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from support import LANGUAGE_MODEL, MASKED_MODEL, example_sets

from benchmarks.papers.naming_baselines import Prompted, fixed_split
from benchmarks.papers.pointer import START, UNKNOWN, PointerGenerator
from benchmarks.papers.verbalizer_ablations import Variant, ablate
from benchmarks.papers.verbalizers import METHODS, best_assignments, likelihood_ratio_words, refined, related_words
from sortal.aspects.definitions import Aspect, Example
from sortal.aspects.method import FitRequest
from sortal.aspects.paper.masked import MaskedModel
from sortal.aspects.settings import Settings
from sortal.aspects.suites import Suite
from sortal.models.compute import Compute
from sortal.models.references import ModelReference
from sortal.naming.input_forms import PLAIN
from sortal.taxonomy.entities import from_records

ASPECTS = [Aspect("food", "Food is what people eat"), Aspect("price", "Price is money"), Aspect("other", "", True)]
TEXTS = {
    "food": ["The soup was cold.", "Lovely pizza and pasta."],
    "price": ["It was a bargain.", "Far too expensive."],
    "other": ["We came on Monday.", "My sister lives nearby."],
}
ROWS = [Example(text, (name,)) for name, texts in TEXTS.items() for text in texts]
SAMPLE = [row.text for row in ROWS]


@pytest.fixture
def wordnet(tmp_path, monkeypatch):
    (tmp_path / "data.noun").write_text(
        "  1 a line of the licence\n"
        "00000001 03 n 02 food 0 nutrient 0 002 ~ 00000002 n 0000 ! 00000003 n 0000 | to eat\n"
        "00000002 03 n 02 Pizza 0 soup(a) 0 000 | dishes\n"
        "00000003 03 n 01 poison 0 000 | not to eat\n"
    )
    for part in ("verb", "adj"):
        (tmp_path / f"data.{part}").touch()
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    return tmp_path


def fitted(method, examples=ROWS, **settings):
    request = FitRequest(
        ASPECTS, examples, Settings("paper", **settings), ModelReference.resolve(MASKED_MODEL), examples
    )
    return METHODS[method]().fit(request, SAMPLE, Compute())


@pytest.mark.parametrize("method", ["Manual", "PETAL", "Auto-L", "KPT"])
def test_each_search_gives_its_own_kind_of_words(method, wordnet):
    scorer = fitted(method, frozen=True)
    words = scorer.state.facts.words
    if method == "Manual":
        assert words == {name: [name] for name in TEXTS}
    elif method == "PETAL":
        assert [len(own) for own in words.values()] == [10] * 3
        assert all(word in " ".join(SAMPLE) for own in words.values() for word in own)
    elif method == "Auto-L":
        assert all(1 <= len(own) <= 3 for own in words.values())
    else:
        assert {"food"} <= set(words["food"]) <= {"food", "nutrient", "pizza", "soup"}
    unseen = ["The bread and the cheese were delicious.", "It costs too much money."]
    assert (scorer.score(unseen)[:, :2].argmax(1) == [0, 1]).all()


def test_warp_starts_from_the_names_and_moves_its_vectors_but_not_the_embeddings(monkeypatch):
    monkeypatch.setattr("sortal.aspects.paper.tuning.LEAST_STEPS", 3)
    monkeypatch.setattr("sortal.aspects.paper.tuning.MOST_RUNS", 1)
    before, after = (fitted("WARP", examples).model for examples in ([], ROWS))
    names = [before.tokenizer.token_to_id(f"Ġ{name}") for name in TEXTS]
    assert torch.equal(
        before.network.get_output_embeddings().weight, after.network.get_input_embeddings().weight[names]
    )
    assert not torch.equal(before.network.get_output_embeddings().weight, after.network.get_output_embeddings().weight)


def test_finetuning_reads_the_first_token_and_no_template():
    one, other = (fitted("Finetuning", [], template=template) for template in ("About [MASK].", "[MASK]!"))
    assert [place for _, place in one.model.prompts(SAMPLE, "")] == [0] * len(SAMPLE)
    assert np.array_equal(one.score(SAMPLE), other.score(SAMPLE))


def test_petal_prefers_a_telling_word_to_a_likely_one():
    logs = np.log([[0.8, 0.15, 1e-3], [0.8, 0.01, 1e-9]])
    assert likelihood_ratio_words(logs, np.array([True, False]), candidates=2, most=1).tolist() == [1]


def test_auto_l_ranks_assignments_by_accuracy():
    logs, labels = np.log([[0.5, 0.3, 0.2], [0.5, 0.1, 0.4]]), np.eye(2, dtype=bool)
    assert best_assignments(np.array([[2, 1], [0, 2], [1, 2]]), logs, labels, 2).tolist() == [[1, 2], [0, 2]]


def test_kpt_expands_then_drops_rare_and_irrelevant_words_and_calibrates(wordnet):
    assert related_words(["food", "price"], wordnet) == [{"food", "nutrient", "pizza", "soup"}, set()]
    # Tokens 0 and 1 are the names. 2 goes with 0, 3 is rare, and 4 goes with 1.
    weights = refined([[0, 2, 3, 4], [1]], np.array([[0.2, 0.01, 0.5, 1e-4, 0.01], [0.01, 0.2, 0.1, 1e-6, 0.6]]))
    assert weights["tokens"].tolist() == [0, 2, 1]
    assert np.exp(-weights["log_weights"]) == pytest.approx([2 * 0.105, 2 * 0.3, 0.105])


def test_each_ablation_loosens_its_own_filter_and_the_plain_setting_agrees_everywhere():
    model = MaskedModel(ModelReference.resolve(MASKED_MODEL).fetch(), Compute())
    plain = Variant(top_words=50)
    variants = [plain, replace(plain, tagged=False), replace(plain, alpha=0), Variant(), replace(plain, length=1)]
    own, *looser, short = (set(one.words(model, ASPECTS, lambda token: token % 2 == 0)["tokens"]) for one in variants)
    assert all(own < other for other in looser)
    assert own != short
    panels = ablate(model, [Suite("tiny", ASPECTS, [], ROWS)])
    places = {"filters": "all", "template": 3, "M": 800, "α": 0.8, "words in the definition": "all"}
    assert len({panels[panel]["tiny"][place] for panel, place in places.items()}) == 1


def test_the_pointer_copies_a_word_outside_its_vocabulary_and_pays_for_attending_twice():
    torch.manual_seed(0)
    pairs = [(f"it is a river of land{i} .", f"rivers of land{i}") for i in range(64)]
    model = PointerGenerator(pairs, 16, size=7, width=32)
    assert model.loss(pairs) > model.loss(pairs, coverage_weight=0) + 0.5
    memory, state = model._encode([[5, 6, len(model.words)]])
    assert model.step(torch.tensor([START]), memory, state)[0].sum().item() == pytest.approx(1)
    model.fit(pairs, 30)
    assert model.names("It is a river of Peru.", False)[0] == "rivers of peru"


def test_nats_replaces_an_unknown_word_by_a_source_word():
    torch.manual_seed(0)
    model = PointerGenerator([("a river", "rivers")], 16, width=8)
    model.vocabulary[1].bias.data[UNKNOWN] = model.switch.bias.data[0] = 20
    assert set(model.names("Peru", False, beams=1)[0].split()) == {"<unk>"}
    assert set(model.names("Peru", True, beams=1)[0].split()) == {"peru"}


def test_zero_shot_names_are_those_of_plain_beam_search():
    prompted, text = Prompted(LANGUAGE_MODEL, 64, Compute()), "Titan is a moon of Saturn. Rhea is a moon of Saturn."
    ids = torch.tensor([prompted.tokenizer.encode(text + Prompted.PROMPT).ids])
    plain = prompted.model.generate(ids, num_beams=3, max_new_tokens=8, pad_token_id=0)[0, ids.shape[1] :]
    best = prompted.names(text, beams=3)[0]
    assert '"' not in best
    assert prompted.tokenizer.decode(plain.tolist()).strip().startswith(best)


def test_fixed_splits_and_the_input_without_conceptual_text():
    assert fixed_split([9, 8, 7, 1, 2], 2) == [0, 1, 3, 4, 2]
    assert fixed_split([9, 8, 7, 1, 2], 1) == [0, 3, 4, 2, 1]
    members = from_records(example_sets()["Moons of Saturn"])
    assert all(member["text"] in PLAIN.text(members) for member in members)
