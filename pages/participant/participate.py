from silver_core.ui.components import study_view

study_view()
