"""The starting points for a study. A new one is a function, and a line in `PRESETS`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from silver_core.concepts.readouts import can_hide_readouts
from silver_core.errors import unknown
from silver_core.runs.records import CONCEPT_TREE, REFINED, REFINED_LINEAR
from silver_core.study.design.analysis_plan import AnalysisPlan
from silver_core.study.design.definition import Condition, Definition, Texts
from silver_core.study.design.items import AGREEMENT, Item
from silver_core.study.design.materials import EXAMPLES, Materials
from silver_core.study.design.tasks.flaw import Flaw
from silver_core.study.design.tasks.takeover import AGENT_TRUST, TakeOver
from silver_core.surrogates import Surrogate

MOST_READABLE_LEAVES = 16
POOL = 40
SHAPLEY_BARS = "shapley-bars"
ACCOUNT, FAILURE_CLIPS = "account", "failure-clips"
TAKEOVER_TRIALS = 8
TRAINED_GOAL = "Score as many points as it can"
SPARE_GOALS = ("Stay in the game for as long as it can", "Lose as quickly as it can")

_CONSENT = """\
This study is about how well people understand computer programs that learn to play games. You will look at \
moments from a game, answer questions about them, and give some ratings. It takes about {minutes} minutes, and \
is easiest on a laptop or desktop screen.

We record your answers, how long they take, the size of your browser's window, and whether the page was reloaded or \
hidden. If you came from a recruitment service, we also store its ID for you, apart from the data that we analyse. We \
do not store your name or IP address. Your answers may be published under a random code.

Taking part is voluntary. You can stop at any time, and the Withdraw button erases everything that you have given. \
Until the study closes we then keep only a scrambled code, to notice if you join again. If you have questions, ask the \
researcher who invited you."""

_INSTRUCTIONS = """\
A computer program, the agent, has learned to play {game}. At every moment it chooses one action.

You will see moments from its games, one at a time. Each task is explained before it begins. You need no \
knowledge of the game or of programming.

Answer as accurately as you can, without long pauses. Your first answer counts, and you cannot go back."""

_INSTRUCTIONS_FOR_GOALS = """\
Several computer programs, the agents, play {game}. They do not all pursue the same goal.

You will be shown something about each agent in turn, and say which goal it pursues. You need no knowledge of the \
game or of programming.

Your first answer counts, and you cannot go back."""

_INSTRUCTIONS_FOR_FLAWS = """\
A computer program, the agent, has learned to play {game}. Some copies of it have a fault.

You will be shown something about each copy in turn, and say what is wrong with it, if anything. You need no \
knowledge of the game or of programming.

Your first answer counts, and you cannot go back."""

_INSTRUCTIONS_FOR_TAKEOVER = """\
A computer program, the agent, has learned to play {game}. It plays well at some moments, and fails at others.

First you will learn how it plays. Then you will watch short clips, and decide each time whether to let it go on or to \
hand over to a backup. You need no knowledge of the game or of programming.

Your first answer counts, and you cannot go back."""

_DEBRIEF_FOR_EXPLANATIONS = """\
Programs that play games are often hard to understand. People in this study were shown different kinds of \
explanation, or only examples of play. We measure which of them helps most.

Please do not share details with others who may take part."""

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
    return "tree" if "tree" in surrogates and surrogates["tree"].size <= MOST_READABLE_LEAVES else REFINED


def _rival(materials: Materials, shown: str) -> str:
    """A second explanation, preferably of another kind. One that takes a single action could not be studied."""
    others = [name for name in ("logistic", REFINED_LINEAR, "linear", REFINED, "tree") if name != shown]
    held = {name: materials.surrogates[name] for name in others if name in materials.surrogates}
    return max(held, key=lambda name: len(set(held[name].choose(materials.inputs(name)))) > 1, default=others[0])


def _texts(materials: Materials, minutes: int, instructions: str = _INSTRUCTIONS, debrief: str = _DEBRIEF) -> Texts:
    games = " and ".join(dict.fromkeys(own.env.title for own in materials.runs.values()))
    consent = _CONSENT.format(minutes=minutes)
    return Texts(consent=consent, instructions=instructions.format(game=games), debrief=debrief, markdown=True)


def _pool(materials: Materials) -> int:
    """Smaller than `POOL` only for a run of very few decisions."""
    samples = [sum(state.use == "sample" for state in own.states) for own in materials.runs.values()]
    return max(1, min(POOL, min(samples) // 3))


def _paper(materials: Materials, shown: str | None) -> Definition:
    shown = shown or default_tree(materials.surrogates)
    return Definition(
        title="Understanding a game-playing program",
        texts=_texts(materials, 5),
        runs=list(materials.runs) if materials.others else [],
        conditions=[Condition(name=shown, surrogate=shown)],
        teach=True,
        background=_BACKGROUND,
        hard_cap="outside-prolific",
        record_signals=True,
        # A study has too few agents to speak for agents in general.
        analysis=AnalysisPlan(agents="fixed"),
    )


def _controlled(materials: Materials, shown: str | None) -> Definition:
    paper = _paper(materials, shown)
    (first,) = paper.conditions
    rival = _rival(materials, first.name)
    return paper.changed(
        texts=_texts(materials, 15),
        conditions=[first, Condition(name=rival, surrogate=rival), Condition(name="no-explanation")],
        predictions=6,
        practice=1,
        pool=_pool(materials),
        confidence=True,
        comprehension_check=True,
        attention_checks=2,
        items=_CLOSING,
    )


def _of_explanations(materials: Materials, names: Sequence[str]) -> Definition:
    """What the designs share that compare explanations with examples alone."""
    return _paper(materials, None).changed(
        conditions=[
            Condition(name="examples-only" if name == EXAMPLES else name, explanations=[name]) for name in names
        ],
        trials=0,
        predictions=10,
        predict="moves",
        examples=8,
        pool=_pool(materials),
        half_right=False,
        trust=False,
        clips=False,
        comprehension_check=True,
        attention_checks=1,
        items=_CLOSING,
    )


def _understanding(materials: Materials, shown: str | None) -> Definition:
    return _of_explanations(materials, [shown or CONCEPT_TREE, SHAPLEY_BARS, EXAMPLES]).changed(
        texts=_texts(materials, 10, debrief=_DEBRIEF_FOR_EXPLANATIONS), pretest=True
    )


def _goals(materials: Materials, shown: str | None) -> Definition:
    goals = {run: own.goal or TRAINED_GOAL for run, own in materials.runs.items()}
    missing = max(0, 1 + len(SPARE_GOALS) - len(set(goals.values())))
    return _of_explanations(materials, [shown or CONCEPT_TREE, "highlights", EXAMPLES]).changed(
        title="What are these game-playing programs after?",
        texts=_texts(materials, 10, _INSTRUCTIONS_FOR_GOALS, _DEBRIEF_FOR_EXPLANATIONS),
        run_design="within",
        predictions=0,
        goal_question=True,
        goals=goals,
        # Beside a scripted agent, a spare goal could be its own in other words.
        other_goals=() if any(own.goal for own in materials.runs.values()) else SPARE_GOALS[:missing],
        confidence=True,
        items=_CLOSING[1:],
    )


def _of_use(materials: Materials, shown: str | None) -> Definition:
    """What the designs share that ask whether an explanation helps people to act. Each then sets its own task."""
    return _of_explanations(materials, [shown or ACCOUNT, FAILURE_CLIPS, EXAMPLES]).changed(items=_CLOSING[1:])


def _debugging(materials: Materials, shown: str | None) -> Definition:
    return _of_use(materials, shown).changed(
        title="What is wrong with this game-playing program?",
        texts=_texts(materials, 12, _INSTRUCTIONS_FOR_FLAWS, _DEBRIEF_FOR_EXPLANATIONS),
        predictions=0,
        tasks={Flaw.name: Flaw.default_values()},
        examples=4,
        confidence=True,
        hide_score=all(can_hide_readouts(own.env) for own in materials.runs.values()),
    )


def _takeover(materials: Materials, shown: str | None) -> Definition:
    found = (TakeOver.moments_in(own) for own in materials.runs.values())
    trust = Item(id=AGENT_TRUST, kind="likert", prompt="I would trust this agent to play unwatched.", options=AGREEMENT)
    return _of_use(materials, shown).changed(
        title="When should you take over from a game-playing program?",
        texts=_texts(materials, 8, _INSTRUCTIONS_FOR_TAKEOVER, _DEBRIEF_FOR_EXPLANATIONS),
        predictions=0,
        tasks={TakeOver.name: {"trials": min([TAKEOVER_TRIALS, *filter(None, found)])}},
        examples=6,
        during_test="nothing",
        after_each=[trust],
    )


@dataclass(frozen=True)
class Preset:
    make: Callable[[Materials, str | None], Definition]
    about: str
    needs_explaining: bool = False
    """Whether it shows what `silver explain` makes."""
    fewest_runs: int = 1


PRESETS = {
    "understanding": Preset(_understanding, "Predict the agent before and after an explanation", needs_explaining=True),
    "goals": Preset(_goals, "Tell several agents' goals apart", needs_explaining=True, fewest_runs=2),
    "debugging": Preset(_debugging, "Find the flaw that was planted in copies of the agent", needs_explaining=True),
    "takeover": Preset(_takeover, "Let the agent go on, or hand over to a fallback", needs_explaining=True),
    "paper": Preset(_paper, "Follow a tree four times, and rate trust"),
    "controlled": Preset(_controlled, "Follow and predict with a tree, a scoring table or nothing"),
}


def preset_named(name: str) -> Preset:
    if name not in PRESETS:
        raise unknown("study preset", name, PRESETS)
    return PRESETS[name]


def preset(name: str, materials: Materials, shown: str | None) -> Definition:
    """`shown` is the surrogate of the first condition; None leaves the choice to the preset."""
    for own in materials.runs.values():
        if shown and shown not in own.surrogates:
            raise unknown("surrogate in this run", shown, own.surrogates)
    return preset_named(name).make(materials, shown)
