from silver_core.web.components import study_view

study_view()
