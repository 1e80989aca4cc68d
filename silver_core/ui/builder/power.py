"""How many participants the design needs, by simulating it in a job."""

import streamlit as st

from silver_core.figures.study import power_curve
from silver_core.study.models.planted import Spread
from silver_core.study.reporting import derived
from silver_core.study.reporting.power import Power, PowerRequest
from silver_core.ui.builder.draft import Draft
from silver_core.ui.job_panel import job_panel, launch
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import chart, plain, reporting, sentences

_SPREAD = (
    "In logits. At 0.5, two in three lie between 59% and 79% when the average is 70%. A pilot's Results has yours."
)


def _request(draft: Draft) -> PowerRequest:
    study, conditions = draft.study, draft.definition().conditions
    st.write("Give the accuracies of the smallest effect that would matter.")
    accuracy = {}
    with st.container(horizontal=True):
        for index, condition in enumerate(conditions):
            label = f"{plain(condition.name)}, % right"
            usual = 55 if index else 70
            percent = st.number_input(label, 1, 99, usual, 5, width=190, **kept(study, "accuracy", condition.name))
            accuracy[condition.name] = percent / 100
    with st.container(horizontal=True):
        about = "The chance of finding the effect if it is real."
        target = st.number_input("Power wanted, %", 50, 99, 80, 5, help=about, width=190, **kept(study, "power"))
        spreads = {}
        for name, label in (("person_sd", "SD between people"), ("item_sd", "SD between stimuli")):
            usual_sd = getattr(Spread(), name)
            spreads[name] = st.number_input(
                label, 0.0, 3.0, usual_sd, 0.1, help=_SPREAD, width=190, **kept(study, name)
            )
    return PowerRequest(accuracy=accuracy, target=target / 100, spread=Spread(**spreads))


def _arguments(request: PowerRequest) -> list[object]:
    planted = [part for name, share in request.accuracy.items() for part in ("--accuracy", f"{name}={share}")]
    spread = ["--person-sd", request.spread.person_sd, "--item-sd", request.spread.item_sd]
    return [*planted, *spread, "--power", request.target]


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
    is_running = job_panel(topic)
    if power := derived.load(Power, path):
        _answer(power)
    elif not is_running and st.button("Simulate this design", key=key_for(study, "simulate-power"), type="primary"):
        arguments = ["study", "power", study.name, *_arguments(request), "--draft", "draft.json", "--keep"]
        with reporting():
            launch(
                "Finding the sample size",
                topic,
                topic,
                arguments,
                {"draft.json": definition.model_dump_json().encode()},
            )
