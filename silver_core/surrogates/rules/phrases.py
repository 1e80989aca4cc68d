"""From the words of one line to concepts, moves and tactics."""

import difflib
import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

from silver_core.concepts import Column, Concepts
from silver_core.concepts.words import as_read, just_below
from silver_core.surrogates.concept_tree import Choices

MOST_TESTS = 20
"""In one line."""

_TYPESET = str.maketrans({"−": "-", "–": "-", "’": "'", "≤": "<=", "≥": ">="})
_COMPARISON = re.compile(r"(?P<name>.+?) ?(?P<sign><=|>=|==|<|>|=) ?(?P<number>[^ ]*)(?: (?P<unit>.+))?")


class MistakeError(Exception):
    """What is wrong with a line, as the end of a sentence that names it."""


@dataclass(frozen=True)
class Test:
    """That a concept is above a threshold, or else that it is at most it."""

    concept: str
    threshold: float
    above: bool

    def negated(self) -> "Test":
        return replace(self, above=not self.above)


Condition = tuple[tuple[Test, ...], ...]
"""It holds when all the tests of any one of its parts hold."""


def tidy(text: str) -> str:
    """Letter case, spacing and typeset signs make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_TYPESET).lower().split())


def _nearest(text: str, known: Mapping[str, object], kind: str) -> MistakeError:
    nearest = difflib.get_close_matches(text[:100], known, n=1, cutoff=0)
    return MistakeError(f"there is no {kind} called “{text[:100]}”. The nearest is “{nearest[0]}”")


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise MistakeError(f"“{text[:40]}” is not a number. Write one like 3 or -0.5")
    return number


class Phrases:
    """All that a rule file can say about one game."""

    def __init__(self, concepts: Concepts) -> None:
        self._columns = {tidy(column.name): column for column in concepts.columns}
        self._statements: dict[str, Test] = {}
        for column in concepts.columns:
            self._add_statements(column)
        self._choices = {tidy(tactic.name): tactic.name for tactic in concepts.tactics}
        for move in concepts.moves:
            self._choices |= {tidy(move.about).removeprefix("go "): move.name, tidy(move.name): move.name}

    def _add_statements(self, column: Column) -> None:
        sides = [(cut.threshold, cut.at_most, cut.above) for cut in column.cuts]
        if column.kind == "flag":
            sides = [(0.0, column.opposite, column.name)]
        for threshold, at_most, above in sides:
            self._statements[tidy(above)] = Test(column.name, threshold, True)
            if at_most:
                self._statements[tidy(at_most)] = Test(column.name, threshold, False)

    def choices(self, text: str) -> Choices:
        """A leaf, such as "left, else up"."""
        names = []
        for part in re.split(r"[,;]| or | else ", f" {text} ".replace(" or else ", ",")):
            name = part.strip().removeprefix("else ")
            name = name if name in self._choices else name.removeprefix("go ")
            if name and name not in self._choices:
                raise _nearest(name, self._choices, "move or tactic")
            names += [self._choices[name]] if name else []
        if not names:
            raise MistakeError("it names no move")
        return tuple(dict.fromkeys(names))

    def condition(self, text: str) -> Condition:
        """Tests joined by "and" and "or". "And" binds first."""
        pieces = re.split(r" (and|or) ", text)
        if len(pieces) > 2 * MOST_TESTS:
            raise MistakeError(f"it has more than {MOST_TESTS} conditions. Spread them over several lines")
        parts: list[tuple[Test, ...]] = [()]
        while pieces:
            # A concept's own words may hold "and" or "or", so the longest run of pieces that names one is taken.
            runs = range(len(pieces), 0, -2)
            count = next((count for count in runs if self._is_known(" ".join(pieces[:count]))), 1)
            parts[-1] += self._tests(" ".join(pieces[:count]))
            if pieces[count : count + 1] == ["or"]:
                parts.append(())
            pieces = pieces[count + 1 :]
        return tuple(parts)

    def _is_known(self, text: str) -> bool:
        comparison = _COMPARISON.fullmatch(text.removeprefix("not "))
        compares = comparison is not None and comparison["name"] in self._columns and not comparison["unit"]
        return compares or text.removeprefix("not ") in self._statements

    def _tests(self, text: str) -> tuple[Test, ...]:
        if text in self._statements:
            return (self._statements[text],)
        if text.startswith("not "):
            tests = self._plain_tests(text.removeprefix("not "))
            if len(tests) > 1:
                raise MistakeError("“not” cannot stand before an equality. Use < or >")
            return (tests[0].negated(),)
        return self._plain_tests(text)

    def _plain_tests(self, text: str) -> tuple[Test, ...]:
        if text in self._statements:
            return (self._statements[text],)
        if comparison := _COMPARISON.fullmatch(text):
            return self._compared(**comparison.groupdict(""))
        if text in self._columns:
            raise MistakeError(f"“{text}” is a number. Compare it, as in “{text} <= 3”")
        raise _nearest(text, self._columns | self._statements, "concept")

    def _compared(self, name: str, sign: str, number: str, unit: str) -> tuple[Test, ...]:
        if name not in self._columns:
            raise _nearest(name, self._columns, "concept")
        column = self._columns[name]
        if column.kind == "flag":
            raise MistakeError(f"“{name}” is true or false. Write it alone, or after “not”")
        value = _number(number)
        if unit and not tidy(column.unit).startswith(unit):
            raise MistakeError(f"“{unit[:40]}” cannot follow the number. Join conditions with “and” or “or”")
        if all(cut.threshold != value for cut in column.cuts):
            value = as_read(value)
        at_most = Test(column.name, value, False)
        under = Test(column.name, just_below(value), False)
        tests = {"<=": (at_most,), ">": (at_most.negated(),), "<": (under,), ">=": (under.negated(),)}
        return tests.get(sign, (at_most, under.negated()))
