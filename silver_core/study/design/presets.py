"""The two starting points for a study: the paper's protocol, and a controlled design."""

from collections.abc import Mapping

from silver_core.errors import unknown
from silver_core.runs.records import REFINED
from silver_core.study.design.definition import Condition, Definition, Texts
from silver_core.study.design.items import AGREEMENT, Item
from silver_core.study.design.materials import Materials
from silver_core.surrogates import Surrogate

PRESETS = ("paper", "controlled")
MOST_READABLE_LEAVES = 16

_CONSENT = """\
This study is about how well people understand computer programs that learn to play games. You will look at \
moments from a game, answer questions about them, and give some ratings. It takes about {minutes} minutes, and \
needs a laptop or desktop screen.

We record your answers, how long they take, and whether the page was reloaded or hidden. If you came from a \
recruitment service, we also store its ID for you, apart from the data that we analyse. We do not store your name \
or IP address. Your answers may be published under a random code.

Taking part is voluntary. You can stop at any time, and the Withdraw button erases everything that you have \
given. If you have questions, ask the researcher who invited you."""

_INSTRUCTIONS = """\
A computer program, the agent, has learned to play {game}. At every moment it chooses one action.

You will see moments from its games, one at a time. Each task is explained before it begins. You need no \
knowledge of the game or of programming.

Answer as accurately as you can, without long pauses. Your first answer counts, and you cannot go back."""

_DEBRIEF = """\
The agent is a neural network, whose decisions are hard to follow. We built small models that imitate it. They are \
easier to read, but do not always act as it does.

This study measures how well people can follow such models, and whether their trust matches how faithful the \
models really are. Please do not share details with others who may take part."""

_BACKGROUND = (
    Item(
        id="education",
        kind="choice",
        prompt="What is the highest level of education that you have completed?",
        options=("School", "Bachelor's degree", "Master's degree", "Doctorate", "Other", "Prefer not to say"),
    ),
    Item(
        id="rl_experience",
        kind="choice",
        prompt="How much experience do you have with reinforcement learning?",
        options=("None at all", "I have read about it", "I have taken a course", "I work with it", "Prefer not to say"),
    ),
)
_CLOSING = (
    Item(
        id="understanding", kind="likert", prompt="I understand how the agent chooses its actions.", options=AGREEMENT
    ),
    Item(id="comments", kind="text", prompt="Is there anything that you would like to tell us?", required=False),
)


def default_tree(surrogates: Mapping[str, Surrogate]) -> str:
    return "tree" if surrogates["tree"].size <= MOST_READABLE_LEAVES else REFINED


def _rival(materials: Materials, shown: str) -> str:
    """A second explanation, preferably of another kind. One that takes a single action could not be studied."""
    others = [name for name in ("logistic", "linear", REFINED, "tree") if name != shown]
    return max(others, key=lambda name: len(set(materials.surrogates[name].predict(materials.inputs(name)))) > 1)


def preset(name: str, materials: Materials, shown: str | None) -> Definition:
    if name not in PRESETS:
        raise unknown("study preset", name, PRESETS)
    shown = shown or default_tree(materials.surrogates)
    texts = Texts(
        consent=_CONSENT.format(minutes=5 if name == "paper" else 15),
        instructions=_INSTRUCTIONS.format(game=materials.env.title),
        debrief=_DEBRIEF,
        markdown=True,
    )
    if shown not in materials.surrogates:
        raise unknown("surrogate in this run", shown, materials.surrogates)
    first = Condition(name=shown, surrogate=shown)
    paper = Definition(
        title="Understanding a game-playing program",
        texts=texts,
        conditions=[first],
        background=_BACKGROUND,
        hard_cap="outside-prolific",
    )
    if name == "paper":
        return paper
    rival = _rival(materials, shown)
    return paper.changed(
        conditions=[first, Condition(name=rival, surrogate=rival), Condition(name="no-explanation")],
        predictions=6,
        practice=1,
        confidence=True,
        comprehension_check=True,
        attention_checks=2,
        items=_CLOSING,
    )
