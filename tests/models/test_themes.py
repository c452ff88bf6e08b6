"""Themes that the packaged encoders find in a few made-up reviews."""

import pytest

from sortal.aspects.default.packaged import FOLDER, OpinionEncoder, packaged_base
from sortal.aspects.definitions import Aspect
from sortal.discovery.theme_sample import SampledReview, ThemeSample
from sortal.discovery.themes import ThemeFinder
from sortal.models.compute import Compute
from sortal.models.encoder import Encoder
from sortal.models.references import ModelReference

ENGLISH = """I love this app.|This app is terrible.|Great app!|The best app ever.|I use Zephyr daily.|Zephyr is great.
Why must I turn off developer options?|It will not start while developer options are on.
Stop blocking developer options.|It tells me to disable developer options.
Far too expensive.|It costs too much.|Good value for the money.
Too many adverts.|An ad pops up every minute.|The ads are annoying.|Please add German.|It is only in English."""
SPANISH = """Me encanta esta aplicación, de verdad.|Esta aplicación es malísima, no la quiero.
La mejor aplicación que he tenido nunca.|Es demasiado cara para lo que ofrece.|El precio es muy alto para nosotros.
Tiene muy buen precio, es muy barata.|El precio me parece bastante razonable."""


def finder_for(texts, encoder_name):
    start, base = OpinionEncoder.read(FOLDER / encoder_name), packaged_base(encoder_name).version
    encoder = Encoder(ModelReference.resolve(base.name, base.revision), Compute.choose(), adapter=start.adapter)
    return ThemeFinder(ThemeSample(list(map(SampledReview, texts.replace("\n", "|").split("|")))), start, encoder)


@pytest.fixture(scope="module")
def finder():
    return finder_for(ENGLISH, "english")


def test_a_first_list_has_common_aspects_and_phrases_but_not_the_product(finder):
    themes = {theme.name: theme for theme in finder.find()}
    assert {"developer options", "price", "adverts"} <= themes.keys()
    assert themes.keys().isdisjoint(["app", "software", "zephyr", "german", "english"])
    assert themes["developer options"].share == pytest.approx(4 / 18, abs=0.06)


def test_an_aspect_under_another_name_is_no_theme(finder):
    aspects = [Aspect("cost"), Aspect("commercials", "Advertising that interrupts")]
    names = [theme.name for theme in finder.find(aspects)]
    assert names[0] == "developer options"
    assert {"price", "adverts"}.isdisjoint(names)


def test_reviews_in_another_language_get_themes_in_english():
    names = [theme.name for theme in finder_for(SPANISH, "multilingual").find()]
    assert "price" in names
    assert "app" not in names
