"""Edit and play: rules are checked and drawn as they are typed, and become an agent by a job."""

from contextlib import suppress
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from silver_core.account.decisions import TreeJudge
from silver_core.concepts import concepts_for, has_concepts
from silver_core.errors import SilverError
from silver_core.figures.trees import fitting_svg
from silver_core.files.frozen import digest
from silver_core.files.workspace import Workspace
from silver_core.runs.listing import readable_runs
from silver_core.runs.records import CONCEPT_TREE
from silver_core.runs.run import Run
from silver_core.runs.surrogate_labels import surrogate_labels
from silver_core.schema.cards import AgentCard, EnvSpec, readable_cards
from silver_core.surrogates import ConceptTree
from silver_core.surrogates.rules import parse_rules, rule_text, rulebook_of, vocabulary
from silver_core.ui.agent_views.making import RULES, make_button
from silver_core.ui.components import tree_view
from silver_core.ui.form_errors import about
from silver_core.ui.job_panel import launch
from silver_core.ui.state import identity, kept, key_for
from silver_core.ui.widgets import cached_run, download_typed, free_name, name_box, pick, plain, reporting

VIEW = "Write rules"
MOST_LEAVES_DRAWN = 128

_NAME = "New agent's name"
_STYLE = "<style>.st-key-rules textarea { font-family: monospace; font-size: 13px; white-space: pre; }</style>"
_HOW = """\
Write one question a line, as `if CONDITION:`, `else if CONDITION:` or `else:`. Put the move after the colon, or indent
more lines below it. A condition is a statement from this table, or a number with `<=`, `<`, `>`, `>=` or `=`. Join
conditions with `and`, `or` and `not`. Of a list such as `left, else up`, the first move that is possible is taken.
The move `ask the agent` leaves the choice to the agent that you started from, so a few rules can repair it.
"""


@dataclass(frozen=True)
class _Start:
    """What the rules begin as, and the run whose agent they can be compared with."""

    env: EnvSpec
    text: str
    run: Run | None = None


def _starts(workspace: Workspace) -> dict[str, str]:
    """Labels by source: runs with a concept tree, then scripted agents, then the other agents that have concepts."""
    labels = {}
    for run in readable_runs(workspace)[0]:
        with suppress(SilverError):
            if run.concept_fit and (tree := surrogate_labels(run).get(CONCEPT_TREE)):
                labels[f"run/{run.name}"] = f"{run.name}: {tree}"
    for card in sorted(readable_cards(workspace)[0], key=lambda card: card.origin != "scripted"):
        if has_concepts(card.env):
            what = "Its own rules" if card.origin == "scripted" else f"A blank start in {card.env.title}"
            labels[f"agent/{card.name}"] = f"Agent {card.name}: {what}"
    return labels


def _start(workspace: Workspace, name: str) -> _Start:
    kind, _, subject = name.partition("/")
    if kind == "run":
        run = cached_run(workspace.find("run", subject))
        return _Start(run.card.env, rule_text(ConceptTree.among(run.surrogates)[CONCEPT_TREE]), run)
    card = AgentCard.named(workspace, subject)
    if card.origin == "scripted":
        return _Start(card.env, rulebook_of(workspace, subject).text)
    concepts = concepts_for(card.env)
    first = concepts.columns[0]
    question = first.name if first.kind == "flag" else f"{first.name} > 0"
    example = f"if {question}: {concepts.moves[0].name}\nelse: {concepts.moves[-1].name}\n"
    return _Start(card.env, f"# An example to replace. It has nothing to do with how {subject} plays.\n{example}")


def _verdict(tree: ConceptTree, start: _Start) -> str:
    verdict = f"These rules make a tree of {tree.size} {'leaf' if tree.size == 1 else 'leaves'}."
    if tree.asks_the_agent:
        return f"{verdict} They lie over the agent, which plays wherever they ask it."
    if start.run is None:
        return verdict
    units = f"{concepts_for(start.env).decision}s"
    judge = TreeJudge(start.run, concepts_for(start.env))
    fitted = ConceptTree.among(start.run.surrogates)[CONCEPT_TREE]
    now, before = (judge.fidelity(judge.decisions.moves_of(model)) for model in (tree, fitted))
    agrees = f"It agrees with {start.run.card.name} at {now.words(units)}"
    return f"{verdict} {agrees}. The fitted tree does at {before.words(units)}."


def show(workspace: Workspace) -> None:
    st.html(_STYLE)
    source = pick("start", _starts(workspace), width=680)
    start = _start(workspace, source)
    subject = identity(start.run) if start.run else source
    box = kept(subject, "rules", digest(start.text))
    with st.container(key="rules"):
        text = st.text_area("Rules", start.text, 240, label_visibility="collapsed", **box)
    tools, outcome = st.container(horizontal=True), st.container()
    tree = None
    with outcome, reporting():
        tree = parse_rules(text, start.env, over_an_agent=True)
        st.success(plain(_verdict(tree, start)))

    def make() -> None:
        if tree is None:
            raise SilverError("Correct the rules first.")
        with about(_NAME):
            workspace.vacant("agent", name)
        words = ["import", "written.rules", f"--env={source}", f"--name={name}"]
        launch(f"Play {name}", RULES, name, words, {"written.rules": text.encode()})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=220):
            name = name_box(_NAME, "rules", free_name("my-rules", workspace.names("agent")))
        make_button("Make an agent", RULES, make, "It plays 20 episodes, for the score on its card.")
    with tools:
        st.button("Check", key=key_for(subject, "check"))
        download_typed("Download the rules", f"{name}.rules", lambda: text)
        with st.popover("What rules can say"):
            st.markdown(_HOW)
            st.dataframe(pd.DataFrame(vocabulary(concepts_for(start.env))), hide_index=True, width=760)
    if tree is None:
        st.code(text, None, line_numbers=True)
    elif tree.size <= MOST_LEAVES_DRAWN:
        tree_view(fitting_svg(tree, start=True), key_for(subject, "rules-tree"), height=min(540, 90 + 34 * tree.size))
