import streamlit as st

from silver_core.server.gate import require_researcher
from silver_core.study.design.review import design_warnings
from silver_core.ui.builder import VIEWS, opening, preview, saving
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.labels import CHECKLIST, DESIGN, TRIALS
from silver_core.ui.builder.problems import needing_valid
from silver_core.ui.study_views.status import pick_study, status_line
from silver_core.ui.widgets import plain, view

workspace = require_researcher()
study = pick_study(workspace, "Builder")
draft, is_draft = Draft.of(study), study.status == "draft"

with saving.save_bar(draft):
    line = st.container(horizontal=True, vertical_alignment="center")
    with st.container():
        saving.conflicts(draft)
    # The checklist leads while the study is a draft, and afterwards comes last.
    chosen = view(sorted(VIEWS, key=lambda name: name == CHECKLIST and not is_draft))
    with line:
        rule = "Nobody can join it yet." if is_draft else "Saving makes a new version for new participants."
        st.markdown(f"{status_line(study)}. {rule}", width="stretch")
        preview.show(draft)
        # A draft's checklist ends with this button.
        if not (is_draft and chosen == CHECKLIST):
            opening.status_button(study)
    with st.container():
        if chosen in (CHECKLIST, DESIGN, TRIALS) and (
            warnings := design_warnings(study.version(), study.materials, in_form=True)
        ):
            st.warning("  \n".join(map(plain, warnings)), icon=":material/warning:")
    with needing_valid(draft):
        VIEWS[chosen](draft)
