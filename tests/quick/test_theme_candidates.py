"""Which phrases and common aspects are tried as themes."""

import pytest

from sortal.aspects.definitions import Aspect, read_aspects
from sortal.discovery.candidates import COMMON_ASPECTS, list_candidates
from sortal.discovery.phrases import Phrases
from sortal.language.demonstratives import most_pointed_at

PASSAGES = 2 * [
    "I love this kettle, and this kettle loves me.",
    "The kettle lid is flimsy.",
    "This appliance is fine at this price.",
    "This tastes of plastic.",
    "The Zephyr is better than my old Brewmaster.",
    "The english is poor, and the german translation is worse.",
    "The limescale filter is hard to rinse.",
    "A lovely spout, but it drips by the digital timer on the worktop.",
]


def test_phrases_are_nouns_that_name_no_product_brand_or_language():
    phrases = Phrases(PASSAGES)
    mentions = dict(phrases.possible_aspects())
    assert phrases.product_words() == ["kettle", "appliance"]
    assert {"limescale filter", "digital timer", "lid", "spout", "translation"} <= mentions.keys()
    words = {word for phrase in mentions for word in phrase.split()}
    assert words.isdisjoint(["kettle", "appliance", "zephyr", "brewmaster", "english", "german", "lovely"])
    assert mentions["spout"] == mentions["lid"] > mentions["worktop"]


def test_a_part_that_is_seldom_pointed_at_is_not_the_product():
    assert Phrases(2 * ["This room was dark."] + 50 * ["The room was large."]).product_words() == []


def test_a_phrase_is_described_by_its_longer_forms_and_telling_nouns():
    phrases = Phrases(PASSAGES)
    described = phrases.describe("filter", ["kettle", "zephyr", "spout", "lovely"], PASSAGES)
    assert described == "The filter: limescale filter, spout"
    assert phrases.describe("spout", [], PASSAGES) == "Anything about the spout"


@pytest.mark.parametrize("name", ["price", "delivery", "packaging", "ease of use", "lid"])
def test_what_an_aspect_names_or_lists_is_no_candidate(name):
    def names(taken):
        return [candidate.aspect.name for candidate in list_candidates(Phrases(PASSAGES), taken)]

    assert name in names([])
    assert name not in names([Aspect("Prices"), Aspect("ease_of_use"), Aspect("parcel", "delivery, packaging or lids")])


def test_the_common_aspects_are_a_valid_list_with_descriptions():
    assert all(aspect.description for aspect in read_aspects(COMMON_ASPECTS))


def test_the_product_in_other_languages():
    texts = ["Me encanta esta aplicación.", "Esta aplicación falla, a este precio.", "Diese App!", "diese App nervt"]
    assert most_pointed_at(texts) == ["aplicación", "app"]
