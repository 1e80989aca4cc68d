"""Rule files: what they mean, against Python's own `if`; how they may be typed; and how mistakes are named."""

import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from silver_core import SilverError
from silver_core.agents import environments
from silver_core.agents.agent import Agent
from silver_core.agents.play import episode_seeds, play
from silver_core.concepts import Column, States, concepts_for
from silver_core.files.workspace import PRETRAINED
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol
from silver_core.surrogates.concept_tree import ConceptTree, Split
from silver_core.surrogates.rules import parse_rules, read_rules, rule_text
from tests.test_docs import blocks

TOY = EnvSpec(id="Toy-v0", observation_names=("a", "b", "salt and pepper"), action_names=("X", "Y", "Z"))
GRID = np.array(list(np.ndindex(5, 5, 5)), np.float32) - 2
MAZE = environments.resolve("MsPacman")
EXAMPLES = Path(__file__).parents[1] / "examples" / "rules"
SCRIPTED = ("dots", "hunter", "survivor", "reckless")

CLEAN = """\
game: MsPacman
if she is heading up and row <= 5:
    left, else toward the nearest dot
else if not a ghost is blue or dots eaten > 40: down, else right
else: up, else straight on
"""

tests = st.tuples(
    st.sampled_from(["", "not "]),
    st.sampled_from(TOY.observation_names),
    st.sampled_from([" < ", " <= ", " > ", " >= "]),
    st.sampled_from(["-1", "0", "0.5", "1"]),
).map("".join)
conditions = st.lists(st.lists(tests, min_size=1, max_size=2).map(" and ".join), min_size=1, max_size=2).map(
    " or ".join
)
leaves = st.sampled_from(["x\n", "y\n", "z\n"])


@st.composite
def chains(draw, bodies):
    """An if with its elifs, which may fall through to what follows."""
    heads = [f"if {draw(conditions)}", *(f"elif {condition}" for condition in draw(st.lists(conditions, max_size=1)))]
    text = "".join(f"{head}:\n{textwrap.indent(draw(bodies), '  ')}" for head in heads)
    return text + (f"else:\n  if {draw(conditions)}: y\n" if draw(st.booleans()) else "")


def by_python(text):
    for word, action in (("x", 0), ("y", 1), ("z", 2)):
        text = text.replace(f"{word}\n", f"return {action}\n")
    exec("def act(a, b, c):\n" + textwrap.indent(text.replace("salt and pepper", "c"), " "), module := {})
    return [module["act"](*row) for row in GRID.tolist()]


@given(st.lists(chains(leaves | chains(leaves)), max_size=2), leaves)
def test_rules_mean_what_python_would_and_survive_being_written_again(first, last):
    text = "".join(first) + last
    tree = parse_rules(text, TOY)
    assert tree.predict(GRID).tolist() == by_python(text)
    assert parse_rules(rule_text(tree), TOY) == tree
    exec(tree.to_python(), exported := {})
    assert [exported["act"](row) for row in GRID.tolist()] == by_python(text)


AWKWARD = [
    "a",
    "A",
    "lane",
    "#2",
    "#",
    " ",
    " ",
    "or",
    "and",
    "not",
    "else",
    "if",
    "go",
    "take",
    "game",
    ":",
    ",",
    "<=",
    "1",
    '"',
    "\\",
    "\n",
    "\t",
    "−",
    "-",
]
names = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4).map("".join) | st.text(min_size=1, max_size=6)


@settings(max_examples=100)
@given(
    st.lists(names, min_size=4, max_size=4, unique=True), st.lists(names, min_size=3, max_size=3, unique=True), names
)
def test_any_name_survives_a_rule_file(observed, actions, opposite):
    env = EnvSpec(id="Toy-v0", observation_names=observed, action_names=actions)
    concepts = concepts_for(env)
    first, second, third = (move.name for move in concepts.moves)
    concepts.columns = (
        *concepts.columns[:2],
        Column(observed[2], kind="flag", opposite=opposite),
        Column(observed[3], kind="flag"),
    )
    pair = Split(observed[1], -0.5, (second,), (third, first))
    root = Split(observed[0], 1, Split(observed[2], 0, (first,), pair), Split(observed[3], 0, (third, second), pair))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("silver_core.concepts.sources.Observations", lambda env: concepts)
        for part in (root, (second, first)):
            tree = ConceptTree.of(part, concepts, env)
            assert parse_rules(rule_text(tree), env) == tree


def test_a_name_with_a_hash_needs_no_quotes_and_names_that_differ_in_case_do():
    env = EnvSpec(id="Toy-v0", observation_names=("v", "V", "car #1"), action_names=("lane", "lane #2"))
    tree = parse_rules('if Car  #1 > 0 or "V" > 0: lane #2  # overtake\nelse: lane #2nd thoughts', env)
    assert tree.predict(np.eye(3)).tolist() == [0, 1, 1]
    with pytest.raises(SilverError, match='line 1: “v” could be "v" or "V"'):
        parse_rules("if v > 0: lane\nelse: lane #2", env)


def test_limits_are_worded_as_they_were_written():
    tree = parse_rules("if a < 0: x\nelse if a = 1.2345: y\nelse: z", TOY)
    assert tree.rules() == [
        "If a is less than 0: take X.",
        "If a is at least 0 but less than 1.2345: take Z.",
        "If a is at least 1.2345 but at most 1.2345: take Y.",
        "If a is more than 1.2345: take Z.",
    ]


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.upper(),
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-16"),
        CLEAN.replace("    ", "\t").replace("<=", "≤").replace("else if", "elif").encode("utf-8-sig"),
        CLEAN.replace(" <= ", "<=").replace(":", " :  ").replace(", else", " or").replace("left", "go left"),
        CLEAN.replace("row <= 5", "she is above the pen").replace("not a ghost is", "no ghost is"),
        CLEAN.replace("> 40", "> 40 dots").replace("\n", "  # a note: if only\n").replace("else: up", "otherwise: up"),
        textwrap.indent(CLEAN.replace("else: ", "").replace("else if", "if"), "\N{NO-BREAK SPACE} ").rstrip(),
    ],
)
def test_rules_as_people_type_and_save_them(typed, tmp_path):
    (path := tmp_path / "my.rules").write_bytes(typed if isinstance(typed, bytes) else typed.encode())
    assert parse_rules(read_rules(path), MAZE) == parse_rules(CLEAN, MAZE)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("dots eaten", "dot eatn", "line 4: there is no concept called “dot eatn”. The nearest is “dots eaten”"),
        ("is heading", "heads", "line 2: .* The nearest is “she is heading up”"),
        ("nearest dot", "next dot", "line 3: .* The nearest is “toward the nearest dot”"),
        ("<= 5", "<= 5,5", "line 2: “5,5” is not a number"),
        ("<= 5", "<= nan", "line 2: “nan” is not a number"),
        ("<= 5", "<= 5 but column > 2", "line 2: .* cannot follow the number"),
        (" <= 5", "", "line 2: “row” is a number"),
        ("is blue", "is blue > 0", "line 4: .* is true or false"),
        ("5:", "5", "line 2: .* colon"),
        ("if she", "when she", "line 2: .* must start with “if”"),
        ("else: up, else straight on\n", "", "line 4: nothing says what to do"),
        ("    left, else toward the nearest dot\n", "", "line 2: it leads to no move"),
        ("    left", "left", "line 4: this “else” follows no “if”"),
        ("else if", "  else if", "line 4: its indentation matches no line"),
        ("else: up", "    up", "line 5: it is indented, but line 4 already gives the move"),
        ("straight on\n", "straight on\nleft", "line 6: it can never be reached"),
        ("MsPacman", "Pong", "line 1: these rules are for “pong”"),
        ("game: MsPacman", "format: 2", "line 1: .* Upgrade"),
        ("left,", "__import__('os').system('true'),", "line 3: there is no move or tactic"),
        (CLEAN, "# nothing", "holds no rules"),
    ],
)
def test_a_mistake_is_named_by_its_line(old, new, message):
    with pytest.raises(SilverError, match=f"^my.rules.*{message}"):
        parse_rules(CLEAN.replace(old, new), MAZE, "my.rules")


@pytest.mark.parametrize(
    "text, message",
    [
        ("x\n" * 70_000, "larger than the limit"),
        ("if " + "a > 1 and " * 200 + "b > 1: x", "longer than"),
        ("".join(f"{' ' * depth}if a > {depth}:\n" for depth in range(200)), "under more than 64"),
        ("".join(f"if a <= {limit}: x\n" for limit in range(3_000)) + "y", "too large a tree"),
        (
            "".join(f"if a > {n} and b < {n} and salt and pepper > {n % 7}: x\n" for n in range(2_000)) + "y",
            "too large",
        ),
    ],
    ids=["bytes", "line", "nesting", "chain", "copies"],
)
def test_rules_past_a_limit_are_refused(text, message):
    with pytest.raises(SilverError, match=message):
        parse_rules(text, TOY)


@given(st.text("ifelsandort abxyz<>=:,#-.01\n\t", max_size=60))
def test_any_text_is_read_or_refused_clearly(text):
    try:
        assert parse_rules(text, TOY).predict(GRID).max() <= 2
    except SilverError as error:
        assert str(error).startswith("The rule file")


def test_a_leaf_takes_its_first_possible_move(pacman):
    states = States.of(pacman.held_out)
    tree = parse_rules("down, else left", MAZE)
    can = dict(zip(tree.labels.features, tree.read(states).T > 0, strict=True))
    ways = ("down", "left", "up", "right")
    expected = np.select([can[f"she can go {way}"] for way in ways], [way.upper() for way in ways], "")
    assert (np.array(MAZE.action_names)[tree.act(states)] == expected).all() and len(set(expected)) == 4


def test_each_scripted_agent_is_its_example_file_and_pursues_its_goal():
    """What each eats in a step shows in one game. Lengths vary more, so they come from the cards' twenty."""
    games, lengths = {}, {}
    for name in SCRIPTED:
        agent = Agent.load(PRETRAINED / f"mspacman-{name}")
        written = parse_rules(read_rules(EXAMPLES / f"mspacman-{name}.rules"), MAZE)
        assert agent.policy.rulebook.tree.rules() == written.rules()
        assert agent.card.origin == "scripted" and agent.card.goal
        games[name] = play(agent, episode_seeds(0, "evaluate", 1), PlayProtocol())
        lengths[name] = agent.card.score.states / agent.card.score.episodes

    def eats_most(*rewards):
        return max(games, key=lambda name: np.isin(games[name].rewards, rewards).mean())

    assert eats_most(10) == "dots" and eats_most(200, 400, 800, 1600) == "hunter"
    assert max(lengths, key=lengths.get) == "survivor" and min(lengths, key=lengths.get) == "reckless"
    assert len(games["survivor"]) > 2 * len(games["reckless"])


def test_the_manuals_rules_and_every_example_are_read():
    texts = [*blocks("docs/concepts.md", "rules"), *map(read_rules, EXAMPLES.glob("*.rules"))]
    assert len(texts) == 6 and all(parse_rules(text, MAZE).rules() for text in texts)
