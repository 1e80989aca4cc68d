"""The functions that `silver_core` exports. They use the workspace that `SILVER_HOME` names."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from silver_core.account.records import explained
from silver_core.account.shapley_view import over_concepts
from silver_core.api.concepts import add_concepts as add_concepts
from silver_core.api.concepts import check_concepts as check_concepts
from silver_core.api.studies import load_study as load_study
from silver_core.api.studies import make_study as make_study
from silver_core.concepts import Features, States, concepts_for
from silver_core.errors import SilverError, unknown
from silver_core.figures import performance, shapley
from silver_core.files.workspace import Workspace
from silver_core.findings.headline import explained_figures
from silver_core.findings.parts import parts_wanted
from silver_core.runs.run import Run
from silver_core.runs.shapley_view import ShapleyView, over_features
from silver_core.schema.env_setup import Names
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.settings import run_settings
from silver_core.study.export.tidy import StudyData, read_data
from silver_core.study.study import Study

if TYPE_CHECKING:
    from silver_core.agents.agent import Agent

_PLOTS: dict[str, Callable[[Run], go.Figure]] = {
    "returns": partial(performance.by_policy, measure="returns"),
    "fidelity": partial(performance.by_policy, measure="fidelity"),
    "baselines": partial(performance.baselines, measure="fidelity"),
}
_SHAPLEY_PLOTS: dict[str, Callable[[ShapleyView], go.Figure]] = {
    "beeswarm": shapley.beeswarm,
    "importance": shapley.importance,
    "clusters": shapley.clusters,
}


def load_agent(name: str) -> "Agent":
    """Open an agent.

    Args:
        name: That of a shipped, trained or imported agent, as `silver agents` lists it.

    Returns:
        The agent, which `make_run` takes.
    """
    from silver_core.agents.agent import Agent

    return Agent.named(Workspace.default(), name)


def wrap_policy(
    policy: Callable[..., Any],
    env: Any,
    *,
    features: Callable[[Any], Any] | Sequence[int | str] | None = None,
    observation_names: Sequence[str] = (),
    action_names: Sequence[str] = (),
    masks: bool = False,
    sample: bool = False,
) -> "Agent":
    """An agent from a function, which lasts as long as this session.

    Args:
        policy: From one observation to an action, or to one score for each action; minus infinity rules one out.
            If it takes a second argument, that is the mask of allowed actions. A class is made anew for each episode,
            and its instance is called, so it may remember.
        env: An ALE game, a Gymnasium id, MODULE:ID, or a Gymnasium environment, which is copied for each episode.
        features: What surrogates read, if not the whole observation: a function from an observation to a vector,
            or a list of observations by index or name.
        observation_names: A name for each number of the observation.
        action_names: A name for each action.
        masks: Keep to the environment's action masks, and let surrogates read them.
        sample: Draw its actions from its scores, which are logits or probabilities.

    Returns:
        The agent, which `make_run` takes.
    """
    from silver_core.agents.importing.functions import wrap_function
    from silver_core.agents.importing.stochastic import as_sampled

    names = Names.parse({"observations": observation_names, "actions": action_names}, "the names")
    agent = wrap_function(policy, env, features, names, masks)
    return as_sampled(agent) if sample else agent


def make_run(
    agent: "Agent | str", name: str, *, leaves: int | None = None, progress: Progress = no_progress, **settings: Any
) -> Run:
    """Distil an agent into a new run, as `silver distill` does.

    Args:
        agent: An agent, or its name.
        name: The new run's name.
        leaves: The most leaves of the refined tree; by default, the preset's.
        progress: Called with a stage and its share done.
        settings: Those of a `--config` file, such as `preset="paper"`.

    Returns:
        The finished run.
    """
    from silver_core.pipeline.distil import distil

    chosen = run_settings(settings, {"refine": {"leaves": leaves}})
    return distil(Workspace.default(), load_agent(agent) if isinstance(agent, str) else agent, name, chosen, progress)


def load_run(name: str) -> Run:
    """Open a finished run.

    Args:
        name: The run's name.

    Returns:
        The run.

    Raises:
        SilverError: If there is no such run, or a part of it is damaged or from a later release.
    """
    run = Run(Workspace.default().find("run", name))
    run.check()
    return run


def run_states(run: Run, inputs: Literal["features", "concepts"] = "features") -> pd.DataFrame:
    """The states that the run's surrogates were fitted to, one a row, with the agent's choice under `action`.

    Args:
        run: A finished run.
        inputs: Whether the columns are the agent's features or the environment's concepts.

    Returns:
        A column for each input, and `action`.
    """
    if inputs not in ("features", "concepts"):
        raise unknown("kind of input", inputs, ("features", "concepts"))
    source = concepts_for(run.card.env) if inputs == "concepts" else Features(run.feature_names)
    table = pd.DataFrame(source.read(States.of(run.rollouts)), columns=list(source.names))
    return table.assign(action=np.array(run.card.env.choices)[run.rollouts.actions])


def add_surrogate(run: Run, name: str, model: Any, *, progress: Progress = no_progress) -> dict[str, float | None]:
    """Evaluate a model of your own like the run's surrogates, keep it with them, and return its figures.

    Args:
        run: A finished run.
        name: What pages, exports and a study's conditions will call it.
        model: The path of a rule file, or a `DecisionTreeClassifier` fitted to columns of `run_states`.
        progress: Called with a stage and its share done.

    Returns:
        Its fidelity and return, under the keys that `Run.summary` gives each surrogate.
    """
    from silver_core.pipeline import own_surrogate

    return own_surrogate.add_surrogate(run, name, model, progress).figures()


def explain(
    run: "Run | Agent | str",
    *,
    name: str | None = None,
    only: str | Sequence[str] = (),
    leaves: int | None = None,
    agent: "Agent | None" = None,
    objects: bool | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> dict[str, Any]:
    """Say how an agent plays, keep that with its run, and return what `silver explain --json` prints.

    Args:
        run: A run or, with `name`, an agent; or its name. Concepts that it lacks are sought on its screen.
        name: That of a new run, to be made from the agent.
        only: The parts to make: "account", "ablations", "silver" or "diagnosis". By default, the first three.
        leaves: The most rules; by default, as many as the run's refined tree may have.
        agent: Needed for a stored run of a wrapped function, which is not kept in it.
        objects: Whether its concepts are to come from the screen from now on, though it has others.
        progress: Called with a stage and its share done.
        settings: Those of a new run, as `make_run` takes them. Its preset is "lean" unless they name another.

    Returns:
        The account's figures and sentences, under the keys that docs/explaining.md lists. Where no objects
        could be found, its `tree` is None and its `summary` says why.
    """
    from silver_core.pipeline.parts import make_parts, run_to_explain

    parts = parts_wanted([only] if isinstance(only, str) else only, new_run=name is not None)
    if name is not None and not isinstance(run, Run):
        agent = load_agent(run) if isinstance(run, str) else run
        chosen = run_settings({"preset": "lean"}, settings, {"refine": {"leaves": leaves}})
        opened = run_to_explain(Workspace.default(), agent, name, chosen, progress)
    elif name is None and not settings and isinstance(run, Run | str):
        opened = load_run(run) if isinstance(run, str) else run
    else:
        raise SilverError("Give a run alone, or else an agent with the `name` of a new run and any settings.")
    return explained_figures(make_parts(opened, parts, leaves, progress, agent, objects))


def _shapley_view(run: Run, over: str) -> ShapleyView:
    if over == "features":
        from silver_core.distillation.noise_floor import with_noise_floor

        return over_features(with_noise_floor(run))
    if over != "concepts":
        raise unknown("kind of input", over, ("features", "concepts"))
    if (found := explained(run)) is None:
        raise SilverError(f"{run.name} has no Shapley values over concepts yet. Explain it first.")
    return over_concepts(run, found)


def plot(run: Run, kind: str = "returns", *, over: Literal["features", "concepts"] = "features") -> go.Figure:
    """Draw one of a run's plots.

    Args:
        run: A finished run.
        kind: "returns", "fidelity" or "baselines"; or, of Shapley values, "beeswarm", "importance" or "clusters".
        over: Whose Shapley values are drawn. Only an explained run has those of concepts.

    Returns:
        A plotly figure.
    """
    if kind in _SHAPLEY_PLOTS:
        return _SHAPLEY_PLOTS[kind](_shapley_view(run, over)).update_layout(template="plotly_white")
    if kind not in _PLOTS:
        raise unknown("plot", kind, [*_PLOTS, *_SHAPLEY_PLOTS])
    return _PLOTS[kind](run).update_layout(template="plotly_white")


def read_study(name: str, *, include_simulated: bool = False) -> StudyData:
    """Read a study's answers, as `silver study export` writes them.

    Args:
        name: The study's name.
        include_simulated: Whether simulated participants count.

    Returns:
        The data frames `participants`, `trials`, `ratings`, `items`, `versions` and `codebook`.
    """
    study = Study(Workspace.default().find("study", name))
    with closing(study.store):
        return read_data(study, include_simulated)
