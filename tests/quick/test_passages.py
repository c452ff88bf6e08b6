"""Reviews as people type them: each way of typing gives the passages that careful typing would."""

import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortal.aspects.definitions import Aspect
from sortal.aspects.scorer import Scorer, review_fault
from sortal.language.cleaning import clean
from sortal.language.passages import passages, sentences, typed_passages

SENTENCES = ["The zip broke in a week", "Delivery took ages", "We like its colour", "My laptop fits", "I'd buy another"]
GAPS = [
    ". ",
    ".",
    "...",
    "... ",
    ".. ",
    " ... ",
    "…",
    "… ",
    "。",
    "．",
    "😍",
    " 👎🏽 ",
    "❤️ ",
    ".🇫🇷",
    ". 👨‍👩‍👧 ",
    "⭐⭐ ",
]
FIRST_LETTERS = {"plain": "Aa", "bold": "𝐀𝐚", "sans": "𝗔𝗮", "full-width": "Ａａ", "circled": "Ⓐⓐ"}


def styled(text, style):
    capital, small = map(ord, FIRST_LETTERS[style])
    letters = {ord(plain) + step: first + step for plain, first in zip("Aa", (capital, small)) for step in range(26)}
    return text.translate(letters | {ord("M"): "M"} if style == "circled" else letters)  # a circled M is an emoji


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.sampled_from(SENTENCES), st.sampled_from(GAPS)), min_size=1, max_size=5),
    st.sampled_from(list(FIRST_LETTERS)),
    st.sampled_from([str, str.lower, str.upper]),
)
def test_any_way_of_typing_gives_the_same_passages(parts, style, case):
    text = clean("".join(styled(case(sentence), style) + gap for sentence, gap in parts))
    assert passages(text) == [f"{case(sentence)}." for sentence, _ in parts]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*GAPS, *"aB1 \n!?\"')/@很𝐛_\u200d²", "word", "www.", "The "]), max_size=25))
def test_passages_are_quotations_and_lose_no_letter(pieces):
    text = clean("".join(pieces))
    typed = typed_passages(text)
    assert all(passage and passage in text for passage in typed)
    assert list(filter(str.isalpha, "".join(typed))) == list(filter(str.isalpha, text))
    assert bool(typed) == bool(text) and all(passages(text))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Sturdy straps👍", ["Sturdy straps."]),
        ("We❤️this bag", ["We ❤️ this bag"]),
        ("✅ Light frame ✅ Good brakes", ["Light frame.", "Good brakes"]),
        ("So light!Does it fold?Yes", ["So light!", "Does it fold?", "Yes"]),
        ("It cost $4.50.Worth it.5 stars", ["It cost $4.50.", "Worth it.", "5 stars"]),
        ("Found on shop.com.It leaks", ["Found on shop.com.", "It leaks"]),
        ("Just what I paid for... The lid fits", ["Just what I paid for.", "The lid fits"]),
        ("电池很好。屏幕太暗！会再买吗？不会", ["电池很好。", "屏幕太暗!", "会再买吗?", "不会"]),
        ("👍👍", ["👍👍"]),
        ("Awww.The case is cute", ["Awww.", "The case is cute"]),
    ],
)
def test_passages(text, wanted):
    assert passages(text) == wanted


@pytest.mark.parametrize(
    "text",
    [
        f"See https://example.org/{'long' * 30}.Page?Query=a..B for more",
        "Write to first.last@mail.example or see shop.example.com, shop.de and tiny.cc/Ab.Cde",
        "Booking.Com sent invoice.pdf from ASP.NET",
        "It weighs 1.5kg, is No.1 and runs v2.0.1",
        "Ask Dr. Okafor or Dr.Okafor, e.g. about the U.S. or U.S.Army model",
        "J.R.Hartley has a Ph.D in it",
        "The battery was... fine I guess",
        "We ❤️ Lisbon and the 🍕 was great",
        "A 5 ⭐ hotel with Acme® Beds",
    ],
)
def test_what_is_one_sentence_stays_whole(text):
    assert passages(text) == [text]


def test_edited_prose_is_split_only_at_spaced_stops():
    assert sentences("Ready...Go is by Will.i.am. It sold.") == ["Ready...Go is by Will.i.am.", "It sold."]


@pytest.mark.parametrize("unit", [".", "😍", "Abc.", "ab cd.. ", "𝐚", "_@", "://", "很。"])
def test_time_is_linear(unit):
    def seconds(length):
        started = time.process_time()
        passages(unit * (length // len(unit)) + "z")
        return time.process_time() - started

    assert seconds(40_000) < 30 * seconds(4_000) + 0.3


def test_styled_english_is_english():
    assert review_fault(styled("The zip broke in a week and nobody answered", "full-width"), ["en"]) is None


def test_the_model_reads_plain_text_and_the_evidence_is_as_typed():
    class ZipFinder(Scorer):
        class state:
            aspects, aspect_names, languages = (Aspect("zip"),), ("zip",), ()

        def score(self, passages):
            return np.array([[float(passage == "Bad zip.")] for passage in passages])

        def pool(self, scores, starts):
            best = np.maximum.reduceat(scores, starts)
            return best, best > 0

    assert ZipFinder().tag(["Nice colour.Bad 𝐳𝐢𝐩👎"])["evidence"].to_pylist() == [[("zip", "Bad 𝐳𝐢𝐩👎")]]
