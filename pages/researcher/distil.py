import streamlit as st
import tomli_w

from silver_core.runs.run import Run
from silver_core.schema.cards import AgentCard, readable_cards
from silver_core.schema.settings import RUN_PRESETS, run_settings
from silver_core.server.gate import require_researcher
from silver_core.ui import glossary
from silver_core.ui.form_errors import about
from silver_core.ui.job_panel import job_button, launch
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import free_name, header, link, name_box, pick

PRESETS = {
    "quick": "16 episodes; under two minutes on Atari",
    "lean": "Budgets in steps, as Explain uses",
    "paper": "1,000 lives; about 15 minutes",
    "original": "One-line rules, for small agents",
}

workspace = require_researcher()
header("Distil", "SILVER alone, with your own settings: trees and regressions for an agent. The job outlasts this tab.")

like = Run(workspace.find("run", st.query_params["like"])) if "like" in st.query_params else None
agents = [card.name for card in readable_cards(workspace)[0]]
if like and "agent" not in st.query_params:
    st.query_params["agent"] = like.card.name
card = AgentCard.named(workspace, pick("agent", agents, "mspacman-dqn"))
preset = st.radio(
    "Preset",
    list(RUN_PRESETS),
    list(RUN_PRESETS).index(like.record.settings.preset if like else "quick"),
    captions=[PRESETS[preset] for preset in RUN_PRESETS],
    horizontal=True,
    **kept(like or "distil", "preset"),
)
start = like.record.settings if like and like.record.settings.preset == preset else run_settings({"preset": preset})
start = card.settled(start)
leaves = (
    min(256, max(2, int(asked))) if (asked := st.query_params.get("leaves", "")).isdecimal() else start.refine.leaves
)
origin = key_for(like or "distil", preset)


def choice(label: str, options: dict, current: object, hint: str, disabled: bool = False) -> object:
    return st.selectbox(
        label,
        list(options),
        list(options).index(current) if current in options else 0,
        options.__getitem__,
        help=hint,
        disabled=disabled,
        **kept(origin, label, current, *options),
    )


with st.container(horizontal=True):
    name = name_box("Name of the run", "distil", free_name(card.name, workspace.names("run")))
    refine = {
        "leaves": st.number_input(
            "Most leaves of the refined tree", 2, 256, leaves, help=glossary.REFINED, **kept(origin, "leaves", leaves)
        )
    }
    episodes = st.number_input(
        "Evaluation episodes",
        1,
        10_000,
        start.episodes,
        help="For each policy. More episodes narrow the intervals.",
        **kept(origin, "episodes"),
    )
    seed = st.number_input(
        "Seed", 0, 2**31 - 1, start.seed, help="The same seed gives the same run.", **kept(origin, "seed")
    )
control = None
if card.env.several_controls:
    names = {name: name for name in card.env.action_names}
    control = choice("Control to put into words", names, start.control, glossary.FOCUS)
with st.expander("The method's options"):
    with st.container(horizontal=True):
        methods = {
            "on-manifold": "On-manifold",
            "interventional": "Interventional (shap)",
            "rounded": "Rounded states (original)",
        }
        targets = {"index": "The action's index (Eq. 2)", "probability": "A probability (Eq. 3)"}
        actions = {None: "The action taken"} | {action: action for action in card.env.action_names}
        shapley = {
            "method": choice("Shapley values", methods, start.shapley.method, glossary.SHAPLEY),
            "target": choice("Output explained", targets, start.shapley.target, "The equations are the paper's."),
        }
        by_index = shapley["target"] == "index"
        action = choice("Probability of", actions, start.shapley.action, "For Eq. 3 only.", disabled=by_index)
        shapley |= {
            "action": None if by_index else action,
            "bins": st.number_input(
                "Bins",
                2,
                64,
                start.shapley.bins,
                help="States agree on a feature when it falls in the same quantile bin.",
                **kept(origin, "bins"),
            ),
        }
    with st.container(horizontal=True):
        sources = {"agent": "The agent (RL-guided)", "geometric": "Clusters (original SILVER)"}
        hint = "Several are taken for each pair of clusters if need be. 1 gives one a pair, as published."
        boundary = {
            "labels": choice(
                "Labels from", sources, start.boundary.labels, "Who says which action a boundary state has."
            ),
            "points": st.number_input(
                "Fewest boundary points", 1, 10_000, start.boundary.points, help=hint, **kept(origin, "points")
            ),
        }
        hint = "The paper's text floors the linear model's output; its code rounds it."
        rounding = choice("Linear output", {"floor": "Floor", "round": "Round"}, start.rounding, hint)
        hint = "The published recipe leaves features unscaled, which silences those of small range."
        recipes = {"published": "As published", "standardised": "Standardised"}
        logistic = choice("Logistic fit", recipes, start.logistic, hint)


def begin() -> None:
    with about("Name of the run"):
        workspace.vacant("run", name)
    count = None if episodes == start.episodes else episodes  # one that is given lifts the preset's budget
    chosen = {"episodes": count, "seed": seed, "control": control, "rounding": rounding, "logistic": logistic}
    chosen |= {"refine": refine, "shapley": shapley, "boundary": boundary}
    settings = run_settings(start.model_dump(exclude={"control": True, "shapley": {"action"}}), chosen)
    card.check_distillable(settings)
    config = {"settings.toml": tomli_w.dumps(settings.model_dump(mode="json", exclude_none=True)).encode()}
    words = ["distill", card.name, "--name", name, "--config", "settings.toml"]
    launch(f"Distil {name}", "distil", name, words, config)


job_button(
    "Start distilling",
    "distil",
    begin,
    lambda job: link("run", "Open the run", run=job.record.subject),
    several=True,
    type="primary",
)
