"""One surrogate in full: its tree or equations, its leaves, and its mistakes."""

from functools import partial

import numpy as np
import streamlit as st

from silver_core.concepts import States
from silver_core.figures import exports, performance, tables
from silver_core.figures.trees import PANE, fitting_svg
from silver_core.phrasing import percent
from silver_core.runs import findings
from silver_core.runs.records import CONCEPT_TREE
from silver_core.runs.run import Run
from silver_core.runs.staleness import staleness_warnings
from silver_core.runs.surrogate_labels import surrogate_title
from silver_core.surrogates import Tree
from silver_core.ui import glossary, rule_editor
from silver_core.ui.components import tree_view
from silver_core.ui.run_views.common import leaf_key, pick_surrogate, prepare
from silver_core.ui.state import kept
from silver_core.ui.widgets import chart, download, link, plain, section

EXAMPLES = 3
TREE_HEIGHT = 455


def _examples(run: Run, tree: Tree, leaf: int) -> None:
    if run.replay_attributions is None:
        prepare(run, "replay", "Prepare example frames", "Example frames come from replaying the held-out episodes.")
        return
    drawn = np.array(run.image_archive("replay").names(), int)
    states = States.of(run.held_out, drawn)
    inside = drawn[(tree.leaf_of(tree.read(states)) == leaf) & tree.decides(states)]
    with st.container(horizontal=True):
        for row in np.unique(inside[np.linspace(0, len(inside) - 1, EXAMPLES if len(inside) else 0).astype(int)]):
            if picture := run.image_archive("replay").picture(str(row)):
                st.image(picture, plain(f"Agent: {tree.labels.actions[run.held_out.actions[row]]}"), width=160)


def _tree(run: Run, tree: Tree, depth: int) -> None:
    leaves, key, paths = tables.leaves_table(run, tree).set_index("leaf"), leaf_key(run, tree), tree.paths()
    shares = np.zeros(len(tree.nodes))
    for leaf, share in leaves.share.items():
        shares[paths[leaf]] += share
    if st.session_state.get(key) not in tree.leaves:
        st.session_state[key] = None
    chosen = st.session_state[key]
    drawing = fitting_svg(tree, (PANE[0], TREE_HEIGHT), depth=depth, shares=shares)
    tree_view(drawing, key, [] if chosen is None else paths[chosen], TREE_HEIGHT + 4)
    labels = {
        int(leaf): f"{leaves.action[leaf]}, {leaves.share[leaf]:.1%} of decisions (node {leaf})"
        for leaf in leaves.sort_values("share", ascending=False).index
    }
    hint = "Click a leaf in the tree, or choose one here"
    st.selectbox(
        "Leaf", labels, format_func=labels.__getitem__, key=key, persist_state="session", placeholder=hint, width=400
    )
    if chosen is not None:
        leaf = leaves.loc[chosen]
        with st.container(border=True):
            st.markdown(f"**{plain(leaf.rule)}**")
            agreed = (
                f" The agent does the same in {percent(leaf.agreement)} of them, repeats included."
                if leaf.share
                else ""
            )
            st.write(f"{leaf.share:.1%} of held-out decisions reach this leaf.{agreed}")
            _examples(run, tree, chosen)


def show(run: Run) -> None:
    surrogates = run.surrogates
    with st.container(horizontal=True, vertical_alignment="bottom"):
        surrogate = surrogates[name := pick_surrogate(run)]
        tree = run.trees.get(name)
        depth = tree.depth if tree else 0
        if depth > 1:
            depth = st.slider("Fold below depth", 1, depth, depth, width=200, **kept(run, "depth", name, depth))
        with st.popover("Download", icon=":material/download:"):
            for ending in exports.formats(run, name):
                label = {"py": "Python function", "rules": "Rule file"}.get(ending, ending.upper())
                download(label, f"{run.name}-{name}.{ending}", partial(exports.exported, run, name, ending))
    for warning in staleness_warnings(run):
        st.warning(plain(warning), icon=":material/warning:")
    title = f"The {surrogate_title(name, surrogate, run.card.env)}"
    verdict, onward = st.columns([6, 1], vertical_alignment="center")
    verdict.markdown(plain(findings.performance(title, run.results[name], run.record.agent)))
    if name == CONCEPT_TREE:
        with onward:
            link("agents", "Edit and play", view=rule_editor.VIEW, start=f"run/{run.name}")
    if tree:
        _tree(run, tree, depth)
    else:
        st.code("\n\n".join(surrogate.rules()), None, wrap_lines=True)
    if run.card.reads == "pixels" and surrogate.needs_network:
        st.caption(findings.ENCODER_CAVEAT)
    section("Confusion matrix", glossary.CONFUSION)
    chart(performance.confusion(run, name))
