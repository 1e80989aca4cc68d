"""What several of the Run page's views share."""

from collections.abc import Container

import streamlit as st

from silver_core.account.account import Account, account_of
from silver_core.figures.trees import PANE
from silver_core.files.frozen import digest
from silver_core.runs.run import Run
from silver_core.runs.surrogate_labels import ABOUT_LABELS, surrogate_labels
from silver_core.surrogates import Tree
from silver_core.ui.choices import choose
from silver_core.ui.job_panel import on_demand
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import section


def pick_surrogate(run: Run, among: Container[str] | None = None, labelled: bool = True) -> str:
    """Draw the choice of a surrogate, which the run's views share.

    Args:
        run: It must have one.
        among: The names that may be chosen; by default, all.
        labelled: Whether there is room for the box's own label and its help.
    """
    labels = {name: label for name, label in surrogate_labels(run).items() if among is None or name in among}
    look = {"width": 610, "help": ABOUT_LABELS, "label_visibility": "visible" if labelled else "collapsed"}
    return choose("Surrogate", labels, key_for(run, "surrogate"), None, **look)


def leaf_key(run: Run, tree: Tree) -> str:
    """Where the session keeps a tree's chosen leaf. A tree that is fitted again has other leaves, and another key."""
    return key_for(run, "leaf", digest(tree.nodes))


def pick_feature(run: Run) -> int:
    return choose("Feature", dict(enumerate(run.feature_names)), key_for(run, "feature"), width=280)


def in_concepts(run: Run) -> Account | None:
    """The run's account, unless it has none or the researcher asks for the agent's own features."""
    if (account := account_of(run)) is None:
        return None
    terms = ["In concepts", "In the agent's features"]
    chosen = st.radio("Terms", terms, horizontal=True, label_visibility="collapsed", **kept(run, "terms"))
    return account if chosen == terms[0] else None


def tree_room(tree: Tree) -> tuple[int, int]:
    """A page's width, and a height that grows with the leaves, so that the letters stay readable."""
    return PANE[0], min(max(240, 45 + 30 * tree.size), 1000)


def prepare(run: Run, command: str, label: str, explanation: str, *options: object) -> None:
    on_demand(label, explanation, key_for(run, command), [command, run.name, *options])


def side_by_side(*panels: tuple[str, str]) -> list:
    """Columns under their titles and help texts."""
    columns = st.columns(len(panels), gap="large")
    for column, (title, help_text) in zip(columns, panels, strict=True):
        with column:
            section(title, help_text)
    return list(columns)
