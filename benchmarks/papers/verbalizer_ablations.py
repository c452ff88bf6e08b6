"""The aspect paper's ablations, on a frozen model: one pass over the reviews serves all settings of a template."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from sortal.aspects.definitions import Aspect
from sortal.aspects.paper.filters import definition_probabilities, indicator, is_content_word, weights_of
from sortal.aspects.paper.masked import MaskedModel
from sortal.aspects.paper.verbalizer import Verbalizer
from sortal.aspects.settings import MASK, Settings
from sortal.aspects.state import FitFacts, TaggerState
from sortal.aspects.suites import Suite
from sortal.models.references import ModelReference

TEMPLATES = (
    f"The {MASK} category is discussed.",
    f"The sentence discusses the {MASK} category.",
    f"It is about the {MASK} category.",
    f"Category: {MASK}.",
)


@dataclass(frozen=True)
class Variant:
    template: str = Settings.template
    top_words: int = Settings.top_words
    alpha: float = Settings.alpha
    tagged: bool = True  # by part of speech
    length: int | None = None  # of the definition, in words; 1 is the name alone

    def words(self, model: MaskedModel, aspects: Sequence[Aspect], is_content: Callable[[int], bool]) -> dict:
        shortened = [
            replace(one, description="" if self.length == 1 else " ".join(one.description.split()[: self.length]))
            for one in aspects
        ]
        probabilities = _definitions(model, tuple(shortened))
        passed = indicator(probabilities, is_content if self.tagged else lambda _: True, self.top_words, self.alpha)
        return weights_of(passed, probabilities)


_definitions = functools.cache(definition_probabilities)


def variants() -> Iterator[tuple[str, object, Variant]]:
    """Each with its panel, and its place there."""
    yield "filters", "all", Variant()
    yield "filters", "no pos", Variant(tagged=False)
    yield "filters", "no spe", Variant(alpha=0)
    yield "filters", "no sem", Variant(top_words=10**9)
    yield from (("template", i, Variant(template=template)) for i, template in enumerate(TEMPLATES, 1))
    yield from (("M", m, Variant(top_words=m)) for m in (50, 100, 300, 500, 800, 1000))
    yield from (("α", alpha, Variant(alpha=alpha)) for alpha in (0.6, 0.7, 0.75, 0.8, 0.9))
    yield from (("words in the definition", n or "all", Variant(length=n)) for n in (1, 3, 5, 10, None))


def ablate(model: MaskedModel, suites: Sequence[Suite]) -> dict[str, dict[str, dict[object, float]]]:
    """Zero-shot macro-F1, by panel, suite and setting."""
    is_content = functools.cache(lambda token: is_content_word(model.word(token)))
    panels: dict = defaultdict(lambda: defaultdict(dict))
    for suite in suites:
        texts = [row.text for row in suite.test]
        logits = {one: torch.tensor(model.map(lambda logits: logits, model.prompts(texts, one))) for one in TEMPLATES}
        for panel, place, variant in variants():
            weights, reference = variant.words(model, suite.aspects, is_content), ModelReference(str(model.folder), "")
            verbalizer = Verbalizer(
                TaggerState(suite.aspects, Settings(), reference, [], weights, FitFacts(0, 0, {})), model
            )
            scores = verbalizer.class_scores(logits[variant.template].to(model.compute.device)).cpu().numpy()
            tops = np.array(suite.aspect_names)[scores[:, : len(suite.aspect_names)].argmax(1)]
            panels[panel][suite.name][place] = suite.metrics([{"top": top, "labels": [top]} for top in tops]).macro_f1
    return panels
