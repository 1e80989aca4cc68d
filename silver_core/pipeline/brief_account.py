"""An account on a small budget, for the copies of an agent that a study shows side by side."""

from functools import partial

from silver_core.account import moments
from silver_core.account.ablation import measure_ablations, rows_asked
from silver_core.account.attribution import attribute_to_concepts
from silver_core.account.interventions.replayed_states import replayed_states
from silver_core.agents.agent import Agent
from silver_core.distillation.steps import Steps
from silver_core.pipeline.accounts import AccountMaker
from silver_core.runs.run import Run

EXAMPLES = 12
ASKED_SHARE = 3
"""One in so many of the moments that a full account asks the agent about."""


def explain_briefly(run: Run, steps: Steps, asked_agent: Agent) -> None:
    """Give a run an account from the episodes that it has, whose ablations count moves and not scores.

    Args:
        run: It needs only its agent and its episodes.
        steps: Those of that run.
        asked_agent: The one whose moves are counted under each ablation.
    """
    env, settings = run.card.env, steps.settings
    maker = AccountMaker(run, steps, run.rollouts)
    asked = set(rows_asked(run, maker.held_out.rows)[::ASKED_SHARE].tolist())
    examples = moments.example_rows(run)[:EXAMPLES]
    replay = partial(replayed_states, env, settings.protocol, run.held_out)
    seen = list(replay(asked, examples, asked_agent))
    sample = [replayed for replayed in seen if replayed.row in asked]
    occluder = maker.occluder(seen)
    painter = occluder if run.card.reads == "pixels" else None
    ablations = measure_ablations(run, asked_agent, maker.collected, painter, sample, steps.progress, scored=False)

    attribution, _, noise = attribute_to_concepts(maker.collected, maker.held_out, settings)
    own = seen if asked_agent is steps.agent else replay((), examples, steps.agent)  # with what it remembered
    pictured = [replayed for replayed in own if replayed.row in examples]
    found = maker.with_moments(maker.mapped("brief", "brief", ablations), pictured, attribution, occluder)
    maker.store(found.changed(noise_share=noise, examples=examples))
