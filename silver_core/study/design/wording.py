"""The researcher's words in place of ours. Like gettext's, a phrase is looked up by its English text.

Numbers, ACTION names and “quoted” words are the variable parts of a phrase. "Trial 3 of 4" is looked up as it is,
and then as "Trial {1} of {2}", whose parts are looked up in their turn.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from silver_core.files.validation import spelled

_VARIABLE_PART = re.compile(
    r"(?<![\w{.])[+−-]?\d+(?:[.,]\d+)*(?:e[+−-]?\d+)?%?(?![\w}])|\b[A-Z]{2,}\b|(?<=“)[^“”]+(?=”)"
)
_OPERATOR = re.compile(r"( [+−=≤≥<>] )")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}
_RIGHT_TO_LEFT_SCRIPTS = {"adlm", "arab", "hebr", "nkoo", "rohg", "syrc", "thaa"}


def _placeholders(phrase: str) -> set[str]:
    return {found[0] for found in _PLACEHOLDER.finditer(phrase)}


def _check_words(words: dict[str, str]) -> dict[str, str]:
    """An empty or unchanged replacement is no replacement."""
    given = {phrase: own for phrase, own in words.items() if own.strip() and own != phrase}
    for phrase, own in given.items():
        if _placeholders(own) != _placeholders(phrase):
            needed = ", ".join(sorted(_placeholders(phrase))) or "none"
            raise ValueError(f"the words for “{phrase[:80]}” need the same parts in braces as it has ({needed})")
    return given


_Phrase = Annotated[str, StringConstraints(max_length=5_000)]
Language = Annotated[
    str,
    StringConstraints(strip_whitespace=True),
    spelled(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}", "give the language's code, such as en, de, ar or pt-BR"),
]
Words = Annotated[dict[_Phrase, _Phrase], Field(max_length=5_000), AfterValidator(_check_words)]


def pattern_of(text: str) -> tuple[str, list[str]]:
    """The text with its variable parts numbered from {1}, and those parts."""
    parts: list[str] = []

    def numbered(found: re.Match[str]) -> str:
        parts.append(found[0])
        return f"{{{len(parts)}}}"

    return _VARIABLE_PART.sub(numbered, text), parts


def has_words(text: str) -> bool:
    return bool(re.search(r"[^\W\d_]{2}", _PLACEHOLDER.sub("", text)))


@dataclass(frozen=True)
class Wording:
    """Call it on any text that a participant will see."""

    language: str
    words: Mapping[str, str]

    @property
    def right_to_left(self) -> bool:
        language, *subtags = self.language.lower().split("-")
        scripts = [subtag for subtag in subtags if len(subtag) == 4]
        return scripts[0] in _RIGHT_TO_LEFT_SCRIPTS if scripts else language in _RIGHT_TO_LEFT

    @property
    def changes_anything(self) -> bool:
        return bool(self.words) or self.right_to_left

    def __call__(self, text: str) -> str:
        if not self.changes_anything:
            return text
        if self.words.get(text):
            return self.words[text]
        pattern, parts = pattern_of(text)
        if parts == [text]:
            # Among right-to-left words, a bare sign would move to the number's other end.
            return f"\u2066{text}\u2069" if self.right_to_left and not has_words(text) else text
        if own := self.words.get(pattern):
            filled = {f"{{{number}}}": self(part) for number, part in enumerate(parts, 1)}
            return _PLACEHOLDER.sub(lambda found: filled.get(found[0], found[0]), own)
        # A renamed measure keeps its new name in a sum or a comparison.
        if len(terms := _OPERATOR.split(text)) > 1:
            return "".join(term if index % 2 else self(term) for index, term in enumerate(terms))
        return _VARIABLE_PART.sub(lambda found: self(found[0]), text)
