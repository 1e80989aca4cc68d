"""From the words of one line to concepts, moves and tactics."""

import difflib
import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace

from silver_core.concepts import Column, Move, Tactic
from silver_core.concepts.words import as_read, just_below
from silver_core.surrogates.concept_tree import ASK_THE_AGENT, Choices

MOST_TESTS = 20
"""The most conditions that one line may have."""
LONGEST_BARE_NAME = 200
COMMENT = re.compile(r"(^|\s)#.*")
KEYWORD = re.compile(r"(else if|elif|if|else|otherwise)(?=[ :]|$)")

_TYPESET = str.maketrans({"−": "-", "–": "-", "’": "'", "≤": "<=", "≥": ">="})
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_COMPARISON = re.compile(r"(?P<name>.+?) ?(?P<sign><=|>=|==|<|>|=) ?(?P<number>[^ ]*)(?: (?P<unit>.+))?")


class MistakeError(Exception):
    """What is wrong with a line, as the end of a sentence that names it."""


@dataclass(frozen=True)
class Inequality:
    """That a concept is above a threshold, or else that it is at most it."""

    concept: str
    threshold: float
    above: bool

    def negated(self) -> "Inequality":
        return replace(self, above=not self.above)


Condition = tuple[tuple[Inequality, ...], ...]
"""It holds when all the tests of any one of its parts hold."""


def tidy(text: str) -> str:
    """Letter case, spacing and typeset signs make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_TYPESET).lower().split())


def _nearest(text: str, known: Mapping[str, object], kind: str) -> MistakeError:
    nearest = difflib.get_close_matches(text[:100], [name for name in known if name.isprintable()], n=1, cutoff=0)
    hint = f". The nearest is “{nearest[0]}”" if nearest else ""
    return MistakeError(f"there is no {kind} called “{text[:100]}”{hint}")


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise MistakeError(f"“{text[:40]}” is not a number. Write one like 3 or -0.5")
    return number


def quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=not name.isprintable())


def _by_tidy_name(names: Sequence[str]) -> dict[str, str]:
    """Names that differ only in case or spacing are left out, so that a rule must quote them."""
    counts = Counter(map(tidy, names))
    return {tidy(name): name for name in names if counts[tidy(name)] == 1}


class Phrases:
    """All that a rule file can say about one environment.

    A name in double quotes is taken exactly. `words` replaces it with a token, which the grammar cannot split.
    """

    def __init__(self, columns: Sequence[Column], moves: Sequence[Move], tactics: Sequence[Tactic]) -> None:
        named = {column.name: column for column in columns}
        ways = [move.name for move in moves] + [tactic.name for tactic in tactics]
        self._tokens = {name: f"\ue000{index}\ue001" for index, name in enumerate([*named, *ways])}
        bare_columns, bare_ways = _by_tidy_name(list(named)), _by_tidy_name(ways)
        self._twins = {tidy(name) for name in self._tokens} - {*bare_columns, *bare_ways}
        keys = bare_columns | {self._tokens[name]: name for name in named}
        self._columns = {key: named[name] for key, name in keys.items()}
        self._statements = {
            tidy(words): Inequality(column.name, threshold, above)
            for column in columns
            for threshold, *sides in [(0.0, column.opposite), *map(astuple, column.cuts)]
            for above, words in zip((False, True), sides, strict=False)
            if words and tidy(words) not in self._twins
        }
        flags = {key: column.name for key, column in self._columns.items() if column.kind == "flag"}
        self._statements |= {key: Inequality(name, 0.0, True) for key, name in flags.items()}
        instructions = _by_tidy_name([move.about.removeprefix("go ") for move in moves])
        self._choices = {
            key: move.name
            for move in moves
            if (key := tidy(move.about.removeprefix("go "))) in instructions.keys() - self._twins
        }
        self._choices |= {ASK_THE_AGENT: ASK_THE_AGENT} | bare_ways | {self._tokens[name]: name for name in ways}
        # A "#" inside a name starts no comment, even without quotes.
        self._hashed = {key: name for key, name in (bare_columns | bare_ways).items() if re.search(r"(^| )#\S", key)}
        patterns = [r"\s+".join(map(re.escape, key.split())) for key in sorted(self._hashed, key=len, reverse=True)]
        self._protected = re.compile(
            "|".join([_QUOTED, *(rf"(?<!\w){name}(?!\w)" for name in patterns)]), re.IGNORECASE
        )

    def _token(self, found: re.Match[str]) -> str:
        name = self._hashed.get(tidy(found[0]))
        with suppress(ValueError):
            name = json.loads(found[0]) if found[0].startswith('"') else name
        return self._tokens.get(name, found[0]) if name is not None else found[0]

    def words(self, line: str) -> str:
        """A line without its comment, tidied, and with a token for each name that needs one."""
        return "" if line.lstrip().startswith("#") else tidy(COMMENT.sub("", self._protected.sub(self._token, line)))

    def readable(self, text: str) -> str:
        """A message about a line's words, with the names back in place of their tokens."""
        for name, token in self._tokens.items():
            text = text.replace(token, quoted(name))
        return text

    def _reads_as(self, text: str, read: Callable[[str], object], meaning: object) -> bool:
        if (
            not 0 < len(tidy(text)) <= LONGEST_BARE_NAME
            or not text.isprintable()
            or re.search(r'[#:"]', tidy(text))
            or KEYWORD.match(tidy(text))
        ):
            return False
        try:
            return read(self.words(text)) == meaning
        except MistakeError:
            return False

    def written_choice(self, name: str) -> str:
        """A move's or tactic's name, in quotes if it would be misread without them."""
        return name if self._reads_as(name, self.choices, (name,)) else quoted(name)

    def written_condition(self, meaning: Inequality, plain: str, before: str = "", after: str = "") -> str:
        """The `plain` words if they read back as `meaning`, or else the quoted name with words `before` and `after`."""
        return (
            plain if self._reads_as(plain, self.condition, ((meaning,),)) else before + quoted(meaning.concept) + after
        )

    def _unknown(self, text: str, known: Mapping[str, object], kind: str) -> MistakeError:
        if text in self._twins:
            twins = " or ".join(quoted(name) for name in self._tokens if tidy(name) == text)
            return MistakeError(f"“{text[:100]}” could be {twins}. Write the one that you mean, with its quotes")
        return _nearest(text, known, kind)

    def choices(self, text: str) -> Choices:
        """A leaf, such as "left, else up"."""
        names = []
        for part in re.split(r"[,;]| or | else ", f" {text} ".replace(" or else ", ",")):
            name = part.strip().removeprefix("else ")
            name = name if name in self._choices else name.removeprefix("go ")
            if name and name not in self._choices:
                raise self._unknown(name, self._choices, "move or tactic")
            names += [self._choices[name]] if name else []
        if not names:
            raise MistakeError("it names no move")
        return tuple(dict.fromkeys(names))

    def condition(self, text: str) -> Condition:
        """Tests joined by "and" and "or". "And" binds first."""
        pieces = re.split(r" (and|or) ", text)
        if len(pieces) > 2 * MOST_TESTS:
            raise MistakeError(f"it has more than {MOST_TESTS} conditions. Spread them over several lines")
        parts: list[tuple[Inequality, ...]] = [()]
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

    def _tests(self, text: str) -> tuple[Inequality, ...]:
        if text in self._statements:
            return (self._statements[text],)
        if text.startswith("not "):
            tests = self._plain_tests(text.removeprefix("not "))
            if len(tests) > 1:
                raise MistakeError("“not” cannot stand before an equality. Use < or >")
            return (tests[0].negated(),)
        return self._plain_tests(text)

    def _plain_tests(self, text: str) -> tuple[Inequality, ...]:
        if text in self._statements:
            return (self._statements[text],)
        if comparison := _COMPARISON.fullmatch(text):
            return self._compared(**comparison.groupdict(""))
        if text in self._columns:
            raise MistakeError(f"“{text}” is a number. Compare it, as in “{text} <= 3”")
        raise self._unknown(text, self._columns | self._statements, "concept")

    def _compared(self, name: str, sign: str, number: str, unit: str) -> tuple[Inequality, ...]:
        if name not in self._columns:
            raise self._unknown(name, self._columns, "concept")
        column = self._columns[name]
        if column.kind == "flag":
            raise MistakeError(f"“{name}” is true or false. Write it alone, or after “not”")
        value = _number(number)
        if unit and not tidy(column.unit).startswith(unit):
            raise MistakeError(f"“{unit[:40]}” cannot follow the number. Join conditions with “and” or “or”")
        is_cut = any(cut.threshold == value for cut in column.cuts)
        at_most = Inequality(column.name, value if is_cut else as_read(value), False)
        under = Inequality(column.name, just_below(at_most.threshold), False)
        tests = {"<=": (at_most,), ">": (at_most.negated(),), "<": (under,), ">=": (under.negated(),)}
        return tests.get(sign, (at_most, under.negated()))
