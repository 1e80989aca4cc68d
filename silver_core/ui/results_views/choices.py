"""What the Results page shows. The address holds each choice, and its widget only shows it."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import streamlit as st

from silver_core.errors import SilverError, unknown
from silver_core.phrasing import capitalised, counted
from silver_core.server.studies import open_study
from silver_core.study.design.analysis_plan import AGENTS, Agents
from silver_core.study.export.exclusions import RULES
from silver_core.study.recruiting import PROLIFIC_ADVICE
from silver_core.study.reporting import labels
from silver_core.study.reporting.answer import Answer, version_numbers
from silver_core.study.reporting.standing import Outcome, outcomes_of
from silver_core.study.study import Study
from silver_core.ui.state import key_for
from silver_core.ui.widgets import plain, show_error

PARAMETERS = ("simulated", "exclude", "agents", "measure", "version")
"""Each is left out of the address while it is as the plan has it."""
_NO_RULES = "none"


def _write(parameter: str, value: str | None) -> None:
    if value:
        st.query_params[parameter] = value
    else:
        st.query_params.pop(parameter, None)


def _bound(parameter: str, shown: Any, written: Callable[[Any], str | None], part: str = "") -> dict[str, Any]:
    """The arguments of a widget that shows the value `shown`, and puts `written(its value)` in the address."""
    key = key_for("results", parameter, part)
    st.session_state[key] = shown
    return {"key": key, "on_change": lambda: _write(parameter, written(st.session_state[key]))}


def _refuse(parameter: str, noun: str, value: str, known: Collection[str]) -> None:
    show_error(unknown(noun, value, known, f"It is given as “{parameter}” in this page's address."))
    st.button("Leave it out of the address", on_click=_write, args=(parameter, None), type="primary")
    st.stop()


def read(parameter: str, noun: str, known: Collection[str]) -> str | None:
    """The address's value for `parameter`, if any. One that is not a `known` `noun` ends the page with a message."""
    value = st.query_params.get(parameter)
    if value and value not in known:
        _refuse(parameter, noun, value, known)
    return value or None


def _read_rules(planned: Sequence[str]) -> list[str]:
    given = st.query_params.get("exclude", "").replace(",", " ").split()
    for name in given:
        if name not in (*RULES, _NO_RULES):
            _refuse("exclude", "exclusion rule", name, RULES)
    return [name for name in RULES if name in (given or planned)]


def read_outcome(outcomes: Sequence[Outcome]) -> Outcome | None:
    """The one of the `outcomes` that the address names, or else the first."""
    by_name = {outcome.name: outcome for outcome in outcomes}
    return by_name.get(read("measure", "measure", by_name) or next(iter(by_name), ""))


def remember(study: Study) -> None:
    """Keep the address's choices for `study`, so that they come back with it from the list or the sidebar."""
    own = {parameter: value for parameter, value in st.query_params.items() if parameter in PARAMETERS}
    st.session_state[key_for(study, "results-choices")] = own


def turn_to(name: str) -> None:
    """Put the study with this `name` in the address, with its own choices in place of the last one's."""
    address = {"study": name} | {key: value for key, value in st.query_params.items() if key == "view"}
    with suppress(SilverError):  # the page reports a study that cannot be opened
        address |= st.session_state.get(key_for(open_study(name), "results-choices"), {})
    # In one step, or the browser's Back button would find one study with another's choices.
    st.query_params.from_dict(address)


def include_simulated() -> None:
    _write("simulated", "1")


@dataclass(frozen=True)
class Choices:
    simulated: bool
    rules: list[str]
    agents: Agents
    outcome: Outcome | None
    """None for a study that measures nothing."""
    version: int | None

    @classmethod
    def from_address(cls, study: Study) -> Self:
        """The choices for `study`, with its plan's where the address has none."""
        plan = study.version().definition.analysis
        simulated = read("simulated", "choice of simulated participants", ("0", "1")) == "1"
        agents = read("agents", "way to treat the agents", AGENTS)
        version = read("version", "version", [str(number) for number in range(1, study.latest_number + 1)])
        return cls(
            simulated=simulated and study.store.count_simulated() > 0,
            rules=_read_rules(plan.exclusions),
            agents=next((name for name in AGENTS if name == agents), plan.agents),
            outcome=read_outcome(outcomes_of(study)),
            version=int(version) if version else None,
        )

    @property
    def exclude(self) -> str:
        """The rules, as the command's `--exclude` takes them."""
        return ",".join(self.rules) or _NO_RULES


def simulated_toggle(study: Study, chosen: Choices) -> None:
    if count := study.store.count_simulated():
        label = f"Include {counted(count, 'simulated participant')}"
        st.toggle(label, **_bound("simulated", chosen.simulated, lambda is_on: "1" * is_on))


def rules_menu(study: Study, chosen: Choices) -> None:
    planned = study.version().definition.analysis.exclusions

    def written(changed: str, is_ticked: bool) -> str | None:
        # Read afresh, since two boxes may have been ticked before the page ran again.
        ticked = _read_rules(planned)
        rules = [name for name in RULES if (is_ticked if name == changed else name in ticked)]
        return None if set(rules) == set(planned) else ",".join(rules) or _NO_RULES

    with st.popover("Exclusion rules", icon=":material/filter_alt:"):
        for name, rule in RULES.items():
            st.checkbox(rule.description, **_bound("exclude", name in chosen.rules, partial(written, name), name))
        st.caption("The plan's rules are ticked at first. With any others, every contrast is exploratory.")
        st.caption(plain(PROLIFIC_ADVICE), width=420)


def agents_menu(study: Study, chosen: Choices) -> None:
    """What the results are to be about. A study of one agent has no choice."""
    definition = study.version().definition
    planned = definition.analysis.agents
    if len(definition.runs) < 2 and chosen.agents == planned:
        return
    offered = [name for name in AGENTS if name in ("fixed", "sample", planned, chosen.agents)]
    with st.popover("Agents", icon=":material/groups:"):
        bound = _bound("agents", chosen.agents, lambda name: name * (name != planned))
        st.radio("Results are about", offered, format_func=AGENTS.__getitem__, **bound)
        st.caption("The plan's choice is made at first. With another, every contrast is exploratory.")


def way_back(study: Study, chosen: Choices) -> None:
    """Where the analysis departs from the plan, a button that returns to it."""
    plan = study.version().definition.analysis

    def follow_plan() -> None:
        kept = {key: value for key, value in st.query_params.items() if key not in ("exclude", "agents")}
        st.query_params.from_dict(kept)

    if set(chosen.rules) != set(plan.exclusions) or chosen.agents != plan.agents:
        st.button("Back to the plan", icon=":material/undo:", type="tertiary", on_click=follow_plan)


def measure_list(outcomes: Sequence[Outcome], chosen: Outcome) -> None:
    """Draw the list of `outcomes`, at the `chosen` one."""
    titles = {outcome.name: capitalised(labels.measured(*outcome)) for outcome in outcomes}
    bound = _bound("measure", chosen.name, lambda name: name * (name != outcomes[0].name))
    st.selectbox("Measure", titles, format_func=titles.__getitem__, label_visibility="collapsed", width=330, **bound)


def version_list(answer: Answer) -> None:
    """Where versions are analysed apart, the list that chooses the one that `answer` is about."""
    offered = list(dict.fromkeys([*answer.samples, answer.sample]))
    if len(offered) > 1:
        bound = _bound("version", answer.sample, lambda label: str(version_numbers(label)[0]))
        st.selectbox(
            "Version", offered, format_func="Version {}".format, label_visibility="collapsed", width=140, **bound
        )
