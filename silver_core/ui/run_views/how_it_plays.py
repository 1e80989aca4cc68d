"""The headline, the findings and the account in full, or the way to get them."""

import streamlit as st

from silver_core.account.account import Account
from silver_core.concepts import has_concepts
from silver_core.figures.trees import fitting_chart
from silver_core.findings.headline import findings_of
from silver_core.findings.parts import Part
from silver_core.report.blocks import blocks_style
from silver_core.report.opening import findings_html, opening_html
from silver_core.runs.run import Run
from silver_core.ui import rule_editor
from silver_core.ui.components import tree_view
from silver_core.ui.part_jobs import only
from silver_core.ui.run_views import fidelity, objects, parts
from silver_core.ui.run_views.common import tree_room
from silver_core.ui.state import kept, key_for
from silver_core.ui.steady_html import steady_html
from silver_core.ui.widgets import link, section


def _source_of_concepts(run: Run) -> list[str]:
    """A choice for a game that has concepts beside those of its screen, as the words that it adds to the command."""
    card = run.stored_card
    if card.reads != "pixels" or card.has_rules_over_it or card.env.objects or not has_concepts(card.env):
        return []
    in_use = run.card.env.objects is not None
    wanted = st.checkbox("Find the concepts on the screen", in_use, **kept(run, "objects", str(in_use)))
    return ["--objects" if wanted else "--no-objects"]


def _choices(run: Run, leaves: int) -> list[object]:
    """Draw the choices for an account, and return them as the command's options."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        leaves = st.number_input("Most rules", 2, 256, leaves, width=130, **kept(run, "rules"))
        return ["--leaves", leaves, *_source_of_concepts(run)]


def _offer_account(run: Run) -> None:
    def options() -> list[object]:
        if run.card.env.objects or not has_concepts(run.card.env):
            st.caption("Its concepts come from the objects on its screen, and finding those takes several minutes.")
        return _choices(run, run.record.settings.refine.leaves)

    parts.offer(run, Part.ACCOUNT, options)


def _fit_again(run: Run, account: Account) -> None:
    section("Fewer or more rules")
    options = [*only([Part.ABLATIONS if account.is_tested else Part.ACCOUNT]), *_choices(run, account.fit.leaves)]
    parts.parts_button(run, "Fit the rules again", "rules", options, "Fitting the rules", primary=False)


def _in_full(run: Run, account: Account) -> None:
    opening = opening_html(account)
    steady_html(opening.above, key_for(run, "above the tree"))
    width, height = tree_room(account.tree)
    drawing = fitting_chart(opening.tree.boxes, (width, height), signposts=opening.tree.signposts)
    tree_view(drawing, key_for(run, "opening tree"), height=height)
    link("agents", "Edit these rules, and watch them play", view=rule_editor.VIEW, start=f"run/{run.name}")
    steady_html(opening.below, key_for(run, "below the tree"))
    section("About this run")
    fidelity.about(run)
    if run.card.stored:
        _fit_again(run, account)
    with st.container(horizontal=True):
        link("run", "Where it fails", run=run.name, view="Where it fails")
        link("run", "Every surrogate's fidelity and return", run=run.name, view="Fidelity and return")
        link("studies", "Create a study from this run", run=run.name)


def show(run: Run) -> None:
    findings = findings_of(run)
    account = findings.account if findings else None
    if findings:
        steady_html(blocks_style() + findings_html(findings), key_for(run, "findings"))
    # One place for all that comes and goes, so that the account below is not built anew.
    with st.container():
        objects.show(run, explained=account is not None)
        if account:
            parts.offer(run, Part.ABLATIONS)
        else:
            _offer_account(run)
    if account:
        _in_full(run, account)
    elif run.distilled:
        fidelity.show(run)
    else:
        fidelity.about(run)
