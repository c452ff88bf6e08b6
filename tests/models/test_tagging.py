"""The default tagger."""

import itertools
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import EXAMPLES, read_csv

from sortal import Tagger
from sortal.aspects.default.head import features, word_cosines, word_mask
from sortal.aspects.default.sentiment import passage_readings
from sortal.models.encoder import pooled

ASPECTS = EXAMPLES / "aspects.yaml"
TEXTS = [row["text"] for row in read_csv(EXAMPLES / "reviews.csv")]


def test_several_aspects_or_the_catch_all(tagger):
    both, neither = tagger.tag(["The eggs were cold. Traffic kept us awake all night.", "We will be back next year."])
    assert both.evidence["breakfast"] == "The eggs were cold."
    assert both.evidence["noise"] == "Traffic kept us awake all night."
    assert "general" not in both.labels
    assert (neither.labels, neither.top) == (["general"], "general")


def test_names_alone_and_no_catch_all():
    found = Tagger.fit(["battery", "screen"]).tag(
        ["It needs charging twice a day, poor battery.", "My aunt bought it."]
    )
    assert [tags.labels for tags in found] == [["battery"], []]
    assert found[1].top in ("battery", "screen")
    lone = Tagger.fit(["delivery"]).tag(["The delivery was late.", "My aunt bought it."])
    assert [tags.labels for tags in lone] == [["delivery"], []]


def test_an_aspect_in_the_last_sentence_of_a_very_long_review(tagger):
    review = "We came for a wedding <mask> and met old friends.<br />" * 700 + "The breakfast buffet was superb."
    [tags] = tagger.tag([review])
    assert tags.evidence == {"breakfast": "The breakfast buffet was superb."}
    assert "breakfast" in tagger.tag(["and then we talked " * 2000 + "the breakfast buffet was superb"])[0].labels


def test_shares_are_not_forced_to_be_equal():
    parts = (
        ["The breakfast", "The coffee", "The buffet", "Our breakfast toast", "The food in the morning"],
        ["was cold", "was lovely", "ran out", "tasted stale", "was fresh", "was the best part"],
        ["on Monday.", "every day.", "again.", "this time.", "as usual.", "in May.", "for us.", "I think."],
    )
    reviews = [" ".join(words) for words in itertools.product(*parts)]
    found = Tagger.fit(ASPECTS, reviews=reviews).tag(reviews)
    assert sum("breakfast" in tags.labels for tags in found) >= 0.95 * len(reviews)
    for absent in ("noise", "location", "price", "staff"):
        assert sum(absent in tags.labels for tags in found) <= 0.05 * len(reviews)


def test_examples_for_some_aspects_teach_those_and_leave_the_rest():
    aspects = [{"name": "zorp"}, {"name": "price", "description": "What it costs"}]
    texts = ["The parcel came late.", "Shipping took a month.", "The courier lost the box.", "Delivered in two days."]
    tagger = Tagger.fit(aspects, [{"text": text, "labels": ["Zorp"]} for text in texts])
    found = tagger.tag(["My package arrived a week late.", "Much too expensive.", "I love it."])
    assert [tags.labels for tags in found] == [["zorp"], ["price"], []]


def test_foreign_and_empty_texts_are_rejects(tagger):
    german = "Das Frühstück war leider kalt und der Kaffee viel zu dünn."
    found = tagger.tag(
        [german, "朝食はとても美味しかったです。また来たいです。", " ", "Très bien", "The café crème was très bon 😀"]
    )
    assert "German" in found[0].reason
    assert "--model" in found[0].reason
    assert [bool(tags.reason) for tags in found] == [True, True, True, False, False]
    assert found[0].labels == []
    assert Tagger.fit(ASPECTS, languages="any").tag([german])[0].reason is None


@settings(max_examples=30)
@given(st.lists(st.text(max_size=500) | st.sampled_from(TEXTS), max_size=6))
def test_any_text_gives_a_whole_result_or_a_reason(tagger, texts):
    for tags in tagger.tag(texts):
        if not tags.reason:
            assert tags.top == tags.labels[0]
            assert list(tags.evidence) == list(tags.sentiment) == tags.labels
            assert tags.labels == ["general"] or "general" not in tags.labels
            assert all(0 <= score <= 1 for score in tags.scores.values())


def test_a_saved_tagger_is_plain_and_gives_the_same_labels(tagger, tagger_folder, tmp_path):
    assert sorted(file.name for file in tagger_folder.iterdir()) == ["tagger.json", "weights.safetensors"]
    moved = shutil.copytree(tagger_folder, tmp_path / "moved")
    assert Tagger.load(moved).tag(pd.DataFrame({"text": TEXTS})) == tagger.tag(pa.array(TEXTS))
    exact = Tagger.load(moved, precision="fp32")
    together = exact.tag(TEXTS)
    assert [exact.tag([text])[0].labels for text in TEXTS] == [tags.labels for tags in together]
    assert sum(a.top == b.top for a, b in zip(together, tagger.tag(TEXTS))) >= len(TEXTS) - 1


@pytest.mark.parametrize("pooling", ["mean", "cls", "max", "lasttoken"])
def test_the_head_is_the_same_in_numpy_and_in_torch_as_on_a_gpu(pooling):
    def outputs(arrays, states, mask, centre, queries):
        is_word = word_mask(arrays, mask)
        cosines = word_cosines(arrays, states, is_word, centre, queries)
        inputs = features(arrays, pooled(pooling, arrays, states, mask), arrays.amax(cosines, 1), centre)
        return inputs, passage_readings(arrays, states, cosines, is_word, 5)

    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2, 5, 8)), np.array([[1.0] * 5, [1, 1, 1, 0, 0]]), rng.normal(size=8) / 9, np.eye(8)[:3]
    in_numpy = outputs(np, *inputs)
    for found, wanted in zip(outputs(torch, *map(torch.tensor, inputs)), in_numpy):
        assert found.numpy() == pytest.approx(wanted)
    assert in_numpy[1][1] == pytest.approx(np.tile(inputs[0][1, 1], (4, 1)))  # all read the only word
