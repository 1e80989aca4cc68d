"""What every kind of explanation must do, as a check that a researcher can run on their own."""

import re
from collections.abc import Iterator

from silver_core.errors import SilverError
from silver_core.explanations import KINDS
from silver_core.explanations.base import AtState, Explanation, Rendering
from silver_core.files import plugins
from silver_core.runs.run import Run


def faults_of_class(kind: type[Explanation]) -> Iterator[str]:
    """Those that show without a run."""
    if not getattr(kind, "kind", "").islower():
        yield "`kind` must be what participants call it, in lower case"
    if getattr(kind, "scope", None) not in ("policy", "state"):
        yield '`scope` must be "policy" or "state"'
    if not getattr(kind, "guide", "").endswith("."):
        yield "`guide` must say how to read it, in whole sentences"


def _faults(explanation: Explanation) -> Iterator[str]:
    run, rows = explanation.run, list(explanation.rows()[:2])
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", explanation.name):
        yield "its name must be up to 40 small letters, digits and hyphens"
    others = (other.name for kind in KINDS if kind is not type(explanation) for other in kind.of(run))
    if explanation.name in (*others, "examples"):
        yield f"the name {explanation.name} is taken"
    if explanation.model not in (None, *run.surrogates):
        yield "`model` must name one of the run's surrogates"
    if len(rows) < 2 or not all(0 <= row < len(run.held_out) for row in explanation.rows()):
        yield "`rows` must give at least two rows of `run.held_out`"
        return
    whole, said = explanation.whole(), explanation.at(rows)
    if len(said) != 2 or not all(isinstance(at, AtState) for at in said):
        yield "`at` must give one `AtState` for each row"
        return
    if list(said[::-1]) != list(explanation.at(rows[::-1])):
        yield "`at` must say the same of a row each time, whatever rows come with it"
    if explanation.scope == "policy" and not whole:
        yield "`whole` must give blocks, as it explains the policy"
    if any(at.action not in (None, *range(len(run.card.env.choices))) for at in said):
        yield "an `action` must be None, or the index of one of the environment's actions"
    if explanation.scope == "state" and not all(at.blocks and at.action is None for at in said):
        yield "`at` must give blocks and no action, as it explains a state"
    rendering = Rendering.parse({"whole": whole, "at": dict(zip(rows, said, strict=True))}, "its blocks")
    if Rendering.model_validate_json(rendering.model_dump_json()) != rendering:
        yield "its blocks must be the same after they have been stored"


def check_explanation(kind: type[Explanation], run: Run) -> None:
    """Check that a kind of explanation does all that pages and studies rely on.

    Args:
        kind: A subclass of `Explanation`.
        run: A run that it can explain.

    Raises:
        SilverError: Naming each fault.
    """
    faults = list(faults_of_class(kind))
    if not faults:
        with plugins.running(kind):
            found = kind.of(run)
            faults = [fault for explanation in found for fault in _faults(explanation)]
        faults += [f"`of` gives no explanation of {run.name}, so check it on another run"] * (not found)
    if faults:
        raise SilverError(f"Correct {kind.__name__}: {'; '.join(dict.fromkeys(faults))}.")
