"""What a researcher asks to have imported."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from silver_core.agents import environments
from silver_core.errors import SilverError
from silver_core.files.trust import CODE_NAME
from silver_core.files.workspace import Workspace
from silver_core.runs.environments import stored_environment
from silver_core.schema.cards import EnvSpec
from silver_core.schema.env_setup import EnvSetup, Names
from silver_core.schema.progress import Progress, no_progress

Scaling = Literal["as-is", "scaled", "squashed"]
"""Controls are in the environment's units; or −1 to 1 stands for the bounds; or it does once they go through tanh."""


@dataclass(frozen=True)
class Request:
    source: str | Path
    """A file, a folder, or MODULE:FUNCTION."""
    env: str
    name: str
    setup: EnvSetup = field(default_factory=EnvSetup)
    names: Names = field(default_factory=Names)
    statistics: Path | None = None
    """A VecNormalize file that is not found beside the model."""
    unnormalised: bool = False
    """The researcher's word that the model's observations were not normalised."""
    features: str | None = None
    """MODULE:FUNCTION, from an observation to the features of a function's surrogates."""
    progress: Progress = no_progress
    output: str | None = None
    """The output of an ONNX model that is played. By default it is chosen by name and shape."""
    controls: Scaling | None = None
    """How an ONNX model's controls are read. By default its last operators tell."""
    sample: bool = False
    """Whether the agent samples its actions, and does not take the likeliest."""

    @property
    def path(self) -> Path:
        return Path(self.source)

    @property
    def names_a_function(self) -> bool:
        return ":" in str(self.source) and bool(CODE_NAME.fullmatch(str(self.source))) and not self.path.exists()

    def code_names(self) -> list[str]:
        """The code that the request itself names, apart from any that its files do."""
        functions = [str(self.source), *filter(None, [self.features])] if self.names_a_function else []
        return [*environments.code_names(self.env, self.setup), *functions]

    def refuse_statistics(self) -> None:
        if self.statistics:
            raise SilverError("Statistics go with Stable-Baselines3 models alone. Normalise inside your own policy.")

    def environment(self, masks: bool = False) -> EnvSpec:
        """The environment as the request gives it. `masks` says that the policy itself asks for them."""
        if stored := stored_environment(Workspace.default(), self.env):
            if self.setup != EnvSetup() or self.names != Names():
                raise SilverError(
                    f"{self.env} brings its own wrappers and names. Leave out the options that give them."
                )
            return stored
        return environments.resolve(self.env, self.setup.changed(masks=masks or self.setup.masks), self.names)
