"""The default tagger."""

import itertools
import shutil
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import EXAMPLES, read_csv

from sortal import Tagger
from sortal.aspects.default.student import features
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
            assert list(tags.evidence) == tags.labels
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
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2, 5, 8)), np.array([[1.0] * 5, [1, 1, 1, 0, 0]]), rng.normal(size=8) / 9, np.eye(8)[:3]
    pool, tensors = partial(pooled, pooling), list(map(torch.tensor, inputs))
    found = features(np, *inputs[:2], pool, *inputs[2:])
    assert features(torch, *tensors[:2], pool, *tensors[2:]).numpy() == pytest.approx(found)
    only_word = inputs[0][1, 1] / np.linalg.norm(inputs[0][1, 1]) - inputs[2]
    assert found[1, 8:11] == pytest.approx(only_word[:3] / np.linalg.norm(only_word), abs=1e-5)


def test_long_reviews_need_more_evidence_where_few_sentences_have_an_aspect():
    idle = [f"We came on day {i} with my sister." for i in range(150)]
    telling = [f"The breakfast on day {i} was cold." for i in range(150)]
    taggers = [Tagger.fit(ASPECTS, reviews=reviews) for reviews in (idle + telling[:5], idle[:5] + telling)]
    texts = ["The coffee was weak.", " ".join([*idle[:14], "The coffee was weak."])]
    sparse, dense = ([tags.scores["breakfast"] for tags in tagger.tag(texts)] for tagger in taggers)
    assert sparse[0] / (1 - sparse[0]) > 10 * sparse[1] / (1 - sparse[1])
    assert dense[0] / (1 - dense[0]) < 3 * dense[1] / (1 - dense[1])
