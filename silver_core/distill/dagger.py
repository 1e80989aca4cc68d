"""DAgger (Ross, Gordon and Bagnell, 2011): fit, play, have the agent label the states reached, and fit again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from silver_core.surrogates import Surrogate

Model = TypeVar("Model", bound=Surrogate)
Data = TypeVar("Data")


@dataclass(frozen=True)
class Round(Generic[Model, Data]):
    model: Model
    reached: Data
    """The states of the model's own episodes, labelled by the agent."""
    mean_return: float


def dagger(
    fit: Callable[[Sequence[Round[Model, Data]]], Model],
    play: Callable[[Model], tuple[Data, float]],
    *,
    most_rounds: int,
    good_enough: Callable[[int, float], bool],
    report: Callable[[float], None],
) -> list[Round[Model, Data]]:
    """Fit models in turn, each of which may learn from the states that the earlier ones reached.

    Args:
        fit: From the earlier rounds to the next model.
        play: From a model to the labelled states that it reaches, and its mean return.
        most_rounds: At least one.
        good_enough: Whether to stop early, given the number of rounds so far and their best mean return.
        report: Told the share of `most_rounds` that is done.

    Returns:
        Every round, in order, for the caller to choose among.
    """
    rounds: list[Round[Model, Data]] = []
    while len(rounds) < most_rounds:
        report(len(rounds) / most_rounds)
        model = fit(rounds)
        rounds.append(Round(model, *play(model)))
        if good_enough(len(rounds), max(done.mean_return for done in rounds)):
            break
    return rounds
