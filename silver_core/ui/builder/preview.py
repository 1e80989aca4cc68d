"""Meeting the study as a participant would, in any arm and from any step."""

import streamlit as st

from silver_core.study.delivery.preview import Preview
from silver_core.study.delivery.steps import Step
from silver_core.study.study import Study
from silver_core.ui.builder.draft import Draft
from silver_core.ui.state import kept, key_for
from silver_core.ui.study_views.status import address


def preview_address(study: Study, arm: int, step: int | None = None) -> str:
    """Where to meet an `arm` of `study` as a participant, from the consent or else from a `step`."""
    return address(f"take-part?study={study.name}&preview={arm}" + f"&step={step}" * (step is not None))


def _label(step: Step) -> str:
    task = "" if step.task.casefold() in step.title.casefold() else f" ({step.task})"
    return step.title + task


def show(draft: Draft) -> None:
    """Draw the Preview button for the saved version of the study that `draft` edits."""
    study = draft.study
    box = st.popover("Preview", icon=":material/visibility:", key=key_for(study, "preview"), on_change="rerun")
    if not box.open:
        return
    version = study.version()
    with box:
        arms = [version.definition.arm_name(arm) for arm in range(len(version.definition.layouts))]
        own = kept(study, "preview", version.digest, "arm")
        arm = st.selectbox("As someone who meets", range(len(arms)), 0, arms.__getitem__, width=360, **own)
        steps = Preview(arm=arm).walk(study).steps
        starts: dict[str, int | None] = {"Consent": None}
        for position, label in enumerate([*map(_label, steps), "Debrief"]):
            starts[f"{position + 1}. {label}"] = position
        start = st.selectbox("From", list(starts), width=360, **kept(study, "preview", version.digest, arm))
        url = preview_address(study, arm, starts[start])
        st.link_button("Open the preview", url, type="primary", icon=":material/open_in_new:")
        st.caption("It stores no answers." + " It shows the saved version, without your edits." * bool(draft.edited))
