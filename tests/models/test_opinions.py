"""Sentiment, learning from examples, and other languages, in the default tagger."""

import itertools
import shutil

import numpy as np
import pytest
from support import ASPECTS, STORED

from benchmarks.recipes.domains import WRITTEN, written_domains
from sortal import Tagger
from sortal.aspects.default import fitting, method
from sortal.aspects.default.packaged import packaged_base
from sortal.aspects.default.prototypes import BACKGROUND
from sortal.aspects.suites import review_metrics
from sortal.models.references import ModelReference

RESTAURANT = [
    {"name": "food", "description": "How the dishes taste"},
    {"name": "staff", "description": "How friendly and attentive the waiters are"},
    {"name": "price", "description": "Prices and value for money"},
    {"name": "general", "catch_all": True},
]


@pytest.fixture(scope="module")
def restaurant():
    return Tagger.fit(RESTAURANT)


@pytest.fixture(scope="module")
def ferries():
    """Whole reviews of a kind that the encoder was not trained on."""
    return next(domain for domain in written_domains(WRITTEN) if domain.name == "ferries")


def as_rows(examples):
    return [{"text": one.text, "labels": list(one.labels), "sentiment": one.sentiment} for one in examples]


def metrics_of(tagger, domain, examples):
    return review_metrics(examples, [vars(tags) for tags in tagger.tag([one.text for one in examples])], domain.aspects)


@pytest.mark.parametrize(
    ("text", "sentiment"),
    [
        ("great food but rude staff", {"food": "positive", "staff": "negative"}),
        ("The waiters were lovely, but the soup was inedible.", {"food": "negative", "staff": "positive"}),
        ("The crème brûlée was divine; we ordered two", {"food": "positive"}),
        ("Not expensive at all.", {"price": "positive"}),
        ("The pasta was superb. The steak was dry and tasteless.", {"food": "mixed"}),
        ("Never again!", {"general": "negative"}),
    ],
)
def test_each_label_has_its_own_sentiment(restaurant, text, sentiment):
    [tags] = restaurant.tag([text])
    assert tags.sentiment == sentiment
    assert list(tags.sentiment) == tags.labels


def test_the_evidence_shows_the_sentiment(restaurant):
    [tags] = restaurant.tag(["We ordered the food at the bar. The chips were soggy and cold."])
    assert (tags.sentiment["food"], tags.evidence["food"]) == ("negative", "The chips were soggy and cold.")


def test_a_shared_word_gives_no_label():
    aspects = [{"name": "developer options", "description": "Settings for developers, such as USB debugging"}, "speed"]
    reviews = ["There are no options below one star, or I would give zero.", "USB debugging is gone from the settings."]
    assert [tags.labels for tags in Tagger.fit(aspects).tag(reviews)] == [[], ["developer options"]]


def test_examples_correct_the_sentiment_of_their_own_wordings():
    aspects = [{"name": "scares", "description": "How frightening the film is"}]
    frights = ["terrified me", "gave me nightmares", "made me scream", "was horrifying", "left me shaking"]
    examples = [
        {"text": f"{subject} {fright}.", "labels": "scares: positive"}
        for subject, fright in itertools.product(["The film", "The ending", "That cellar scene"], frights)
    ]
    tame = ["It is not frightening.", "No scares at all.", "Too tame to scare anyone."]
    examples += [{"text": text, "labels": "scares: negative"} for text in tame]
    texts = ["The film terrified me.", "The ending gave me nightmares.", "Not scary at all, just dull."]
    before, after = (
        [tags.sentiment["scares"] for tags in Tagger.fit(aspects, shown).tag(texts)] for shown in (None, examples)
    )
    assert (before, after) == (["negative"] * 3, ["positive", "positive", "negative"])


def test_examples_make_it_better_and_not_timid_in_one_part_or_in_many(ferries, monkeypatch):
    shown, hidden = ferries.reviews[::2], ferries.reviews[1::2]
    options = {"reviews": [one.text for one in ferries.reviews], "effort": "quick"}
    described = Tagger.fit(ferries.aspects, **options)
    whole = Tagger.fit(ferries.aspects, as_rows(shown), **options)
    monkeypatch.setattr(fitting, "_PART_BYTES", sum(len(one.text) for one in shown) * 0.7)
    in_parts = Tagger.fit(ferries.aspects, as_rows(shown), **options)

    def recall(tagger):
        return np.mean([aspect.recall for aspect in metrics_of(tagger, ferries, hidden).aspects.values()])

    for taught in (whole, in_parts):
        assert metrics_of(taught, ferries, shown).micro_f1 > metrics_of(described, ferries, shown).micro_f1 + 5
        assert recall(taught) > recall(described) - 5


def test_scores_are_calibrated_and_labels_are_those_above_one_half(ferries):
    texts = [one.text for one in ferries.reviews]
    found = Tagger.fit(ferries.aspects, reviews=texts, effort="quick").tag(texts)
    assert all(set(tags.labels) == {name for name, score in tags.scores.items() if score > 0.5} for tags in found)
    pairs = [
        (score, name in one.labels) for tags, one in zip(found, ferries.reviews) for name, score in tags.scores.items()
    ]
    scores, truths = np.array(pairs).T
    for band in (scores < 0.2, scores > 0.8):
        assert truths[band].mean() == pytest.approx(scores[band].mean(), abs=0.1)


def test_a_saved_tagger_needs_no_packaged_encoder(restaurant, tmp_path, monkeypatch):
    restaurant.save(tmp_path / "tagger")
    monkeypatch.setattr(method, "FOLDER", tmp_path / "nothing")
    assert Tagger.load(tmp_path / "tagger").tag(BACKGROUND) == restaurant.tag(BACKGROUND)


def test_a_copy_of_the_base_model_gets_the_adapter_and_another_model_no_sentiment(restaurant, tiny_model, tmp_path):
    copy = shutil.copytree(ModelReference.on_hub(packaged_base("english").version).fetch(), tmp_path / "copy")
    text = ["great food but rude staff"]
    assert Tagger.fit(RESTAURANT, model=str(copy), precision="fp32").tag(text)[0].sentiment == {
        "food": "positive",
        "staff": "negative",
    }
    with pytest.warns(UserWarning, match="gives no sentiment"):
        assert Tagger.fit(RESTAURANT, model=str(tiny_model("encoder"))).tag(text)[0].sentiment is None
    assert Tagger.load(STORED / "format-1" / "tagger").tag(text)[0].sentiment is None


def test_reviews_in_other_languages_need_no_option(caplog, tmp_path):
    wanted = {
        "El desayuno estaba frío y el café era malísimo.": {"breakfast": "negative"},
        "Het personeel was ontzettend vriendelijk en behulpzaam.": {"staff": "positive"},
        "外の騒音がひどかったです。": {"noise": "negative"},
        "Far too expensive.": {"price": "negative"},
        "Грязь и пыль": {"cleanliness": "negative"},
    }
    Tagger.fit(ASPECTS, reviews=list(wanted)).save(tmp_path / "tagger")
    assert "multilingual encoder" in caplog.text
    *found, in_amharic = Tagger.load(tmp_path / "tagger").tag([*wanted, "ጥሩ ነው"])
    assert [tags.sentiment for tags in found] == list(wanted.values())
    assert "does not know" in in_amharic.reason
