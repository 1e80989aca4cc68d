"""From a rule file to an agent."""

from pathlib import Path

from silver_core.agents.agent import Agent, new_agent
from silver_core.agents.policies.rules import RulesPolicy
from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec
from silver_core.surrogates.rules import Rulebook, parse_rules, read_rules, stated_goal


def rules_agent(path: Path, spec: EnvSpec, name: str) -> Agent:
    """The agent that follows the rules in this file, as it will be stored. It has no score yet."""
    if spec.several_controls:
        raise SilverError(
            f"Rules set one control, and {spec.title} has {len(spec.action_names)}, so they cannot play it alone. "
            "Add them to a run with `silver add`, where the agent sets the others."
        )
    text = read_rules(path)
    rulebook = Rulebook(text=text, tree=parse_rules(text, spec, path.name))
    return new_agent(
        name,
        spec,
        RulesPolicy(rulebook, rulebook.model_dump_json(indent=1).encode()),
        rulebook.tree.labels.features if spec.atari else spec.observation_names,
        algo="scripted",
        origin="scripted",
        outputs="controls" if spec.continuous else "scores",
        reads="memory" if spec.atari else "numbers",
        goal=stated_goal(text),
        notes=("Scripted: it follows written rules, and has learned nothing.",),
    ).as_stored()
