"""Which encoder reads which reviews."""

import pytest

from sortal.aspects.default.method import DefaultMethod
from sortal.aspects.default.packaged import packaged_base
from sortal.aspects.scorer import review_fault
from sortal.aspects.settings import Settings

ENGLISH, MULTILINGUAL = packaged_base("english"), packaged_base("multilingual")
IN_ENGLISH = "The room was clean and the staff were very kind to us."
IN_GERMAN = "Das Zimmer war leider sehr klein und dunkel."
IN_SWAHILI = "Chumba kilikuwa kisafi sana na wafanyakazi walikuwa wakarimu kwetu."


@pytest.mark.parametrize(
    ("settings", "samples", "so_far", "base", "says_why"),
    [
        (Settings(), [[]], None, ENGLISH, False),
        (Settings(), [[IN_ENGLISH] * 96 + [IN_GERMAN] * 4], None, ENGLISH, False),
        (Settings(), [[IN_ENGLISH] * 95 + [IN_GERMAN] * 5], None, MULTILINGUAL, True),
        (Settings(), [[IN_ENGLISH] * 100, ["好吃"]], ENGLISH.version.name, MULTILINGUAL, True),
        (Settings(), [[IN_SWAHILI]], None, ENGLISH, False),  # neither reads it
        (Settings(), [[IN_ENGLISH]], MULTILINGUAL.version.name, MULTILINGUAL, False),
        (Settings(languages="en"), [[IN_GERMAN]], MULTILINGUAL.version.name, ENGLISH, False),
        (Settings(languages="en, DE"), [[IN_ENGLISH]], None, MULTILINGUAL, False),
        (Settings(languages="any"), [[IN_GERMAN]], None, MULTILINGUAL, True),
        (Settings(model=ENGLISH.version.name), [[IN_GERMAN]], None, ENGLISH, False),
    ],
)
def test_the_choice(settings, samples, so_far, base, says_why):
    choice = DefaultMethod().choose_model(settings, samples, so_far)
    assert (choice.name, bool(choice.reason)) == (base.version.name, says_why)


@pytest.mark.parametrize("text", ["好吃", "Ужас!", "ممتاز", "좋아요 👍", "おいしい", "מעולה", "ดี"])
def test_short_text_in_another_script_is_read_only_by_the_multilingual_encoder(text):
    assert "a script" in review_fault(text, ENGLISH.languages)
    assert review_fault(text, MULTILINGUAL.languages) is None
    assert review_fault(text, []) is None


@pytest.mark.parametrize("text", ["Très bien", "𝐆𝐫𝐞𝐚𝐭", "👍👍", "5/5", "Great 寿司", "ＧＯＯＤ"])
def test_short_text_with_latin_letters_or_none_is_read(text):
    assert review_fault(text, ENGLISH.languages) is None
