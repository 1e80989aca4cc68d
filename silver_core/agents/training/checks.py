"""What can be known of a training before it starts."""

from silver_core.agents.training.recipes import recipe_for
from silver_core.errors import SilverError
from silver_core.schema.cards import AgentCard, EnvSpec
from silver_core.schema.settings import TrainSettings


def check_training(settings: TrainSettings, spec: EnvSpec, parent: AgentCard | None) -> None:
    if not settings.cloning:
        recipe_for(settings, spec)  # refuses an algorithm that cannot learn these actions
    if spec.pixels and (settings.hidden or settings.cloning):
        raise SilverError("Hidden widths and behaviour cloning are for vector observations. Leave them out for Atari.")
    if settings.cloning and parent is None:
        raise SilverError("Behaviour cloning needs an expert to copy. Name one with --parent.")
    if parent is None:
        return
    if parent.env.id != spec.id:
        raise SilverError(f"The parent {parent.name} plays {parent.env.id}. Choose one that plays {spec.id}.")
    same_encoder = parent.training is not None and parent.training.extractor == settings.extractor
    if not settings.cloning and not (spec.pixels and parent.outputs == "values" and same_encoder):
        raise SilverError(
            "Training can start only from an Atari DQN trained here with the same extractor. Leave out --parent."
        )
