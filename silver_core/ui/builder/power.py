"""How many participants the design needs, by simulating it in a job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from silver_core.figures.study import power_curve
from silver_core.study.design.analysis_plan import rating_measures
from silver_core.study.models.planted import Spread, TimeSpread
from silver_core.study.models.scores import TRUST_ENDS
from silver_core.study.reporting import derived, labels
from silver_core.study.reporting.power import USUAL_RATING_SD, Power, PowerRequest
from silver_core.ui.builder.draft import Draft
from silver_core.ui.job_panel import job_button, launch
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import chart, plain, sentences

_SPREAD = (
    "In logits. At 0.5, two in three lie between 59% and 79% when the average is 70%. A pilot's Results has yours."
)
_TIME_SPREAD = "In log seconds. At 0.35, two in three lie between 7 and 14 seconds when the average is 10."
_SDS = {"person_sd": "SD between people", "item_sd": "SD between stimuli", "trial_sd": "SD between trials"}
_TRIALS = {"accuracy": "Accuracy", "time": "Time"}


@dataclass(frozen=True)
class _Box:
    least: float
    most: float
    first: float
    others: float
    step: float


def _averages(draft: Draft, measure: str, unit: str, names: Sequence[str], box: _Box) -> dict[str, float]:
    """A box for each condition. The first starts apart from the rest."""
    averages = {}
    with st.container(horizontal=True):
        for index, name in enumerate(names):
            usual = box.others if index else box.first
            key = kept(draft.study, "average", measure, name)
            label = f"{plain(name)}, {unit}"
            averages[name] = st.number_input(label, box.least, box.most, usual, box.step, "%g", width=190, **key)
    return averages


def _sds(draft: Draft, usual: Spread | TimeSpread, about: str) -> dict[str, float]:
    sds = {}
    for name in (name for name in _SDS if hasattr(usual, name)):
        key = kept(draft.study, type(usual).__name__, name)
        sds[name] = st.number_input(_SDS[name], 0.0, 3.0, getattr(usual, name), 0.05, help=about, width=190, **key)
    return sds


def _with_surrogates(draft: Draft) -> list[str]:
    """The conditions in which overall trust is asked."""
    materials = draft.study.materials
    prepared = [own for own in draft.definition().conditions if set(own.shows) <= set(materials.explanations)]
    return [condition.name for condition in prepared if materials.followed(condition.shows)]


def _ratings(draft: Draft, measure: str) -> dict[str, Any]:
    definition = draft.definition()
    items = (item for item in definition.questions if measure in rating_measures(item))
    low, high = next(((item.lowest, item.highest) for item in items), TRUST_ENDS.values())
    length = high - low
    names = [condition.name for condition in definition.conditions]
    names = _with_surrogates(draft) if measure == "trust" else names
    box = _Box(float(low), float(high), low + 0.625 * length, low + 0.5 * length, length / 40)
    settings: dict[str, Any] = {"rated": measure, "ratings": _averages(draft, measure, "mean", names, box)}
    with st.container(horizontal=True):
        key = kept(draft.study, "rating-sd", measure)
        usual = USUAL_RATING_SD * length
        settings["rating_sd"] = st.number_input(_SDS["person_sd"], box.step, None, usual, box.step, width=190, **key)
        if definition.design == "within":
            about = "That of one person's ratings of two conditions."
            key = kept(draft.study, "rating-correlation")
            settings["rating_correlation"] = st.number_input(
                "Correlation", 0.0, 0.95, 0.5, 0.05, help=about, width=190, **key
            )
    return settings


def _effects(draft: Draft, measure: str, is_rating: bool) -> dict[str, Any]:
    if is_rating:
        return _ratings(draft, measure)
    names = [condition.name for condition in draft.definition().conditions]
    if measure == "time":
        seconds = _averages(draft, measure, "seconds", names, _Box(0.1, 3600.0, 10.0, 12.0, 1.0))
        with st.container(horizontal=True):
            return {"seconds": seconds, "time_spread": _sds(draft, TimeSpread(), _TIME_SPREAD)}
    percents = _averages(draft, measure, "% right", names, _Box(1.0, 99.0, 70.0, 55.0, 5.0))
    with st.container(horizontal=True):
        return {"accuracy": {name: percents[name] / 100 for name in names}, "spread": _sds(draft, Spread(), _SPREAD)}


def _comparable(draft: Draft) -> dict[str, tuple[str, bool]]:
    """The measures on which the conditions can be compared, by their labels, and whether each is a rating."""
    definition = draft.definition()
    if len(definition.conditions) < 2:
        return {"Accuracy": ("accuracy", False)}
    items = definition.after_each + definition.items * (definition.design == "between")
    is_trusted = definition.trust and len(_with_surrogates(draft)) > 1
    rated = ["trust"] * is_trusted + [name for item in items for name in rating_measures(item)]
    offered = {label: (measure, False) for measure, label in _TRIALS.items()}
    return offered | {f"Rating: {labels.outcome('rating', name)}": (name, True) for name in rated}


def _request(draft: Draft) -> PowerRequest:
    offered = _comparable(draft)
    with st.container(horizontal=True):
        chosen = st.selectbox("Size the study for", list(offered), width=396, **kept(draft.study, "sized-for"))
        about = "The chance of finding the effect if it is real."
        target = st.number_input("Power wanted, %", 50, 99, 80, 5, help=about, width=190, **kept(draft.study, "power"))
    st.write("Give the averages of the smallest effect that would matter.")
    return PowerRequest.parse(_effects(draft, *offered[chosen]) | {"target": target / 100}, "the effect")


def _arguments(request: PowerRequest) -> Iterator[str]:
    planted = {"accuracy": request.accuracy, "seconds": request.seconds, "rating": request.ratings}
    yield from (f"--{option}={name}={value}" for option, values in planted.items() for name, value in values.items())
    settings = request.model_dump(include={"rated", "rating_sd", "rating_correlation"}, exclude_none=True)
    settings |= {"power": request.target, **request.spread.model_dump()}
    settings |= {f"time_{name}": getattr(request.time_spread, name) for name in _SDS}
    yield from (f"--{name.replace('_', '-')}={value}" for name, value in settings.items())


def _answer(power: Power) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        with st.container(horizontal=True):
            needed = power.participants if power.reached else f"Over {power.participants:,}"
            st.metric("Participants needed", needed, border=True)
            st.metric("Power", f"{power.power:.0%}", border=True)
        sentences(power.summary)
    with right:
        sizes, powers = zip(*power.curve, strict=True)
        chart(power_curve(sizes, powers, power.target), "power-curve")


def show(draft: Draft) -> None:
    study, definition = draft.study, draft.definition()
    request = _request(draft)
    path = derived.power_path(study, definition, request)
    topic = key_for(study, "power")

    def start() -> None:
        arguments = ["study", "power", study.name, *_arguments(request), "--draft", "draft.json", "--keep"]
        draft.version()  # refuses a design that cannot be drawn, in the page's words
        launch(
            "Finding the sample size", topic, topic, arguments, {"draft.json": definition.model_dump_json().encode()}
        )

    if power := derived.load(Power, path):
        _answer(power)
    else:
        job_button("Simulate this design", topic, start, quiet=True, type="primary")
