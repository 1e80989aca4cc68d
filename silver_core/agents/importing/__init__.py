"""Other people's agents, read without running anything that their files carry.

A kind of source is one function from a `Request` to an agent, and one line in `_BY_SUFFIX`.
"""

from collections.abc import Callable

from silver_core.agents.agent import Agent
from silver_core.agents.importing.functions import function_agent
from silver_core.agents.importing.onnx_models import onnx_agent
from silver_core.agents.importing.request import Request
from silver_core.agents.importing.sb3 import sb3_agent
from silver_core.agents.scripted import rules_agent
from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.runs.environments import stored_agent_folder


def _rules_agent(request: Request) -> Agent:
    beneath = stored_agent_folder(Workspace.default(), request.env)
    return rules_agent(request.path, request.environment(), request.name, beneath)


_BY_SUFFIX: dict[str, Callable[[Request], Agent]] = {
    ".onnx": onnx_agent,
    ".rules": _rules_agent,
}
_NEEDS_ITS_CODE = (".pt", ".pth", ".cleanrl_model", ".ckpt", ".safetensors", ".h5", ".keras", ".py")


def read_agent(request: Request) -> Agent:
    """The agent as it will be stored, not yet scored."""
    suffix = request.path.suffix.lower()
    if suffix != ".onnx" and (request.output is not None or request.controls):
        raise SilverError("--output and --controls go with ONNX files alone. Leave them out.")
    if request.names_a_function:
        return function_agent(request)
    if suffix in _NEEDS_ITS_CODE and request.path.is_file():
        raise SilverError(
            f"A {suffix} file cannot be rebuilt without running its code. Export the network to ONNX, or give a "
            "function that calls it as MODULE:FUNCTION; docs/agents.md shows both."
        )
    return _BY_SUFFIX.get(suffix, sb3_agent)(request)


__all__ = ["Request", "read_agent"]
