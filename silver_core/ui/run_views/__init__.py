"""The Run page's views."""

from silver_core.ui.run_views import (
    explanations,
    export,
    features,
    overview,
    replay,
    shapley,
    sizes,
    surrogates,
    what_if,
)

VIEWS = {
    "Overview": overview.show,
    "Replay": replay.show,
    "What if": what_if.show,
    "Shapley values": shapley.show,
    "Surrogates": surrogates.show,
    "Tree size": sizes.show,
    "Features": features.show,
    "Explanations": explanations.show,
    "Export": export.show,
}
