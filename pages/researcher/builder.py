import streamlit as st

from silver_core.server.gate import require_researcher
from silver_core.study.design.review import design_warnings
from silver_core.ui.builder import VIEWS, preview, saving
from silver_core.ui.builder.draft import Draft
from silver_core.ui.study_views.status import pick_study, status_button, status_line
from silver_core.ui.widgets import plain, reporting, view

workspace = require_researcher()
study = pick_study(workspace, "Builder")
version, draft = study.version(), Draft.of(study)

with st.container(horizontal=True, vertical_alignment="center"):
    rule = (
        "Edit freely until you open it."
        if study.status == "draft"
        else "Saving makes a new version for new participants."
    )
    st.markdown(f"{status_line(study)}. {rule}", width="stretch")
    preview.show(draft)
    status_button(study)
with st.container():
    if warnings := design_warnings(version, study.materials):
        st.warning("  \n".join(map(plain, warnings)), icon=":material/warning:")
    saving.conflicts(draft)
with reporting():
    VIEWS[view(list(VIEWS))](draft)
saving.save_bar(draft)
