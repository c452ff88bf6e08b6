"""The paper's tagging method, against values worked out apart from the code."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import EXAMPLES, MASKED_MODEL, read_csv
from transformers import pipeline

from sortal import Tagger
from sortal.aspects.definitions import Aspect, Example, read_aspects
from sortal.aspects.method import FitRequest
from sortal.aspects.paper.filters import indicator, is_content_word, semantic, specific
from sortal.aspects.paper.masked import MaskedModel
from sortal.aspects.paper.method import PaperMethod
from sortal.aspects.paper.verbalizer import Verbalizer
from sortal.aspects.settings import Settings
from sortal.models.compute import Compute
from sortal.models.references import ModelReference

P = np.array([[0.50, 0.30, 0.15, 0.04, 0.01], [0.45, 0.01, 0.02, 0.51, 0.01]])
PAPER = {"method": "paper", "model": MASKED_MODEL, "precision": "fp32"}
ASPECTS = [
    {"name": "food", "description": "Food is what people eat"},
    {"name": "price", "description": "Price is the money that something costs"},
    {"name": "other", "description": "Various other subjects", "catch_all": True},
]


@pytest.fixture(scope="module")
def tagger():
    return Tagger.fit(ASPECTS, **PAPER)


def test_eq3_keeps_nouns_verbs_and_adjectives():
    words = ["food", "eat", "tasty", "the", "quickly", "of", None]
    assert [is_content_word(word) for word in words] == [True] * 3 + [False] * 4


def test_eq4_to_6():
    assert semantic(P, 3).astype(int).tolist() == [[1, 1, 1, 0, 0], [1, 0, 1, 1, 0]]
    # The first class's shares are 0.53, 0.97, 0.88, 0.07 and 0.5.
    assert specific(P, 0.8).astype(int).tolist() == [[0, 1, 1, 0, 0], [0, 0, 0, 1, 0]]
    assert indicator(P, lambda token: token != 2, 3, 0.8).astype(int).tolist() == [[0, 1, 0, 0, 0], [0, 0, 0, 1, 0]]
    assert indicator(P, lambda _: True, 1, 0.8).astype(int).tolist() == [[0, 0, 0, 0, 0], [0, 0, 0, 1, 0]]


def test_eq7_to_9():
    def verbalizer(weights):
        stored = {"tokens": [1, 2, 3], "members": [[True, True, False], [False, False, True]], "log_weights": weights}
        state = SimpleNamespace(weights=stored, aspects=[Aspect("a"), Aspect("b", "", True)])
        return Verbalizer(state, SimpleNamespace(compute=Compute()))

    logits = torch.tensor([[0.3, 0.1, 0.2, 0.4]]).log()
    assert verbalizer([0.0] * 3).class_scores(logits)[0].tolist() == pytest.approx([0.1 + 0.2, 0.4])
    weighted = verbalizer([math.log(2), math.log(3), math.log(0.5)])
    assert weighted.class_scores(logits)[0].tolist() == pytest.approx([0.2 + 0.6, 0.2])
    assert weighted.loss(logits, torch.tensor([[0.0, 1.0]])).item() == pytest.approx(-math.log(0.2))


def test_scores_match_the_fill_mask_pipeline(tagger):
    fill, texts = (
        pipeline("fill-mask", MASKED_MODEL),
        ["The soup was cold.", "Far too expensive for what you get here."],
    )
    for text, tags in zip(texts, tagger.tag(texts)):
        sums = {}
        for name, words in tagger.words.items():
            found = fill(f"{text} It is about the <mask> category.", targets=[f"Ġ{w}" for w in words], top_k=len(words))
            sums[name] = sum(one["score"] for one in found)
        assert tags.scores == pytest.approx({name: own / sum(sums.values()) for name, own in sums.items()}, abs=1e-3)
        assert tags.top == max(sums, key=sums.get)


def test_special_tokens_stay_text_and_the_template_is_never_cut():
    model = MaskedModel(ModelReference.resolve(MASKED_MODEL).fetch(), Compute())
    for tokens, place in model.prompts(["A <mask> and </s> here.", "word " * 2000], "It is about [MASK] things."):
        assert len(tokens) <= 512
        assert [i for i, token in enumerate(tokens) if token == model.mask_token] == [place]
        assert model.tokenizer.decode(tokens).endswith("It is about things.")


def test_a_long_review_is_scored_whole(tagger):
    [tags] = tagger.tag(["I wrote <mask> on Monday. " * 1400 + "The pizza and pasta were delicious."])
    assert tags.evidence["food"] == "The pizza and pasta were delicious."


def test_an_aspect_with_no_words_is_reported():
    twins = [{"name": name, "description": "Food is what people eat"} for name in ("a", "b")]
    with pytest.warns(UserWarning, match="No word passed the filters"):
        tagger = Tagger.fit(twins, **PAPER)
    assert tagger.tag(["The soup was cold."])[0].labels == []


UNSEEN = {
    "room": "Our bed was far too small.",
    "cleanliness": "There was dust and dirt everywhere.",
    "staff": "The manager was rude to us.",
    "breakfast": "The toast was burnt every morning.",
    "location": "It is close to the museums and the river.",
    "noise": "We could hear loud music until dawn.",
    "price": "It costs much more than it is worth.",
    "general": "We would come again.",
}


@pytest.mark.parametrize("frozen", [True, False])
def test_examples_improve_the_scores_of_other_reviews_and_are_saved(tmp_path, frozen):
    examples = [row for row in read_csv(EXAMPLES / "labelled.csv") if ";" not in row["labels"]]
    assert {row["text"] for row in examples}.isdisjoint(UNSEEN.values())

    def right(tagger):
        return sum(tags.scores[label] for label, tags in zip(UNSEEN, tagger.tag(list(UNSEEN.values()))))

    tuned = Tagger.fit(EXAMPLES / "aspects.yaml", examples, frozen=frozen, **PAPER)
    assert right(tuned) > right(Tagger.fit(EXAMPLES / "aspects.yaml", **PAPER)) + 0.2
    tuned.save(tmp_path)
    assert (tmp_path / "model").exists() != frozen
    assert right(Tagger.load(tmp_path, precision="fp32")) == pytest.approx(right(tuned), abs=0.01)


def test_tuning_in_bf16_with_validation(monkeypatch, tiny_model):
    monkeypatch.setattr("sortal.aspects.paper.tuning.LEAST_STEPS", 3)
    examples = [Example("The coffee was cold.", ("food",)), Example("Far too expensive.", ("price",))]
    model, settings = ModelReference.resolve(tiny_model("masked")), Settings("paper", alpha=0.33)
    request, compute = FitRequest(read_aspects(ASPECTS), examples, settings, model, examples), Compute("cpu", "bf16")
    tuned, untuned = PaperMethod().fit(request, [], compute), MaskedModel(model.fetch(), compute).network
    assert tuned.tuned_model.dtype == torch.bfloat16
    layers = zip(untuned.base_model.encoder.layer, tuned.tuned_model.base_model.encoder.layer)
    assert [torch.equal(before.output.dense.weight, after.output.dense.weight) for before, after in layers] == [
        True,
        False,
    ]
