"""Pong's lazy opponent against pong-dqn, and against a script:  python -m benchmarks.lazy_opponent"""

import silver_core
from benchmarks.measure import benchmark, verdict
from silver_core.agents.play import episode_seeds, play
from silver_core.concepts import concepts_for
from silver_core.diagnosis.game_variants import GAME_VARIANTS
from silver_core.diagnosis.subject import Subject
from silver_core.diagnosis.variants import FEWEST_WITH_A_CONTROL, VariantTrials, playable
from silver_core.schema.progress import no_progress
from silver_core.schema.settings import PlayProtocol


def main() -> None:
    agent, protocol = silver_core.load_agent("pong-dqn"), PlayProtocol()
    env = agent.card.env
    lazy = playable(GAME_VARIANTS["pong"][0], env, protocol)
    usual = play(agent, episode_seeds(0, "evaluate", FEWEST_WITH_A_CONTROL), protocol)
    subject = Subject(agent, protocol, concepts_for(env), usual, no_progress)
    result = VariantTrials(subject, usual, lazy.control.policy.rulebook.tree).result(lazy)
    for player, returns in (("pong-dqn", result.agent), ("The script", result.control)):
        print(f"{player}: from {returns.usual_return:.1f} to {returns.returns.mean:.1f}, {returns.change.text('+.1f')}")
    print(f"The script plays {result.control_share:.0%} of the steps of one of the agent's episodes.")
    verdict("Shortcuts exposed", result.exposes_shortcut, "of 1", least=1)


if __name__ == "__main__":
    benchmark(main)
