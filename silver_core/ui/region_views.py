"""The Regions page's views."""

from functools import partial

import pandas as pd
import streamlit as st

from silver_core.figures import regions as plots
from silver_core.files.text import to_csv
from silver_core.files.workspace import Workspace
from silver_core.regions.plane import tree_cells
from silver_core.regions.records import PlaneRegions, RegionStudy, regions_folder, stored_regions
from silver_core.regions.scales import WHOLE, scales
from silver_core.runs.listing import readable_runs
from silver_core.runs.records import REFINED
from silver_core.runs.surrogate_labels import surrogate_labels
from silver_core.schema.cards import AgentCard
from silver_core.surrogates import Tree
from silver_core.ui import glossary
from silver_core.ui.choices import choose
from silver_core.ui.job_panel import on_demand
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import chart, download, link, plain, section

_TRAJECTORIES = {"fixed": "Fixed", "current": "Current", "random": "Random actions", "lines": "Random lines"}
_MEASURES = {
    "density": "Density (raw units)",
    "normalised_density": "Density (normalised units)",
    "transitions": "Transitions",
    "unique_regions": "Unique regions",
    "repeat_visits": "Repeat visits",
    "length": "Length (raw units)",
    "episode_return": "Return of one episode",
}


def _overlaid_tree(workspace: Workspace, card: AgentCard) -> Tree | None:
    runs = {run.name: run for run in readable_runs(workspace)[0] if run.card.digest == card.digest and run.distilled}
    if not runs:
        link("distil", "Distil it to overlay a tree", agent=card.name)
        return None
    labels: dict[str, str] = {name: f"{name}: {surrogate_labels(run)[REFINED]}" for name, run in runs.items()}
    name = choose("Overlay a run's tree", labels | {"": "None"}, key_for(card, "overlay"), width=590)
    return runs[name].trees.get(REFINED) if name else None


def plane(workspace: Workspace, card: AgentCard, study: RegionStudy) -> None:
    if (view := study.view) is None:
        st.info(plain(" ".join(study.notes)))
        return

    def regions_at(steps: int) -> PlaneRegions:
        return PlaneRegions.load(regions_folder(workspace, card.name) / f"plane-{steps}.npz")

    marks = [checkpoint.steps for checkpoint in study.checkpoints if checkpoint.network == "policy"]
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        steps = (
            st.select_slider("Training steps", marks, marks[-1], "{:,}".format, **kept(card, "steps"))
            if len(marks) > 1
            else marks[0]
        )
        tree = None if card.env.continuous else _overlaid_tree(workspace, card)
    regions, windows = regions_at(steps), scales(view, regions_at(marks[-1]))
    cells = [polygon for _, polygon in tree_cells(tree, view.plane)] if tree else []
    where = "the whole plane" if view.anchors else "the whole state space"
    simpler = f", which meets {len(cells)} of the tree's leaves" if tree else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        said = f"The network has **{regions.regions:,} linear regions** in {where}{simpler}."
        st.markdown(said, help=glossary.REGIONS, width="stretch")
        scale = WHOLE
        if len(windows) > 1:
            memory = kept(card, "scale", *windows)
            scale = st.radio("Scale", list(windows), horizontal=True, label_visibility="collapsed", **memory)
    shown = dict(view) | {"window": windows[scale]}
    chart(plots.plane(regions.polygons, regions.actions, card.env.action_names, shown, cells), f"plane-{scale}")
    projected = (
        "The plane passes through three states of the trajectory. The others are projected onto it, so the region "
        "under one need not be its own. "
    )
    st.caption(f"{projected * bool(view.anchors)}Drag to zoom in, and double-click to go back.")
    if view.anchors and not view.holds_trajectory:
        about = "The trajectory leaves this plane. Counting again widens it, unless it would hold too many regions."
        on_demand("Count again", about, f"regions {card.name}", ["regions", card.name])


def curves(workspace: Workspace, card: AgentCard, relatives: list[AgentCard]) -> None:
    found = {other.name: (other, study) for other in relatives if (study := stored_regions(workspace, other))}
    alike = [
        name
        for name, (other, _) in found.items()
        if (other.algo, other.steps, other.snapshots) == (card.algo, card.steps, card.snapshots)
    ]
    names = st.multiselect(
        "Agents",
        list(found),
        alike,
        help="Agents of the same depth are averaged, so choose ones trained alike.",
        **kept(card.name, "agents"),
    )
    if not names:
        return
    rows = pd.DataFrame(
        [{"agent": name, "algo": found[name][0].algo} | row for name in names for row in found[name][1].tidy()]
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        kind = st.radio(
            "Trajectory",
            list(_TRAJECTORIES),
            format_func=_TRAJECTORIES.__getitem__,
            horizontal=True,
            help=glossary.TRAJECTORIES,
            **kept(card.name, "trajectory"),
        )
        network = st.radio(
            "Network", rows.network.unique(), format_func=str.capitalize, horizontal=True, **kept(card.name, "network")
        )
        download("Tidy CSV", f"regions-{card.env.title}.csv", partial(to_csv, rows))
    section("Mean and standard error, by depth", glossary.REGIONS)
    shown, columns = rows[(rows.trajectory == kind) & (rows.network == network)], st.columns(2, gap="large")
    for index, (measure, title) in enumerate(
        ({"density": "Transitions a neuron"} if kind == "lines" else _MEASURES).items()
    ):
        with columns[index % 2]:
            chart(plots.over_training(shown, measure, title), measure)
