"""Writing out, in a lead, the templates that its dump defines."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import mwparserfromhell
from mwparserfromhell import nodes

from .leads import LONGEST_LEAD, safe_to_parse
from .site import page_name
from .templates import is_inline, is_known
from .transclusion import DEEPEST_CALL, Definition
from .wikitext import TEMPLATE_CALL, outermost_braces, with_page_name

MOST_STEPS = 5000  # calls and parameters in one lead

_CASE_FUNCTIONS: dict[str, Callable[[str], str]] = {
    "lc": str.lower,
    "uc": str.upper,
    "lcfirst": lambda text: text[:1].lower() + text[1:],
    "ucfirst": lambda text: text[:1].upper() + text[1:],
}


class EndlessTemplates(ValueError):
    """A lead's templates multiply beyond any sentence."""


def expanded(lead: str, title: str, definitions: Mapping[str, Definition]) -> str:
    """Replace each call with its template's wikitext. Calls that `plain_text` knows stay, and all others go."""
    if "{{" not in lead:
        return lead
    try:
        return safe_to_parse(_Expansion(title, definitions).of_text(lead, _Frame({}, ())))
    except RecursionError:
        raise EndlessTemplates("the templates in the lead are nested too deeply") from None


class _Frame(NamedTuple):
    """The call that is being written out."""

    arguments: Mapping[str, str]
    templates: tuple[str, ...]  # its own, and those that led to it


@lru_cache(2**12)
def _parsed(braces: str) -> Any:
    """Parse a call or a parameter."""
    return mwparserfromhell.parse(braces, skip_style_tags=True).nodes[0]


@dataclass
class _Expansion:
    """The expansion of one lead."""

    title: str
    definitions: Mapping[str, Definition]
    steps: int = 0

    def of_text(self, wikitext: object, frame: _Frame) -> str:
        text, parts, end = str(wikitext), [], 0
        for braces in outermost_braces(text):
            if braces.stop:
                parts += [text[end : braces.start], self._of_braces(text[braces], frame)]
                end = braces.stop
        result = "".join([*parts, text[end:]])
        if self.steps > MOST_STEPS or len(result) > 4 * LONGEST_LEAD:
            raise EndlessTemplates("the templates in the lead expand without end")
        return result

    def _of_braces(self, braces: str, frame: _Frame) -> str:
        self.steps += 1
        call = TEMPLATE_CALL.match(braces) if braces.count("{{") == 1 else None
        if call and ":" not in call[1] and self._stored_name(call[1]) not in self.definitions:
            return braces if is_known(call[1]) else ""  # as for most calls, which so need no parsing
        node = _parsed(braces)
        if not isinstance(node, (nodes.Argument, nodes.Template)):
            return ""
        name = self.of_text(node.name, frame).strip()
        if isinstance(node, nodes.Argument):
            return frame.arguments[name] if name in frame.arguments else self.of_text(node.default or "", frame)
        name = name.removeprefix("safesubst:").removeprefix("subst:")
        function, colon, subject = name.partition(":")
        if colon and function.lower() in _CASE_FUNCTIONS:
            return _CASE_FUNCTIONS[function.lower()](subject.strip())
        if function.startswith("#"):
            return self.of_text(self._branch(function.lower(), subject.strip(), node.params, frame), frame).strip()
        return self._of_template(self._stored_name(name), node.params, frame)

    def _stored_name(self, written: str) -> str:
        """Spell a template's name as its page does, which on some wikis starts with a small letter."""
        name = page_name(written, capitalize=False).removeprefix("Template:").removeprefix("template:")
        return name if name in self.definitions else page_name(name)

    def _branch(self, function: str, subject: str, parameters: list[Any], frame: _Frame) -> object:
        """Choose the branch that a condition takes."""
        first, second, third = [*parameters, "", "", ""][:3]
        if function == "#if":
            return first if subject else second
        if function == "#ifeq":
            return second if subject == self.of_text(first, frame).strip() else third
        if function != "#switch":
            return ""
        default, is_matched = "", False
        for case in parameters:
            label = self.of_text(case.name if case.showkey else case.value, frame).strip()
            is_matched = is_matched or label == subject
            if case.showkey and is_matched:
                return case.value
            if label == "#default" or (not case.showkey and case is parameters[-1]):
                default = case.value
        return default

    def _of_template(self, name: str, parameters: list[Any], frame: _Frame) -> str:
        definition = self.definitions.get(name, Definition())
        if definition.redirect and not is_inline(name):
            name, definition = definition.redirect, self.definitions.get(definition.redirect, Definition())
        if not (definition.body or is_known(name)) or name in frame.templates or len(frame.templates) > DEEPEST_CALL:
            return ""
        arguments = {}
        for parameter in parameters:
            value = self.of_text(parameter.value, frame)
            arguments[self.of_text(parameter.name, frame).strip()] = value.strip() if parameter.showkey else value
        if definition.body and not (is_known(name) and self._calls_missing_template(definition.body)):
            return self.of_text(
                with_page_name(definition.body, self.title), _Frame(arguments, (*frame.templates, name))
            )
        return "{{" + "|".join([name, *(f"{key}={value}" for key, value in arguments.items())]) + "}}"

    def _calls_missing_template(self, body: str) -> bool:
        """Whether a template leaves its words to another, which cannot be written out."""
        names = (call[1] for call in TEMPLATE_CALL.finditer(body) if body[call.start() - 1 : call.start()] != "{")
        return any(":" not in name and self._stored_name(name) not in self.definitions for name in names)
