"""The forms in which a generator reads a set. A model is always given the one that it was trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..taxonomy.entities import Entity
from .default.digest import digest_of
from .default.patterns import Patterns


@dataclass(frozen=True)
class InputForm:
    name: str
    tokens: int  # that a new model reads
    write: Callable[[Sequence[Entity], Sequence[str]], str]  # from the members and the naming patterns
    is_digest: bool = False  # if so, it shows patterns and categories, and its model gets a learnt ranker

    def text(self, members: Sequence[Entity], patterns: Patterns | None = None, hidden_name: str = "") -> str:
        """Write the model's input. For training, `hidden_name` is kept out of the patterns."""
        return self.write(members, patterns.like(members, hidden_name) if patterns and self.is_digest else ())


def _contexts(members: Sequence[Entity]) -> list[str]:
    return [member["text"] or member["title"] for member in members]


def _conceptual(members: Sequence[Entity], _: Sequence[str]) -> str:
    from .paper.conceptual import conceptual_text  # scikit-learn is slow to import

    return conceptual_text(_contexts(members))


def _plain(members: Sequence[Entity], _: Sequence[str]) -> str:
    return " ".join(_contexts(members))


DIGEST = InputForm("digest", 224, digest_of, is_digest=True)
CONCEPTUAL = InputForm("conceptual", 512, _conceptual)
PLAIN = InputForm("plain", 512, _plain)  # the paper's ablation
INPUT_FORMS = {form.name: form for form in (DIGEST, CONCEPTUAL, PLAIN)}
