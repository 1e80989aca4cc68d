"""Choosing, by name and shape, the output of an exported model that is played."""

import re
from dataclasses import dataclass

import numpy as np

from silver_core.agents.importing.onnx_models.controls import reach
from silver_core.agents.importing.onnx_models.inputs import Wired
from silver_core.agents.importing.onnx_models.scores import Choice, choice_of
from silver_core.agents.policies.answers import outputs_for
from silver_core.agents.policies.onnx import NOISE
from silver_core.errors import SilverError, unknown
from silver_core.phrasing import listed

_LIKELY = (
    r"deterministic|greedy",
    r"(?<![a-z])act(?!or|iv)|control",
    r"logit|polic|actor|prob|value|mean|\b(pi|q|mu)\b",
)
"""The names of an answer, the surest first."""
_NEVER_SCORES = r"feature|hidden|latent|embedding|mask|state"
_NEVER_ACTIONS = rf"{_NEVER_SCORES}|value|critic|baseline|prob|logp|entropy|std|sigma|variance|\b(v|vf|q|var)\b"


@dataclass(frozen=True)
class Candidate:
    """An output that has the shape of an answer."""

    name: str
    choice: Choice
    """For continuous controls, its `actions` are the controls."""
    rank: int
    """Lower is likelier."""
    misnamed: bool
    """Whether its name is that of something else, such as a state's value."""
    richness: int
    """Scores tell more than an action, and what can be sampled tells most."""

    def acts_as(self, other: "Candidate") -> bool:
        return np.allclose(self.choice.actions, other.choice.actions, 1e-4, 1e-5)


def try_outputs(wired: Wired) -> tuple[dict[str, np.ndarray], dict[str, SilverError]]:
    """Each output's values in the trial states, and the error of each that cannot be run."""
    trials, errors = {}, {}
    for name in wired.graph.outputs:
        try:
            trials[name] = wired.values_of(name)
        except SilverError as error:
            errors[name] = error
    return trials, errors


def _candidate(wired: Wired, name: str, values: np.ndarray, logits: list[str]) -> Candidate:
    env, words = wired.env, name.lower().replace("_", " ")
    ranks = [rank for rank, pattern in enumerate(_LIKELY) if re.search(pattern, words)]
    if env.continuous:
        count = len(env.action_names)
        means = values[:, :count] if values.shape[1] == 2 * count else values
        for row in means:
            outputs_for(row, env)
        choice, never = Choice(name, "controls", means), _NEVER_ACTIONS
        richness = int(NOISE in wired.graph.upstream([name]))
        bounded = np.isfinite(reach(wired.graph, name)).all()
        ranks += [len(_LIKELY)] if bounded else []
    else:
        choice = choice_of(wired, name, values, logits)
        never = _NEVER_SCORES if values.shape[1] > 1 else _NEVER_ACTIONS
        richness = {None: 0, "scores": 1, "values": 2}.get(choice.kind, 3)
        # Whole numbers that are all actions can hardly be anything else.
        ranks += [1] if values.shape[1] == 1 else []
    return Candidate(name, choice, min(ranks, default=len(_LIKELY) + 1), bool(re.search(never, words)), richness)


def _quoted(names: list[str]) -> str:
    return listed((repr(name[:60]) for name in names), most=8)


def _nothing_fits(wired: Wired, errors: dict[str, SilverError], misnamed: list[str]) -> SilverError:
    if misnamed:
        return SilverError(
            f"Only the model's {_quoted(misnamed)} would fit the actions of {wired.env.title}, and by its name that "
            "is something else. Export the policy's output, or name this one with --output."
        )
    if not errors:
        return SilverError("No output of the model depends on the observation. Export it again.")
    name, error = next(iter(errors.items()))
    if len(wired.graph.outputs) == 1:
        return error
    return SilverError(f"Of the outputs {_quoted(wired.graph.outputs)}, none can be played. {_quoted([name])}: {error}")


def _notes(wired: Wired, best: Candidate, candidates: list[Candidate]) -> list[str]:
    name = _quoted([best.name])
    if best.misnamed:
        return [f"Its only output, {name}, is played, though the name suggests that it is no action."]
    rivals = [each.name for each in candidates if not each.misnamed and not each.acts_as(best)]
    if rivals:
        return [
            f"Its output {name} is played, but {_quoted(rivals)} would fit too, and would act otherwise. "
            "To play another, import it again with --output NAME."
        ]
    return [f"Its output {name} is played."] if len(wired.graph.outputs) > 1 else []


def choose_output(
    wired: Wired, trials: dict[str, np.ndarray], errors: dict[str, SilverError], named: str | None, logits: list[str]
) -> tuple[Choice, list[str]]:
    """The answer that is played, and what the agent's card should say of that choice.

    Args:
        wired: The model.
        trials: The values, in the trial states, of the outputs that may be the answer.
        errors: Why each of some others could not be run.
        named: The output that the researcher names, if any.
        logits: Tensors that are known to be logits.
    """
    if named is not None:
        if named not in trials:
            raise errors.get(named) or unknown("output", named, [name[:60] for name in trials])
        return _candidate(wired, named, trials[named], logits).choice, [f"Its output {_quoted([named])} is played."]
    candidates, errors = [], dict(errors)
    for name in filter(wired.reads_the_observation, trials):
        try:
            candidates.append(_candidate(wired, name, trials[name], logits))
        except SilverError as error:
            errors[name] = error
    usable = [each for each in candidates if not each.misnamed or len(wired.graph.outputs) == 1]
    if not usable:
        raise _nothing_fits(wired, errors, [each.name for each in candidates])
    best = min(usable, key=lambda each: each.rank)
    # Agreement shows nothing where the same action is taken in every trial state.
    alike = [each for each in usable if each.acts_as(best) and np.ptp(best.choice.actions, axis=0).any()]
    return max([best, *alike], key=lambda each: each.richness).choice, _notes(wired, best, candidates)
