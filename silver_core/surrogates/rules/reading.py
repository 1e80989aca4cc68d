"""From a rule file's lines to the tree that they describe. The first move that a state reaches is taken."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from silver_core.concepts import concepts_for
from silver_core.errors import SilverError
from silver_core.files.archives import MEGABYTE, open_zip, read_limited
from silver_core.files.documents import Document
from silver_core.files.text import decode
from silver_core.files.workspace import Workspace
from silver_core.schema.cards import EnvSpec
from silver_core.surrogates.concept_tree import ASK_THE_AGENT, Choices, ConceptTree, Split
from silver_core.surrogates.rules.phrases import COMMENT, KEYWORD, Condition, Inequality, MistakeError, Phrases

FORMAT = 1
RULEBOOK = "rules.json"
REPAIR = "repair.zip"
"""The file of an agent with rules laid over it. It holds their rulebook, and the agent beneath."""
MOST_REPAIR_BYTES = 2_000 * MEGABYTE
MOST_RULE_BYTES = 128 * 1024
LONGEST_LINE = 1_000
MOST_LEAVES = 1_024
MOST_QUESTIONS = 64
"""The most questions on the way to one move. It also limits how deep lines may nest."""
MOST_WORK = 100_000
"""The most tests to visit while building the tree. Each “and” or “or” copies a subtree, so the work can explode."""

_HEADING = re.compile(r"(game|format|goal) ?: ?(.*)")


class Rulebook(Document):
    """A scripted agent's file. It plays from the parsed tree, so rewording a concept cannot break it."""

    text: str
    tree: Annotated[ConceptTree, AfterValidator(ConceptTree.with_stand_ins)]


@dataclass
class _Line:
    """A question with the lines under it, an else with the lines under it, or a leaf."""

    number: int
    indent: float
    keyword: str = ""
    condition: Condition = ((),)
    choices: Choices = ()
    body: list["_Line"] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class _Question:
    """A node that several questions may share. `unfolded` copies shared nodes to make a tree."""

    test: Inequality
    yes: "_Outcome"
    no: "_Outcome"


_Outcome = _Question | Choices | int
"""An integer is the number of a line whose question lacks an else, so that no move is reached."""


class _Reader:
    def __init__(self, env: EnvSpec, title: str) -> None:
        self.env = env
        self.title = title
        concepts = concepts_for(env)
        self.phrases = Phrases(concepts.columns, concepts.moves, concepts.tactics)
        self.leaves = 0
        self.work = 0

    def mistake(self, line: int, problem: object) -> SilverError:
        return SilverError(f"{self.title}, line {line}: {self.phrases.readable(str(problem))}.")

    def _check_heading(self, name: str, value: str) -> None:
        if name == "format" and value != str(FORMAT):
            raise MistakeError(f"this release reads format {FORMAT} of rule files. Upgrade SILVER Lab to read this one")
        if name == "game" and value not in (
            self.phrases.words(" ".join(text.split())) for text in (self.env.title, self.env.id)
        ):
            raise MistakeError(f"these rules are for “{value[:60]}”, and the environment is {self.env.title}")

    def _line(self, number: int, indent: int, text: str) -> _Line:
        found = KEYWORD.match(text)
        if not found:
            if text.endswith(":"):
                raise MistakeError("a line that ends in a colon must start with “if”, “else if” or “else”")
            return _Line(number, indent, choices=self.phrases.choices(text))
        keyword = {"elif": "else if", "otherwise": "else"}.get(found[1], found[1])
        question, colon, answer = (part.strip() for part in text[found.end() :].rpartition(":"))
        if not colon or bool(question) == (keyword == "else"):
            raise MistakeError("write a question as “if CONDITION:”, and what is left as “else:”, each with its colon")
        line = _Line(number, indent, keyword, self.phrases.condition(question) if question else ((),))
        if answer:
            line.body.append(_Line(number, math.inf, choices=self.phrases.choices(answer)))
        return line

    def outline(self, text: str) -> list[_Line]:
        """The lines, each holding those that are indented under it."""
        top = _Line(0, -1, "if")
        above = [top]
        for number, typed in enumerate(text.split("\n"), 1):
            words, spaced = self.phrases.words(typed), typed.expandtabs(4)
            try:
                if len(words) > LONGEST_LINE:
                    raise MistakeError(f"it is longer than {LONGEST_LINE:,} characters")
                if heading := _HEADING.fullmatch(words):
                    self._check_heading(*heading.groups())
                elif words:
                    line = self._line(number, len(spaced) - len(spaced.lstrip()), words)
                    above = [*(earlier for earlier in above if earlier.indent < line.indent), line]
                    _place(line, above[-2], len(above))
            except MistakeError as mistake:
                raise self.mistake(number, mistake) from None
        if not top.body:
            raise SilverError(f"{self.title} holds no rules. Give it at least one line that names a move.")
        return top.body

    def outcome(self, lines: list[_Line], afterwards: _Outcome | None) -> _Outcome:
        """Built from the last line up. `afterwards` is where a state goes that none of these lines settles."""
        following: _Outcome = lines[-1].number if afterwards is None else afterwards
        after_chain = afterwards
        for line in reversed(lines):
            if line.keyword and not line.body:
                raise self.mistake(line.number, "it leads to no move. Put one after the colon, or indented below")
            taken = self.outcome(line.body, after_chain) if line.keyword else line.choices
            following = _asked(line.condition, taken, following)
            if line.keyword in ("", "if"):
                after_chain = following
        return following

    def unfolded(self, outcome: _Outcome, known: Mapping[str, tuple[float, float]], depth: int = 0) -> Split | Choices:
        """As a tree, without the questions whose answer is known from those above."""
        while isinstance(outcome, _Question):
            self.work += 1
            if self.work > MOST_WORK or self.leaves >= MOST_LEAVES or depth > MOST_QUESTIONS:
                raise SilverError(
                    f"{self.title} makes too large a tree: the limits are {MOST_LEAVES:,} leaves, and {MOST_QUESTIONS} "
                    "questions on the way to one. Use fewer rules, or nest them in place of “and” and “or”."
                )
            concept, threshold = outcome.test.concept, outcome.test.threshold
            low, high = (outcome.no, outcome.yes) if outcome.test.above else (outcome.yes, outcome.no)
            above, at_most = known.get(concept, (-math.inf, math.inf))
            if above < threshold < at_most:
                below = self.unfolded(low, {**known, concept: (above, threshold)}, depth + 1)
                beyond = self.unfolded(high, {**known, concept: (threshold, at_most)}, depth + 1)
                return Split(concept, threshold, below, beyond)
            outcome = high if threshold <= above else low
        if isinstance(outcome, int):
            raise self.mistake(outcome, "nothing says what to do when this is false. Add an “else:” with a move")
        self.leaves += 1
        return outcome


def _place(line: _Line, parent: _Line, depth: int) -> None:
    """Put a line under the one that it is indented from, if it can stand there."""
    earlier = parent.body[-1] if parent.body else None
    if depth > MOST_QUESTIONS + 2:
        raise MistakeError(f"it lies under more than {MOST_QUESTIONS} questions")
    if not parent.keyword or (earlier and earlier.number == parent.number):
        raise MistakeError(f"it is indented, but line {parent.number} already gives the move")
    if earlier and earlier.indent != line.indent:
        raise MistakeError(f"its indentation matches no line above it. Line it up with line {earlier.number}")
    if line.keyword.startswith("else") and (not earlier or not earlier.keyword.endswith("if")):
        raise MistakeError("this “else” follows no “if” of the same indentation")
    if earlier and _always_decides(parent.body) and not line.keyword.startswith("else"):
        raise MistakeError(f"it can never be reached, since the lines up to line {earlier.number} always give a move")
    parent.body.append(line)


def _always_decides(lines: list[_Line]) -> bool:
    if not lines or lines[-1].keyword != "else":
        return bool(lines) and not lines[-1].keyword
    for line in reversed(lines):
        if not _always_decides(line.body):
            return False
        if line.keyword == "if":
            break
    return True


def _asked(condition: Condition, yes: _Outcome, no: _Outcome) -> _Outcome:
    for tests in reversed(condition):
        passed = yes
        for test in reversed(tests):
            passed = _Question(test, passed, no)
        no = passed
    return no


def parse_rules(text: str, env: EnvSpec, title: str = "The rule file", over_an_agent: bool = False) -> ConceptTree:
    """The tree that a rule file describes.

    Args:
        text: The rules.
        env: Their environment.
        title: What an error calls them, beside the number of the line.
        over_an_agent: Whether there is an agent that a leaf may ask.
    """
    if len(text) > MOST_RULE_BYTES:
        raise SilverError(f"{title} is larger than the limit of {MOST_RULE_BYTES // 1024} kB for rules.")
    reader = _Reader(env, title)
    root = reader.unfolded(reader.outcome(reader.outline(text), None), {})
    tree = ConceptTree.of(root, concepts_for(env), env)
    if tree.asks_the_agent and not over_an_agent:
        raise SilverError(
            f"{title} says “{ASK_THE_AGENT}”, and here there is none to ask. Lay it over one with "
            "`silver import FILE --env agent/NAME --name NEW-NAME`."
        )
    return tree


def rulebook_of(workspace: Workspace, agent: str) -> Rulebook:
    path = workspace.find("agent", agent) / RULEBOOK
    if (repair := path.with_name(REPAIR)).exists():
        with open_zip(repair, str(repair), MOST_REPAIR_BYTES) as archive:
            return Rulebook.from_stored(archive.read(RULEBOOK), repair)
    if not path.exists():
        raise SilverError(f"{agent} is not scripted. For rules like it, export the concept-tree of one of its runs.")
    return Rulebook.load(path)


def stated_goal(text: str) -> str:
    """The words of the rules' `goal:` line, if they have one."""
    found = re.search(r"^[ \t]*goal[ \t]*:(.*)", text, re.IGNORECASE | re.MULTILINE)
    return " ".join(COMMENT.sub("", found[1]).split()) if found else ""


def read_rules(path: Path) -> str:
    return decode(read_limited(path, MOST_RULE_BYTES), path.name)
